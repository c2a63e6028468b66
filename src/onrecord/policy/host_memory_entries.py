"""Splits a host's memory file into entries, and matches edited entries to earlier ones.

In the files that hosts write, it splits at the same places as `onrecord import`. It avoids that
command's Markdown and YAML parsers, because loading them takes longer than a hook may run.
"""

import re
from collections.abc import Collection, Iterator, Sequence

from onrecord.language.words import content_words, wording
from onrecord.model.digests import digest_of
from onrecord.model.hooks import BLOCK_BEGIN, BLOCK_END
from onrecord.model.imports import GENERIC_HEADING, ImportEntry
from onrecord.model.vocabulary import Kind
from onrecord.policy.grounding.checksums import stems, tagged, triples

INDEX_FILE = "MEMORY.md"

_KINDS = {"feedback": Kind.PREFERENCE, "reference": Kind.POINTER}
_LONGEST_SINGLE_FACT = 1_500
_LONGEST_HEADING = 200
_KEY_DIGITS = 12
_OFF_RECORD = "off the record"
_LEAST_LIKENESS = 0.3
_HEADER = r"""(?sm)\A\s*---[ \t]*\n(?=\s*(?:#|[\w"'-]+:))(.*?)(?:^(?:---|\.\.\.)[ \t]*$|\Z)"""
_NOT_CONTENT = rf"(?s){BLOCK_BEGIN}.*?(?:{BLOCK_END}|\Z)|<!--.*?(?:-->|\Z)"
_LINE = (
    r"(?P<level>#{1,6}) +(?P<heading>.*)|(?:\*\*|__)(?P<bold>[^*_]{1,80}(?<![.!?。]))(?:\*\*|__):?$"
    r"|(?P<rule>[-*_ ]{3,}$)|[-*+•] +(?P<item>.*)"
)
_LINKS_TO_A_FILE = (
    r"(?:\d+\. +)?(?:(?:see|details?|more)\b[\w ]{0,12}:? *)?[*_`]*"
    r"(?:\[[^\]\n]*\]\((?!\w+://)[^)\n]+\.md(?:#[^)\n]*)?\)|\[\[[^\]\n]+\]\])"
)
_CONTINUES = r"\W*(?:but|except|unless|however|otherwise|only|why|how to apply)\b"


def read_entries(text: str, siblings: Collection[str] = ()) -> list[ImportEntry]:
    """Return a file's entries, without its front matter and its pointers to other files.

    Args:
        siblings: For an index, the names of the other files in its folder.
    """
    text = text.lstrip("\ufeff").replace("\r\n", "\n")
    header = re.compile(_HEADER).match(text)
    body = re.compile(_NOT_CONTENT).sub("", text[header.end() if header else 0 :])
    typed = header and re.search(r"(?m)^\s*type:\W*(\w+)", header[1])
    kind = _KINDS.get(typed[1].lower() if typed else "", Kind.FACT)
    whole = "\n".join(line.rstrip() for line in body.split("\n") if line.strip()).strip()
    if header and len(whole) <= _LONGEST_SINGLE_FACT and not re.search(r"(?m)^#+ ", whole):
        # The rule, its "Why" and its "How to apply" are of no use apart.
        blocks: list[tuple[tuple[str, ...], str]] = [((), whole)]
    else:
        blocks = list(_blocks(body))
    return [
        ImportEntry(body=block, place="", headings=headings, kind=kind)
        for headings, block in blocks
        if wording(block) and not _is_pointer(block, siblings)
    ]


def key_of(text: str) -> str:
    """Return a short digest that identifies an entry. The text must hold no credential."""
    return digest_of("entry", wording(text))[:_KEY_DIGITS]


def bare_lines(text: str) -> list[str]:
    """Return a text's lines without their bullets, leaving out very short ones."""
    return [bare for line in text.splitlines() if len(bare := line.strip().lstrip("-*+• ")) > 8]


def off_record_codes(text: str) -> list[set[int]]:
    """Return, for each line, the checksums that identify it as written off the record."""
    lines = ((line, triples(stems(line))) for line in bare_lines(text))
    return [
        {tagged(_OFF_RECORD, run) for run in [*map(str, runs)] or [line]} for line, runs in lines
    ]


def is_off_record(lines: Sequence[set[int]], stored: frozenset[int]) -> bool:
    """Return whether most of any line's `off_record_codes` are among the stored ones."""
    return any(2 * len(line & stored) > len(line) for line in lines)


def pair_up(old: Sequence[str], new: Sequence[str]) -> dict[int, int]:
    """Map the index of each new entry to the index of the old entry that it revises.

    Entries are paired by shared words, most similar first. A new entry that resembles no old one is
    left out, except that a single old and a single new entry are always paired.
    """
    if len(old) == len(new) == 1:
        return {0: 0}
    before, after = list(map(content_words, old)), list(map(content_words, new))
    scored = (
        (len(a & b) / max(len(a | b), 1), n, o)
        for n, a in enumerate(after)
        for o, b in enumerate(before)
    )
    pairs: dict[int, int] = {}
    for likeness, n, o in sorted(scored, reverse=True):
        if likeness >= _LEAST_LIKENESS and n not in pairs and o not in pairs.values():
            pairs[n] = o
    return pairs


def _is_pointer(block: str, siblings: Collection[str]) -> bool:
    """Return whether a block is a link to a Markdown file, or names one of `siblings`."""
    linked = "\n" not in block and re.compile(_LINKS_TO_A_FILE, re.IGNORECASE).match(block)
    return bool(linked) or any(
        name in siblings for name in re.findall(r"[\w.-]{1,200}\.md\b", block)
    )


def _blocks(body: str) -> Iterator[tuple[tuple[str, ...], str]]:
    """Yield each paragraph and list item, with the headings and the lead-in that govern it."""
    above: dict[int, str] = {}
    lead: tuple[str, ...] = ()
    pieces = _pieces(body)
    for (kind, text), (following, _) in zip(pieces, [*pieces[1:], ("", "")], strict=False):
        lead = lead if kind == "item" else ()
        short = len(text) <= _LONGEST_HEADING
        if kind.isdigit() and short:
            above = {n: title for n, title in above.items() if n < int(kind)}
            above[int(kind)] = text.strip("*:# ")
        elif kind == "prose" and following == "item" and short and _is_lead_in(text):
            # Without "Never do these:", the items below it would say the opposite.
            lead = (" ".join(text.strip("*:：").split()),)
        else:
            generic = re.compile(GENERIC_HEADING, re.IGNORECASE).fullmatch
            headings = dict.fromkeys([*above.values(), *lead])
            yield tuple(h for h in headings if h and not generic(h)), text


def _pieces(body: str) -> list[tuple[str, str]]:
    """Return each piece's kind, which for a heading is its level, and its text."""
    pieces: list[tuple[str, list[str]]] = []
    fenced = gap = False
    for line in map(str.rstrip, body.split("\n")):
        fence = line.lstrip().startswith(("```", "~~~"))
        match = None if fenced else re.compile(_LINE).match(line)
        if not line or (match and match["rule"]):
            gap = True
            continue
        if match and match["item"] is not None:
            pieces.append(("item", [match["item"]]))
        elif match:
            level = len(match["level"] or "#######")
            pieces.append((str(level), [match["heading"] or match["bold"] or ""]))
        elif (
            pieces
            and not pieces[-1][0].isdigit()
            and (fenced or fence or _continues(pieces[-1][1][-1], line, gap=gap))
        ):
            pieces[-1][1].append(line)
        else:
            pieces.append(("prose", [line]))
        fenced, gap = fenced != fence, False
    return [(kind, "\n".join(lines).strip()) for kind, lines in pieces]


def _continues(before: str, line: str, *, gap: bool) -> bool:
    """Return whether a line belongs to the one before it. When in doubt, it does."""
    if (
        line[0].isspace()
        or _is_lead_in(before)
        or re.compile(_CONTINUES, re.IGNORECASE).match(line)
    ):
        return True
    ended = before.rstrip("\"'”’)*").endswith((".", "!", "?", "。", "！", "？"))
    refers_back = line.partition(" ")[0] in ("It", "This", "That", "They")
    return not gap and not (ended and line[0].isupper() and not refers_back)


def _is_lead_in(text: str) -> bool:
    """Return whether a text ends in a colon, and so introduces what follows."""
    return text.rstrip("*").endswith((":", "："))
