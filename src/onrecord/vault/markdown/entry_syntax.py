"""Writes and reads one entry: `- 2026-03-02 [told] The text. <!-- id:3f9c2a71b0 -->`.

Stored text is escaped so that it cannot become HTML, a link, an id or another entry.
"""

import re
from collections.abc import Collection
from datetime import date
from typing import Any

from onrecord.model.display import day, printable, short
from onrecord.model.recall import Hit
from onrecord.model.vocabulary import Freshness, Trust

_PUNCTUATION = r"[!-/:-@\[-`{-~]"
_MARKUP = re.compile(rf"<|~(?=~)|\](?=[(:])|\\(?={_PUNCTUATION})")
_ESCAPED = re.compile(rf"\\({_PUNCTUATION})")
_MARK = re.compile(r" ?(?<!\\)<!\s*[-–—]+\s*id:\s*([0-9a-f]{6,64})\s*[-–—]+\s*>", re.IGNORECASE)
_DATE = r"\d{1,4}[-/.]\d\d?[-/.]\d{1,4}|\d\d?[ -]\w{3,9},?[ -]\d{2,4}|\w{3,9} \d\d?,? \d{4}"
_DATED = rf"[*_]*(?P<day>{_DATE})[*_:,]*(?: +[-–—](?= ))?"
_TAGGED = r"[*_`]{0,2}\\?\[\s*(?P<tag>\w++)[\w\s,\\]*\](?![(]|:\S)(?:[*_`]{1,2}(?!\S))?:?"
_LABEL = re.compile(rf"\s*(?:\[[ xX]\] +(?=\d|\[))?(?:{_DATED})?\s*(?:{_TAGGED})?\s*")
_STRUCK = re.compile(r"\s*~~(?:(?!~~).)+~~\s*", re.DOTALL)
_REMARK = re.compile(r"(?<!\\)<!--(?:(?!<!--).)*-->[ \t]*$", re.MULTILINE)
_YEAR_FIRST = re.compile(r"([12]\d{3})[-/.](\d\d?)[-/.](\d\d?)")


def write_entry(hit: Hit) -> str:
    """Return a hit as a Markdown list item, with any further lines of its text quoted below."""
    flags = ["unvouched"] * (not hit.trust.vouched) + ["pinned"] * hit.pinned
    flags += [hit.freshness] * (hit.freshness is not Freshness.CURRENT)
    # The tag of an entry holds only words, so this date has no hyphens.
    flags += [f"until {hit.expires_at.astimezone():%d %b %Y}"] if hit.expires_at else []
    first, *rest = escape(hit.text.strip()).split("\n")
    line = f"- {day(hit.at)} [{', '.join([hit.trust, *flags])}] {first.rstrip()} {mark(hit.id)}"
    return "\n".join([line, *(f"  > {more}".rstrip() for more in rest)])


def read_entry(written: str) -> dict[str, Any]:
    """Parse an entry, given without its bullet, into fields of a `PageLine`.

    A struck-out entry has empty text.
    """
    record_id, written = split_id_comment(written)
    written = _REMARK.sub("", written)
    label = _LABEL.match(written)
    assert label
    if _STRUCK.fullmatch(written) or _STRUCK.fullmatch(written, label.end()):
        return {"id": record_id, "text": ""}
    dated, tagged = label["day"], (label["tag"] or "").lower()
    tag = next((trust for trust in Trust if trust == tagged), None)
    if not tag and not (dated and (tagged or record_id)):
        # A date or bracket that a new line merely starts with is part of its text.
        return {"id": record_id, "text": unescape(written).strip()}
    when = _read_day(dated) if dated else None
    problem = None
    if dated and not when:
        problem = "Write its date as year-month-day, such as 2026-03-01."
    elif tagged and not tag:
        problem = f"Write its tag as one of: {', '.join(Trust)}."
    text = unescape(written[label.end() :]).strip()
    return {"id": record_id, "text": text, "day": when, "tag": tag, "problem": problem}


def mark(record_id: str) -> str:
    """Return the HTML comment that carries a record's short id."""
    return f"<!-- id:{short(record_id)} -->"


def split_id_comment(written: str) -> tuple[str | None, str]:
    """Return the id in a text's id comment, if any, and the text without such comments."""
    found = _MARK.search(written)
    return found[1].lower() if found else None, _MARK.sub("", written)


def ends_entry(row: str) -> bool:
    """Return whether a row has an id comment and ends in `>`, as a finished entry does."""
    return row.rstrip().endswith(">") and _MARK.search(row) is not None


def without_entries(page: str, ids: Collection[str]) -> str:
    """Return a page without the rows that have these ids, or the quoted rows under them."""
    marks, rows, cutting = set(map(short, ids)), [], False
    for row in page.split("\n"):
        cutting = split_id_comment(row)[0] in marks or (cutting and row.lstrip().startswith(">"))
        if not cutting:
            rows.append(row)
        # A comment that spans several entries must keep its ends.
        elif (ends := re.findall(r"(?<!\\)<!--|-->\s*$", split_id_comment(row)[1])) and len(
            ends
        ) == 1:
            rows += ends
    return "\n".join(rows)


def escape(text: str) -> str:
    """Return text made printable, with backslashes before anything that could become markup."""
    return _MARKUP.sub(r"\\\g<0>", printable(text))


def unescape(written: str) -> str:
    """Return text with every Markdown backslash escape undone, since formatters add their own."""
    return _ESCAPED.sub(r"\1", written)


def _read_day(written: str) -> date | None:
    parts = _YEAR_FIRST.fullmatch(written)
    try:
        return date(*map(int, parts.groups())) if parts else None
    except ValueError:
        return None
