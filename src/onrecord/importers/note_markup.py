"""Removes the markup in a note that says nothing: wrappers, embeds, queries and placeholders.

Nothing inside code is touched, and a text that is cut later keeps its line numbers.
"""

import re
import textwrap
from collections.abc import Iterator

_FENCE = re.compile(r"[>\s]*(?:[-*+] +)?(`{3,}(?=[^`]*$)|~{3,})\s*(\S*)")
_WRAPPER = re.compile(r"(\s*)(?:`{3,}|~{3,}) ?(?:markdown|mdc?)\b[^\n`]*(?=\n)", re.IGNORECASE)
_LAST_FENCE = re.compile(r"\n[ \t]*(?:`{3,}|~{3,})\Z")
_CODE = r"^[> \t]*(?P<fence>```+|~~~+)[^`\n]*$(?s:.*?)(?:^[> \t]*(?P=fence)|\Z)|`[^`\n]+`"
_HIDDEN = re.compile(
    rf"(?P<code>{_CODE})|(?<!\S)%%(?:(?!%%).)*+%%|^%%(?s:(?!%%).)*+%%[ \t]*$"
    r"|<%[-_]?\*(?s:(?!<%|%>).)*+%>",
    re.MULTILINE,
)
_ANY_CODE = re.compile(_CODE, re.MULTILINE)
_QUERIES = frozenset({"dataview", "dataviewjs", "tasks", "query", "base", "button", "toc"})
_TEMPLATER = re.compile(r"<%[-_+* ]*(?:await )?(?:tp\.|moment\()")
_PLACEHOLDER = re.compile(r"(?<![$=])\{\{[^{}\n]{1,80}\}\}|<%[^%\n]{0,200}%>")
_LABEL = r"[*_]*[^\s:*_]{1,30}(?: [^\s:*_]{1,30}){0,2}[*_]*::?[*_]*"
_MARKER = re.compile(r"[>\s]*(?:(?:[-*+•]|\d+[.)])(?: +|$))?(?:\[.\](?: +|$))?")
_EMPTY_LABEL = re.compile(_LABEL)
_LEADING_LABEL = re.compile(rf"^{_LABEL}")
_SAYS_NOTHING = re.compile(
    r"!\[\[[^\]\n]{1,500}\]\]"  # an embed
    r"|\[?!\[[^\]\n]{0,500}\]\([^()\n]*+\)(?:\]\([^()\n]*+\))?"  # a picture or a badge
    r"|\[[^\]\n]{1,200}\]\(#[^()\n]*+\)|\[\[#[^\]\n]{1,200}\]\]"  # a link within the page
    r"|^<<.*>>$|^(?:\W{0,9}?\[\[[^\]\d]{0,80}\d{4}-[W\d][^\]]{1,80}\]\]){2,9}"  # links to days
    r"|^@\S+\.mdc?$|^\^[\w-]+$"  # an included file, a block's id
    r"|`\$?=[^`\n]*`"  # an inline query
    r"|</?(?:br|hr|div|p|img|details|center|iframe)\b[^<>\n]*>"
)
_ONLY_TAGS = re.compile(r"(?:\s*+(?:</[\w-]+>|#[^\W\d][\w/-]*+))++")
_CALLOUT = re.compile(r"\[![\w-]+\][+-]?")
_FEWEST_WORDS_BESIDE = 3
_WORDS_OF_A_LEAD = 6


def unwrapped(text: str) -> str:
    """Return the inside of a text that is one `markdown` fence, or else the text.

    The inside may have fences of its own, and the closing fence may be missing.
    """
    if not (opening := _WRAPPER.match(text)):
        return text
    rest = text[opening.end() :].rstrip()
    inside = next(filter(_has_paired_fences, (_LAST_FENCE.sub("", rest), rest)), None)
    return text if inside is None else f"{opening[1]}{inside}\n"


def dedented(text: str) -> str:
    """Return pasted rules without the indent that would make code of them.

    A paste often loses the indent of its first line only.
    """
    first = re.match(r"\s*[^\s*+\d-].*\n", text)
    head = first[0] if first else ""
    return head.lstrip(" \t") + textwrap.dedent(text[len(head) :])


def without_comments(text: str) -> tuple[str, list[int]]:
    """Return a text without Obsidian's comments and Templater's scripts, and their lines."""
    lines, number, counted = [], 1, 0

    def blank(match: re.Match[str]) -> str:
        nonlocal number, counted
        if match["code"]:
            return match[0]
        number, counted = number + text.count("\n", counted, match.start()), match.start()
        lines.append(number)
        return "\n" * match[0].count("\n")

    return _HIDDEN.sub(blank, text), lines


def has_placeholder(text: str) -> bool:
    """Return whether a text has something for a template engine to fill in, outside code."""
    prose = _ANY_CODE.sub("", text)
    return bool(_PLACEHOLDER.search(prose) or _TEMPLATER.search(prose))


def is_unfilled(line: str) -> bool:
    """Return whether a line is a template's, and not a sentence that mentions a placeholder."""
    if not has_placeholder(line):
        return False
    rest = _LEADING_LABEL.sub("", _PLACEHOLDER.sub("", _content(line)))
    few = len(re.findall(r"[^\W\d]+", rest)) < _FEWEST_WORDS_BESIDE
    return few or _TEMPLATER.search(line) is not None


def substance(text: str) -> str:
    """Return a block without its lines that say nothing. It may be empty then."""
    lines = text.split("\n")
    kept = [
        line
        for line, code in with_code(lines)
        if (not _is_noise(line) if code is None else code not in _QUERIES)
    ]
    while kept and _leads_nowhere(kept, was_cut=len(kept) < len(lines)):
        kept.pop()
    return "" if _ONLY_TAGS.fullmatch(said := "\n".join(kept)) else said


def with_code(lines: list[str]) -> Iterator[tuple[str, str | None]]:
    """Yield each line with the language of the fenced block that it belongs to, or None."""
    mark, language = "", ""
    for line in lines:
        fence = _FENCE.match(line)
        if fence and not mark:
            mark, language = fence[1], fence[2].lower()
            yield line, language
        else:
            yield line, language if mark else None
            mark = "" if fence and fence[1].startswith(mark) and not fence[2] else mark


def _leads_nowhere(lines: list[str], *, was_cut: bool) -> bool:
    """Return whether the last line is a field left blank, or only led to something removed."""
    content = _content(lines[-1])
    if len(lines) > 1 and content[:1].islower() and lines[-1].strip() == content:
        return False  # the end of a wrapped sentence
    if callout := _CALLOUT.match(content):
        title = content[callout.end() :].split()
        return not title or (was_cut and len(title) < _FEWEST_WORDS_BESIDE)
    is_lead = content.rstrip("*").endswith(":") and len(content.split()) <= _WORDS_OF_A_LEAD
    return (was_cut and is_lead) or _EMPTY_LABEL.fullmatch(content) is not None


def _is_noise(line: str) -> bool:
    content = _content(line)
    rest, removed = _SAYS_NOTHING.subn("", content)
    if removed or content.endswith("::"):
        rest = _LEADING_LABEL.sub("", rest)
        return not re.search(r"\w", rest)
    return not content or is_unfilled(line)


def _content(line: str) -> str:
    """Return a line without its quote marks, bullet and task box."""
    return _MARKER.sub("", line, count=1).strip()


def _has_paired_fences(text: str) -> bool:
    mark = ""
    for fence in filter(None, map(_FENCE.match, text.split("\n"))):
        if not mark:
            mark = fence[1]
        elif fence[1].startswith(mark):
            if fence[2]:
                return False
            mark = ""
    return not mark
