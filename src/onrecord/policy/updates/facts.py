"""What a statement is read into: who, which attribute, and which value."""

from typing import NamedTuple

ENDED = "ended"  # the attribute of a fact that says only what no longer holds
HABIT = "habit"  # the attribute of one that only such a fact can change
USED = "used"  # a product that is not listed, which is known by what it is used for
COUNTED = "#"  # opens the attribute of a figure that belongs to a verb, and not to a noun
NAMED = "="  # opens the attribute that a noun phrase names

NOTHING: frozenset[str] = frozenset()


class StatedFact(NamedTuple):
    """One attribute's value, as a clause gives it."""

    who: str  # "" for the user and the user's things
    attribute: str
    value: frozenset[str]
    kind: str = ""  # values of two kinds, such as a day and a time, do not replace each other
    about: frozenset[str] = NOTHING  # what narrows the attribute, such as "on weekends"
    names: frozenset[str] = NOTHING  # the part of `about` that tells two such things apart
    changed: bool = False  # it is said to be new
    replaces: bool = True  # it leaves no room for an earlier value
    year: int | None = None
    context: frozenset[str] = NOTHING  # the stems of its sentence
