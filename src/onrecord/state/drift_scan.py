"""Scans notes and records for claims that contradict a row of the shared state."""

from collections import Counter
from collections.abc import Iterable, Iterator
from datetime import datetime
from enum import StrEnum
from itertools import islice
from typing import Any

from onrecord.model.results import to_json
from onrecord.model.shared_state import StateConfig
from onrecord.model.value import Value
from onrecord.policy.staleness.drift import Drift, Watchlist
from onrecord.state.note_stores import NoteFile, NoteReader, stores_of
from onrecord.state.row_records import StateRecords
from onrecord.vault.staleness.state_files import (
    VAULT_STORE,
    Dismissal,
    finding_key,
    read_adjudications,
    read_state,
)

_LONGEST_TEXT = 200
_FILES_AT_ONCE = 50


class ScanVerdict(StrEnum):
    """The class of a finding: real drift, history in a log store, or dismissed."""

    DRIFT = "drift"
    HISTORICAL = "historical"
    ADJUDICATED = "adjudicated"


class DriftFinding(Value):
    """A line of a note or record that contradicts a row.

    `entity`, `shared_state` and `verify` are the row's cells. `key` identifies it for dismissal.
    """

    store: str
    file: str  # or a record's id
    path: str | None  # None for a record
    line: int
    entity: str
    shared_state: str
    verify: str
    text: str
    key: str
    verdict: ScanVerdict = ScanVerdict.DRIFT
    adjudication: Dismissal | None = None

    def as_dict(self) -> dict[str, Any]:
        """Return the fields, with `verdict` under the name `class`."""
        fields = super().as_dict()
        fields["class"] = fields.pop("verdict")
        return fields


class Scan(Value):
    """The findings, counts and warnings of one scan."""

    ts: str
    files_scanned: int
    records_scanned: int
    rows_watched: int
    warnings: tuple[str, ...]
    findings: tuple[DriftFinding, ...]  # drift only
    all_findings: tuple[DriftFinding, ...]
    suppressed: dict[str, int]

    def ledger_entry(self) -> dict[str, Any]:
        """Return the scan's entry for LEDGER.jsonl, with a count in place of the findings."""
        counts = self.replace(findings=len(self.findings), all_findings=())
        return {name: value for name, value in to_json(counts).items() if name != "all_findings"}


def scan(config: StateConfig, records: StateRecords | None, now: datetime) -> Scan:
    """Compare the note files, and the vault's records if given, with the table.

    It writes no report. Records that have findings are logged as read.
    """
    state, reader = read_state(config), NoteReader(config)
    dismissed, unreadable = read_adjudications(config)
    watchlist, stores = Watchlist(state.rows, config.markers), stores_of(config)
    counts: Counter[str] = Counter()
    notes = (note for store in stores for note in reader.notes(store))
    found = [
        finding.replace(verdict=ScanVerdict.ADJUDICATED, adjudication=dismissed[finding.key])
        if finding.key in dismissed
        else finding
        for source in (_in_files(watchlist, notes, counts), _in_vault(watchlist, records, counts))
        for finding in source
    ]
    verdicts = Counter(finding.verdict for finding in found)
    return Scan(
        ts=now.isoformat(timespec="seconds"),
        files_scanned=counts["files"],
        records_scanned=counts["records"],
        rows_watched=len(state.rows),
        warnings=(*state.warnings, *unreadable, *reader.warnings),
        findings=tuple(finding for finding in found if finding.verdict is ScanVerdict.DRIFT),
        all_findings=tuple(found),
        suppressed={
            kind: verdicts[kind] for kind in (ScanVerdict.HISTORICAL, ScanVerdict.ADJUDICATED)
        },
    )


def _in_files(
    watchlist: Watchlist, notes: Iterable[NoteFile], counts: Counter[str]
) -> Iterator[DriftFinding]:
    for note, found in _with_drift(watchlist, notes):
        counts["files"] += 1
        lines = note.text.split("\n") if found else []
        for drift in found:
            yield DriftFinding(
                **_statements(drift, lines),
                store=note.store.name,
                file=note.name,
                path=note.path,
                key=finding_key(note.store.name, drift.row.fact, lines[drift.line - 1]),
                verdict=ScanVerdict.HISTORICAL if note.store.log else ScanVerdict.DRIFT,
            )


def _with_drift(
    watchlist: Watchlist, notes: Iterable[NoteFile]
) -> Iterator[tuple[NoteFile, list[Drift]]]:
    """Yield each note with its contradictions, checking the notes in batches."""
    remaining = iter(notes)
    while batch := list(islice(remaining, _FILES_AT_ONCE)):
        yield from zip(batch, watchlist.drift_in_each([note.text for note in batch]), strict=True)


def _in_vault(
    watchlist: Watchlist, records: StateRecords | None, counts: Counter[str]
) -> Iterator[DriftFinding]:
    if records is None:
        return
    shown = []
    for record_id, text in records.notes():
        counts["records"] += 1
        found = watchlist.drift_in(text)
        if found and records.claim(record_id):
            shown.append(record_id)
            for drift in found:
                key = finding_key(VAULT_STORE, drift.row.fact, record_id)
                statements = _statements(drift, text.split("\n"))
                yield DriftFinding(
                    **statements, store=VAULT_STORE, file=record_id, path=None, key=key
                )
    records.audit("state_scan", shown)


def _statements(drift: Drift, lines: list[str]) -> dict[str, Any]:
    """Return the fields of a finding that quote the note and the row."""
    text = " ".join(lines[number].strip() for number in drift.lines[:_LONGEST_TEXT])
    if len(text) > _LONGEST_TEXT:
        text = lines[drift.line - 1].strip()[:_LONGEST_TEXT]
    row = drift.row
    return {
        "line": drift.line,
        "text": text,
        "entity": row.fact,
        "shared_state": row.state,
        "verify": row.verify,
    }
