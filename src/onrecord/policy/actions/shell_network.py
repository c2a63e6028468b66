"""Works out whether a program uses the network, and whether it gets outside content there."""

import re

from onrecord.language.details import urls
from onrecord.policy.actions.destinations import is_loopback, names_only_loopback
from onrecord.policy.actions.shell_packages import read_download
from onrecord.policy.actions.shell_programs import Program
from onrecord.policy.phrases import pattern, words

NEVER_SENDS = ("textual", "unseeing", "searching", "shells", "editing", "patching")

# Anyone can open a pull request, so its commits are not the project's.
_PROPOSED = r"\+?(?:refs/)?(?:pull|merge-requests|changes)/"


def uses_network(program: Program) -> bool:
    """Return whether a program seems to use the network, including loopback."""
    if program.command.unread:
        return True
    if program.is_in("interpreters") and program.source:
        code = "\n".join([program.source, *(w for w in program.operands if "://" in w)])
        return pattern("commands", "network_code").search(code) is not None
    has_url = any(re.search(r"(?<!sqlite)://", word) for word in program.operands)
    return (
        _is_listed(program)
        or program.downloads
        or read_download(program) is not None
        or (has_url and not program.is_in(*NEVER_SENDS))
    )


def brings_outside(program: Program) -> bool:
    """Return whether a program reads the clipboard, or reaches a host that is not trusted.

    Trusted are loopback, git remotes and default registries.
    """
    if program.downloads or program.command.unread or _pastes(program):
        return True
    if download := read_download(program):
        return not download.is_install
    if remotes_of(program):
        return _is_rerouted(program) or any(re.match(_PROPOSED, w) for w in program.operands)
    return uses_network(program) and not (_only_configures(program) or _stays_on_loopback(program))


def remotes_of(program: Program) -> list[str]:
    """Return the remotes that git pushes to or pulls from, as written; "" is the default one."""
    if not program.is_in("synchronizing"):
        return []
    parsed = program.parsed
    named = parsed.positional[1:] if parsed.has(["--multiple"]) else parsed.positional[1:2]
    return [*named] or parsed.values(["--repo"]) or [""]


def _pastes(program: Program) -> bool:
    """Return whether a program prints the clipboard, and is not one of X11's being told to copy."""
    copies = program.has("-i", "--input", "-ib", "-bi") or (
        program.name == "xclip" and not program.has("-o", "-out")
    )
    return program.is_in("pasting") and not copies


def _is_listed(program: Program) -> bool:
    """Return whether `commands.toml` lists the program as one that uses the network."""
    if program.subcommand == "remote":
        return program.is_in("network") and bool({"update", "show", "-f"} & {*program.arguments})
    return program.is_in("fetchers", "network")


def _only_configures(program: Program) -> bool:
    return program.is_in("configuring") and not _is_listed(program)


def _is_rerouted(program: Program) -> bool:
    """Return whether the command line overrides the git settings that say where a remote is."""
    settings = [*program.parsed.values(["-c"]), *program.environment]
    return any(re.match(r"(?i)(?:remote|url|branch)\.|GIT_(?:CONFIG|DIR)", s) for s in settings)


def _stays_on_loopback(program: Program) -> bool:
    proxied = any(re.fullmatch(r"(?i)(?!no_)\w+_proxy", name) for name in program.environment)
    if proxied or not names_only_loopback("\n".join([*program.arguments, program.source])):
        return False
    if program.is_in("fetchers"):
        return _fetches_loopback(program)
    if program.source:
        return _code_stays_on_loopback(program.source)
    return not _is_listed(program)


def _fetches_loopback(program: Program) -> bool:
    """Return whether every target of a program such as curl is on this machine.

    The value of an option that is not known to take one counts as a target, so the check fails
    safe.
    """
    parsed, rerouting = program.parsed, words("commands", "rerouting_options")
    if "xargs" in program.command.words or any(
        name in rerouting or f"{program.name}:{name}" in rerouting for name, _ in parsed.options
    ):
        return False
    targets = [*parsed.positional, *parsed.values(["--url"])]
    if program.family == "http":
        # HTTPie takes a method, one URL in which `:3000` is short for localhost, and then fields.
        first = [word for word in targets if not re.fullmatch(r"[A-Z]+", word)][:1]
        targets = [f"localhost{word}" if word.startswith(":") else word for word in first]
    return bool(targets) and all(map(is_loopback, targets))


def _code_stays_on_loopback(code: str) -> bool:
    """Return whether inline code names a URL, and no host but this machine.

    Code can put a host together from parts, so no string in it may look like one.
    """
    if "://" not in code or pattern("commands", "rerouting_code").search(code):
        return False
    strings = re.findall(r"""(?<=["'`])[.@]?[\w.:@/-]{1,300}(?=["'`])""", code)
    others = (string for string in strings if not is_loopback(string))
    return not any(urls(string.lstrip(".@")) for string in others)
