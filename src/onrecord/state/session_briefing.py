"""Builds the summary of the shared state that a session is given when it starts.

The table, the settings and the names of files may all come from a clone or a direct edit. So rows
are shown as the vault accepted them, and everything else is only counted.
"""

import os
import threading
from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, datetime

from onrecord.model.display import counted, gist
from onrecord.model.errors import InputError
from onrecord.model.recall import FENCE, NOTICE, quote
from onrecord.model.sessions import Author
from onrecord.model.shared_state import Row, StateConfig
from onrecord.policy.credentials.redaction import redact
from onrecord.policy.staleness.state_table import HEADER, name_of, row_text
from onrecord.state.aged_claims import Aged, aged_claims
from onrecord.state.drift_scan import Scan, scan
from onrecord.state.row_records import StateRecords
from onrecord.state.scan_reports import record_scan
from onrecord.vault.context import Context
from onrecord.vault.staleness.state_config import find_config
from onrecord.vault.staleness.state_files import read_state

# Hosts cut a hook's context at 10,000 characters, and the handoff takes up to half of that.
_HOOK_CHARACTERS = 4_000
_HOOK_SECONDS = 1.0
_MOST_NAMED = 10


class StateBriefing:
    """A builder of the briefing's lines for the model.

    Notices for the user accumulate in `for_user`.
    """

    def __init__(self, config: StateConfig, records: StateRecords | None) -> None:
        self._config, self._records = config, records
        self._shown: dict[str, str] = {}
        self.for_user: list[str] = []

    def rows(self, budget: int) -> list[str]:
        """Return lines with the accepted rows that fit in `budget` characters.

        The other rows are only counted. The rows that are shown are logged as read.
        """
        state = read_state(self._config)
        if not self._config.inject or not (state.rows or state.unusable):
            return []
        records = self._records
        rows, held = _accepted(state.rows, records) if records else (_harmless(state.rows), 0)
        wanted = records.wanted(rows) if records else rows
        shown = _fitting(wanted, budget)
        self._shown = {name_of(row.fact): row.fact for row in shown}
        if records:
            records.deliver([row.record for row in shown if row.record])
        lines = ["# SHARED_STATE"]
        if shown:
            checked = "" if self._records else " There is no vault, so nothing vouches for them."
            about = f"How things stand, by the user's table. Anchors are only shown.{checked}"
            table = quote("\n".join([*HEADER, *map(row_text, shown)]))
            lines += [f"<{FENCE}>", NOTICE, about, table, f"</{FENCE}>"]
        if refused := len(state.rows) + state.unusable - len(rows):
            lines.append(f"Not accepted, and so not shown: {counted(refused, 'row')}.")
        if held:
            lines.append(f"A change awaits the user's review in {counted(held, 'row')}.")
        if len(shown) < len(wanted):
            lines.append(f"Left out for lack of room: {counted(len(wanted) - len(shown), 'row')}.")
        if self._records and (refused or held):
            waiting = counted(refused + held, "row")
            self.for_user.append(f"{waiting} of shared state to check: `onrecord state accept`.")
        return lines

    def checks(self, result: Scan, aged: Sequence[Aged], *, names: bool) -> list[str]:
        """Return lines that report old claims, drift and the scan's warnings.

        Call `rows` first: only facts that it showed are named. `names` allows file names and the
        text of warnings, and is for stores that the user chose.
        """
        lines = []
        if aged:
            lines.append(f"memory-restore due: {len(aged)}. See `onrecord state fresh`.")
            places = (f"{item.store}/{item.file[:64]} ({item.age_days}d)" for item in aged)
            lines += [f"  - {gist(place, 120)}" for place in places if names][:_MOST_NAMED]
        if result.findings:
            facts = {self._shown.get(name_of(finding.entity)) for finding in result.findings}
            named = gist(", ".join(sorted(filter(None, facts))), 300).replace("<", "‹")
            count = f"{len(result.findings)} suspected drift(s){named and f' [{named}]'}"
            lines.append(f"memory-governance: {count}. See `onrecord state scan`.")
        if result.warnings:
            warning = f"The check for drift had {counted(len(result.warnings), 'warning')}"
            self.for_user.append(f"{warning}: `onrecord state scan`.")
            lines.append(f"WARNING: {warning}, so it may have missed some.")
            lines += [f"  - {gist(text, 300)}" for text in result.warnings if names][:_MOST_NAMED]
        return lines


def full_briefing(config: StateConfig, records: StateRecords | None, *, chosen: bool) -> str:
    """Run and record a full scan, and return the briefing for `state context`.

    `chosen` says whether the user named the settings file.
    """
    if config.file is None and not os.path.lexists(config.state_file):
        return ""
    now, briefer = datetime.now(UTC), StateBriefing(config, records)
    result, (aged, _) = scan(config, records, now), aged_claims(config, records, now)
    result = record_scan(config, result)
    rows = briefer.rows(config.max_inject_chars)
    return "\n".join(rows + briefer.checks(result, aged, names=chosen or records is None))


def start_hook_briefing(context: Context, author: Author, folder: str) -> tuple[str, str | None]:
    """Return the start hook's context for the model, and a notice for the user or None.

    It writes no report file.
    """
    try:
        config = find_config(folder)
    except InputError:
        return "", "The shared state's settings cannot be read: `onrecord state scan`."
    briefer = StateBriefing(config, StateRecords(context, author, config))
    lines = briefer.rows(min(config.max_inject_chars, _HOOK_CHARACTERS))
    checked = _check_with_timeout(config)
    if checked is None:
        lines.append("The notes were not checked for drift. See `onrecord state scan`.")
    else:
        lines += briefer.checks(*checked, names=False)
    return "\n".join(lines), " ".join(briefer.for_user) or None


def _check_with_timeout(config: StateConfig) -> tuple[Scan, list[Aged]] | None:
    """Check the note files for drift and old claims, or return None on timeout or error.

    However large the stores are, the rest of the briefing must be delivered.
    """
    done: list[tuple[Scan, list[Aged]]] = []

    def check() -> None:
        now = datetime.now(UTC)
        with suppress(InputError, OSError):
            done.append((scan(config, None, now), aged_claims(config, None, now)[0]))

    worker = threading.Thread(target=check, daemon=True)
    worker.start()
    worker.join(_HOOK_SECONDS)
    return done[0] if done else None


def _accepted(rows: tuple[Row, ...], records: StateRecords) -> tuple[list[Row], int]:
    """Return the rows as accepted, and how many of them have a change awaiting review."""
    standings = [standing for standing in records.standings(rows) if standing.accepted]
    accepted = [standing.accepted for standing in standings if standing.accepted]
    return accepted, sum(standing.held is not None for standing in standings)


def _harmless(rows: tuple[Row, ...]) -> list[Row]:
    """Return the rows in which the detectors find no directive and no credential.

    This is the only check when there is no vault, and so no write gate.
    """
    from onrecord.policy.directives.detector import find_steering

    return [row for row in rows if not (find_steering(t := row_text(row)) or redact(t).kinds)]


def _fitting(rows: list[Row], budget: int) -> list[Row]:
    """Return the rows that fit in `budget` characters, skipping any that is too long."""
    fitting = []
    for row in rows:
        if (size := len(quote(row_text(row))) + 1) <= budget:
            fitting.append(row)
            budget -= size
    return fitting
