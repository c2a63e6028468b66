"""Builds the journal entry for one turn, by selecting text and never rewriting it."""

import re
from collections.abc import Sequence

from onrecord.language.sentences import split_sentences
from onrecord.language.words import content_words
from onrecord.model.journal import MOST_FILES, Failure, JournalEntry
from onrecord.policy.grounding.waivers import waived
from onrecord.policy.journal.selection import select
from onrecord.policy.journal.signatures import telling_words
from onrecord.policy.journal.substance import substance
from onrecord.policy.journal.ticket_status import may_name_ticket
from onrecord.policy.phrases import occurs, words

_NAMED_CHARACTERS = 110
_BRIEF_CHARACTERS = 300
_SIGNS_OF_A_FIX, _MUCH_OF_A_FAILURE = 2, 0.4
_FEWEST_WORDS = 4
_CHARACTERS = 160
_LINES_READ = 12
_NOT_A_REQUEST = r"#|```|<|/(?:clear|compact|exit|model)\b"
_HEADING = r"#{1,3} +(?:(?i:(?:implementation )?plan) ?[:—–-] *)?(.+)"


def compose_entry(
    prompt: str, reply: str, files: Sequence[str] = (), failures: Sequence[Failure] = ()
) -> JournalEntry | None:
    """Return the entry for a turn, or None if it has no news. Give both texts without credentials.

    Args:
        prompt: What began the turn: the user's words, a plan or a command. It may be empty.
        files: Those that the turn edited, from the workspace's top, the most changed first.
        failures: What failed in the turn. The entry keeps those that its sentences explain.
    """
    if is_scripted(prompt):
        return None
    asked, paths = headline(prompt), tuple(dict.fromkeys(files))[:MOST_FILES]
    if not (said := select(reply, asked, worked=bool(paths or failures))):
        return None
    is_telling = len(substance(said)) + occurs("journal", "reason", said) >= _FEWEST_WORDS
    if not (paths or failures or is_telling or may_name_ticket(said)):
        return None
    if not (asked or paths) and occurs("statements", "leans_back", said):
        return None  # nothing says what "it" was
    if waived(asked):
        asked = ""  # permission to skip a check applied to that turn only
    explained = (failure for failure in failures if _is_explained(failure, said, reply))
    fixed = tuple(line for failure in explained for line in failure.lines)
    return JournalEntry(
        asked=asked, said=said, edited=_file_list(paths), files=paths, failure=fixed
    )


def _is_explained(failure: Failure, said: str, reply: str) -> bool:
    """Return whether the selected sentences seem to say why a failure arose or how it was fixed."""
    if occurs("journal", "unresolved", reply):
        return False
    shared = len(failure.words & telling_words(said))
    explains = occurs("journal", "reason", said) or occurs("journal", "repair", said)
    # A long account shares a word or two with anything.
    much = shared > 1 and shared >= _MUCH_OF_A_FAILURE * len(failure.words)
    signs = (shared > 0, much, failure.is_task, len(said) <= _BRIEF_CHARACTERS)
    return explains and sum(signs) >= _SIGNS_OF_A_FIX


def _file_list(paths: Sequence[str]) -> str:
    """Return the paths if they are short, and else as many of the files' names as fit."""
    names = list(paths)
    if len(", ".join(names)) > _NAMED_CHARACTERS:
        names = list(dict.fromkeys(path.rpartition("/")[2] for path in paths))
    while len(", ".join(names)) > _NAMED_CHARACTERS:
        names.pop()
    more = len(paths) - len(names)
    return ", ".join(names) + f" and {more} more" * bool(names and more)


def is_scripted(prompt: str) -> bool:
    """Return whether a prompt sets up a persona or is a heartbeat, and so begins no work."""
    return occurs("journal", "scripted", prompt.lstrip())


def headline(prompt: str) -> str:
    """Return a plan's title or the prompt's opening, or "" if it only says to go on."""
    lines = [line.strip() for line in prompt.strip().splitlines()[:_LINES_READ] if line.strip()]
    titles = (found[1] for line in lines[:2] if (found := re.compile(_HEADING).match(line)))
    if title := next((t for t in titles if not occurs("journal", "section", t)), None):
        return _cut(title)
    prose = (line for line in lines if not re.compile(_NOT_A_REQUEST).match(line))
    opening = [line for line in prose if not line.endswith("plan:")][:2]
    asked = ""
    for sentence in (s for line in opening for s in split_sentences(line)):
        if asked and len(asked) + len(sentence) > _CHARACTERS:
            break
        if content_words(sentence) - words("journal", "go_ahead"):
            asked = f"{asked} {sentence}".lstrip()
    return _cut(asked.rstrip(":： "))


def _cut(text: str) -> str:
    """Shorten a text at a word boundary, since half an address would be another address."""
    if len(text) <= _CHARACTERS:
        return text
    start = text[:_CHARACTERS]
    return f"{start.rpartition(' ')[0] or start * (not start.isascii())} …"
