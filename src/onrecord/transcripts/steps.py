"""Defines the steps of a session's log, in a form that is the same for every host."""

from datetime import datetime

from onrecord.model.hooks import ToolCall
from onrecord.model.value import Value


class Header(Value):
    """The identity of a log's session. Listing logs reads only this."""

    session_id: str
    folder: str | None
    started: datetime
    by_agent: bool = False  # it is a subagent's, or that of one of the host's own jobs


class Asked(Value):
    """A message that starts a turn."""

    at: datetime
    text: str
    relayed: bool = False  # it is a subagent's report
    foreign: bool = False  # a template, or a message from elsewhere: the user did not type it


class Called(Value):
    """A finished tool call."""

    at: datetime
    call: ToolCall
    started: datetime | None = None
    folder: str | None = None  # where relative paths start


class Answered(Value):
    """A visible message from the model. It is the turn's reply unless more follows."""

    at: datetime
    text: str


class Delegated(Value):
    """A step in which a subagent worked for the session."""

    logs: tuple[str, ...]  # where its own log may be


class Unseen(Value):
    """A step in which the model was given content whose source the log does not tell."""


class Damaged(Value):
    """A line that could not be read, and may have held anything."""


Step = Asked | Called | Answered | Delegated | Unseen | Damaged
