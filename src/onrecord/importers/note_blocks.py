"""Turns the blocks of a note into ones that can be found and understood alone.

It drops what says nothing, puts each list under the line that introduces it, and splits long lists.
"""

import re
import textwrap
from collections.abc import Iterator
from itertools import pairwise

from onrecord.importers import markdown_blocks, note_markup
from onrecord.importers.documents import ReadResult
from onrecord.importers.faults import line
from onrecord.importers.markdown_blocks import Block
from onrecord.policy.exclusions import dump_kind

_LONGEST_WHOLE = 500
_LONGEST_LEAD = 200
_LONGEST_HEADINGS = 500
_WORDS_OF_A_TITLE, _WORDS_OF_A_TITLE_APART = 8, 3

_ITEM = re.compile(r"( *)(?:(?P<bullet>[-*+•])|\d{1,3}[.)]) +")
_NUMBER = re.compile(r"^\d{1,3}[.)] +")
_CALLOUT = re.compile(r"^\[!([\w-]+)\][+-]?")
_COMMANDS = re.compile(
    rf"(?:(?P<lead>.{{1,{_LONGEST_LEAD}}})\n)?(?P<fence>```(?:(?:ba|z)?sh|shell|console)?)\n"
    r"(?P<code>(?:(?!```).*\n)*+)```"
)
_SCRIPT = re.compile(r"^(?:#!|# (?:step )?\d|(?:fi|done|EOF|\})$|\w+=\S*$)", re.MULTILINE | re.I)
_POINTS_AHEAD = re.compile(r"\b(?:the following|as follows|(?:of )?these \w+|below)\b[^.!?]*\.?$")
_NO_TITLE = re.compile(r"[.!?。！？]\W*$|: +\S|^[#>|<`]|\[\[|\]\(")


def blocks(body: str, reading: ReadResult) -> list[Block]:
    """Return the blocks of a note's body, and record what is left out in `reading`."""
    text, comments = note_markup.without_comments(body)
    for number in comments:
        reading.skip(line(number), "it is a comment")
    source, kept = text.split("\n"), []
    for whole in _under_leads(markdown_blocks.cut(text, reading)):
        for block in _split(whole, source):
            if said := note_markup.substance(block.text):
                headings = tuple(h for h in block.headings if not note_markup.is_unfilled(h))
                kept.append(block.replace(text=said, headings=headings))
            else:
                reading.skip(line(block.line), "it is only an embed, a query or a blank to fill in")
    return kept


def _under_leads(found: list[Block]) -> Iterator[Block]:
    """Yield the blocks, with a line that introduces a list made a heading of its items."""
    lead: Block | None = None
    for block, following in pairwise([*found, Block(text="", line=0)]):
        if lead and block.listed and block.headings == lead.headings:
            yield block.replace(headings=(*block.headings, _as_heading(lead.text)))
            continue
        lead = block if _introduces(block, following) else None
        if not lead:
            yield block


def _introduces(block: Block, following: Block) -> bool:
    """Return whether a block is a plain title of the list after it, or points to that list."""
    is_line = not block.listed and "\n" not in block.text and len(block.text) <= _LONGEST_LEAD
    if not (is_line and following.listed and following.headings == block.headings):
        return False
    text = _NUMBER.sub("", block.text)
    if note_markup.substance(f"{text.rstrip(':*')}.") == "":
        return False
    touches = following.line == block.line + 1
    longest = _WORDS_OF_A_TITLE if touches else _WORDS_OF_A_TITLE_APART
    is_title = len(text.split()) <= longest and not _NO_TITLE.search(text)
    return is_title or text.rstrip("*").endswith(":") or bool(_POINTS_AHEAD.search(text.lower()))


def _split(block: Block, source: list[str]) -> Iterator[Block]:
    """Yield a long list item by item, each under the line that leads the list.

    A short one stays whole, since steps and sub-items are of most use together. So does a dump,
    whose lines would get past the write gate.
    """
    if len(block.text) <= _LONGEST_WHOLE or dump_kind(block.text):
        yield block
        return
    lines = block.text.split("\n")
    if all(text.startswith(">") for text in lines):
        lines = [_CALLOUT.sub(r"\1:", text[1:].removeprefix(" ")) for text in lines]
    starts = _item_starts(lines, listed=block.listed)
    lead = "\n".join(lines[: starts[0]]) if starts else ""
    headings = (*block.headings, _as_heading(lead)) if lead else block.headings
    fits = len(lead) <= _LONGEST_LEAD and sum(map(len, headings)) <= _LONGEST_HEADINGS
    if not starts or not fits or "```" in lead:
        yield from _commands(block, source)
        return
    number = block.line
    for start, end in pairwise([*starts, len(lines)]):
        number = _line_of(lines[start], source, number)
        text = textwrap.dedent("\n".join(lines[start:end])).lstrip()
        text = text[item.end() :] if (item := _ITEM.match(text)) and item["bullet"] else text
        yield from _split(Block(text=text, line=number, headings=headings, listed=True), source)


def _commands(block: Block, source: list[str]) -> Iterator[Block]:
    """Yield each commented group of a long list of shell commands, or else the block as it is."""
    match = _COMMANDS.fullmatch(block.text)
    groups = re.split(r"\n\n+(?=# )", match["code"].strip("\n")) if match else []
    # The steps of a script are of no use apart.
    if not match or len(groups) < 2 or _SCRIPT.search(match["code"]):
        yield block
        return
    headings = (*block.headings, _as_heading(match["lead"])) if match["lead"] else block.headings
    number = block.line
    for group in groups:
        number = _line_of(group.partition("\n")[0], source, number)
        yield Block(text=f"{match['fence']}\n{group}\n```", line=number, headings=headings)


def _item_starts(lines: list[str], *, listed: bool) -> list[int]:
    """Return where a block's outermost items start, or those of the one item that it is."""
    items = {
        index: (len(item[1]), bool(item["bullet"]))
        for index, (text, code) in enumerate(note_markup.with_code(lines))
        if code is None and (index or not listed) and (item := _ITEM.match(text.expandtabs(4)))
    }
    # At one indent, bullets belong to the number above them.
    outermost = min(items.values(), default=None)
    starts = [index for index, level in items.items() if level == outermost]
    return _item_starts(lines, listed=True) if starts == [0] else starts


def _line_of(text: str, source: list[str], first: int) -> int:
    """Return the number of the first source line from `first` on that holds an item's line."""
    wanted = text.strip().lstrip("-*+• ")
    numbers = range(first, min(first + _LONGEST_WHOLE, len(source) + 1))
    return next((n for n in numbers if source[n - 1].rstrip().endswith(wanted)), first)


def _as_heading(text: str) -> str:
    return " ".join(text.replace("**", "").split()).rstrip(":：.")
