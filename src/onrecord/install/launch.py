"""Builds the command lines that hosts run, and recognises them in existing settings."""

import ntpath
import os
import re
import shutil
import sys
from collections.abc import Sequence
from typing import Any

from onrecord.install import command_lines
from onrecord.model import inputs
from onrecord.model.errors import InputError
from onrecord.model.hosts import Dialect, native_shell
from onrecord.model.value import Value
from onrecord.store import folder
from onrecord.vault.writes.names import refuse_credential

NAME = "onrecord"
COUNT_AS_OBSERVED = "--unsafe-count-as-observed"
# Copilot CLI's handlers have a field for each shell, and a command there ends with this.
SHELL_FIELDS = {Dialect.POSIX: "bash", Dialect.POWERSHELL: "powershell"}
NEVER_FAIL = "; exit 0"

# Without -P, Python would import from the project that the agent is working in.
_AS_MODULE = ("-P", "-m", NAME)
_PYTHON = re.compile(r"(python|pypy)[\d.]*t?(\.exe)?", re.IGNORECASE)
_OPTIONS = ("--vault", "--principal")
_VERBS = re.compile(rf"hook\0[a-z-]+|mcp(\0--agent[\0=][^\0]+|\0{COUNT_AS_OBSERVED})*")


class Launch(Value):
    """The program and global options that start onrecord on one principal's memory."""

    program: tuple[str, ...]
    vault: str | None
    principal: str | None = None  # None for the default

    @property
    def location(self) -> str:
        """The vault's location, or "" for a configured command that names no vault."""
        return self.vault or ""

    def hook(self, host: str, dialect: Dialect | None = None) -> str:
        """Return the command for a host's hooks. Give a dialect if the setting names its shell."""
        return command_lines.join(self.words("hook", host), dialect)

    def server(self, agent: str, *, observed: bool = False) -> dict[str, object]:
        """Return the `command` and `args` of an MCP server entry for `agent`."""
        flags = [COUNT_AS_OBSERVED] if observed else []
        command, *arguments = self.words("mcp", *flags, "--agent", agent)
        return {"command": command, "args": arguments}

    def words(self, *verb: str) -> list[str]:
        """Return the full argument list that runs the subcommand `verb`."""
        pairs = zip(_OPTIONS, (self.vault, self.principal), strict=True)
        options = [word for name, value in pairs if value for word in (name, value)]
        return [*self.program, *options, *verb]

    def typed(self, *verb: str) -> str:
        """Return the command as the user would type it, leaving out the default vault."""
        vault = None if folder.is_default(self.vault) else self.vault
        words = self.replace(program=(NAME,), vault=vault).words(*verb)
        return command_lines.join(words, native_shell()).removeprefix("& ")


class ConfiguredCommand(Value):
    """A command in a host's settings that was recognised as onrecord's."""

    launch: Launch
    verb: tuple[str, ...]
    line: str = ""  # a hook's, as it is written
    dialect: Dialect | None = None  # if the setting names the shell that runs the line

    @property
    def words(self) -> list[str]:
        """The command's full argument list."""
        return self.launch.words(*self.verb)


def launch_for(vault: str | None, principal: str | None) -> Launch:
    """Return the `Launch` that runs this installation on a vault and principal.

    The vault is always spelled out, since a host may not pass on the user's environment.

    Raises:
        InputError: If the vault's URL has a password, or the principal is not a valid name.
    """
    if principal is not None:
        refuse_credential(inputs.name(principal, "principal"), "principal")
    if (url := folder.database_url(vault)) and url.has_password:
        raise InputError(
            "password_in_url",
            "The URL goes into your agents' settings, so it must have no password. Put that in "
            "~/.pgpass.",
        )
    path = inputs.text(str(url or folder.resolve(vault)), "vault path")
    return Launch(program=_this_program(), vault=path, principal=principal)


def _this_program() -> tuple[str, ...]:
    """Return the command that starts this installation: its script, or else `python -m`.

    Symbolic links are not resolved, since a virtual environment's Python links to outside it.
    """
    python = os.path.abspath(sys.executable)
    script = os.path.join(os.path.dirname(python), NAME + (".exe" if os.name == "nt" else ""))
    return (script,) if shutil.which(script) else (python, *_AS_MODULE)


def hook_call(handler: object) -> ConfiguredCommand | None:
    """Return the onrecord command in a hook handler, or None if it holds another."""
    if not isinstance(handler, dict):
        return None
    line = handler.get("command")
    dialect = Dialect.POWERSHELL if handler.get("shell") == Dialect.POWERSHELL else None
    for named, field in SHELL_FIELDS.items():
        if isinstance(handler.get(field), str):
            line, dialect = handler[field].removesuffix(NEVER_FAIL), named
    if not isinstance(line, str):
        return None
    call = recognise(command_lines.split(line), "hook")
    return call and call.replace(line=line, dialect=dialect)


def server_call(entry: object) -> ConfiguredCommand | None:
    """Return the onrecord command in an MCP server entry, or None if it holds another."""
    if not isinstance(entry, dict) or not isinstance(arguments := entry.get("args", []), list):
        return None
    command = entry.get("command")  # OpenCode lists the arguments there too
    words: list[Any] = command if isinstance(command, list) else [command, *arguments]
    return recognise(words, "mcp") if all(isinstance(word, str) for word in words) else None


def recognise(words: list[str], verb: str) -> ConfiguredCommand | None:
    """Parse `words` as an onrecord command with the subcommand `verb`, or return None.

    A command with anything more in it, such as a wrapper or a pipe, is the user's own.
    """
    program = _program(words)
    rest, options = words[len(program) :], {}
    while len(rest) > 1 and rest[0].partition("=")[0] in _OPTIONS:
        name, value, *rest = [*rest[0].split("=", 1), *rest[1:]]
        options[name] = value
    if not program or rest[:1] != [verb] or not _VERBS.fullmatch("\0".join(rest)):
        return None
    vault, principal = map(options.get, _OPTIONS)
    return ConfiguredCommand(
        launch=Launch(program=program, vault=vault, principal=principal), verb=tuple(rest)
    )


def _program(words: Sequence[str]) -> tuple[str, ...]:
    """Return the leading words that start onrecord, or () if they start something else."""
    name = ntpath.basename(words[0]) if words else ""
    if name.lower() in (NAME, f"{NAME}.exe"):
        return (words[0],)
    for arguments in (_AS_MODULE, _AS_MODULE[1:]):
        if _PYTHON.fullmatch(name) and tuple(words[1 : len(arguments) + 1]) == arguments:
            return (words[0], *arguments)
    return ()
