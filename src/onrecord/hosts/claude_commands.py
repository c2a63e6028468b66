"""Works out what a slash command or a skill of Claude Code splices into the context.

A hook gets only the name and the arguments, so the defining file is looked up. If several files
match a name, all are judged. A name that matches no file, such as an MCP server's prompt, counts as
outside content.
"""

import glob
import os
import re
from collections.abc import Iterator

from onrecord.hooks import splices
from onrecord.hooks.splices import UNKNOWN, Splice, combined, read_file
from onrecord.hosts import payloads
from onrecord.model.hooks import HookEvent

_NAME = r"[\w-][\w.-]*(?::[\w-][\w.-]*)*"
_INLINE_SHELL = r"(?s)```!(.*?)```|!`([^`]+)`"
_FRONT_MATTER_BYTES = 2_048
_MOST_STACKED = 16


def from_prompt(prompt: str, event: HookEvent) -> Splice:
    """Return the splice of the commands that start a prompt. All get the same arguments."""
    names: list[str] = []
    rest = prompt.strip()
    while (found := re.match(rf"/({_NAME})(?:\s+|$)", rest)) and len(names) < _MOST_STACKED:
        names.append(found[1])
        rest = rest[found.end() :]
    return combined(
        # In "/tmp is full", the first word is a path.
        _splice_of_command(name, rest, event)
        or (Splice() if os.path.exists(f"/{name}") else UNKNOWN)
        for name in names
    )


def from_skill(name: str, arguments: str, event: HookEvent) -> Splice:
    """Return the splice of a skill that the model invokes. An unknown skill is outside content."""
    name = name.strip().removeprefix("/")
    return (
        _splice_of_command(name, arguments, event) if re.fullmatch(_NAME, name) else None
    ) or UNKNOWN


def _splice_of_command(name: str, arguments: str, event: HookEvent) -> Splice | None:
    """Return the combined splice of a command's definitions, or None if the command is unknown."""
    paths = [path for folder in _folders(event) for path in _definitions(folder, name)]
    plugin, _, inner = name.partition(":")
    for owner, folder in _plugins():
        if not inner or owner == plugin:
            paths += _definitions(folder, inner or name)
    if not paths:
        return Splice() if splices.is_built_in(name) else None
    return combined(splice for path in paths for splice in _spliced(path, arguments, event))


def _spliced(path: str, arguments: str, event: HookEvent) -> Iterator[Splice]:
    """Yield the splices of one definition: its file, its inline shell lines and its mentions."""
    body = read_file(path)
    if body is None or os.path.getsize(path) > splices.LARGEST_FILE:
        yield UNKNOWN
        return
    # An argument may be named in several ways, so each placeholder is filled with all of them.
    declared = re.search(r"(?m)^arguments:(.*(?:\n\s+-.*)*)", body)
    named = "".join(f"|{name}" for name in re.findall(r"\w+", declared[1] if declared else ""))
    place = rf"\$(?:ARGUMENTS\[\d+\]|(?:ARGUMENTS|\d+{named})\b)"
    yield splices.from_definition(path, event)
    powershell = re.search(r"(?m)^shell:\W*powershell", body) is not None
    for block, line in re.findall(_INLINE_SHELL, body):
        filled = re.sub(place, lambda _: arguments, block or line)
        yield splices.from_shell(filled, powershell=powershell)
    mentions = payloads.mentioned(re.sub(place, lambda _: " @".join(arguments.split()), body))
    yield Splice(outside=any("://" in mention for mention in mentions), files=mentions)


def _folders(event: HookEvent) -> list[str]:
    """Return the user's folder, and the project's from the current one upwards."""
    found = [splices.host_folder("claude-code")]
    for start in filter(None, (event.folder, *event.roots)):
        folder, below = start, ""
        while folder != below:
            found.append(os.path.join(folder, ".claude"))
            folder, below = os.path.dirname(folder), folder
    return [folder for folder in dict.fromkeys(found) if os.path.isdir(folder)]


def _plugins() -> Iterator[tuple[str, str]]:
    """Yield the name and folder of each installed plugin."""
    path = os.path.join(splices.host_folder("claude-code"), "plugins", "installed_plugins.json")
    listing = payloads.decoded(read_file(path) or "")
    plugins = listing.get("plugins") if isinstance(listing, dict) else None
    for key, installs in plugins.items() if isinstance(plugins, dict) else ():
        for install in installs if isinstance(installs, list) else [installs]:
            written = payloads.text(install, "installPath") if isinstance(install, dict) else ""
            if folder := payloads.absolute(written):
                yield key.partition("@")[0], folder


def _definitions(folder: str, name: str) -> list[str]:
    """Return the files below a folder that define a command or a skill with this name.

    A skill matches by its folder's name, or by the name in its front matter.
    """
    command = os.path.join(folder, "commands", *name.split(":"))
    paths = [f"{command}.md", os.path.join(command, "SKILL.md")]
    alias = rf"""(?m)^name:[ \t]*["']?{re.escape(name)}["']?[ \t]*$"""
    for skill in glob.iglob(os.path.join(glob.escape(folder), "skills", "*", "SKILL.md")):
        own_name = os.path.basename(os.path.dirname(skill))
        if own_name == name or re.search(alias, read_file(skill, _FRONT_MATTER_BYTES) or ""):
            paths.append(skill)
    return [path for path in paths if os.path.lexists(path)]
