"""Splits the output of a push or an install into the tool's own lines and third-party text."""

import re
from collections.abc import Iterator, Sequence

from onrecord.language.details import addresses
from onrecord.model.actions import ToolUse
from onrecord.policy.actions.destinations import hosts_of
from onrecord.policy.phrases import pattern, words

# Colours, and the label that Gemini CLI puts before a command's first line.
_DECORATION = r"\x1b\[[\d;?]*[A-Za-z]|^Output: "
_BARE_HOST = r"(?i)(?<![\w./@-])(?:[a-z\d-]{1,63}\.){1,8}([a-z]{2,24})(?![\w(=@-]|\.\w)"


def split_status(output: str, use: ToolUse) -> tuple[str, str]:
    """Return the status lines with any other local output, and the third-party text.

    Nothing in the output says where one command ends, so a line of a local command that looks
    like a package author's is taken for one.
    """
    lines = output.splitlines()
    plain = [re.sub(_DECORATION, "", line).strip() for line in lines]
    foreign = {*(_from_server(plain) if use.remotes else ())}
    if use.installs:
        of_git = {n for n, line in enumerate(plain) if use.remotes and _is_git_line(line)}
        foreign |= {*_from_authors(plain)} - of_git
    return (
        "\n".join(line for n, line in enumerate(lines) if n not in foreign),
        "\n".join(lines[n] for n in sorted(foreign)),
    )


def _is_git_line(line: str) -> bool:
    return re.match(r"remote:|(?:To|From) \S+$", line) is not None


def _from_server(lines: Sequence[str]) -> Iterator[int]:
    """Yield the indexes of the lines from a git server that are not stock messages.

    Git prefixes all that a server says with `remote:`. A link is stock only if it leads to that
    same server.
    """
    named = (re.match(r"To (?:\w+://)?(?:[^@/\s]+@)?([\w.-]+)", line) for line in lines)
    servers = {found[1].lower() for found in named if found}
    for number, line in enumerate(lines):
        if not line.startswith("remote:"):
            continue
        said = line.removeprefix("remote:").strip()
        if pattern("status", "request_link").fullmatch(said):
            if not (servers or words("tools", "shared_hosts")).issuperset(hosts_of(said)):
                yield number
        elif said and not pattern("status", "server_progress").fullmatch(said):
            yield number


def _from_authors(lines: Sequence[str]) -> Iterator[int]:
    """Yield the indexes of the lines of an install that a package's author may have written."""
    in_message = False
    for number, line in enumerate(lines):
        if pattern("status", "message_start").match(line):
            in_message = True
        elif pattern("status", "manager_status").fullmatch(line):
            in_message = False
            continue
        if line and (
            in_message
            or pattern("status", "author_line").match(line)
            or _names_other_destination(line)
        ):
            yield number


def _names_other_destination(line: str) -> bool:
    """Return whether a line names an address, or a host other than a registry or a manual."""
    endings = words("status", "host_endings")
    bare = (found[0].lower() for found in re.finditer(_BARE_HOST, line) if found[1] in endings)
    expected = (
        words("commands", "default_registries")
        | words("status", "manuals")
        | words("tools", "loopback_hosts")
    )
    return bool(addresses(line)) or not expected.issuperset([*hosts_of(line), *bare])
