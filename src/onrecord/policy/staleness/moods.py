"""Tells an order from a statement, and the past from the present, by a clause's small words."""

from collections.abc import Sequence
from enum import Enum, auto
from functools import cache
from types import SimpleNamespace

from onrecord.language.lexicon import table

_OBJECTS = frozenset(("the", "a", "an", "your", "any", "every", "each", "all", "them", "me"))
_NAMING = frozenset(("the", "a", "an", "our", "my", "their", "his", "her", "its", "your"))
_AUXILIARY_REACH = 3


class Tense(Enum):
    """When a clause is set."""

    UNMARKED = auto()  # it has no verb, or a plain present such as "works"
    PRESENT = auto()
    FUTURE = auto()
    PAST = auto()
    SCHEDULED = auto()  # "was moved", which is past but about what lies ahead


@cache
def mood_words() -> SimpleNamespace:
    """Return the sets under `[words]` in `moods.toml`, as attributes, and `small` words."""
    listed = table("policy/data/moods.toml")["words"]
    sets = {name: frozenset(text.split()) for name, text in listed.items()}
    grammar = table("policy/data/status_claims.toml")["words"]
    closed = ("prepositions", "determiners", "pronouns", "joining", "conditional", "function")
    small = frozenset(word for name in closed for word in grammar[name].split())
    finite = sets["present"] | sets["future"] | sets["perfect"] | sets["past"] | sets["obliging"]
    return SimpleNamespace(**sets, small=small | finite, finite=finite)


def is_order(words: Sequence[str]) -> bool:
    """Return whether a clause, given as lower-case words, is in the imperative.

    "Deploy from main" is, but "Deploy is blocked" and "Release 2.4 is late" open with a noun.
    """
    lists = mood_words()
    start = next((n for n, w in enumerate(words) if w.isalnum() or "'" in w), len(words))
    while start < len(words) and words[start] in lists.softeners:
        start += 1
    first, second, *_ = (*words[start:], "", "")
    if first in ("never", "always", "don't", "dont", "do", "ensure", "verify", "let's"):
        return second not in lists.finite or second == "do"
    if first not in lists.verbs:
        plain = first.isalpha() and not first.endswith(("s", "ed", "ing", "ly"))
        return plain and first not in lists.small and second in _OBJECTS
    if second in _OBJECTS or second in ("that", "sure", "whether", "if", "it", "no", "nothing"):
        return True
    for word in words[start + 1 :]:
        if word in lists.finite:
            return False
        if word in ("that", "which", "who", "what", "where", "so", *lists.conditional):
            break
    return bool(second) and not second.endswith("ed")


def tense_of(words: Sequence[str]) -> Tense:
    """Return the tense of the last verb in these words that shows one."""
    lists, participle = mood_words(), None
    for n in reversed(range(len(words))):
        word = words[n]
        if participle is not None and participle - n > _AUXILIARY_REACH:
            break
        if word in lists.scheduling:
            return Tense.SCHEDULED
        if word in lists.future or word in lists.present:
            return Tense.FUTURE if word in lists.future else Tense.PRESENT
        if word in lists.perfect:
            done = participle is not None or "been" in words[n:]
            return Tense.PAST if done else Tense.PRESENT
        if word == "got" and not _NAMING.isdisjoint(words[n + 1 : n + 2]):
            return Tense.UNMARKED  # "got the vet tomorrow"
        if word in ("was", "were", "had"):
            return Tense.PAST
        if _may_be_past(word) and not (n and words[n - 1] in _NAMING):
            participle = n
    return Tense.UNMARKED if participle is None else Tense.PAST


def _may_be_past(word: str) -> bool:
    lists = mood_words()
    regular = word.endswith("ed") and word.isalpha() and len(word) > 3 and word[-3] != "e"
    return word in lists.past or (regular and word not in lists.states)
