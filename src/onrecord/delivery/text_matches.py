"""Chooses the records that bear on a prompt or a failure, by words and by meaning."""

from functools import partial

from onrecord.delivery import match_scores
from onrecord.delivery.delivery_gate import DeliveryGate
from onrecord.delivery.error_lines import quotes_error
from onrecord.delivery.journal_filter import (
    latest_on_each_matter,
    leading_entries,
    notes_and_entries,
)
from onrecord.delivery.semantic_scores import NEAREST_ENTRIES, SemanticScores
from onrecord.model.results import Record
from onrecord.model.vocabulary import Kind
from onrecord.policy.journal.substance import sentences_of, substance
from onrecord.search.prompt_terms import COMMON, telling_terms
from onrecord.search.terms import Query

_BY_WORDS = 12
_LONG_ENTRY = 600
_FEWEST_WORDS = 4  # an entry with fewer only reports a commit or the like


class Search:
    """The search for one query. It looks up the words on creation, during the semantic search."""

    def __init__(self, gate: DeliveryGate, query: Query) -> None:
        frequencies = gate.reader.frequencies(query.terms, COMMON)
        terms, (notes, entries) = (
            telling_terms(frequencies),
            notes_and_entries(gate.showable, gate.now),
        )
        found = gate.reader.search(terms, notes, _BY_WORDS)
        if gate.reader.find(entries.replace(unasked=False), 1):
            found += gate.reader.search(terms, entries, NEAREST_ENTRIES)
        self._query, self._ids = query, [candidate.id for candidate in found]
        self._searched = gate.reader.count(gate.in_use)
        self._rarities = match_scores.rarities_of(frequencies, self._searched)

    def choose(
        self, gate: DeliveryGate, near: SemanticScores | None, bar: match_scores.Thresholds
    ) -> list[tuple[Record, int]]:
        """Return the records, best first, each with where in its text it matches."""
        records = {r.id: r for r in gate.load([*self._ids, *(near.scores if near else ())])}
        matches = [
            match_scores.match(r.id, f"{r.text}\n{r.subject or ''}", self._query, self._rarities)
            for r in records.values()
        ]
        if bar is match_scores.FAILURE:
            quotes = partial(quotes_error, self._query.text)
            matches = [m.replace(exact=m.exact or quotes(records[m.id].text)) for m in matches]
        best = match_scores.relevant(matches, self._query, near, self._searched, bar)
        places = {each.id: each.place for each in best}
        best = [each for each in best if _is_enough(each, records[each.id], self._query, bar)]
        worthy = [records[each.id] for each in best if not gate.is_settled(records[each.id])]
        if bar is match_scores.FAILURE:
            worthy = [*_fixes(gate, self._query.text), *worthy]
        latest = filter(gate.is_new, leading_entries(latest_on_each_matter(worthy)))
        return [(record, places.get(record.id, 0)) for record in latest]


def _is_enough(
    match: match_scores.CueMatch, record: Record, query: Query, bar: match_scores.Thresholds
) -> bool:
    """Return whether a match is strong enough for its record. Any note passes.

    A journal entry is about many things, so the longer it is, the higher the score that it needs.
    """
    if record.kind is not Kind.EPISODE:
        return True
    if not match.exact and (
        len(substance(sentences_of(record.text))) < _FEWEST_WORDS or not substance(query.text)
    ):
        return False
    return match.score >= bar.least + bar.per_entry * min(len(record.text) / _LONG_ENTRY, 1)


def _fixes(gate: DeliveryGate, error_lines: str) -> list[Record]:
    """Return the journal entry, if any, whose fixed failure best matches these error lines."""
    from onrecord.policy.journal.signatures import buckets, shared_lines, signature
    from onrecord.search.file_terms import terms_of_codes

    if not (failure := signature(error_lines)):
        return []
    ids = gate.reader.about_files(terms_of_codes(buckets(failure)), (), gate.showable, _BY_WORDS)
    shared = [(shared_lines(r._attachments, failure), r) for r in gate.load(ids)]
    shared.sort(key=lambda pair: (pair[0], pair[1].at), reverse=True)
    return [record for lines, record in shared[:1] if 2 * lines >= len(failure)]
