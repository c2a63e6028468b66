"""Describes a record's grounding in the same words wherever a person or an agent reads it."""

from onrecord.model.display import counted, gist
from onrecord.model.grounding import Grounding

CAUSE_WIDTH = 240


def extent(grounding: Grounding) -> str:
    """Return how much of a record is grounded. It quotes nothing."""
    if grounding.grounded:
        return "grounded"
    if not grounding.sentences:
        return "not grounded"
    judged = counted(grounding.sentences + grounding.left_out, "sentence")
    return f"{grounding.sentences:,} of {judged} grounded"


def cause(grounding: Grounding) -> str | None:
    """Return why the rest is not grounded, on one printable line. It may quote planted text."""
    return gist(grounding.cause, CAUSE_WIDTH) if grounding.cause else None


def summary(grounding: Grounding) -> str:
    """Return the extent followed by the cause.

    The cause may quote planted text, so it comes last, where it cannot pass for anything else.
    """
    lead = "; the rest is not, as " if grounding.sentences else ", as "
    return lead.join(filter(None, (extent(grounding), cause(grounding))))
