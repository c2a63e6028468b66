"""Works out which files a program writes, apart from those that its output is redirected to."""

import posixpath
import re

from onrecord.policy.actions.patches import is_patch, patched_files
from onrecord.policy.actions.shell_options import parse_arguments
from onrecord.policy.actions.shell_programs import Program
from onrecord.policy.phrases import pattern, words

_IN_PLACE = r"-[nprsuEzlaw0-9]*i.*|--in-?place.*"


def written_files(program: Program, named: list[str]) -> list[str]:
    """Return the files that a program writes, or their folder if the line does not name them.

    Args:
        named: The program's operands that may be file names.
    """
    if program.is_in("fetchers"):
        return _downloaded(program)
    if program.is_in("forges") and (found := _checked_out(program)):
        return found
    if program.is_in("patching"):
        patches = filter(is_patch, [program.command.text, *program.arguments])
        listed = [path for patch in patches for path in patched_files(patch)]
        return [*listed, *program.parsed.positional[:1] * (program.name == "patch")]
    if program.is_in("archivers"):
        return _archived(program)
    if program.is_in("copying"):
        return _copied(program)
    return _edited(program, named)


def _edited(program: Program, named: list[str]) -> list[str]:
    in_place = program.is_in("editing") and any(
        re.fullmatch(_IN_PLACE, w) for w in program.arguments
    )
    if in_place or program.is_in("writing"):
        return named
    if program.is_in("interpreters") and program.source:
        found = pattern("commands", "writing_code").findall(program.source)
        return ["".join(groups) for groups in found]
    if program.name == "dd":
        return [word.removeprefix("of=") for word in program.arguments if word.startswith("of=")]
    return _option_values(program, "output_options")


def _option_values(program: Program, options: str) -> list[str]:
    """Return the values of the program's options that are in the list named `options`."""
    listed = words("commands", options)
    return [value for name, value in program.parsed.options if f"{program.family}:{name}" in listed]


def _copied(program: Program) -> list[str]:
    sources = list(program.parsed.positional[program.name == "git" :])
    folders = _option_values(program, "folder_options")
    if not folders and len(sources) <= 1:
        return []
    target = folders[0] if folders else sources.pop()
    inside = (posixpath.join(target, posixpath.basename(path.rstrip("/"))) for path in sources)
    return [target, *inside]


def _downloaded(program: Program) -> list[str]:
    """Return the file that it is told to write, or else the one that the URL implies."""
    parsed = program.parsed
    keeps_name = program.name in ("wget", "aria2c") or parsed.has(
        ["-O", "--remote-name", "--remote-name-all", "--download"]
    )
    urls = [url.partition("?")[0] for url in (*parsed.positional, *parsed.values(["--url"]))]
    implied = [posixpath.basename(url.split("://")[-1].partition("/")[2]) for url in urls]
    names = (
        _option_values(program, "output_options")
        or [n or "index.html" for n in implied] * keeps_name
    )
    folder = "".join(_option_values(program, "folder_options")[-1:])
    return [posixpath.join(folder, name) for name in names]


def _checked_out(program: Program) -> list[str]:
    """Return where a clone or a download from a code host is written."""
    given = program.parsed.positional
    if "clone" in given[:2]:
        source, *target = given[given.index("clone") + 1 :] or [""]
        return target[:1] or [re.split(r"[/:]", source.rstrip("/"))[-1].removesuffix(".git")]
    if given[1:2] == ("download",):
        return (
            _option_values(program, "output_options")
            or _option_values(program, "folder_options")
            or ["."]
        )
    return []


def _archived(program: Program) -> list[str]:
    """Return the archive that a program creates, or where it unpacks one."""
    parsed = program.parsed
    if program.name == "tar":
        # Its first argument is a group of options, even without a dash.
        first = [f"-{word}" if word[:1].isalpha() else word for word in program.arguments[:1]]
        parsed = parse_arguments(
            [*first, *program.arguments[1:]], ["-f", "--file", "-C", "--directory"]
        )
        if parsed.has(["-x", "--extract", "--get"]) and not parsed.has(["-O", "--to-stdout"]):
            return parsed.values(["-C", "--directory"]) or ["."]
        return parsed.values(["-f", "--file"]) * parsed.has(["-c", "--create", "-r", "-u"])
    if parsed.has(["-l", "-p", "-t", "-c", "--stdout", "--list"]):
        return []
    if program.name == "unzip":
        return parsed.values(["-d"]) or ["."]
    if program.name == "zip":
        return list(parsed.positional[:1])
    unpacks = "un" in program.name or parsed.has(["-d", "--decompress"])
    return [posixpath.splitext(path)[0] for path in parsed.positional] * unpacks
