"""Configures Jinja to escape every value and to make control characters visible."""

from datetime import UTC, datetime
from functools import cache

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from onrecord import Grounding, Trust
from onrecord.admin import wording
from onrecord.model import display
from onrecord.model.canonical import timestamp
from onrecord.model.expiry import time_labels
from onrecord.model.records import OWNER, agent_actor

_SPANS = (("day", 86_400), ("hour", 3_600), ("minute", 60))
_RECENT_SECONDS = 14 * 86_400


@cache
def templates() -> Environment:
    """Return the shared Jinja environment, with the console's filters."""
    environment = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        finalize=_printable,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    environment.filters |= {
        "short": display.short,
        "gist": display.gist,
        "time_labels": time_labels,
        "counted": display.counted,
        "day": display.day,
        "minute": display.minute,
        "timestamp": timestamp,
        "clock": lambda moment: f"{moment.astimezone():%H:%M}",
        "number": "{:,}".format,
        "basis": wording.basis,
        "reason": wording.reason,
        "extent": wording.extent,
        "grounding": wording.verdict,
        "ago": _ago,
        "who": _who,
        "sentence": _sentence,
    }
    environment.globals |= {"trusts": tuple(Trust), "Grounding": Grounding}
    return environment


def _printable(value: object) -> object:
    """Prepare a template value: None becomes "", and plain text is made printable."""
    if value is None:
        return ""
    is_text = isinstance(value, str) and not isinstance(value, Markup)
    return display.printable(str(value)) if is_text else value


def _ago(moment: datetime) -> str:
    """Return a recent time as "3 hours ago" or the like, and any other as a date."""
    seconds = (datetime.now(UTC) - moment).total_seconds()
    if not -60 < seconds < _RECENT_SECONDS:
        return display.day(moment)
    spans = (
        display.counted(int(seconds // size), unit) for unit, size in _SPANS if seconds >= size
    )
    return next((f"{span} ago" for span in spans), "just now")


def _who(actor: str) -> str:
    """Return "you" for the owner, or "agent NAME" for an agent.

    The prefix is always there, since an agent could be named "you".
    """
    return "you" if actor == OWNER else actor.replace(agent_actor(""), "agent ", 1)


def _sentence(text: str) -> str:
    return f"{text[:1].upper()}{text[1:].rstrip('.')}."
