"""Writes to the terminal, treating all text from the vault as text and never as markup."""

import json
import os
import sys
from collections.abc import Iterable, Sequence

import click
from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from onrecord import Freshness, Status, Trust
from onrecord.model.display import printable
from onrecord.model.results import to_json

Cell = str | Text

# In a pipe nothing is wrapped, so that grep sees each row as a line.
_PIPE_WIDTH = 1_000_000
_NARROW = 72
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
    """Return `text` in a Rich style, with unprintable characters made visible."""
    return Text(printable(text), style=style)


def from_home(path: str) -> str:
    """Return a path with `~` for the home folder."""
    home = os.path.join(os.path.expanduser("~"), "")
    return os.path.join("~", path.removeprefix(home)) if path.startswith(home) else path


def badge(word: Trust | Status | Freshness) -> Text:
    """Return a trust, status or freshness as a word in its colour."""
    return styled(word, _STYLES.get(word, ""))


def say(*parts: Cell) -> None:
    """Print the parts one after another, followed by a newline."""
    _console().print(Text.assemble(*map(_as_text, parts)))


def hint(text: str) -> None:
    """Print a line of advice in dim text."""
    say(styled(text, "dim"))


def print_table(headings: Sequence[str], rows: Iterable[Sequence[Cell]]) -> None:
    """Print a table in which only the last column wraps.

    On a narrow screen there are no headings, and each row takes two lines.
    """
    if _console().width < _NARROW:
        for *labels, last in rows:
            say(Text("  ").join(map(_as_text, labels)), "\n", last)
        return
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for heading in headings:
        table.add_column(heading, no_wrap=heading != headings[-1], overflow="fold")
    _print_rows(table, rows)


def print_fields(fields: Iterable[tuple[str, Cell | None]]) -> None:
    """Print (label, value) pairs in two columns, leaving out empty values."""
    table = Table.grid(padding=(0, 2))
    table.add_column(style="bold", no_wrap=True)
    table.add_column(overflow="fold")
    _print_rows(table, ((name, value) for name, value in fields if value))


def _print_rows(table: Table, rows: Iterable[Sequence[Cell]]) -> None:
    """Add the rows to `table`, and print it without trailing spaces."""
    for row in rows:
        table.add_row(*map(_as_text, row))
    console = _console()
    with console.capture() as captured:
        console.print(table)
    click.echo("\n".join(line.rstrip(" ") for line in captured.get().split("\n")), nl=False)


def _as_text(cell: Cell) -> Text:
    return cell if isinstance(cell, Text) else styled(cell)


def _console() -> Console:
    return Console(highlight=False, width=None if sys.stdout.isatty() else _PIPE_WIDTH)
