"""Works out what a package manager is told to download, and from where."""

import re
from collections.abc import Sequence

from onrecord.model.value import Value
from onrecord.policy.actions.destinations import hosts_of
from onrecord.policy.actions.shell_programs import Program
from onrecord.policy.phrases import pattern, words

_NAME = r"(@?[A-Za-z\d][\w./+-]*)(?:\s*[@=<>~!:;\[].*)?"
_LOCAL = r"[./~].*|(?:file|link|workspace):.*|.*\.(?:whl|tgz|tar\.gz|zip|deb|rpm|gem|sln|\w\wproj)"
_OTHER_SOURCE = r"(?:^|@ ?)(?:git[@+:]|(?:github|gitlab|bitbucket|gist|jsr):)|::"
# For these, `owner/name` is a repository or a tap, and no entry of the registry.
_SLASH_IS_A_SOURCE = ("brew", "bun", "npm", "pnpm", "yarn")
_LONGEST_VERB = 3
_ADDING = ("add", "install", "require")


class Download(Value):
    """The packages that a command downloads, and whether it is a plain install."""

    packages: tuple[str, ...]
    is_install: bool  # from the default registry, and nothing of it is run for its output


def read_download(program: Program) -> Download | None:
    """Return what the program downloads, or None if it is no package manager or stays local."""
    if not program.is_in("package_managers"):
        return None
    positional = _without_selector(program.name, program.parsed.positional)
    for length in range(min(len(positional), _LONGEST_VERB), -1, -1):
        verb, named = ":".join([program.family, *positional[:length]]), positional[length:]
        if length == 0 and (named or program.has("--version", "-v", "--help", "-h")):
            break
        if verb in words("commands", "installing"):
            default = not any(_is_other_source(program, word) for word in named)
            packages = _names([*named, *program.parsed.values(["--with"]) * (program.name == "uv")])
            return Download(packages=packages, is_install=default and _uses_default_index(program))
        if verb in words("commands", "fetching_one"):
            return Download(packages=_names(named[:1]), is_install=False)
    if program.family == "docker" and positional[:2] == ("compose", "pull"):
        return Download(packages=(), is_install=False)
    if program.name == "go" and program.subcommand == "run" and "@" in "".join(positional[1:2]):
        return Download(packages=_names(positional[1:2]), is_install=False)
    return None


def guessed_packages(program: Program) -> tuple[str, ...]:
    """Return what follows `add` or `install` for a program that may be an unlisted package manager.

    A wrong guess costs little: the guard asks only about a name that doubtful memory supplied.
    """
    if program.is_in("package_managers", "forges", "builders", "textual", "unseeing"):
        return ()
    positional = program.parsed.positional
    for place, word in enumerate(positional[:_LONGEST_VERB]):
        if word in words("commands", "forges"):
            break
        if word in _ADDING:
            return _names(positional[place + 1 :])
    return ()


def package_name(written: str) -> str | None:
    """Return the name without version or extras, or None for a path or a URL."""
    written = written.rpartition("npm:")[2]  # an alias installs what it stands for
    if re.fullmatch(_LOCAL, written) or re.match(r"[\w+]+://|git@", written):
        return None
    found = re.fullmatch(_NAME, re.sub(r"^(?:github|gitlab|bitbucket|jsr):", "", written))
    # Composer takes a version as an argument of its own.
    return found[1] if found and not re.fullmatch(r"v?[\d.x*]+", found[1]) else None


def _names(named: Sequence[str]) -> tuple[str, ...]:
    return tuple(filter(None, map(package_name, named)))


def _without_selector(name: str, positional: tuple[str, ...]) -> tuple[str, ...]:
    """Drop the words that say which part of the project, or which toolchain, is meant."""
    if name == "yarn" and positional[:1] == ("workspace",):
        return positional[2:]
    if name == "dotnet":
        return tuple(word for word in positional if not re.fullmatch(_LOCAL, word))
    leading = positional[:1] in (("global",), ("self",)) or "".join(positional).startswith("+")
    return positional[1:] if leading else positional


def _is_other_source(program: Program, written: str) -> bool:
    """Return whether a package is given as a URL, repository or tap, not a registry name."""
    shorthand = program.name in _SLASH_IS_A_SOURCE and re.match(r"(?:[\w-]+@)?\w[\w.-]*/", written)
    return bool(shorthand or "://" in written or re.search(_OTHER_SOURCE, written))


def _uses_default_index(program: Program) -> bool:
    """Return whether no option or variable points the program away from the default registries."""
    options = words("commands", "index_options")
    indexes = [
        value
        for name, value in program.parsed.options
        if name in options
        or f"{program.family}:{name}" in options
        or "://" in value
        or re.match(r"git[@+]", value)
    ]
    setting = pattern("commands", "index_variable")
    indexes += [value for name, value in program.environment.items() if setting.search(name)]
    registries = words("commands", "default_registries")
    return all((hosts := hosts_of(index)) and registries.issuperset(hosts) for index in indexes)
