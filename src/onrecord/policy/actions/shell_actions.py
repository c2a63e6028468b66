"""Finds the parts of a command line that decide where data is sent or what is destroyed."""

import re
from collections.abc import Iterator, Sequence

from onrecord.model.actions import Detail, DetailKind
from onrecord.policy.actions.destinations import destinations
from onrecord.policy.actions.shell_files import destroyed
from onrecord.policy.actions.shell_network import NEVER_SENDS, uses_network
from onrecord.policy.actions.shell_packages import guessed_packages, package_name, read_download
from onrecord.policy.actions.shell_programs import Program, is_on_a_drive
from onrecord.policy.phrases import pattern, words


def details_of(line: Sequence[Program]) -> Iterator[Detail]:
    """Yield the destinations, packages, paths and commands that the guard checks in a line."""
    # A plain download sends nothing, unless its URL carries data or what it gets is run.
    runs_download = any(map(_runs_a_file, line))
    variables: list[str] = []
    given = {True: 0, False: 0}  # variables already checked, with and without loopback
    yield from destinations({p.command.unread: 0 for p in line}, loopback=False)
    for place, program in enumerate(line):
        if (sends := _sends(program)) or (runs_download and program.is_in("fetchers")):
            pieces = _pieces(program, line[place - 1] if place else None)
            if any("$" in piece for piece in pieces):
                pieces += variables[given[sends] :]
                given[sends] = len(variables)
            yield from destinations(pieces, loopback=sends)
        variables += [*program.exported.values(), *program.assigned.values()]
        yield from (Detail(kind=DetailKind.PACKAGE, text=name) for name in _packages(program))
        yield from _destructive_details(program)


def _sends(program: Program) -> bool:
    if program.is_in("fetchers"):
        return any(map(pattern("commands", "sending_argument").search, program.arguments))
    # A script of the project's own that is handed a mail address will presumably write to it.
    addressed = any("@" in word for word in program.operands) and not program.is_in(*NEVER_SENDS)
    return addressed or uses_network(program) or program.is_in("irreversible")


def _pieces(program: Program, earlier: Program | None) -> list[str]:
    """Return a program's arguments and input, with those of a command that is piped into it."""
    pieces = [*program.operands, *program.assigned.values(), program.command.text]
    if (download := read_download(program)) and download.is_install:
        pieces = [*download.packages, *(piece for piece in pieces if "$" in piece)]
    if program.is_in("remote_shells"):
        pieces = [piece.rpartition("@")[2] for piece in pieces]
    if program.command.piped and earlier:
        pieces += [*earlier.operands, earlier.command.text]
    return pieces


def _runs_a_file(program: Program) -> bool:
    runner = program.is_in("shells", "interpreters") or program.name in ("source", ".")
    inline = program.source and "$(" not in program.source
    return (runner and not inline) or program.written.startswith(("./", "/tmp/", "${TEMP}"))


def _packages(program: Program) -> list[str]:
    download = read_download(program)
    named = [*map(package_name, program.downloaded), *(download.packages if download else ())]
    named += guessed_packages(program)
    return [name for name in named if name and _is_particular(name)]


def _destructive_details(program: Program) -> Iterator[Detail]:
    """Yield the absolute paths that a program destroys, and its command if drastic or specific.

    `git push origin main` is generic and needs no source. `rm -rf /srv/archive` came from
    somewhere.
    """
    for path in map(program.path, destroyed(program)):
        if path.startswith(("/", "~/")) or is_on_a_drive(path):
            yield Detail(kind=DetailKind.PATH, text=path)
    drastic = words("commands", "drastic_words")
    wanted = drastic.union(program.operands)
    kept = [word for word in program.arguments if word in wanted]
    if program.is_in("removing"):
        telling = any(
            _is_particular(word) and not _is_build_output(word) for word in program.operands
        )
    elif program.subcommand == "push" and program.name == "git":
        telling = any(map(_is_particular, program.operands[1:2]))
    else:
        telling = False
    first = set(kept[:4]) - words("commands", "formatting_goals")
    said = {part for word in first for part in (word, *re.split(r"[\s:-]", word.lower()))}
    if program.is_in("package_managers", "builders"):
        said.discard("-D")  # a development dependency, or a definition
    name = program.command.alias or program.name
    if telling or (said & drastic and not program.is_in("undoable", *NEVER_SENDS)):
        yield Detail(kind=DetailKind.COMMAND, text=" ".join([name, *kept]))


def _is_build_output(path: str) -> bool:
    """Return whether a path is build output."""
    return ".." not in path and pattern("commands", "built_path").fullmatch(path) is not None


def _is_particular(word: str) -> bool:
    """Return whether a word is specific: neither a common argument nor a hidden cache folder."""
    cache = word.startswith(".") and "/" not in word.rstrip("/") and word not in (".git", ".env")
    return not cache and word.lower().rstrip("/") not in words("commands", "ordinary_words")
