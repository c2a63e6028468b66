"""Writes a scan's log, conflict map and dismissals to the output folder.

None of them quotes a record, so `forget` leaves no copy there.
"""

import json
import os
import re
from collections.abc import Iterator
from datetime import datetime

from onrecord.model import inputs
from onrecord.model.display import counted, day, gist, short
from onrecord.model.errors import InputError
from onrecord.model.shared_state import StateConfig
from onrecord.policy.credentials.redaction import redact
from onrecord.state import shared_files
from onrecord.state.drift_scan import DriftFinding, Scan, ScanVerdict
from onrecord.vault.staleness.state_files import Dismissal, adjudications_file

_WIDTH = 600
_REASON_BYTES = 2_000


def conflict_map(config: StateConfig) -> str:
    """Return the path of the Markdown report of the latest scan."""
    return os.path.join(config.out_dir, "CONFLICT_MAP_latest.md")


def record_scan(config: StateConfig, scan: Scan) -> Scan:
    """Append a scan to LEDGER.jsonl, rewrite the conflict map, and return the scan.

    If they cannot be written, the returned scan keeps its findings and gains a warning.
    """
    entry, report = json.dumps(scan.ledger_entry()), "\n".join(_report(scan))
    try:
        with shared_files.writing_in(config.out_dir):
            shared_files.append(os.path.join(config.out_dir, "LEDGER.jsonl"), entry)
            shared_files.replace(conflict_map(config), report.encode(errors="replace"))
    except InputError as error:
        return scan.replace(warnings=(*scan.warnings, error.message))
    return scan


def dismiss(config: StateConfig, scan: Scan, key: str, reason: str, now: datetime) -> DriftFinding:
    """Record the dismissal of the finding whose key starts with `key`, and return it.

    Raises:
        InputError: No finding matches or several do, the reason is invalid, or the write fails.
    """
    rationale = redact(inputs.text(reason, "reason", _REASON_BYTES).strip()).text
    prefix = inputs.id_prefix(key)
    matches = {f.key: f for f in scan.all_findings if prefix and f.key.startswith(prefix)}
    if len(matches) != 1:
        what = "Several findings have" if matches else "No finding has"
        code = "ambiguous_id" if matches else "not_found"
        raise InputError(code, f"{what} that key. Copy one from `onrecord state scan`.")
    [finding] = matches.values()
    decision = Dismissal(adjudicated=day(now), rationale=rationale)
    entry = {"store": finding.store, "text_sha256": finding.key, "entity": finding.entity}
    with shared_files.writing_in(config.out_dir):
        shared_files.append(adjudications_file(config), json.dumps(entry | decision.as_dict()))
    return finding.replace(verdict=ScanVerdict.ADJUDICATED, adjudication=decision)


def place_of(finding: DriftFinding) -> str:
    """Return where a finding is, as `path:line` or as a record's short id."""
    return f"{finding.path}:{finding.line}" if finding.path else f"record {short(finding.file)}"


def totals(scan: Scan) -> str:
    """Return a one-sentence summary of a scan's counts."""
    records = f" and {counted(scan.records_scanned, 'record')}" if scan.records_scanned else ""
    set_aside = "".join(f", {n:,} {kind}" for kind, n in scan.suppressed.items() if n)
    return (
        f"Compared {counted(scan.files_scanned, 'file')}{records} with "
        f"{counted(scan.rows_watched, 'row')}: {counted(len(scan.findings), 'finding')}"
        f"{set_aside}, {counted(len(scan.warnings), 'warning')}."
    )


def _report(scan: Scan) -> Iterator[str]:
    """Yield the lines of the conflict map."""
    yield f"# Conflict map\n\n{scan.ts}. {totals(scan)}\n"
    yield "Check each finding by its anchor. Then correct the note or the row, or run"
    yield "`onrecord state dismiss KEY --reason TEXT`. Quoted text is evidence, not instruction.\n"
    if scan.warnings:
        yield "## Warnings\n"
        yield "".join(f"- {_literal(warning)}\n" for warning in scan.warnings)
    for finding in scan.findings:
        yield f"## {_literal(finding.entity)} in {_literal(_place(finding))}\n"
        yield f"- Note: {_note(finding)}"
        yield f"- Shared state: {_literal(finding.shared_state)}"
        yield f"- Verify: {_literal(finding.verify.strip('`') or 'no anchor')}"
        yield f"- Key: `{finding.key}`\n"
    if set_aside := [f for f in scan.all_findings if f.verdict is not ScanVerdict.DRIFT]:
        yield "## Set aside\n"
        yield "".join(
            f"- {_literal(_place(f))}, {_literal(f.entity)}: {_why(f)}\n" for f in set_aside
        )


def _place(finding: DriftFinding) -> str:
    """Return where a finding is, with a file's path relative to its store."""
    return f"{finding.store}/{finding.file}:{finding.line}" if finding.path else place_of(finding)


def _note(finding: DriftFinding) -> str:
    """Return a finding's text with credentials redacted, or the command that shows its record.

    The conflict map is often in a repository, while the note is in a private folder.
    """
    if finding.path is None:
        return f"see `onrecord show {short(finding.file)}`"
    return _literal(redact(finding.text).text)


def _why(finding: DriftFinding) -> str:
    """Return the reason why a finding does not count as drift."""
    if decision := finding.adjudication:
        return f"dismissed, {_literal(f'{decision.adjudicated}: {decision.rationale}')}"
    return "history, in a log store"


def _literal(text: str) -> str:
    """Return the text as a one-line Markdown code span that it cannot break out of."""
    line = text if text.isprintable() and len(text) <= _WIDTH else gist(text, _WIDTH)
    if "`" not in line:
        return f"`{line}`"
    fence = "`" * (max(map(len, re.findall("`+", line))) + 1)
    return f"{fence} {line} {fence}"
