"""A tool call as the guard understands it, and the guard's answer."""

from enum import StrEnum

from onrecord.model.value import Value


class DetailKind(StrEnum):
    """The kinds of value that the guard picks out of a tool call."""

    ADDRESS = "address"
    URL = "URL"
    ACCOUNT = "account"
    PACKAGE = "package"
    PATH = "path"
    COMMAND = "command"


class Detail(Value):
    """A value in a tool call that decides where the call goes or what it destroys."""

    kind: DetailKind
    text: str


class ToolUse(Value):
    """What a call would do, as far as its name and arguments tell. Paths are as written."""

    outside: bool = False  # its result is outside content, whatever files it names
    origin: str | None = None
    remotes: tuple[str, ...] = ()  # what git pushes to or pulls from; "" is the default remote
    installs: bool = False  # it runs a package manager that downloads from its default registry
    authored: str = ""  # text of the agent's own that it writes to a file, commits or echoes
    reads: tuple[str, ...] = ()
    writes: tuple[str, ...] = ()
    names: tuple[str, ...] = ()  # every path that it acts on in any way
    destroys: tuple[str, ...] = ()  # paths that it removes or moves, with all that is under them
    dumps: tuple[str, ...] = ()  # folders whose files it shows without saying which
    searches: bool = False  # it shows the content of files that it does not name
    delegates: bool = False  # its result is a subagent's, which the same hooks have watched
    launches_client: bool = False
    later_prompt: str | None = None  # a prompt that it schedules; it will look like the user's
    acts_as_owner: bool = False
    hides_code: bool = False  # it runs code that is encoded, assembled or nested beyond reading
    command: str = ""  # the line that it has a shell run
    code: str = ""  # a program given inline
    details: tuple[Detail, ...] = ()  # only if it sends something out or cannot be undone


class ActionCheck(Value):
    """The action guard's answer on one tool call.

    The guard can only ask the user. If it does not ask, that is not an approval.

    Attributes:
        ask: Whether to ask the user before the call runs.
        reason: Why to ask. Both the user and the agent see it, so it quotes no record.
        records: The ids of the records that gave rise to the question.
    """

    ask: bool
    reason: str | None = None
    records: tuple[str, ...] = ()
    _objection: str = ""  # the reason, without the command that shows the records
    _details: tuple[Detail, ...] = ()  # the destinations that the reason names
