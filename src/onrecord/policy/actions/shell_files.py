"""Which files a program in a command line reads, writes, names and destroys."""

import posixpath
import re
from itertools import pairwise

from onrecord.model.actions import ToolUse
from onrecord.policy.actions.shell_programs import Program

_FILE_PREFIX = re.compile(r"^(?:\w+=)?@|^(?:if|of)=")
_PATH_IN_CODE = r"""["']((?:~|\.\.)?/[^"'\s]+)["']"""


def file_use(program: Program) -> ToolUse:
    named = _named(program)
    written = _written(program, named)
    shows = not program.is_in("unseeing") or (program.name == "find" and program.has("-exec"))
    in_code = re.findall(_PATH_IN_CODE, program.source) if program.source else []
    unread = set(() if program.is_in("editing") else written)
    read = [path for path in named if shows and path not in unread]
    lists_only = program.has("--stat", "--name-only", "--name-status", "--oneline", "-l")
    paths = {
        "reads": [*program.command.inputs, *read, *in_code * program.is_in("interpreters")],
        "writes": [*program.command.outputs, *written],
        "names": named,
        "destroys": destroyed(program),
        "dumps": (named or ["."]) if _hides_file_names(program) else [],
    }
    use = ToolUse(searches=program.is_in("searching") and not lists_only)
    return use.replace(**{kind: tuple(map(program.path, found)) for kind, found in paths.items()})


def destroyed(program: Program) -> list[str]:
    named = _named(program)
    if program.name == "find":
        return named[:1] if program.has("-delete") else []
    return named[:-1] if program.name == "mv" else named if program.is_in("removing") else []


def _named(program: Program) -> list[str]:
    operands = [] if program.is_in("textual") else program.operands
    if program.is_in("pattern_first") and not program.has("-e", "-f", "--file", "--regexp"):
        operands = operands[1:]
    # A lone slash is far more often a delimiter than the root folder.
    files = (
        word for word in operands if "://" not in word and (word != "/" or program.name == "rm")
    )
    return [_FILE_PREFIX.sub("", word) for word in files]


def _written(program: Program, named: list[str]) -> list[str]:
    if program.is_in("fetchers") or program.subcommand == "clone":
        return _downloaded(program, named)
    in_place = any(word.startswith("-i") for word in program.arguments)
    if program.is_in("writing") or (program.is_in("editing") and in_place):
        return named
    if program.is_in("copying") and len(named) > 1:
        *sources, target = named
        return [target, *(posixpath.join(target, posixpath.basename(path)) for path in sources)]
    return []


def _downloaded(program: Program, named: list[str]) -> list[str]:
    """The file that it is told to write, and the one that the URL implies."""
    output = r"-[a-zA-Z]*o|--output(?:-document)?" + (
        "|-[a-zA-Z]*O" if program.name == "wget" else ""
    )
    told = [value for option, value in pairwise(program.arguments) if re.fullmatch(output, option)]
    if program.subcommand == "clone":
        told = [path for path in named[1:] if ":" not in path][-1:]
    keeps_name = program.name != "curl" or any(
        re.fullmatch(r"-\w*O\w*|--remote-name", w) for w in program.arguments
    )
    urls = [word.partition("?")[0] for word in program.operands if ":" in word]
    implied = [posixpath.basename(url.rstrip("/")).removesuffix(".git") for url in urls]
    return told or implied * keeps_name


def _hides_file_names(program: Program) -> bool:
    if program.name == "find":
        return program.has("-exec")
    letter = {"grep": "h", "rg": "I"}.get(program.name)
    bare = rf"-[a-zA-Z]*{letter}[a-zA-Z]*|--no-filename"
    return letter is not None and any(re.fullmatch(bare, word) for word in program.arguments)
