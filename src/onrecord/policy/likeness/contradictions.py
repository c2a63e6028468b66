"""Finds the records that seem to disagree, among too many to compare each with every other."""

from collections.abc import Hashable, Iterable, Iterator, Sequence

from onrecord.language.words import wording
from onrecord.model.packs import PROJECT_PREFIX
from onrecord.model.results import Record
from onrecord.model.vocabulary import Basis, Kind
from onrecord.policy.likeness.conflicts import LONGEST_CLAIM, claims_conflict, read_claim
from onrecord.policy.likeness.recurrence import is_occasion

_NEIGHBOURS = 8


def contradicting_groups(records: Iterable[Record]) -> list[list[Record]]:
    """Return the groups of records that seem to disagree, each newest first.

    This is a guess, so the result is only ever shown to the owner.
    """
    claims = [record for record in records if _is_claim(record)]
    groups = {record.id: [record] for record in claims}
    for one, other in (*_disagreeing(claims), *_on_one_subject(claims)):
        larger, smaller = sorted((groups[one.id], groups[other.id]), key=len, reverse=True)
        if larger is not smaller:
            larger += smaller
            groups |= dict.fromkeys((record.id for record in smaller), larger)
    distinct = (group for first, group in groups.items() if group[0].id == first and group[1:])
    newest_first = [sorted(group, key=lambda r: (r.at, r.id), reverse=True) for group in distinct]
    return sorted(newest_first, key=lambda group: (group[0].at, group[0].id), reverse=True)


def _is_claim(record: Record) -> bool:
    """Return whether a record is a short statement of what holds, and so worth comparing."""
    summarises = record.kind is Kind.SUMMARY and record.basis is Basis.MERGED
    return not (
        len(record.text) > LONGEST_CLAIM
        or record.kind is Kind.MANIFEST
        or summarises
        or is_occasion(record)
    )


def _disagreeing(records: Sequence[Record]) -> Iterator[tuple[Record, Record]]:
    """Yield the pairs of conflicting records, comparing only neighbours in sorted order.

    Claims that disagree start or end alike, so sorting from either end brings them together.
    """
    claims = [(_comparison_scope(record), read_claim(record.text), record) for record in records]
    for step in (1, -1):
        claims.sort(key=lambda c: (c[0], c[1].words[:1], c[1].words[::step], c[2].id))
        for place, (world, claim, record) in enumerate(claims):
            for other_world, other_claim, other in claims[place + 1 : place + 1 + _NEIGHBOURS]:
                if world == other_world and claims_conflict(claim, other_claim):
                    yield record, other


def _on_one_subject(records: Sequence[Record]) -> Iterator[tuple[Record, Record]]:
    """Yield each record that has a subject, paired with the first of that subject and pack."""
    first: dict[Hashable, Record] = {}
    for record in records:
        if record.subject:
            yield first.setdefault((record.pack, wording(record.subject)), record), record


def _comparison_scope(record: Record) -> str:
    """Return the scope within which a record is compared: its project, or "" for none.

    Two projects may well differ. The personal packs are all about one person.
    """
    return record.pack if record.pack.startswith(PROJECT_PREFIX) else ""
