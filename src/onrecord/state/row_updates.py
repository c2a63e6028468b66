"""Sets one row: through the write gate where there is a vault, and then in the file."""

import os
import re
from datetime import UTC, datetime

from onrecord.files import text_files
from onrecord.model import inputs
from onrecord.model.display import day, printable
from onrecord.model.errors import InputError
from onrecord.model.results import Outcome
from onrecord.model.shared_state import Row, StateConfig
from onrecord.model.value import Value
from onrecord.model.vocabulary import Status
from onrecord.policy.credentials.redaction import redact
from onrecord.policy.staleness.row_keys import key_fault
from onrecord.policy.staleness.row_state import DATE_STAMP
from onrecord.policy.staleness.state_table import (
    Table,
    key_pattern,
    parse_row,
    row_text,
    with_row,
)
from onrecord.state import shared_files
from onrecord.state.row_records import StateRecords, workspace_of
from onrecord.vault.owner import Owner
from onrecord.vault.session import Session
from onrecord.vault.staleness.state_config import find_config, read_bytes
from onrecord.vault.staleness.state_files import table_in

_CELL_BYTES = 500
_IN_USE = (Status.ACTIVE, Status.DUPLICATE)


class RowChange(Value):
    """The result of setting a row."""

    file: str
    row: str | None  # as it now stands there; None if the gate kept it out
    outcome: Outcome | None  # None without a vault


def read_row(fact: object, state: object, verify: object = None, key: object = None) -> Row:
    """Validate and escape a caller's cells, and return them as a row.

    Today's date is appended to the state unless it ends in a date.

    Raises:
        InputError: A cell is invalid, or the row would break the table.
    """
    stated = _cell(state, "state")
    row = Row(
        fact=_cell(fact, "fact"),
        state=stated if DATE_STAMP.search(stated) else f"{stated} ({day(datetime.now(UTC))})",
        verify=_code(verify, "verify"),
        key=_code(key, "key"),
    )
    if parse_row(row_text(row)) != row or "<!--" in row_text(row):
        raise InputError(
            "invalid_row", "That would break the table. Pair each backtick, and leave out <!--."
        )
    if fault := key_fault(row):
        raise InputError("invalid_key", f"The key {fault}. Give words separated by |.")
    return row


def set_as_agent(session: Session, row: Row) -> RowChange:
    """Set a row in the table of a session's workspace.

    Raises:
        InputError: The session has no workspace, the settings or a link lead to an unusual file
            that holds no table, or `set_row` fails.
    """
    folder = workspace_of(session)
    if folder is None:
        raise InputError("no_workspace", "This session has no workspace, and so no shared state.")
    config = find_config(folder)
    path = os.path.realpath(config.state_file)
    # A clone's settings or links must not lead an agent to write in some other file.
    usual = path == os.path.join(config.root, os.path.basename(config.state_file))
    if not (usual and path.endswith(".md")) and not _StateFile(path).table.layouts:
        raise InputError(
            "no_shared_state", "There is no table yet. Ask the user to run `onrecord state init`."
        )
    return set_row(config, session, row)


def set_row(config: StateConfig, writer: Owner | Session | None, row: Row) -> RowChange:
    """Send a row through the write gate and, if it is admitted, write it to the file.

    Cells that `row` leaves empty keep their values. `writer` is None if there is no vault, and the
    row is then only redacted.

    Raises:
        InputError: The file cannot be written, the edit would corrupt the table, or removing a
            credential leaves no valid row.
    """
    path = os.path.realpath(config.state_file)
    # The lock covers the vault write too, so that vault and file change in the same order.
    with shared_files.writing_in(os.path.dirname(path)):
        file = _StateFile(path)
        old = file.table.row(row.fact)
        # Dismissals are keyed by the fact as the file spells it.
        row = row.replace(fact=old.fact) if old else row
        file.edited(_as_written(row, old))  # a dry run, to fail before the vault has the row
        outcome, text = _admit(config, writer, row, old)
        if outcome and outcome.status not in _IN_USE:
            return RowChange(file=path, row=None, outcome=outcome)
        if not (admitted := parse_row(text)):
            raise InputError("secret_in_row", "The row holds a credential. Leave it out.")
        written = _as_written(admitted, old)
        shared_files.replace(path, file.edited(written))
    return RowChange(file=path, row=row_text(written), outcome=outcome)


def _admit(
    config: StateConfig, writer: Owner | Session | None, row: Row, old: Row | None
) -> tuple[Outcome | None, str]:
    """Submit a row to the vault, if any, and return the outcome and the text to write."""
    if writer is None:
        return None, redact(row_text(row)).text
    records = StateRecords.of(writer, config)
    if isinstance(writer, Owner):
        text = row_text(_completed(row, old))
        outcome = writer.tell(text, **records.filing(row.fact))
    else:
        # An agent vouches only for what it gave, not for cells that someone left in the file.
        accepted = records.standings((old,))[0].accepted if old else None
        text = row_text(_completed(row, accepted))
        outcome = writer.remember(text, **records.filing(row.fact))
        if outcome.status in _IN_USE and not outcome.trust.vouched:
            records.taint()
    if outcome.id and outcome.status in _IN_USE:
        records.register(outcome.id)
    return outcome, outcome.text or text


def _as_written(row: Row, old: Row | None) -> Row:
    """Return the row for the file: empty cells filled from `old`, and a default key."""
    whole = _completed(row, old)
    return whole.replace(key=whole.key or _code(key_pattern(whole), "key"))


def _completed(row: Row, old: Row | None) -> Row:
    """Return the row with empty `verify` and `key` cells filled from `old`."""
    return row.replace(verify=row.verify or old.verify, key=row.key or old.key) if old else row


def _cell(value: object, field: str) -> str:
    """Validate a value as a table cell, and return it on one line with pipes escaped."""
    text = " ".join(inputs.text(value, field, _CELL_BYTES).split())
    if printable(text) != text:
        raise InputError("invalid_text", f"The {field} has control characters. Remove them.")
    return re.sub(r"\\.|\|", lambda match: r"\|" if match[0] == "|" else match[0], text)


def _code(value: object, field: str) -> str:
    """Return an optional value as a cell in backticks, or "" if it is not given."""
    if inputs.label(value, field) is None:
        return ""
    cell = _cell(value, field)
    return cell if "`" in cell else f"`{cell}`"


class _StateFile:
    """A table file whose edits keep its encoding, its line ends and all other lines."""

    def __init__(self, path: str) -> None:
        data = read_bytes(path) if os.path.exists(path) else b""
        if data and not os.access(path, os.W_OK):
            raise InputError("unwritable", f"{path} is read-only. Make it writable.")
        self.table = table_in(data, path)
        self._path, self._encoding = path, text_files.encoding_of(data)
        self._lines = re.findall(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+", data.decode(self._encoding))

    def edited(self, row: Row) -> bytes:
        """Return the file's bytes with `row` added or replaced. Nothing is written.

        Raises:
            InputError: The row would not be read back, or would change how other rows are read.
        """
        lines, bare = list(self._lines), [line.rstrip("\r\n") for line in self._lines]
        start, stop, new = with_row(bare, row)
        ends = [line[len(text) :] for line, text in zip(lines, bare, strict=True)]
        end = next(filter(None, reversed(ends[:stop])), "\n")
        if start == len(lines) > 0 and not ends[-1]:
            lines[-1] += end
        lines[start:stop] = [line + end for line in new]
        data = "".join(lines).encode(self._encoding)
        table = table_in(data, self._path)
        if not table.row(row.fact):
            raise InputError(
                "invalid_table", f"{self._path} ends inside a comment or a code block. Close it."
            )
        if _rows_besides(row, table) != _rows_besides(row, self.table):
            raise InputError(
                "invalid_table",
                f"A row at line {start + 1} of {self._path} would change how other lines are read. "
                "Put a blank line between tables, and give each row as many cells as its heading.",
            )
        return data


def _rows_besides(row: Row, table: Table) -> list[str]:
    own = table.row(row.fact)
    return [row_text(other) for other in table.rows if other is not own]
