"""Finds the records that consolidation may merge."""

from collections.abc import Hashable, Iterable, Sequence

from onrecord.language.words import wording
from onrecord.model.results import Record
from onrecord.policy.likeness.duplicates import Gist
from onrecord.policy.likeness.recurrence import is_occasion, names_a_day
from onrecord.policy.likeness.rewordings import essence, implied


def duplicate_groups(records: Iterable[Record]) -> list[list[Record]]:
    """Return the groups of records that say the same thing, each oldest first.

    A group never spans trust levels, so a merge can neither lift a false record nor drag a true one
    down.
    """
    groups: dict[tuple[Hashable, Gist], list[Record]] = {}
    for record in sorted(records, key=_age):
        if said := essence(record.text):
            groups.setdefault((_merge_key(record), said), []).append(record)
    for setting, said in list(groups):
        if vaguer := implied(said):
            groups[setting, said] += groups.pop((setting, vaguer), [])
    return [sorted(group, key=_age) for group in groups.values() if len(group) > 1]


def fullest(group: Sequence[Record]) -> Record:
    """Return the record whose text stands for a group: the newest of those that say the most."""
    return max(group, key=lambda record: (implied(essence(record.text)) is not None, _age(record)))


def _merge_key(record: Record) -> Hashable:
    """Return what must be equal, besides the words, for records to be merged.

    For a dated record that includes the day: "Ran 5 km today" is a new fact each day.
    """
    dated = names_a_day(record.text) or is_occasion(record)
    return (
        record.trust,
        record.pack,
        record.subject and wording(record.subject),
        record.at.astimezone().date() if dated else None,
        record.expires_at,
    )


def _age(record: Record) -> tuple[object, ...]:
    return record.at, record.recorded_at, record.id
