"""Reads and edits the table in `SHARED_STATE.md`, as people write it."""

import re
from collections.abc import Iterator, Sequence

from onrecord.model.shared_state import Row
from onrecord.model.value import Value
from onrecord.policy.phrases import words
from onrecord.policy.staleness.note_passages import without_hidden

HEADER = ("| Fact | Current state (date) | Verify | Key (regex) |", "|---|---|---|---|")

_FIELDS = ("fact", "state", "verify", "key")
_PREFIX = re.compile(r"[\s>\ufeff]*")
_PIECE = re.compile(r"\\.|(?<!`)(`+)(?!`).*?(?<!`)\1(?!`)|\|")
_RULE = re.compile(r"\s*:?-+:?\s*")
_CODE = re.compile(r"(?<!`)(`+)(?!`)(.*?)(?<!`)\1(?!`)")
_EMPHASIS = re.compile(r"(\*\*|__|\*|_|\"|')(.+)\1")


class TableLayout(Value):
    """The column index of each field of a table, and its number of columns."""

    columns: dict[str, int]
    width: int


_STOCK = TableLayout(
    columns={name: place for place, name in enumerate(_FIELDS)}, width=len(_FIELDS)
)


class Table(Value):
    """The parsed state table: its rows, its faulty lines and the layout of each line."""

    rows: tuple[Row, ...] = ()
    faults: tuple[tuple[int, str], ...] = ()  # a line, and what is wrong with it
    layouts: dict[int, TableLayout]  # of each line of the table, its heading included

    def row(self, fact: str) -> Row | None:
        """Return the row for a fact, ignoring case and markup, or None."""
        return next((row for row in self.rows if name_of(row.fact) == name_of(fact)), None)


def name_of(fact: str) -> str:
    """Return a fact's name without markup or case, so that its spellings compare equal."""
    return " ".join(re.sub(r"[*`\\]", "", fact).split()).strip("_").casefold()


def key_pattern(row: Row) -> str:
    """Return the regular expression in a row's key cell, or one for the fact's name if empty."""
    spans = [match[2].strip() for match in _CODE.finditer(row.key)]
    emphasised = _EMPHASIS.fullmatch(row.key)
    written = "|".join(
        filter(None, spans or [emphasised[2] if emphasised else row.key.strip("` ")])
    )
    pattern = written.replace("\\|", "|") or re.escape(name_of(row.fact)).replace("\\ ", " ")
    if not spans and not re.search(r"[{\[(]", pattern):
        return "|".join(part.strip() for part in re.split("[,|]", pattern))
    return pattern


def read_table(text: str) -> Table:
    """Parse the state table in a Markdown text. Faulty lines are reported, not raised."""
    rows: dict[str, Row] = {}
    faults, layouts = [], {}
    for line, cells, layout in _table_lines(without_hidden(text).split("\n")):
        layouts[line] = layout
        if not any(cells):
            continue
        row, fault = _read_row(cells, layout, line)
        if row and (earlier := rows.setdefault(name_of(row.fact), row)) is not row:
            fault = f"repeats the fact of line {earlier.line}, and is ignored. Keep one"
        if fault:
            faults.append((line, fault))
    return Table(rows=tuple(rows.values()), faults=tuple(faults), layouts=layouts)


def row_text(row: Row) -> str:
    """Return a row as one Markdown table line, in the standard column order."""
    return _joined([getattr(row, name) for name in _FIELDS])


def parse_row(text: str) -> Row | None:
    """Parse a line that `row_text` wrote. Return None if it is not a valid row."""
    cells = _cells(text)
    whole = len(cells) == len(_FIELDS) and "\n" not in text
    return _read_row(cells, _STOCK, 0)[0] if whole else None


def with_row(lines: Sequence[str], row: Row) -> tuple[int, int, list[str]]:
    """Return the edit that adds or updates `row`: a start, an end and the lines to put there.

    If the file has no table, one is appended.
    """
    table = read_table("\n".join(lines))
    if not table.layouts:
        gap = [""] if lines and lines[-1].strip() else []
        return len(lines), len(lines), [*gap, *HEADER, row_text(row)]
    old = table.row(row.fact)
    line = old.line if old else max(table.layouts)
    layout, written = table.layouts[line], lines[line - 1]
    cells = _cells(written) if old else []
    cells += [""] * (layout.width - len(cells))
    if old and len(cells) > layout.width and _overflows(cells, layout):
        del cells[layout.width :]
    for name, place in layout.columns.items():
        cells[place] = getattr(row, name)
    prefix = written[: len(written) - len(_PREFIX.sub("", written, count=1))]
    return line - bool(old), line, [prefix + _joined(cells)]


def _joined(cells: Sequence[str]) -> str:
    return f"| {' | '.join(cells)} |"


def _cells(line: str) -> list[str]:
    """Split a table line into cells. Unlike on GitHub, a pipe in a code span does not split."""
    text = _PREFIX.sub("", line, count=1).rstrip()
    cuts = [piece.start() for piece in _PIECE.finditer(text) if piece[0] == "|"]
    if not cuts:
        return []
    cells = [text[a + 1 : b].strip() for a, b in zip([-1, *cuts], [*cuts, len(text)], strict=True)]
    return cells[cuts[0] == 0 : len(cells) - (cuts[-1] == len(text) - 1)]


def _table_lines(lines: list[str]) -> Iterator[tuple[int, list[str], TableLayout]]:
    """Yield the number, cells and layout of each table line. Headings and rules have no cells.

    Rows after a gap, or with no heading at all, still count, because memgov reads each line alone.
    """
    split = [_cells(line) for line in lines]
    layout: TableLayout | None = _STOCK
    inside = False
    for index, cells in enumerate(split):
        following = split[index + 1] if index + 1 < len(split) else []
        piped = lines[index].lstrip(" \t>\ufeff").startswith("|")
        if not cells or not (piped or inside or _is_rule(following)):
            inside = False
            continue
        heads = _is_rule(following) and not (inside and len(cells) == len(split[index - 1]))
        heads = not _is_rule(cells) and (heads or (not inside and _is_full_heading(cells)))
        if heads:
            first_row = split[index + 2] if index + 2 < len(split) else []
            layout = _named_layout(cells) or _unnamed_layout(cells, first_row)
        inside = True
        if layout:
            yield index + 1, [] if heads or _is_rule(cells) else cells, layout


def _is_rule(cells: list[str]) -> bool:
    return bool(cells) and all(_RULE.fullmatch(cell) for cell in cells)


def _is_full_heading(cells: list[str]) -> bool:
    return len(_named_columns(cells)) == len(_FIELDS)


def _named_columns(headings: list[str]) -> dict[str, int]:
    columns: dict[str, int] = {}
    for place, heading in enumerate(headings):
        named = re.findall(r"\w+", heading.casefold())
        fields = (f for word in named for f in _FIELDS if word in words("state_table", f))
        if field := next(fields, None):
            columns.setdefault(field, place)
    return columns


def _named_layout(headings: list[str]) -> TableLayout | None:
    """Return the layout that the headings name, or None if they are not a state table's."""
    columns = _named_columns(headings)
    if "key" not in columns and not ({"fact", "state", "verify"} <= columns.keys()):
        return None
    if len(columns) == 1 and columns["key"] != _STOCK.columns["key"]:
        return None
    unnamed = [n for n, h in enumerate(headings) if n not in columns.values() and h not in "#"]
    columns |= zip([f for f in _FIELDS if f not in columns], unnamed, strict=False)
    is_state = {"fact", "state"} <= columns.keys()
    return TableLayout(columns=columns, width=len(headings)) if is_state else None


def _unnamed_layout(headings: list[str], first_row: list[str]) -> TableLayout | None:
    """Return the standard layout if a table's last two columns hold code, or else None.

    This recognises a state table whose headings are in another language.
    """
    coded = len(first_row) == _STOCK.width and all(map(_CODE.fullmatch, first_row[2:]))
    return _STOCK if coded and len(headings) == _STOCK.width else None


def _overflows(cells: list[str], layout: TableLayout) -> bool:
    """Return whether a row has extra cells that probably come from an unescaped pipe."""
    key = layout.columns.get("key")
    return len(cells) > layout.width and not (key and _CODE.fullmatch(cells[key]))


def _read_row(cells: list[str], layout: TableLayout, line: int) -> tuple[Row | None, str | None]:
    """Return the row in these cells, if it is usable, and what is wrong with it, if anything."""
    fields = {name: cells[n] if n < len(cells) else "" for name, n in layout.columns.items()}
    if not name_of(fields["fact"]) or not fields["state"]:
        return None, "has no fact or no state, and is ignored. Fill in both"
    fault = None
    if _overflows(cells, layout):
        fault = r"has more cells than the heading. Write a pipe inside a cell as \|"
        if layout.columns.get("key") == layout.width - 1:
            fields["key"] = r"\|".join(filter(None, cells[layout.width - 1 :]))
    elif "key" in fields and not fields["key"].strip("` "):
        fault = "has no key, so the fact's name stands in for one. Add a key"
    return Row(**fields, line=line), fault
