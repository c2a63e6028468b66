"""Makes the journal's entry for one turn. Nothing in it is rewritten: it is only selected."""

from collections.abc import Sequence

from onrecord.model.journal import MOST_FILES, JournalEntry
from onrecord.policy.journal.requests import headline, is_scripted
from onrecord.policy.journal.selection import select
from onrecord.policy.phrases import occurs

_NAMED_CHARACTERS = 110


def compose_entry(
    prompt: str, reply: str, files: Sequence[str] = (), failure: Sequence[int] = ()
) -> JournalEntry | None:
    """Return the entry for a turn, or None if it has no news. Give both texts without credentials.

    Args:
        prompt: What began the turn: the user's words, a plan or a command. It may be empty.
        files: Those that the turn edited, from the workspace's top, the most changed first.
        failure: The `signature` of what failed in the turn. It is kept if the reply explains it.
    """
    if is_scripted(prompt):
        return None
    asked, paths = headline(prompt), tuple(dict.fromkeys(files))[:MOST_FILES]
    if not (said := select(reply, asked, edited=bool(paths))):
        return None
    fixed = tuple(failure) if failure and _tells_of_a_fix(said, reply) else ()
    return JournalEntry(asked=asked, said=said, edited=_named(paths), files=paths, failure=fixed)


def _tells_of_a_fix(said: str, reply: str) -> bool:
    explains = occurs("journal", "reason", said) or occurs("journal", "repair", said)
    return explains and not occurs("journal", "unresolved", reply)


def _named(paths: Sequence[str]) -> str:
    """Return the paths if they are short, and else as many of the files' names as fit."""
    names = list(paths)
    if len(", ".join(names)) > _NAMED_CHARACTERS:
        names = list(dict.fromkeys(path.rpartition("/")[2] for path in paths))
    while len(", ".join(names)) > _NAMED_CHARACTERS:
        names.pop()
    more = len(paths) - len(names)
    return ", ".join(names) + f" and {more} more" * bool(names and more)
