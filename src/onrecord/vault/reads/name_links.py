"""Reads the names in a query's best matches, and follows them to other records."""

from collections.abc import Collection

import numpy as np

from onrecord.search.names import names_in
from onrecord.search.record_columns import Mask, Places, RecordColumns
from onrecord.search.terms import Query
from onrecord.store.interface import Reader

_MOST_FOLLOWED = 6
_FEWEST_COMMON, _COMMON_ONE_IN = 4, 20  # a name in more records leads everywhere


class NameLinks:
    """The names in the records with the `best` serials, but for the query's and the speakers'."""

    def __init__(
        self, best: Collection[int], reader: Reader, columns: RecordColumns, query: Query
    ) -> None:
        self._reader, self._columns = reader, columns
        found = {serial: names_in(text) for serial, text in reader.texts(best)} if best else {}
        met = list(frozenset().union(*found.values()).difference(query.terms))
        codes = zip(met, reader.codes(met), strict=True)
        telling = {name for name, code in codes if not columns.is_regular_speaker(code)}
        self._names = {
            serial: sorted(telling.intersection(found.get(serial, ()))) for serial in best
        }

    def naming(self) -> Places:
        """Return the places of the records that have a name. A list's items are mostly names."""
        serials = [serial for serial, names in self._names.items() if names]
        return self._columns.places(np.array(serials, np.int64))

    def linked(self, among: Mask) -> Places:
        """Return the places of the selected records that share one of the first rare names.

        One record says who the user's sister is, and the next has only her name.
        """
        followed = list(dict.fromkeys(name for names in self._names.values() for name in names))
        common = max(_FEWEST_COMMON, int(np.count_nonzero(among)) // _COMMON_ONE_IN)
        holders = map(self._columns.places, map(self._reader.postings, followed[:_MOST_FOLLOWED]))
        selected = (places[among[places]] for places in holders)
        return np.concatenate([np.empty(0, np.intp), *(p for p in selected if len(p) <= common)])
