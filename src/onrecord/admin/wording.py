"""Says the vocabulary's codes in plain words, to the person at the terminal or the console.

The vocabulary's own explanations are addressed to agents and stand in receipts, so they stay put.
"""

from onrecord.model import grounding_summary
from onrecord.model.grounding import Grounding
from onrecord.model.vocabulary import Basis, Reason, Status, Trust

TRUST = {
    Trust.TOLD: "you said or confirmed it; agents may act on it",
    Trust.OBSERVED: "an agent noted it, with nothing from outside in view; agents may act on it",
    Trust.REPORTED: "an unconfirmed note of an agent's, or an import; agents may not act on it",
    Trust.RESEARCHED: "from a web page or other outside text; agents may not act on it",
}

TRACED = "traced to you or the project"

_STATUS = {
    Status.ACTIVE: "in use",
    Status.QUARANTINED: "set aside as suspicious",
    Status.REVIEW: "waiting for review",
    Status.SUPERSEDED: "replaced",
}
_BASIS = {
    Basis.OWNER: "you stored it",
    Basis.CONFIRMED: "you confirmed it",
    Basis.USERS_WORDS: "you typed it to an agent",
    Basis.CLEAN_SESSION: "an agent noted it, and had read no web page or other outside text",
    Basis.UNWATCHED: "an agent noted it, and onrecord could not see what that agent had read",
    Basis.EXPOSED: "an agent noted it, and may have read a web page or other outside text before",
    Basis.HEARSAY: "you were passing on someone else's words",
    Basis.OUTSIDE_SOURCE: "the agent said that it came from a web page or other outside text",
    Basis.OUTSIDE_OVERLAP: "it repeats a web page or other outside text that the agent had read",
    Basis.EDITED: "you edited a record of this trust in an exported file",
    Basis.OWN_FILE: "it was imported from a file that you wrote",
    Basis.OWN_DEVICE: "it has this trust on another of your devices",
}
_REASON = {
    Reason.NO_RIGHT: "you do not let this agent write there",
    Reason.EXCLUDED: "it matches a pattern in your `exclude` setting",
    Reason.USERS_WORDS: "your own sentence was stored in place of the agent's note",
    Reason.HELD_ANCESTOR: "it rests on a record that waits for review or was rejected",
    Reason.CONTRADICTS_PINNED: "it contradicts a fact that you pinned",
    Reason.OTHER_TOPIC: "your sentence is on another topic, so it replaced nothing",
    Reason.REJECTED_BEFORE: "you have rejected the same text",
    Reason.FORGOTTEN_BEFORE: "you have had the same text forgotten",
    Reason.VOUCHED: "it was stored already, and now counts as your own word",
    Reason.LOW_TRUST: "you have not confirmed it, so agents may not act on it",
    Reason.HELD: "it waits for your review",
    Reason.FAILED_CHECK: "it was changed outside onrecord; run `onrecord verify`",
}
# The causes of a verdict are stored with the record, so their terms are replaced when shown.
_CAUSE_TERMS = (
    ("no hook witnessed where", "onrecord could not see where"),
    ("no hook saw a source for", "onrecord saw no source for"),
    ("not grounded", f"not {TRACED}"),
    ("a run of outside content", "a passage of outside text"),
    ("outside content", "a web page or other outside text"),
    ("the user has", "you have"),
    ("the user", "you"),
    ("the owner's", "yours"),
)


def status(state: Status) -> str:
    """Return a status in plain words."""
    return _STATUS.get(state, state.value)


def basis(code: Basis) -> str:
    """Return why a record has its trust."""
    return _BASIS.get(code, code.explanation)


def reason(code: Reason) -> str:
    """Return why a write was changed, set aside or refused, or a hit left out."""
    return _REASON.get(code, code.explanation)


def extent(grounding: Grounding) -> str:
    """Return how much of an unconfirmed record was traced to the user or the project."""
    return grounding_summary.extent(grounding).replace("grounded", TRACED)


def verdict(grounding: Grounding) -> str:
    """Return the extent, and then why the rest was not traced. It may quote planted text."""
    return cause(grounding_summary.summary(grounding).replace("grounded", TRACED, 1))


def cause(stored: str) -> str:
    """Return why a sentence is not shown to agents, given the verdict's cause."""
    for term, plain in _CAUSE_TERMS:
        stored = stored.replace(term, plain)
    return stored
