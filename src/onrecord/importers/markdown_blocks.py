"""Splits Markdown into blocks that can each stand alone as a memory, with their headings.

Text is taken from the source lines and never rendered. In doubtful cases it is not split.
"""

import re
import textwrap
from collections.abc import Iterator
from functools import cache, lru_cache
from itertools import pairwise
from typing import TYPE_CHECKING

from onrecord.importers.documents import ReadResult
from onrecord.importers.faults import FileError, check_line_count, line
from onrecord.model.hooks import BLOCK_BEGIN, BLOCK_END
from onrecord.model.value import Value
from onrecord.policy.exclusions import dump_kind

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.tree import SyntaxTreeNode

_DEEPEST = 40  # the parser's levels, of which a list takes two
_BOLD_LEVEL = 7
_LONGEST_HEADING = 200
_WORDS_OF_A_STATEMENT = 4
_WRAPPED_FROM = 60

_BOLD_LINE = re.compile(r"(\*\*|__)([^*_\n]{1,80}(?<![.!?。]))\1:?")
_BULLET = re.compile(r"^\s*[-*+•](?:\s+|$)")
_COMMENT = re.compile(r"\A\s*<!--.*?-->", re.DOTALL)
_PRIVATE_KEY = re.compile(
    r"-{5}BEGIN (?>[A-Z ]*PRIVATE KEY)(?:[^-]|-(?!-{4}(?:BEGIN|END)))*+-{5}END.*"
)
_ENDS_SENTENCE = re.compile(r"""[.!?。！？]["'”’)*]*$""")
_QUALIFIES = re.compile(
    r"\W*(?:but|except|unless|however|otherwise|only|it|this|that|they|why|how to apply)\b", re.I
)


class Block(Value):
    """A self-contained piece of text, with its line number and the headings above it.

    `listed` is true for a list item.
    """

    text: str
    line: int
    headings: tuple[str, ...] = ()
    listed: bool = False


class _Piece(Value):
    """A parsed fragment. `kind` is heading, item, row, prose, code or whole (never split)."""

    kind: str
    text: str
    line: int
    level: int = 0


def cut(text: str, reading: ReadResult) -> list[Block]:
    """Split Markdown into blocks, and record what is left out in `reading`.

    Raises:
        FileError: The text is too large or too deeply nested.
    """
    check_line_count(text)
    pieces = list(_joined(list(_pieces(_PRIVATE_KEY.sub(_on_one_line, text), reading))))
    blocks: list[Block] = []
    above: list[_Piece] = []
    lead: tuple[str, ...] = ()
    for piece, following in pairwise([*pieces, _Piece(kind="heading", text="", line=0)]):
        lead = lead if piece.kind in ("item", "row") else ()
        above = [h for h in above if piece.kind != "heading" or h.level < piece.level]
        headings = (*(heading.text for heading in above if heading.text), *lead)
        if piece.kind == "heading" and _acts_as_heading(piece, following):
            above.append(piece.replace(text=piece.text.rstrip(":")))
        elif piece.kind == "heading" and len(piece.text.split()) < _WORDS_OF_A_STATEMENT:
            reading.skip(line(piece.line), "it is a heading with nothing under it")
        elif _is_lead_in(piece) and following.kind in ("item", "row"):
            lead = (" ".join(piece.text.strip("*:：").split()),)
        else:
            listed = piece.kind == "item"
            blocks.append(Block(text=piece.text, line=piece.line, headings=headings, listed=listed))
    return blocks


def _on_one_line(key: re.Match[str]) -> str:
    """Return a private key joined onto one line, padded to keep later line numbers.

    If the key were split at a blank line, its second part would not be detected as a key.
    """
    return " ".join(key[0].split()) + "\n" * key[0].count("\n")


def _acts_as_heading(heading: _Piece, following: _Piece) -> bool:
    """Return whether a heading has content under it and is short enough to be a label."""
    has_content = following.kind != "heading" or following.level > heading.level
    return has_content and len(heading.text) <= _LONGEST_HEADING


def _is_lead_in(piece: _Piece) -> bool:
    """Return whether a piece is prose that ends in a colon, and so introduces what follows.

    It must stay with its items: without "Never do these:" they would say the opposite.
    """
    return piece.kind == "prose" and piece.text.rstrip("*").endswith((":", "："))


def _joined(pieces: list[_Piece]) -> Iterator[_Piece]:
    """Merge the pieces that make sense only together.

    Code joins the text before it. A lead-in joins what follows, unless it can serve as the heading
    of a list or table.
    """
    group: list[_Piece] = []
    lead = None
    for piece in pieces:
        if group and not _belongs(group, lead, piece):
            yield _merged(group)
            group, lead = [], None
        group.append(piece)
        lead = lead or (piece if _is_lead_in(piece) else None)
    if group:
        yield _merged(group)


def _belongs(group: list[_Piece], lead: _Piece | None, piece: _Piece) -> bool:
    """Return whether `piece` continues `group`, whose first lead-in, if any, is `lead`."""
    last = group[-1]
    if last.kind == "heading" or piece.kind == "heading":
        return False
    if piece.kind in ("item", "row"):
        return lead is not None and (len(group) > 1 or len(lead.text) > _LONGEST_HEADING)
    return piece.kind == "code" or _is_lead_in(last)


def _merged(group: list[_Piece]) -> _Piece:
    first, *rest = group
    texts = (f"- {piece.text}" if piece.kind == "item" else piece.text for piece in rest)
    return first.replace(text="\n".join((first.text, *texts)))


def _pieces(text: str, reading: ReadResult) -> Iterator[_Piece]:
    """Parse Markdown into pieces, dropping comments, rules and the block that setup wrote."""
    text = _without_our_block(text, reading)
    lines = text.split("\n")
    for node in _tree(text).children:
        number, source = _source(node, lines)
        if node.type == "heading":
            title = " ".join(node.children[0].content.split()).strip("*")
            yield _Piece(kind="heading", text=title, line=number, level=int(node.tag[1]))
        elif node.type == "bullet_list":
            yield from (_item(*_source(item, lines)) for item in node.children)
        elif node.type == "table":
            yield from _rows(node, number, source)
        elif node.type == "paragraph":
            yield from _prose(number, source)
        elif node.type != "hr":
            kept, comments = _COMMENT.subn("", source) if node.type == "html_block" else (source, 0)
            if comments:
                reading.skip(line(number), "it is a comment")
            if kept.strip():
                kind = "code" if node.type in ("fence", "code_block") else "whole"
                yield _Piece(kind=kind, text=kept, line=number)


def _without_our_block(text: str, reading: ReadResult) -> str:
    """Return the text with the block that `onrecord setup` wrote blanked out.

    Blank lines replace it, so that the other lines keep their numbers.
    """
    before, begin, rest = text.partition(BLOCK_BEGIN)
    block, end, after = rest.partition(BLOCK_END)
    if not begin or not end:
        return text
    reading.skip(line(before.count("\n") + 1), "`onrecord setup` wrote it")
    return before + "\n" * block.count("\n") + after


def _source(node: "SyntaxTreeNode", lines: list[str]) -> tuple[int, str]:
    """Return a node's first line number and its dedented source text."""
    first, end = node.map or (0, 0)
    kept = (text.rstrip() for text in lines[first:end] if text.strip() or node.type == "fence")
    return first + 1, textwrap.dedent("\n".join(kept))


def _item(number: int, source: str) -> _Piece:
    return _Piece(kind="item", text=_BULLET.sub("", source), line=number)


def _rows(table: "SyntaxTreeNode", number: int, source: str) -> Iterator[_Piece]:
    """Yield each table row as "column: value" pairs, or else the whole table as one piece."""
    header, *rows = (node for node in table.walk() if node.type == "tr")
    names = [cell.children[0].content for cell in header.children]
    # Keep a table with very long column names whole, since every row would repeat them.
    if not rows or any(len(name) > _LONGEST_HEADING for name in names):
        yield _Piece(kind="whole", text=source, line=number)
        return
    lines = source.split("\n")
    for offset, row in enumerate(rows, start=2):
        cells = zip(names, (cell.children[0].content for cell in row.children), strict=True)
        text = "; ".join(f"{name}: {value}" if name else value for name, value in cells if value)
        # The parser drops cells beyond the header's, so such a row is kept as it was written.
        written = lines[offset].strip()
        surplus = len(re.split(r"(?<!\\)\|", written.strip("|"))) > len(names)
        yield _Piece(kind="row", text=written if surplus else text, line=number + offset)


def _prose(number: int, source: str) -> Iterator[_Piece]:
    """Yield a paragraph line by line if each line is a statement, and otherwise whole.

    A first line that is all bold becomes a heading.
    """
    lines = [text.strip() for text in source.split("\n")]
    if bold := _BOLD_LINE.fullmatch(lines[0]):
        yield _Piece(kind="heading", text=bold[2], line=number, level=_BOLD_LEVEL)
        number, lines = number + 1, lines[1:]
    # Keep a dump whole: split into lines, it would get past the write gate.
    if dump_kind(source) or not all(map(_starts_afresh, lines, lines[1:])):
        yield _Piece(kind="prose", text="\n".join(lines), line=number)
        return
    for offset, text in enumerate(lines):
        if text.startswith("•"):
            yield _item(number + offset, text)
        else:
            yield _Piece(kind="prose", text=text, line=number + offset)


def _starts_afresh(before: str, text: str) -> bool:
    """Whether a line is a statement of its own, and not the rest of a wrapped one."""
    if text.startswith("•"):
        return True
    ended = _ENDS_SENTENCE.search(before) or (len(before) < _WRAPPED_FROM and before[-1:] != ",")
    return bool(ended) and not text[:1].islower() and not _QUALIFIES.match(text)


@lru_cache(maxsize=1)  # a file is read twice: see `SourceDocument.plain`
def _tree(text: str) -> "SyntaxTreeNode":
    from markdown_it.tree import SyntaxTreeNode

    tokens = _parser().parse(text)
    for token in tokens:
        # At its nesting limit the parser silently drops content.
        if token.level >= _DEEPEST - 1 and token.map:
            raise FileError("too_deep", line(token.map[0] + 1), "It nests too deep. Flatten it.")
    return SyntaxTreeNode(tokens)


@cache
def _parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    # "[2026-03-02]: Moved." would vanish as the definition of a link.
    parser = MarkdownIt("commonmark", {"maxNesting": _DEEPEST}).enable("table")
    return parser.disable(["reference", "inline"])
