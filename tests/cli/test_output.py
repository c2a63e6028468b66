import io
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from rich.cells import cell_len

from onrecord.cli.output import print_fields, print_table, say, styled
from onrecord.cli.styled_text import Text


@pytest.fixture
def printed(monkeypatch):
    """What a function prints: to a terminal if it has `columns`, and else to a pipe."""

    def capture(function, *arguments, columns=None, encoding="utf-8"):
        stream = io.TextIOWrapper(io.BytesIO(), encoding, newline="\n", write_through=True)
        stream.isatty = lambda: columns is not None
        with monkeypatch.context() as patch:
            patch.setenv("COLUMNS", str(columns or 20))
            patch.setattr(sys, "stdout", stream)
            function(*arguments)
        return stream.buffer.getvalue().decode(encoding)

    return capture


@pytest.fixture
def plain(monkeypatch):
    monkeypatch.setenv("TERM", "dumb")


def test_a_pipe_gets_whole_rows_without_codes(printed):
    rows = [
        (styled("a1", "bold blue"), "日本語", "word " * 30 + "end"),
        ("b", "", "one\ntwo\tthree"),
    ]
    assert printed(print_table, ("ID", "Pack", "Text"), rows).splitlines() == [
        "ID  Pack    Text",
        "─" * 165,
        "a1  日本語  " + "word " * 30 + "end",
        "b           one",
        "            two     three",
    ]


def test_a_stream_without_unicode_gets_rules_in_ascii(printed):
    table = printed(print_table, ("ID", "Text"), [("a", "b")], encoding="cp1252")
    assert table == "ID |Text\n---+----\na  |b\n"


def test_only_the_last_column_wraps(printed, plain):
    table = printed(print_table, ("ID", "Text"), [("x" * 50, "fired on Mondays " * 2)], columns=72)
    assert table.splitlines()[1:] == [
        "─" * 72,
        "x" * 50 + "  fired on Mondays",
        " " * 52 + "fired on Mondays",
    ]


@pytest.mark.parametrize(("label", "columns"), [("a1", 60), ("x" * 76, 80)])
def test_without_room_a_row_takes_two_lines(printed, plain, label, columns):
    table = printed(print_table, ("ID", "Text"), [(label, "fired on Mondays")], columns=columns)
    assert table == f"{label}\nfired on Mondays\n"


def test_fields_line_up_and_empty_ones_are_left_out(printed, plain):
    fields = [("Text", "The kiln is fired on Mondays."), ("Subject", None), ("Replaces", Text())]
    assert printed(print_fields, [*fields, ("ID", "a1")], columns=24) == (
        "Text  The kiln is fired\n      on Mondays.\nID    a1\n"
    )


@pytest.mark.parametrize(
    ("variable", "columns", "expected"),
    [
        ("TERM=xterm", 80, "\x1b[1;34ma1\x1b[0m"),
        ("NO_COLOR=1", 80, "\x1b[1ma1\x1b[0m"),
        ("TERM=dumb", 80, "a1"),
        ("FORCE_COLOR=1", None, "\x1b[1;34ma1\x1b[0m"),
    ],
)
def test_styles_follow_the_environment(printed, monkeypatch, variable, columns, expected):
    monkeypatch.setenv(*variable.split("="))
    line = printed(say, styled("a1", "bold blue"), " [red]\x1b[2J", columns=columns)
    assert line == expected + " [red]\\x1b[2J\n"


def test_a_style_goes_on_after_a_break(printed):
    lines = printed(say, "is ", styled("very stale", "red"), ".", columns=8)
    assert lines == "is \x1b[31mvery\x1b[0m\n\x1b[31mstale\x1b[0m.\n"


@settings(max_examples=200)
@given(st.text("ab  \t\n語😀\u0301", max_size=60), st.integers(2, 20))
def test_wrapping_fits_and_loses_only_spaces(text, width):
    lines = [str(part) for line in Text(text).lines() for part in line.wrapped(width)]
    assert max(map(cell_len, lines)) <= width
    assert "".join("".join(lines).split()) == "".join(text.split())
