"""Reads the shared state's table, and the findings that have been dismissed."""

import hashlib
import json
import os
from functools import lru_cache
from typing import Any

from onrecord.files import text_files
from onrecord.model.errors import InputError
from onrecord.model.shared_state import Row, StateConfig
from onrecord.model.value import Value
from onrecord.policy.staleness.row_keys import key_fault
from onrecord.policy.staleness.state_table import Table, read_table
from onrecord.vault.staleness.state_config import read_bytes

VAULT_STORE = "onrecord"

_LARGEST_TABLE = 256 << 10  # every session's start reads it
_ADJUDICATIONS = "ADJUDICATIONS.jsonl"
_REQUIRED = ("store", "text_sha256", "entity", "adjudicated", "rationale")


class SharedState(Value):
    """The usable rows of a shared state file, with warnings about the rest."""

    rows: tuple[Row, ...] = ()  # only those whose keys can be used
    warnings: tuple[str, ...] = ()
    unusable: int = 0  # the number of rows whose key cannot be used


class Dismissal(Value):
    """When and why a finding was dismissed."""

    adjudicated: str
    rationale: str


def read_state(config: StateConfig) -> SharedState:
    """Return the shared state. A missing or unreadable file gives only a warning."""
    path = config.state_file
    try:
        return _parse_state(read_bytes(path), path)
    except InputError as error:
        absent = f"{path} does not exist. Check the path, or run `onrecord state init`."
        return SharedState(warnings=(absent if error.code == "not_found" else error.message,))


def table_in(data: bytes, path: str) -> Table:
    """Parse the contents of a shared state file, or raise `InputError` if too large or not text."""
    if len(data) > _LARGEST_TABLE:
        raise InputError("too_large", f"{path} is over {_LARGEST_TABLE >> 10} KB. Shorten it.")
    return read_table(text_files.decode(data, path))


@lru_cache(maxsize=4)
def _parse_state(data: bytes, path: str) -> SharedState:
    table = table_in(data, path)
    bad_keys = {row.line: fault for row in table.rows if (fault := key_fault(row))}
    faults = [(line, f"is ignored: its key {why}. Correct it") for line, why in bad_keys.items()]
    warnings = [f"{path}:{line}: the row {why}." for line, why in sorted([*table.faults, *faults])]
    if not table.layouts:
        warnings.append(f"{path} has no table headed Fact, State, Verify and Key. Add one.")
    rows = tuple(row for row in table.rows if row.line not in bad_keys)
    return SharedState(rows=rows, warnings=tuple(warnings), unusable=len(bad_keys))


def finding_key(store: str, entity: str, line: str) -> str:
    """Return the hash that identifies a finding, computed as memgov does.

    For a record, pass its id as `line`, since `forget` may erase its text.
    """
    named = f"{store}|{entity}|{' '.join(line.split())}"
    return hashlib.sha256(named.encode(errors="replace")).hexdigest()


def adjudications_file(config: StateConfig) -> str:
    """Return the path of the file that lists dismissed findings."""
    return os.path.join(config.out_dir, _ADJUDICATIONS)


def read_adjudications(config: StateConfig) -> tuple[dict[str, Dismissal], list[str]]:
    """Return the dismissals by finding key, and a warning for each unusable line."""
    path = adjudications_file(config)
    try:
        lines = text_files.decode(read_bytes(path), path).split("\n")
    except InputError as error:
        return {}, [] if error.code == "not_found" else [error.message]
    found, warnings = {}, []
    for number, line in enumerate(map(str.strip, lines), start=1):
        if not line or line.startswith("#"):
            continue
        if entry := _entry(line):
            found[str(entry["text_sha256"])] = Dismissal(
                adjudicated=str(entry["adjudicated"]), rationale=str(entry["rationale"])
            )
        else:
            needed = ", ".join(_REQUIRED)
            warnings.append(f"{path}:{number} is ignored. Make it a JSON object with {needed}.")
    return found, warnings


def _entry(line: str) -> dict[str, Any] | None:
    """Parse one line of the adjudications, or return None if it is malformed or incomplete."""
    try:
        entry = json.loads(line)
    except (ValueError, RecursionError):
        return None
    return entry if isinstance(entry, dict) and all(map(entry.get, _REQUIRED)) else None
