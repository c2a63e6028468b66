"""Parses a pack's page, which a person may have edited.

Whatever is not a heading or a comment is an entry, so nothing that was typed is skipped.
"""

import re
from collections.abc import Iterator

from onrecord.model import inputs
from onrecord.model.edits import PageLine
from onrecord.model.errors import InputError
from onrecord.model.manifests import is_manifest_field, read_manifest
from onrecord.model.vocabulary import Kind
from onrecord.vault.markdown.entry_syntax import ends_entry, read_entry, split_id_comment, unescape
from onrecord.vault.markdown.page_writer import BANNER, HEADINGS, pack_in

_BULLET = re.compile(r"\s*(?:[-*+•–]|\d{1,3}[.)])(?:\s+|$)|-(?=[A-Z][a-z]|\d{4}-)")
_HEADING = re.compile(r" {0,3}#{1,6}\s+(.*)")
_QUOTE = re.compile(r"\s*> ?")
_RULE = re.compile(r"\s*([-*_=])(?:\s*\1){2,}\s*")
_MERGE_CONFLICT = re.compile(r"^(?:<{7}|>{7}) ", re.MULTILINE)
# The start of a comment that begins a row, other than an id that an editor has wrapped.
_COMMENT = re.compile(r"^[ \t]*<!--(?!\s*id:)", re.MULTILINE)
_ID = re.compile(r"<!--\s*id:\s*\w+\s*-->")
_FRONT_MATTER = re.compile(r"\A---\n[\w-]+:.*?\n---$", re.MULTILINE | re.DOTALL)
_FENCE = re.compile(r" *(`{3,}+|~{3,}+) *+([^`]*)")
_UNDERLINED = re.compile(r"^(\w.*)\n(=|-)\2{2,} *$", re.MULTILINE)
_KINDS = {name.lower(): kind for kind, heading in HEADINGS.items() for name in (kind, heading)}


def read_page(path: str, text: str) -> list[PageLine]:
    """Return the non-empty entries of a page, including its manifest.

    Raises:
        InputError: If the page has merge conflict markers, or its folder is not a valid pack name.
    """
    if _MERGE_CONFLICT.search(text):
        raise InputError("invalid_file", f"{path} has a merge conflict. Resolve it first.")
    rows = _normalised(text).split("\n")
    blank = PageLine(pack=_pack(path), file=path, span=range(0), text="", kind=Kind.FACT)
    lines = []
    for heading, span in _sections(rows):
        record_id, title = split_id_comment(heading)
        line = blank.replace(kind=_kind(title) or Kind.FACT)
        blocks = list(_blocks(rows, span))
        if line.kind is Kind.MANIFEST:
            # An entry appended to a page that has only a manifest is not a manifest field.
            entries = [block for block in blocks if _is_entry(rows[block.start])]
            fields = [block for block in blocks if not _is_entry(rows[block.start])]
            lines.append(_manifest(line.replace(id=record_id), rows, span.start - 1, fields))
            line, blocks = blank, entries
        lines += (line.replace(span=b, **read_entry(_joined(rows, b))) for b in blocks)
    return [line for line in lines if line.text]


def _normalised(text: str) -> str:
    """Normalise other Markdown styles to the one that an export uses, keeping row numbers."""
    text = _FRONT_MATTER.sub(lambda found: "\n" * found[0].count("\n"), text)
    rows = _with_code_quoted(_without_comments(text).split("\n"))
    return _UNDERLINED.sub(_heading, "\n".join(rows))


def _without_comments(text: str) -> str:
    """Blank out the HTML comments that start a row, keeping row numbers.

    A comment may span entries, so the end of an id closes it only if nothing else does.
    """
    without_ids = _ID.sub(lambda found: " " * len(found[0]), text)
    last_end, done = without_ids.rfind("-->"), 0
    kept: list[str] = []
    while opening := _COMMENT.search(text, done):
        end = (without_ids if opening.end() <= last_end else text).find("-->", opening.end())
        if end < 0:
            break
        kept += text[done : opening.start()], "\n" * text.count("\n", opening.start(), end)
        done = end + len("-->")
    return "".join(kept) + text[done:]


def _with_code_quoted(rows: list[str]) -> Iterator[str]:
    """Yield the rows with fenced code turned into quoted rows, so that it stays in one entry."""
    ends, end = _fence_ends(rows), -1
    for number, row in enumerate(rows):
        end = end if number <= end else ends.get(number, -1)
        yield f"> {row}" if number <= end else row


def _fence_ends(rows: list[str]) -> dict[int, int]:
    """Map each row that could open a code block to the row that closes it before any id."""
    ends: dict[int, int] = {}
    closers: dict[str, int] = {}
    for number in reversed(range(len(rows))):
        fence = _FENCE.fullmatch(rows[number])
        if fence and fence[1] in closers:
            ends[number] = closers[fence[1]]
        if "<!-- id:" in rows[number]:
            closers.clear()
        elif fence and not fence[2]:
            closers[fence[1]] = number
    return ends


def _heading(underlined: re.Match[str]) -> str:
    """Return an underlined heading in `#` form.

    Dashes make a heading only under the name of a kind. Under other text they are a horizontal
    rule, so that no note is taken for a heading.
    """
    if underlined[2] == "=":
        return f"# {underlined[1]}\n"
    return f"## {underlined[1]}\n" if _kind(split_id_comment(underlined[1])[1]) else underlined[0]


def _kind(title: str) -> Kind | None:
    return _KINDS.get(title.strip(" #*:\t").lower())


def _pack(path: str) -> str:
    try:
        return inputs.pack(pack_in(path)) or ""
    except InputError as error:
        raise InputError(error.code, f"{path} is not in a pack's folder. {error}") from None


def _sections(rows: list[str]) -> Iterator[tuple[str, range]]:
    """Yield each heading with the range of rows under it.

    The page's title is yielded as "", because it names the pack and not a kind.
    """
    starts = [n for n, row in enumerate(rows) if _HEADING.match(row)]
    for start, end in zip([-1, *starts], [*starts, len(rows)], strict=True):
        row = rows[start].strip() if start >= 0 else ""
        yield row.lstrip("#") if row.startswith("##") else "", range(start + 1, end)


def _blocks(rows: list[str], span: range) -> Iterator[range]:
    """Yield the range of rows of each entry, skipping the banner.

    An entry starts at a bullet, after a blank line, or at an unindented row after an id.
    """
    start = None
    for number in (*span, span.stop):
        row = rows[number] if number < span.stop else ""
        empty = not row.strip() or _RULE.fullmatch(row)
        typed = row[:1].isalnum() and ends_entry(rows[number - 1])
        if start is not None and (empty or typed or _BULLET.match(row)):
            if _joined(rows, range(start, number)).split() != BANNER.split()[1:]:
                yield range(start, number)
            start = None
        if start is None and not empty:
            start = number


def _joined(rows: list[str], block: range) -> str:
    """Return an entry's rows as one text, without the bullet.

    A quoted row is a new line of the text. Any other row was only wrapped by an editor.
    """
    first, *rest = (rows[number].rstrip() for number in block)
    text = first[lead.end() :] if (lead := _BULLET.match(first) or _QUOTE.match(first)) else first
    for row in rest:
        text += f"\n{row[quote.end() :]}" if (quote := _QUOTE.match(row)) else f" {row.strip()}"
    return text


def _is_entry(row: str) -> bool:
    """Return whether a row is a list item other than a manifest field."""
    bullet = _BULLET.match(row)
    return bullet is not None and not is_manifest_field(row[bullet.end() :])


def _manifest(line: PageLine, rows: list[str], heading: int, blocks: list[range]) -> PageLine:
    """Return `line` with the id, text and span of the manifest in these blocks."""
    bare = (_joined(rows, range(n, n + 1)).strip() for block in blocks for n in block)
    fields = "".join(f"\n{row}" if is_manifest_field(row) else f" {row}" for row in bare)
    wrapped_id, written = split_id_comment(fields)
    text = read_manifest(unescape(written)).text
    return line.replace(
        id=line.id or wrapped_id,
        text=text,
        span=range(heading, blocks[-1].stop if blocks else heading + 1),
    )
