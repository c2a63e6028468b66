"""Finds status claims that are too old to rely on, whether or not a row covers them."""

import os
from collections.abc import Iterator
from datetime import datetime

from onrecord.model.display import gist
from onrecord.model.shared_state import StateConfig
from onrecord.model.value import Value
from onrecord.policy.staleness.status_claims import status_lines
from onrecord.policy.staleness.status_cues import may_claim_status
from onrecord.state.note_stores import NoteReader, restored_at, stores_of
from onrecord.state.row_records import StateRecords
from onrecord.vault.staleness.state_files import VAULT_STORE

_DAY_SECONDS = 86_400
_LONGEST_TEXT = 200


class Aged(Value):
    """A note file or record that has old status claims, with their line numbers."""

    store: str
    file: str  # or a record's id
    path: str | None  # None for a record
    age_days: int
    lines: tuple[int, ...]
    text: str  # the first of those lines


def aged_claims(
    config: StateConfig, records: StateRecords | None, now: datetime
) -> tuple[list[Aged], list[str]]:
    """Return the notes and records with old status claims, and warnings for unreadable notes."""
    reader = NoteReader(config)
    aged = [*_in_files(config, reader, now), *(_in_vault(config, records, now) if records else ())]
    return aged, reader.warnings


def _in_files(config: StateConfig, reader: NoteReader, now: datetime) -> Iterator[Aged]:
    """Yield the old note files that claim a status, skipping recently restored stores."""
    for store in stores_of(config):
        rested = (now.timestamp() - restored_at(config, store)) / _DAY_SECONDS
        if -1 < rested < config.suppress_days and config.suppress_days:
            continue
        for note in reader.notes(store):
            days = _days(now.timestamp() - os.path.getmtime(note.path))
            if days >= config.stale_days and (lines := _claims(note.text, config)):
                yield _aged(store.name, note.name, note.text, lines, days).replace(path=note.path)


def _in_vault(config: StateConfig, records: StateRecords, now: datetime) -> Iterator[Aged]:
    """Yield the old records that claim a status, and then log the read."""
    shown = []
    for record_id, text in records.notes():
        record = records.claim(record_id) if (lines := _claims(text, config)) else None
        since = record and records.ages_from(record)
        if since and (days := _days((now - since).total_seconds())) >= config.stale_days:
            shown.append(record_id)
            yield _aged(VAULT_STORE, record_id, text, lines, days)
    records.audit("state_fresh", shown)


def _claims(text: str, config: StateConfig) -> tuple[int, ...]:
    """Return the numbers of the lines that claim a status."""
    if not config.markers.stale and not may_claim_status(text):
        return ()
    return tuple(dict.fromkeys(status_lines(text, config.markers)))


def _days(seconds: float) -> int:
    return max(int(seconds // _DAY_SECONDS), 0)


def _aged(store: str, file: str, text: str, lines: tuple[int, ...], days: int) -> Aged:
    first = gist(text.split("\n")[lines[0] - 1], _LONGEST_TEXT)
    return Aged(store=store, file=file, path=None, age_days=days, lines=lines, text=first)
