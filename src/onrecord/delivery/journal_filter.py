"""Decides which entries of the journal are still worth showing. The rest stay findable."""

from collections.abc import Sequence
from datetime import datetime, timedelta

from onrecord.delivery.delivery_gate import DeliveryGate
from onrecord.language.words import content_words
from onrecord.model.queries import Selection
from onrecord.model.results import Record
from onrecord.model.vocabulary import Kind

# An older entry is shown only for its file or its failure.
_RECENT = timedelta(days=90)
_ABOUT_A_FILE = timedelta(days=365)
_OUTDATED = timedelta(days=30)  # its code has been rewritten, or its pull request merged
_LEADING_CHARACTERS = 500
_SAME_MATTER = 0.5  # the share of their words that two entries have in common


def notes_and_entries(selection: Selection, now: datetime) -> tuple[Selection, Selection]:
    """Split a selection into notes and recent entries, so that neither crowds out the other."""
    entries = selection.replace(kind=Kind.EPISODE, since=now - _RECENT)
    return selection.replace(without_kind=Kind.EPISODE), entries


def is_old_entry(record: Record, now: datetime) -> bool:
    """Return whether a record is a journal entry that is too old to show for a prompt."""
    return record.kind is Kind.EPISODE and record.at < now - _RECENT


def has_faded(gate: DeliveryGate, record: Record) -> bool:
    """Return whether a record is a journal entry that is too old to show with its file."""
    if record.kind is not Kind.EPISODE or record.pinned:
        return False
    age = gate.now - record.at
    return age > _ABOUT_A_FILE or (age > _OUTDATED and gate.outdated(record) is not None)


def latest_on_each_matter(records: Sequence[Record]) -> list[Record]:
    """Return the records in order, with similar journal entries replaced by their latest."""
    entries = [(r, content_words(r.text)) for r in records if r.kind is Kind.EPISODE]
    latest = {
        record.id: max(
            (other for other, theirs in entries if _are_alike(words, theirs)),
            key=lambda other: (other.at, other.recorded_at),
            default=record,
        )
        for record, words in entries
    }
    return list({(kept := latest.get(r.id, r)).id: kept for r in records}.values())


def leading_entries(records: Sequence[Record]) -> list[Record]:
    """Return the records, dropping journal entries once a few hundred characters are kept.

    Entries that were shown before count too, or each cue would bring the next best.
    """
    kept, characters = [], 0
    for record in records:
        if record.kind is not Kind.EPISODE or characters < _LEADING_CHARACTERS:
            kept.append(record)
            characters += len(record.text) * (record.kind is Kind.EPISODE)
    return kept


def _are_alike(one: frozenset[str], other: frozenset[str]) -> bool:
    return len(one & other) > _SAME_MATTER * len(one | other)
