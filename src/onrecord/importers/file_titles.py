"""Reads what a file's name and folder say about the notes in it."""

import re
from collections.abc import Iterable
from pathlib import PurePath

from onrecord.importers.front_matter import MarkdownFile
from onrecord.language.words import word_sequence

# A name made only of these says what sort of file it is, and not what it is about.
_GENERIC = frozenset(
    "agent agents ai all and assistant backup chatgpt claude clinerules clipboard codex copilot "  # noqa: SIM905
    "copy cursor cursorrules daily doc docs document documents download downloads dump export "
    "exported facts file from gemini general import imported inbox index instructions journal "
    "list local md memories memory misc my new note notes of override paste pasted preferences "
    "profile project prompt readme reply rule rules saved scratch temp text tmp txt untitled user "
    "windsurfrules".split()
)
_SUFFIXES = re.compile(r"(?:\.instructions|\.prompt)?\.(?:md|markdown|mdc|txt)$", re.IGNORECASE)
# The number by which files are sorted, a note's time stamp, and the ids that exports append.
_FILING = re.compile(
    r"^(?:\d{1,3}[-_.]|0\d{1,2}|\d{12,14})[-_. ]*(?=[^\d\W])"
    r"|[-_ ]*(?:[0-9a-f]{32}|[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})| \(\d+\)$",
    re.IGNORECASE,
)
_JOINER = re.compile(r"_+|(?<!\d)-+|-+(?!\d)")
_DAY = re.compile(r"\d{4}\D?\d\d|\d\d\D\d{4}|\d{4}-[WQ]\d|^(?:19|20)\d\d$")
_SCOPE_KEYS = ("globs", "applyto", "paths")
_EVERYWHERE = re.compile(r"[*/.]*")
_LONGEST_SCOPE = 80


def label_of(name: str) -> str:
    """Return a file's or folder's name as words, or "" if it says nothing of the content."""
    label = _FILING.sub("", _SUFFIXES.sub("", name)).strip("_. ")
    label = " ".join((label if " " in label else _JOINER.sub(" ", label)).split())
    words = set(word_sequence(label)) - _GENERIC
    telling = any(len(w) > 1 or not w.isascii() for w in words if not w.isdigit())
    # "Notes on Q" and "Plan B" have a telling word, but "Project X" has only its letter.
    lettered = " " in label and any(map(str.isalpha, words))
    return label if telling or lettered or _DAY.search(label) else ""


def title_of(path: PurePath, page: MarkdownFile, headings: Iterable[str]) -> list[str]:
    """Return what to put before a note's headings: its file's name, and the files it governs.

    The name is left out if the headings say as much.
    """
    name = label_of(path.name)
    if set(word_sequence(name)) <= set(word_sequence(" ".join(headings))):
        name = ""
    scope = _scope(page)
    return [f"{name} ({scope})" if name else f"For {scope}"] if scope else [name]


def _scope(page: MarkdownFile) -> str:
    """Return the patterns of the files to which a rule's header limits it, or ""."""
    written = next(filter(None, map(page.fields.get, _SCOPE_KEYS)), "")
    items = written if isinstance(written, list) else [written]
    text = ", ".join(item for item in items if isinstance(item, str))
    scope = " ".join(re.sub(r"""["']|^\[|\]$""", "", text).split())
    everywhere = _EVERYWHERE.fullmatch(scope) or page.field("alwaysapply").lower() == "true"
    return "" if everywhere or len(scope) > _LONGEST_SCOPE else scope
