"""What is known about an agent's session while it lasts."""

from datetime import datetime, timedelta

from onrecord.model.value import Value
from onrecord.model.vocabulary import Source

SCRATCH_KEPT_FOR = timedelta(hours=24)
# After this long without use a session is unknown, and so exposed if it is resumed.
KNOWN_FOR = timedelta(days=30)

# Entries of a session's log that are no reads, and which the audit therefore leaves out.
SAW_OUTSIDE = "saw_outside"
PASSED_ACTION = "pass_action"
# The guard objected to a call.
STOPPED_ACTION = "check_action"

# How the id begins of a session that `doctor` plays to try a hook.
TRIAL_PREFIX = "doctor-"


class Prompt(Value):
    """What the user typed in one turn, without pasted blocks or credentials."""

    text: str
    long: bool  # long enough to be a paste that nothing marks as one
    at: datetime | None = None


class SeenContent(Value):
    """Outside content that the agent read. Its text is not kept."""

    source: Source
    origin: str | None
    fingerprints: bytes
    _at: datetime | None = None  # set once it is stored


class SessionState(Value):
    """Whether a session is watched and exposed, and what it has recently heard and seen."""

    watched: bool
    exposed: bool
    prompts: tuple[Prompt, ...] = ()
    sightings: tuple[SeenContent, ...] = ()

    @property
    def clean(self) -> bool:
        """Whether the session is watched and not exposed."""
        return self.watched and not self.exposed


class Author(Value):
    """The identity and workspace of whoever is reading or writing."""

    principal: str
    actor: str
    session: str | None = None
    projects: tuple[str, ...] = ()  # the packs of the project that it is in
    roots: tuple[str, ...] = ()  # the folders of its workspace
    remote: bool = False  # the author is on another machine, so no local file is read for it
