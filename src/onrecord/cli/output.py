"""Writes to the terminal, treating all text from the vault as text and never as markup."""

import json
import os
import sys
from collections.abc import Iterable, Iterator, Sequence
from itertools import zip_longest

import click

from onrecord import Freshness, Status, Trust
from onrecord.admin import wording
from onrecord.cli.styled_text import Text
from onrecord.model.display import printable
from onrecord.model.results import to_json

Cell = str | Text

# In a pipe nothing is wrapped, so that grep sees each row as a line.
_PIPE_WIDTH = 1_000_000
_NARROW = 72
_NARROWEST_COLUMN = 10
_GAP = Text("  ")
_STYLES = {
    Trust.TOLD: "green",
    Trust.OBSERVED: "cyan",
    Trust.REPORTED: "yellow",
    Trust.RESEARCHED: "magenta",
    Status.ACTIVE: "green",
    Status.QUARANTINED: "red",
    Status.REVIEW: "yellow",
    Status.REJECTED: "red",
    Status.SUPERSEDED: "dim",
    Freshness.CONFLICTING: "yellow",
    Freshness.STALE: "red",
}


def print_json(value: object) -> None:
    """Print a value as indented JSON."""
    click.echo(json.dumps(to_json(value), indent=2))


def styled(text: str, style: str = "") -> Text:
    """Return `text` in a style such as "bold blue", with unprintable characters made visible."""
    return Text(printable(text), style=style)


def from_home(path: str) -> str:
    """Return a path with `~` for the home folder."""
    home = os.path.join(os.path.expanduser("~"), "")
    return os.path.join("~", path.removeprefix(home)) if path.startswith(home) else path


def badge(word: Trust | Status | Freshness) -> Text:
    """Return a trust, status or freshness as a word in its colour."""
    return styled(wording.status(word) if isinstance(word, Status) else word, _STYLES.get(word, ""))


def say(*parts: Cell) -> None:
    """Print the parts one after another, followed by a newline."""
    width, text = _screen_width(), Text.assemble(*map(_as_text, parts))
    _print_lines(part for line in text.lines() for part in line.wrapped(width))


def hint(text: str) -> None:
    """Print a line of advice in dim text."""
    say(styled(text, "dim"))


def print_table(headings: Sequence[str], rows: Iterable[Sequence[Cell]]) -> None:
    """Print a table in which only the last column wraps.

    On a narrow screen there are no headings, and each row takes two lines.
    """
    table = [[_as_text(cell) for cell in row] for row in rows]
    header = [styled(heading, "bold") for heading in headings]
    widths = _column_widths([header, *table])
    room = _room_for_last(widths)
    if _screen_width() < _NARROW or room < min(widths[-1], _NARROWEST_COLUMN):
        for *labels, last in table:
            say(_GAP.join(labels), Text("\n"), last)
        return
    widths[-1] = min(widths[-1], room)
    if (sys.stdout.encoding or "utf").lower().startswith("utf"):
        gap, rule = _GAP, "──".join("─" * width for width in widths)
    else:
        gap, rule = Text(" |"), "-+".join("-" * width for width in widths)
    lines = [*_laid_out([header], widths, gap), Text(rule), *_laid_out(table, widths, gap)]
    _print_lines(lines, trim=True)


def print_fields(fields: Iterable[tuple[str, Cell | None]]) -> None:
    """Print (label, value) pairs in two columns, leaving out empty values."""
    if table := [(styled(name, "bold"), _as_text(value)) for name, value in fields if value]:
        widths = _column_widths(table)
        widths[-1] = max(_room_for_last(widths), _NARROWEST_COLUMN)
        _print_lines(_laid_out(table, widths, _GAP), trim=True)


def _column_widths(rows: Sequence[Sequence[Text]]) -> list[int]:
    """Return the width of the longest line in each column."""
    return [
        max(line.width for cell in column for line in cell.lines())
        for column in zip_longest(*rows, fillvalue=Text())
    ]


def _room_for_last(widths: Sequence[int]) -> int:
    """Return how many cells of the screen the other columns leave for the last one."""
    return _screen_width() - sum(width + _GAP.width for width in widths[:-1])


def _laid_out(rows: Iterable[Sequence[Text]], widths: Sequence[int], gap: Text) -> Iterator[Text]:
    """Yield the lines of these rows, with each cell wrapped and padded to its column's width."""
    for row in rows:
        cells = [
            [part for line in cell.lines() for part in line.wrapped(width)]
            for cell, width in zip(row, widths, strict=False)
        ]
        for *labels, last in zip_longest(*cells, fillvalue=Text()):
            padded = (
                Text.assemble(label, " " * (width - label.width))
                for label, width in zip(labels, widths, strict=False)
            )
            yield gap.join([*padded, last])


def _print_lines(lines: Iterable[Text], *, trim: bool = False) -> None:
    """Print lines, in their styles if a terminal shows them, and without end spaces if `trim`."""
    wanted = sys.stdout.isatty() or bool(os.environ.get("FORCE_COLOR"))
    has_styles = wanted and os.environ.get("TERM") not in ("dumb", "unknown")
    colours = not os.environ.get("NO_COLOR")
    shown = (line.with_codes(colours=colours) if has_styles else str(line) for line in lines)
    click.echo("\n".join(line.rstrip(" ") if trim else line for line in shown), color=has_styles)


def _as_text(cell: Cell) -> Text:
    return cell if isinstance(cell, Text) else styled(cell)


def _screen_width() -> int:
    if not sys.stdout.isatty():
        return _PIPE_WIDTH
    from shutil import get_terminal_size

    return get_terminal_size().columns
