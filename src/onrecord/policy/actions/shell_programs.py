"""The programs that a command line runs, behind wrappers, assignments and inner shells."""

import posixpath
import re
from collections.abc import Iterator
from functools import cached_property
from itertools import pairwise

from onrecord.language.shell import Command, commands
from onrecord.policy.phrases import words

_ASSIGNMENT = re.compile(r"[A-Za-z_]\w*=")
_VERSIONED = re.compile(r"(python|pip)[\d.]*|(mkfs)\.\w+")
_INLINE_OPTION = re.compile(r"-[a-zA-Z]*[ce]|--eval|-p")
_DEEPEST = 4
_LONGEST_FOLDER = 1_024  # each `cd` adds to it, and every path after is resolved from it


class Program:
    def __init__(self, command: Command, folder: str) -> None:
        self.command = command
        self.folder = folder
        self.assigned: list[str] = []  # the values of variables that are set in front of it
        self.downloaded: list[str] = []  # packages that a wrapper such as npx may fetch to run it
        self.downloads = False  # whether it is sure to
        self._enter(list(command.words))
        while self.name and (self.is_in("wrappers") or self._module_option() is not None):
            self._unwrap()

    def is_in(self, *lists: str) -> bool:
        listed = (words("commands", name) for name in lists)
        return any(
            self.name in names or f"{self.name}:{self.subcommand}" in names for names in listed
        )

    def has(self, *options: str) -> bool:
        return any(word.partition("=")[0] in options for word in self.arguments)

    def values_of(self, options: frozenset[str]) -> list[str]:
        return _values_of(options, self.arguments)

    @cached_property
    def operands(self) -> list[str]:
        """Arguments other than options and messages, with the values of `--name=value`."""
        messages = set(
            self.values_of(words("commands", "message_options")) if self.is_in("forges") else ()
        )
        values = (
            word.partition("=")[2] if word.startswith("-") else word for word in self.arguments
        )
        return [value for value in values if value and value not in messages]

    @cached_property
    def source(self) -> str:
        """What a shell or an interpreter is given inline to run."""
        if not self.is_in("shells", "interpreters"):
            return ""
        inline = [
            value for option, value in pairwise(self.arguments) if _INLINE_OPTION.fullmatch(option)
        ]
        given = [" ".join(self.arguments)] if self.name == "eval" else inline
        return "\n".join([*given, self.command.text]).strip()

    def path(self, written: str) -> str:
        return written if written.startswith(("~", "$")) else posixpath.join(self.folder, written)

    def _enter(self, rest: list[str]) -> None:
        while rest and _ASSIGNMENT.match(rest[0]):
            self.assigned.append(rest.pop(0).partition("=")[2])
        self.written = rest[0] if rest else ""
        name = posixpath.basename(self.written).partition("@")[0].removesuffix(".exe")
        versioned = _VERSIONED.fullmatch(name)
        self.name = versioned[versioned.lastindex or 0] if versioned else name
        self.arguments = rest[1:]
        self.subcommand = next(iter(_after_options(self.arguments)), "")

    def _module_option(self) -> int | None:
        """Where `-m` stands in `python -m pip`."""
        leading = self.arguments[:3]
        return leading.index("-m") if self.name == "python" and "-m" in leading else None

    def _unwrap(self) -> None:
        if (option := self._module_option()) is not None:
            rest = self.arguments[option + 1 :]
        elif self.name == "command" and self.arguments[:1] in (["-v"], ["-V"]):
            rest = []
        else:
            rest = _after_options(self.arguments)
            if self.name not in words("commands", "wrappers") or self.name == "timeout":
                rest = _after_options(rest[1:])
            own = self.arguments[: len(self.arguments) - len(rest)]
            named = _values_of(words("commands", "package_options"), own)
            self.downloaded += named + rest[:1] * self.is_in("package_runners", "local_runners")
            self.downloads |= bool(named or {"-y", "--yes"} & {*own}) or self.is_in(
                "package_runners"
            )
        self._enter(rest)


def programs(line: str, folder: str, depth: int = 0) -> Iterator[Program]:
    """In order, each with the folder that it would run in."""
    for command in commands(line):
        program = Program(command, folder)
        yield program
        if program.name in ("cd", "pushd"):
            folder = program.path(next(iter(program.operands), "~"))[:_LONGEST_FOLDER]
        elif program.is_in("shells") and depth < _DEEPEST:
            yield from programs(program.source, folder, depth + 1)


def _after_options(arguments: list[str]) -> list[str]:
    valued = words("commands", "valued_options") | words("commands", "package_options")
    place = 0
    while place < len(arguments) and arguments[place].startswith("-"):
        place += 2 if arguments[place] in valued else 1
    return arguments[place:]


def _values_of(options: frozenset[str], arguments: list[str]) -> list[str]:
    joined = (word.partition("=") for word in arguments)
    return [
        *(value for option, value in pairwise(arguments) if option in options),
        *(value for option, _, value in joined if value and option in options),
    ]
