"""What a hook reports and gets back, in terms that are the same for every host."""

from enum import Enum, StrEnum, auto
from typing import TYPE_CHECKING

from onrecord.model.digests import digest_of
from onrecord.model.value import Value

if TYPE_CHECKING:
    from onrecord.model.results import Backlog

SERVER_NAME = "onrecord"
# Claude Code puts a plugin's name before its server's, and so before its tools'.
PLUGIN_SERVER = f"plugin:{SERVER_NAME}:{SERVER_NAME}"
PLUGIN_TOOLS = f"mcp__plugin_{SERVER_NAME}_{SERVER_NAME}__"
PLUGIN_HOSTS = ("claude-code", "gemini")
DEFAULT_PRINCIPAL = "me"
# A folder with this file holds no memory, but links the hosts to a team server.
LINK_FILE = "server.json"
# Around what `setup` adds to a host's instructions file.
BLOCK_BEGIN = "<!-- onrecord:begin -->"
BLOCK_END = "<!-- onrecord:end -->"


class Moment(Enum):
    """The points in a session at which a host runs a hook."""

    START = auto()
    PROMPT = auto()
    BEFORE_TOOL = auto()
    AFTER_TOOL = auto()
    COMPACT = auto()  # only in a host that then reports no start, and takes no context now
    STOP = auto()
    END = auto()


class ToolCall(Value):
    """A tool call as a hook reports it, with its response once it has run."""

    name: str
    arguments: object
    id: str | None = None
    memory_tool: str | None = None  # which of our own MCP tools it is, if any
    response: object = None
    failed: bool = False  # the host says that it ended in an error

    def identity(self) -> bytes:
        """Return a digest that is the same in the hook before this call and the hook after it."""
        return bytes.fromhex(digest_of(self.name, self.id or repr(self.arguments)))


class HookEvent(Value):
    """The payload of one hook, in a form that does not depend on the host."""

    moment: Moment
    name: str  # the host's name for the event
    session_id: str
    roots: tuple[str, ...]  # of the workspace
    folder: str | None  # where relative paths start
    by_agent: bool = False  # the client was launched from an agent's shell
    fresh: bool = False  # the session starts with an empty context
    compacted: bool = False  # the session continues with a summary in place of its context
    user_decides: bool = False  # if the guard stops this call, only the user can let it run
    skips_prompts: bool = False  # the host may answer a prompt itself, in the user's place
    subagent: str | None = None  # the host's id of the subagent that made the call, if any
    turn: str | None = None
    at: float | None = None  # given only by a host whose stop hooks come back as prompts
    text: str = ""  # the prompt without the host's additions, or the final reply
    relayed: bool = False  # the prompt is a message to or from a subagent
    by_model: bool = False  # the turn's prompt is a plan that the model wrote and the host pasted
    template: bool = False  # the prompt is a command's template, which the user did not type
    splices_outside: bool = False  # a command, skill or shell line may have added outside text
    attachments: tuple[str, ...] = ()
    attaches_resource: bool = False
    call: ToolCall | None = None


class Occasion(StrEnum):
    """The occasions on which memory is given to an agent that did not ask for it."""

    START = "start"
    PROMPT = "prompt"
    FILE = "file"
    FAILURE = "failure"


class Cue(Value):
    """An occasion to give an agent memory unasked, with what the session is doing."""

    occasion: Occasion
    text: str = ""  # the prompt, or the error lines of a failed command
    files: tuple[str, ...] = ()  # first touched now; from the workspace's top, with forward slashes
    task: str = ""  # with files: how the turn's prompt opens, where capture has kept that
    shown: frozenset[str] = frozenset()  # the short ids of the records in the model's context
    spent: int = 0  # how many bytes of that context came from memory


class Briefing(Value):
    """The memory that a hook gives the model, with the notices that go with it."""

    memory: str  # a fenced block of records
    shown: tuple[str, ...] = ()  # their short ids
    backlog: "Backlog | None" = None
    warning: str | None = None
    shared_state: str = ""  # ready for the model
    state_notice: str | None = None
    console: str | None = None  # where the backlog is dealt with, if not on the command line
