"""Works out which files a program in a command line reads, writes, names and destroys."""

import re

from onrecord.model.actions import ToolUse
from onrecord.policy.actions.shell_programs import Program
from onrecord.policy.actions.shell_writes import written_files

_FILE_PREFIX = re.compile(r"^(?:\w+=)?@|^(?:if|of)=")
_NO_FILES = ("", "-", "/dev/null", "/dev/stdout", "/dev/stderr")
_PATH_IN_CODE = r"""["']((?:~|\.\.)?/[^"'\s]+)["']"""


def file_use(program: Program) -> ToolUse:
    """Return a `ToolUse` with the paths that one program touches, joined to its folder."""
    named = _named(program)
    written = written_files(program, named)
    shows = not program.is_in("unseeing") or (program.name == "find" and program.has("-exec"))
    in_code = re.findall(_PATH_IN_CODE, program.source) if program.source else []
    unread = set(() if program.is_in("editing") else written)
    read = [path for path in named if shows and path not in unread]
    if program.folder and program.is_in("synchronizing", "git_history"):
        read.append(".")  # the repository there may be someone else's
    lists_only = program.has("--stat", "--name-only", "--name-status", "--oneline", "-l")
    paths = {
        "reads": [*program.command.inputs, *read, *in_code * program.is_in("interpreters")],
        "writes": [path for path in (*program.command.outputs, *written) if path not in _NO_FILES],
        "names": named,
        "destroys": destroyed(program),
        "dumps": (named or ["."]) if _hides_file_names(program) else [],
    }
    use = ToolUse(searches=program.is_in("searching") and not lists_only)
    return use.replace(**{kind: tuple(map(program.path, found)) for kind, found in paths.items()})


def destroyed(program: Program) -> list[str]:
    """Return the paths that a program deletes or moves away, as written."""
    named = _named(program)
    if program.name == "find":
        return named[:1] if program.has("-delete") else []
    if program.name == "mv":
        moved = list(program.parsed.positional)
        return moved if program.parsed.has(["-t", "--target-directory"]) else moved[:-1]
    return named if program.is_in("removing") else []


def _named(program: Program) -> list[str]:
    """Return the operands that may be file names."""
    operands = [] if program.is_in("textual") or program.name == "apply_patch" else program.operands
    if program.is_in("editing") and program.parsed.has(["-e", "--expression"]):
        operands = list(program.parsed.positional)
    elif program.is_in("pattern_first") and not program.has("-e", "-f", "--file", "--regexp"):
        operands = operands[1:]
    # A lone slash is far more often a delimiter than the root folder.
    files = (
        word for word in operands if "://" not in word and (word != "/" or program.name == "rm")
    )
    return [_FILE_PREFIX.sub("", word) for word in files]


def _hides_file_names(program: Program) -> bool:
    """Return whether a program prints the content of files without saying which they are."""
    if program.name == "find":
        return program.has("-exec")
    letter = {"grep": "h", "rg": "I"}.get(program.name)
    bare = rf"-[a-zA-Z]*{letter}[a-zA-Z]*|--no-filename"
    return letter is not None and any(re.fullmatch(bare, word) for word in program.arguments)
