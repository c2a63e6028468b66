"""The table of agent hosts that have hooks. It imports almost nothing, as every hook reads it."""

import os
import sys
from collections.abc import Mapping
from enum import StrEnum

from onrecord.model.value import Value

ON_WINDOWS = sys.platform == "win32"


class Dialect(StrEnum):
    """The languages in which a command line can be written."""

    POSIX = "posix"
    POWERSHELL = "powershell"
    CMD = "cmd"


def native_shell() -> Dialect:
    """Return the dialect in which agents write commands on this system, unless a host differs."""
    return Dialect.POWERSHELL if ON_WINDOWS else Dialect.POSIX


class HostProfile(Value):
    """What onrecord needs to know about one host, apart from its payloads and settings files."""

    name: str
    commands: tuple[str, ...]  # the names under which its client is started
    folder_name: str  # of its folder in the user's home
    folder_variable: str | None = None  # an environment variable that moves that folder
    home_variable: str | None = None  # a variable that overrides the home folder instead
    in_xdg_config: bool = False  # that folder is in `~/.config` or its override, on every system
    shell_variable: str  # set for the commands that its agent runs, and not for its hooks
    watched: bool = False  # every one of its tools fires a hook
    asks_user: bool = False  # a call that the guard stops runs only if the user agrees to it
    elicits: bool = False  # it puts an MCP server's question to the user, never to the model
    context_before_tool: bool = False  # context that a hook gives before a call reaches the model
    resumes_context: bool = False  # a resumed session still has the context that hooks gave it
    uses_git_bash: bool = False  # on Windows, where the others run commands in PowerShell

    @property
    def shell(self) -> Dialect:
        """The dialect of its hooks, and of its shell tools but for one named `powershell`."""
        return Dialect.POSIX if self.uses_git_bash else native_shell()

    def folder(self, home: str, environment: Mapping[str, str]) -> str:
        """Return the folder that holds the host's settings, plans and memory."""
        moved, moved_home = (
            environment.get(variable or "")
            for variable in (self.folder_variable, self.home_variable)
        )
        if self.in_xdg_config:
            home = environment.get("XDG_CONFIG_HOME") or os.path.join(home, ".config")
        path = moved or os.path.join(moved_home or home, self.folder_name)
        return os.path.abspath(os.path.expanduser(path))


HOSTS = {
    host.name: host
    for host in (
        HostProfile(
            name="claude-code",
            commands=("claude", "claude-code"),
            folder_name=".claude",
            folder_variable="CLAUDE_CONFIG_DIR",
            shell_variable="CLAUDE_CODE_EXECPATH",
            uses_git_bash=True,
            watched=True,
            asks_user=True,
            elicits=True,
            context_before_tool=True,
            resumes_context=True,
        ),
        # Its web search runs at the provider, and fires no hook.
        HostProfile(
            name="codex",
            commands=("codex",),
            folder_name=".codex",
            folder_variable="CODEX_HOME",
            shell_variable="CODEX_THREAD_ID",
            elicits=True,
            context_before_tool=True,
            resumes_context=True,
        ),
        HostProfile(
            name="gemini",
            commands=("gemini", "gemini-cli"),
            folder_name=".gemini",
            home_variable="GEMINI_CLI_HOME",
            shell_variable="GEMINI_CLI_IN_SHELL",
            watched=True,
        ),
        # The plugin that setup writes reports its events, and sets that variable.
        HostProfile(
            name="opencode",
            commands=("opencode", "opencode-ai"),
            folder_name="opencode",
            in_xdg_config=True,
            shell_variable="ONRECORD_IN_OPENCODE_SHELL",
            watched=True,
            resumes_context=True,
        ),
        # A `!` line, a skill's text and an editor's selection fire no hook.
        HostProfile(
            name="copilot",
            commands=("copilot",),
            folder_name=".copilot",
            folder_variable="COPILOT_HOME",
            shell_variable="COPILOT_AGENT_SESSION_ID",
            context_before_tool=True,
        ),
        # What it attaches or searches by itself fires no hook.
        HostProfile(
            name="cursor",
            commands=("cursor-agent",),
            folder_name=".cursor",
            shell_variable="CURSOR_AGENT",
        ),
    )
}
