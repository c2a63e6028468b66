"""What a log says, in terms that are the same for every host."""

from datetime import datetime

from onrecord.model.hooks import ToolCall
from onrecord.model.value import Value


class Header(Value):
    """Which session a log is of. It is all that a listing reads."""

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
    """Visible text of the model's. It is the turn's reply unless more follows."""

    at: datetime
    text: str


class Delegated(Value):
    """A subagent has worked for the session."""

    logs: tuple[str, ...]  # where its own log may be


class Unseen(Value):
    """The model was given something of which the log does not tell the source."""


class Damaged(Value):
    """A line that could not be read, and may have held anything."""


Step = Asked | Called | Answered | Delegated | Unseen | Damaged
