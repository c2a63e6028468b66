"""Chooses the records that bear on a prompt or a failure, by words and by meaning."""

from functools import partial

from onrecord.delivery import relevance
from onrecord.delivery.failures import quotes_error
from onrecord.delivery.nearness import Nearness
from onrecord.delivery.shelf import Shelf
from onrecord.model.results import Record
from onrecord.model.vocabulary import Kind
from onrecord.search.relevance import COMMON, telling_terms
from onrecord.search.terms import Query

_BY_WORDS = 12
# A captured turn is long and about everything, so it matches more easily than a note does.
_MOST_EPISODES = 1


class Search:
    """One query's search. It looks up the words at once, while a server looks for the meaning."""

    def __init__(self, shelf: Shelf, query: Query) -> None:
        frequencies = shelf.reader.frequencies(query.terms, COMMON)
        found = shelf.reader.search(telling_terms(frequencies), shelf.showable, _BY_WORDS)
        self._query, self._ids = query, [candidate.id for candidate in found]
        self._searched = shelf.reader.count(shelf.in_use)
        self._rarities = relevance.rarities_of(frequencies, self._searched)

    def choose(
        self, shelf: Shelf, near: Nearness | None, bar: relevance.Bar
    ) -> list[tuple[Record, int]]:
        """Return the records, best first, each with where in its text it matches."""
        records = {r.id: r for r in shelf.load([*self._ids, *(near.scores if near else ())])}
        matches = [
            relevance.match(r.id, f"{r.text}\n{r.subject or ''}", self._query, self._rarities)
            for r in records.values()
        ]
        if bar is relevance.FAILURE:
            quotes = partial(quotes_error, self._query.text)
            matches = [m.replace(exact=m.exact or quotes(records[m.id].text)) for m in matches]
        best = relevance.relevant(matches, self._query, near, self._searched, bar)
        episodes = [each.id for each in best if records[each.id].kind is Kind.EPISODE]
        return [
            (records[each.id], each.place)
            for each in best
            if shelf.is_new(records[each.id]) and each.id not in episodes[_MOST_EPISODES:]
        ]
