"""Remembers which records state something on which fact, so that a recall reads each text once."""

from collections.abc import Sequence

import numpy as np

from onrecord.model.queries import Selection
from onrecord.policy.updates.comparison import Probe, keys_sought, keys_stated, probes
from onrecord.policy.updates.facts import StatedFact
from onrecord.search.record_columns import Mask, Places, RecordColumns
from onrecord.store.interface import Reader

# Each is a count of any records and one of the user's own, which agents' notes must not crowd out.
_LATEST_READ = 300, 1_000  # of the records that one probe finds
_LATEST_COMPARED = 12, 12  # of those that state something on one fact
_FEW = 8
_MOST_KEPT = 4_096
_ANY = Selection()


class StatedKeys:
    """One index's records by the keys of their facts. It holds hashes of keys, and no fact.

    It is filled on demand: a record is read when it first has the words of a fact that is shown.
    """

    def __init__(self, columns: RecordColumns) -> None:
        self._columns = columns
        self._read: dict[int, set[int]] = {}  # places, by the hash of the terms read for
        self._holders: dict[int, set[int]] = {}  # places, by the hash of a key
        self._size = 0  # of the columns, when the next two were begun
        self._postings: dict[int, Places] = {}
        self._probed: set[int] = set()

    def serials(
        self, reader: Reader, facts: Sequence[StatedFact], among: Mask, told: Mask
    ) -> set[int]:
        """Return the serials of the latest selected records that bear on any of these facts.

        Args:
            told: Those of the selected records that are the user's own.
        """
        if len(self._read) > _MOST_KEPT:
            self._read, self._holders, self._size = {}, {}, 0
        if self._size != self._columns.size or len(self._probed) > _MOST_KEPT:
            self._size, self._postings, self._probed = self._columns.size, {}, set()
        selected = hash(np.packbits(among).tobytes())
        for probe in {probe for fact in facts for probe in probes(fact)}:
            if (done := hash((probe, selected))) not in self._probed:
                self._probe(reader, probe, (among, told))
                self._probed.add(done)
        found: set[int] = set()
        for key in {key for fact in facts for key in keys_sought(fact)}:
            if holders := self._holders.get(hash(key)):
                found |= self._latest(
                    np.fromiter(holders, np.intp), (among, told), _LATEST_COMPARED
                )
        return set(self._columns["serial"][list(found)].tolist())

    def _probe(self, reader: Reader, probe: Probe, masks: Sequence[Mask]) -> None:
        """Read the latest selected records that a probe finds."""
        # Many probes share their last group, and a few texts cost less than a search for each.
        places = self._having(reader, probe[-1])
        for terms in probe[:-1] if len(places) > _FEW else ():
            places = np.intersect1d(places, self._having(reader, terms), assume_unique=True)
        read = self._read.setdefault(hash(probe[-1]), set())
        unread = list(self._latest(places, masks, _LATEST_READ) - read)
        by_serial = dict(zip(self._columns["serial"][unread].tolist(), unread, strict=True))
        for candidate in reader.candidates(by_serial, _ANY) if unread else ():
            read.add(place := by_serial[candidate.serial])
            for key in keys_stated(candidate.text, probe):
                self._holders.setdefault(hash(key), set()).add(place)

    def _having(self, reader: Reader, terms: tuple[str, ...]) -> Places:
        if (key := hash(terms)) not in self._postings:
            self._postings[key] = self._columns.places(reader.postings(*terms))
        return self._postings[key]

    def _latest(self, places: Places, masks: Sequence[Mask], counts: Sequence[int]) -> set[int]:
        """Return so many of the latest places in each mask. The first mask holds the others."""
        places = places[masks[0][places]]
        if len(places) <= counts[0]:
            return set(places.tolist())
        places = places[np.lexsort((places, self._columns["at"][places]))]
        kept = (places[mask[places]][-count:] for mask, count in zip(masks, counts, strict=True))
        return {place for some in kept for place in some.tolist()}
