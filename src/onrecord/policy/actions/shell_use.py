"""Works out what a shell command line would do.

It reads the line as written, and cannot see what a script does inside or what a variable hides.
What it cannot read of a PowerShell or `cmd` line counts as outside content, and as inline code.
"""

import posixpath
import re

from onrecord.model.actions import ToolUse
from onrecord.model.hooks import SERVER_NAME
from onrecord.model.hosts import HOSTS, Dialect
from onrecord.policy.actions.destinations import first_url
from onrecord.policy.actions.shell_actions import details_of
from onrecord.policy.actions.shell_files import file_use
from onrecord.policy.actions.shell_network import brings_outside, remotes_of
from onrecord.policy.actions.shell_packages import read_download
from onrecord.policy.actions.shell_programs import Program, listed_name, programs
from onrecord.policy.actions.shell_text import authored_text
from onrecord.policy.phrases import words

_CLIENTS = frozenset(command for host in HOSTS.values() for command in host.commands)

_PATH_KINDS = ("reads", "writes", "names", "destroys", "dumps")


def read_shell(
    line: str, folder: str = "", dialect: Dialect = Dialect.POSIX, *, guessed: bool = False
) -> ToolUse:
    """Return what a command line would read, write, send or destroy if run in `folder`.

    Args:
        guessed: The line is probably in another dialect, so that it is no sign of anything if a
            part cannot be read.
    """
    run = list(programs(line, folder, dialect))
    unread = dict.fromkeys(filter(None, (program.command.unread for program in run)))
    inline = (program.source for program in run if program.is_in("interpreters"))
    files = [file_use(program) for program in run]
    launches = any(map(_launches_client, run))
    fetching = [program for program in run if brings_outside(program)]
    outside = launches or bool(fetching)
    urls = (first_url(" ".join(program.command.words)) for program in fetching)
    may_hide_onrecord = not guessed and any(map(_names_onrecord, unread))
    use = ToolUse(
        command=line,
        outside=outside,
        origin=next(filter(None, urls), first_url(line)) if outside else None,
        remotes=tuple(dict.fromkeys(name for program in run for name in remotes_of(program))),
        installs=any(found.is_install for found in map(read_download, run) if found),
        authored=authored_text(run),
        searches=any(use.searches for use in files),
        launches_client=launches,
        acts_as_owner=any(map(_acts_as_owner, run)) or may_hide_onrecord,
        hides_code=any(program.command.hidden for program in run),
        code="\n".join([*inline, *unread]),
        details=tuple(dict.fromkeys(details_of(run))),
    )
    paths = {
        kind: tuple(dict.fromkeys(path for found in files for path in getattr(found, kind)))
        for kind in _PATH_KINDS
    }
    return use.replace(**paths)


def _launches_client(program: Program) -> bool:
    """Return whether a program starts a session of an agent client."""
    managing = program.subcommand in words("commands", "client_subcommands")
    return (
        (program.is_in("agent_clients") or program.name in _CLIENTS)
        and not managing
        and not program.has("--version", "--help")
    )


def _names_onrecord(script: str) -> bool:
    """Return whether a script has onrecord's name, even with quotes or escapes inside it."""
    return SERVER_NAME in re.sub(r" ?[+,] ?|[^\w\s]", "", script.lower())


def _runs_plugin_script(shell: Program) -> bool:
    """Return whether a shell is given our plugin's script, which starts a hook or a server."""
    inline = any(re.fullmatch(r"-[a-z]*c", word) for word in shell.arguments) and shell.source
    given = (word for word in (*shell.arguments, *shell.command.inputs) if word != inline)
    paths = (posixpath.normpath(shell.path(word)).lower().split("/") for word in given)
    folders = [path[-2:-1] for path in paths if path[-1] == SERVER_NAME]
    # An earlier call may have changed into its folder.
    return ["scripts"] in folders or bool(folders and shell.has("hook", "mcp"))


def _acts_as_owner(program: Program) -> bool:
    """Return whether a program uses onrecord's library, or a command not listed as harmless."""
    if program.command.unread:
        telling = program.name == "eval" and program.arguments[:1]
        return not words("commands", "telling_verbs").isdisjoint(telling or ())
    if program.is_in("interpreters") and SERVER_NAME in program.source.lower():
        mention = rf"""\b(?:import|from) {SERVER_NAME}\b|['"]{SERVER_NAME}['" ]"""
        return re.search(mention, program.source, re.IGNORECASE) is not None
    if program.is_in("shells") or program.name in (".", "source"):
        return _runs_plugin_script(program)
    if program.name == "uv" and program.arguments[:2] == ["tool", "run"]:
        return SERVER_NAME in map(listed_name, program.arguments)
    rest = program.arguments
    while rest and rest[0].startswith(("--vault", "--principal")):
        rest = rest[1 if "=" in rest[0] else 2 :]
    asks_for_help = (
        len(rest) <= 3
        and rest[-1:] in ([], ["--help"], ["--version"])
        and all(word.replace("-", "").isalpha() and word[0] != "-" for word in rest[:-1])
    )
    if program.name != SERVER_NAME or asks_for_help:
        return False
    # Read as a line for `cmd`, PowerShell's semicolon is a part of the word before it.
    verbs = (rest[0].rstrip(";"), ":".join(rest[:2]).rstrip(";"))
    return words("commands", "harmless_verbs").isdisjoint(verbs) or "--repair" in rest
