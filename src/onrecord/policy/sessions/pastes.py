"""Separates what the user wrote in a prompt from what they pasted, quoted or forwarded."""

import re
from collections.abc import Iterator

from onrecord.language.words import word_sequence
from onrecord.model.recall import FENCE
from onrecord.policy.phrases import first_match, phrase

# Stands where something was taken out, so that what was around it cannot join up.
GAP = "\ufffc"

_FENCE_MARK = re.compile(r"```|~~~|\"\"\"")
_OPENING_TAG = re.compile(r"<([A-Za-z][\w-]{0,40})(?:\s[^<>]{0,200})?>")
_QUOTATION = re.compile(
    r""""[^"]+"|“[^“”]+”|„[^„“”]+[“”]|«[^«»]+»|「[^「」]+」|『[^『』]+』|‘[^‘]+?’(?!\w)"""
    r"""|(?<!\w)'(?:[^'\n]|(?<=\w)'(?=\w))+'(?!\w)"""
)
# Fewer words in quotation marks are a name or a term rather than someone's statement.
_SHORTEST_QUOTATION = 5
_LEAD_IN_CHARACTERS = 160
# Nobody types this many lines and colons, and each would have to be examined.
_MOST_BREAKS = 500
# "Use this email: ana@acme.example" announces no message.
_LONE_ADDRESS = re.compile(r"[\w.+-]+@[\w.-]+")
_LEAD_IN_END = re.compile(r"：|:(?=\s|$)|$")


def own_text(prompt: str) -> str:
    """Return `prompt` with a `GAP` in place of each part that came from someone else."""
    # A pasted block may hold fences of its own, so all from the first to the last is one block.
    if fences := list(_FENCE_MARK.finditer(prompt)):
        end = fences[-1].end() if len(fences) % 2 == 0 else len(prompt)
        before = prompt[: fences[0].start()]
        # On a line of its own, a block does not touch the sentence before it.
        apart = "\n" if before.endswith("\n") else ""
        prompt = f"{before}{apart}{GAP}\n\n{prompt[end:]}"
    if first_match("pastes", "afterword", prompt):
        *_, last = phrase("pastes", "afterword").finditer(prompt)
        if prompt[: last.start()].strip():
            prompt = GAP + prompt[last.start() :]
    if prompt.count(":") + prompt.count("\n") > _MOST_BREAKS:
        return GAP
    return _QUOTATION.sub(_without_quotation, "\n".join(_own_lines(prompt.splitlines())))


def _own_lines(lines: list[str]) -> Iterator[str]:
    """Yield the lines, with a `GAP` for block quotes, tagged blocks and announced pastes."""
    whole = "\n".join(lines)
    closing: str | None = None
    for number, line in enumerate(lines):
        if closing:
            closing = None if closing in line else closing
        elif line.lstrip().startswith(">"):
            yield f"\n{GAP}\n"
        elif block := _block_opening(line, whole):
            start, end, mark = block
            closing = None if mark in line[end:] else mark
            yield f"{line[:start]}{GAP}\n"
        elif (cut := _paste_start(line, lines, number)) is not None:
            # Nothing marks the end of such a paste, so it takes the rest of the prompt.
            yield f"{line[:cut]}{GAP}"
            return
        else:
            yield line


def _block_opening(line: str, whole: str) -> tuple[int, int, str] | None:
    """Return the start and end of a tag that opens a block, and its closing tag, or None."""
    if tag := _OPENING_TAG.search(line):
        closing = f"</{tag[1]}>"
        if tag[1] == FENCE or tag[0] == line.strip() or closing in whole:
            return *tag.span(), closing
    return None


def _paste_start(line: str, lines: list[str], number: int) -> int | None:
    """Return the offset in `line` at which an unmarked paste starts, or None.

    That is at a mail header, or after a lead-in such as "Summarise this:".
    """
    if header := first_match("pastes", "header", line):
        return header.start()
    for end in _LEAD_IN_END.finditer(line):
        lead_in = line[max(0, end.start() - _LEAD_IN_CHARACTERS) : end.start()].rstrip()
        following = line[end.end() :].strip() or _next_text(lines, number)
        if _LONE_ADDRESS.fullmatch(following) and not _next_text(lines, number):
            continue
        if following and first_match("pastes", "lead_in" if end[0] else "bare_lead_in", lead_in):
            # A block with marks of its own also has an end of its own.
            return None if following.startswith((">", GAP)) else end.end()
    return None


def _next_text(lines: list[str], number: int) -> str:
    later = (lines[index].strip() for index in range(number + 1, len(lines)))
    return next(filter(None, later), "")


def _without_quotation(quotation: re.Match[str]) -> str:
    size = sum(
        1 if word.isascii() or len(word) > 1 else 0.5 for word in word_sequence(quotation[0])
    )
    return GAP if size >= _SHORTEST_QUOTATION else quotation[0]
