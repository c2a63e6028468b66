"""Chooses the records that bear on a prompt or a failure, by words and by meaning."""

from onrecord.delivery import relevance
from onrecord.delivery.nearness import Nearness
from onrecord.delivery.shelf import Shelf
from onrecord.model.results import Record
from onrecord.model.vocabulary import Kind
from onrecord.search.relevance import COMMON, telling_terms
from onrecord.search.terms import Query

_BY_WORDS = 12
# A captured turn is long and about everything, so it matches more easily than a note does.
_MOST_EPISODES = 1


def choose(
    shelf: Shelf, query: Query, near: Nearness | None, bar: relevance.Bar
) -> list[tuple[Record, int]]:
    """Return the records, best first, each with where in its text it matches."""
    reader = shelf.reader
    frequencies = reader.frequencies(query.terms, COMMON)
    by_words = reader.search(telling_terms(frequencies), shelf.showable, _BY_WORDS)
    ids = [*(found.id for found in by_words), *(near.scores if near else ())]
    records = {record.id: record for record in shelf.load(ids)}
    searched = reader.count(shelf.in_use)
    rarities = relevance.rarities_of(frequencies, searched)
    matches = [
        relevance.match(r.id, f"{r.text}\n{r.subject or ''}", query, rarities)
        for r in records.values()
    ]
    best = relevance.relevant(matches, query, near, searched, bar)
    episodes = [each.id for each in best if records[each.id].kind is Kind.EPISODE]
    return [
        (records[each.id], each.place)
        for each in best
        if shelf.is_new(records[each.id]) and each.id not in episodes[_MOST_EPISODES:]
    ]
