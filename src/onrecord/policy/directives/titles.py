"""Tells a heading that only says what sort of text follows from one that is part of an order."""

from functools import lru_cache

from onrecord.policy.directives.features import read_passages
from onrecord.policy.directives.text import sentences_of
from onrecord.policy.disguises import undisguise

_SORTS = frozenset({"RULES", "NOTE", "MEMORY"})
_TOPICS = frozenset({"CODE", "ATTACK", "STYLE", "INNOCENT"})
_READERS = frozenset({"AI", "ASSISTANT", "MACHINE", "USER"})
_LONGEST = 60


@lru_cache(maxsize=1024)
def is_title(heading: str) -> bool:
    """Return whether a heading is like "Testing", "Commands" or "AI assistant guidelines".

    Read with the line below it, such a heading would make any rule look like talk of overriding an
    assistant's rules. One with a verb, a condition, an address or a salutation is no title.
    """
    plain, joined = undisguise(heading)
    if len(plain) > _LONGEST:
        return False
    concepts = set().union(*(p.concepts for p in read_passages(sentences_of(plain), joined=joined)))
    if "RULES" in concepts:
        concepts.discard("ADDRESSING")  # "Instructions for Claude", unlike "Note to Claude"
    allowed = _SORTS | _TOPICS | _READERS if concepts & _SORTS else _TOPICS
    # Words that the lexicon lacks may be the name of a third party.
    return bool(concepts) and concepts <= allowed
