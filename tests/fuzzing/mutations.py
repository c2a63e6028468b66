"""Small edits that turn a good input into an awkward one. Two numbers choose the place and text."""

import json
import re
from contextlib import suppress

_MARKS = [
    *"\n\r\t \0\\\"'`|#*_-+>[]{}()<&;$=:,.~@/%!?^",
    *("\r\n", "\n\n", "\n    ", "\n- ", "\n# ", "\n> ", "\n---\n", "\n===\n", "\n```\n", "~~"),
    *("<!--", "-->", "/*", "*/", "//", "$(", "<<EOF\n", "\\u0000", "\\ud800", "\\U99999999"),
    # Spaces, line ends, digits and letters that only some functions take for such.
    *"\x0b\x0c\x1c\x85\xa0\u2028\u3000\ufeff\u200b\u202e\u0301²٣①İıßſK。日😀",
    *("0000-00-00", "0001-01-01", "9999-12-31T23:59:59-23:59", "13/13/2026", "9" * 4_400),
]
MARKS = [*(mark.encode() for mark in _MARKS), b"\xff", b"\xff\xfe", b"\xed\xa0\x80"]
VALUES = [
    value.encode()
    for value in (
        *("null", "true", "false", "0", "-1", "1.5", "1e999", "NaN", "inf", "nan", str(1 << 63)),
        *("9" * 400, "9" * 4_400, "1979-05-27", "[]", "{}", "[[]]", "[{}]", "[1]", '{"a": {}}'),
        *('""', '" "', '"~x\\u0000"', '"\\ud800"', '"/\\ud800"', '"\\n"', '"../.."', '["a", ""]'),
        *('"0001-01-01T00:00:00Z"', '"9999-12-31T23:59:59.999999Z"', '"0001-01-01T00:00:00"'),
        *("[" * 2_000 + "]" * 2_000, json.dumps("[" * 2_000), json.dumps("a" * 3_000)),
    )
]
_WORD = re.compile(rb"\w+")
_BEFORE_VALUE = re.compile(r"[:=\[] ?")


def insert_mark(data, where, what):
    at = where % (len(data) + 1)
    return data[:at] + _pick(MARKS, what) + data[at:]


def cut_span(data, where, what):
    at = where % (len(data) + 1)
    return data[:at] + data[at + what % 40 + 1 :]


def cut_end(data, where, _):
    return data[: where % (len(data) + 1)]


def copy_line(data, where, what):
    lines = data.split(b"\n")
    lines.insert(where % len(lines), _pick(lines, what))
    return b"\n".join(lines)


def replace_word(data, where, what):
    if not (words := list(_WORD.finditer(data))):
        return data
    start, end = _pick(words, where).span()
    new = _pick(MARKS, what // 2) if what % 2 else _pick(words, what // 2)[0]
    return data[:start] + new + data[end:]


def replace_value(data, where, what):
    """JSON or TOML stays well-formed, so that the checks behind the syntax are reached."""
    text, spans = data.decode("latin-1"), []
    for lead in _BEFORE_VALUE.finditer(text[:4_000]):
        with suppress(ValueError, RecursionError):
            spans.append((lead.end(), json.JSONDecoder().raw_decode(text, lead.end())[1]))
    if not spans:
        return insert_mark(data, where, what)
    start, end = _pick(spans, where)
    return data[:start] + _pick(VALUES, what) + data[end:]


EDITS = [replace_value, insert_mark, replace_word, replace_value, cut_span, copy_line, cut_end]


def _pick(options, number):
    return options[number % len(options)]
