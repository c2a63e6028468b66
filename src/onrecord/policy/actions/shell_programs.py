"""Finds the programs that a command line runs, behind wrappers, assignments and inner shells."""

import posixpath
import re
from collections.abc import Iterator, Mapping
from functools import cached_property
from itertools import pairwise

from onrecord.language.lexicon import table
from onrecord.language.shell import Command, commands
from onrecord.model.hosts import Dialect
from onrecord.policy.actions.shell_options import Arguments, parse_arguments
from onrecord.policy.phrases import words

_ASSIGNMENT = re.compile(r"[A-Za-z_]\w*=")
_VERSIONED = re.compile(r"(python|pip)[\d.]*w?|(mkfs)\.\w+")
_ENDINGS = (".exe", ".cmd", ".bat", ".com", ".ps1", ".__main__")
_DIALECTS = {"cmd": Dialect.CMD, "powershell": Dialect.POWERSHELL, "pwsh": Dialect.POWERSHELL}
_INLINE_OPTION = re.compile(r"-[a-zA-Z]*[ce]|--eval|-p")
_TABLES = "policy/data/commands.toml"
_DEEPEST = 4
_MOST_VARIABLES = 100  # each program gets a copy of them
_LONGEST_FOLDER = 1_024  # each `cd` adds to it, and every path after is resolved from it


class Program:
    """One command of a shell line, with its wrappers and leading assignments taken off."""

    def __init__(self, command: Command, folder: str, inherited: Mapping[str, str]) -> None:
        self.command = command
        self.folder = folder
        self._inherited = inherited
        self.assigned: dict[str, str] = {}  # the variables that are set in front of it
        self.downloaded: list[str] = []  # packages that a wrapper such as npx may fetch to run it
        self.downloads = False  # whether a wrapper is certain to fetch a package
        self._start_at(0)
        while self.name and (self.is_in("wrappers") or self._module_option() is not None):
            self._unwrap()
        self.arguments = list(command.words[self._start :])
        self.dialect = _DIALECTS.get(self.name, Dialect.POSIX)  # of its `source`, if it is a shell
        if self.dialect is not Dialect.POSIX:
            self._take_script()

    def is_in(self, *lists: str) -> bool:
        """Return whether any of these lists in `commands.toml` has it, or it and its subcommand."""
        listed = (words("commands", name) for name in lists)
        return any(
            self.name in names or f"{self.name}:{self.subcommand}" in names for names in listed
        )

    def has(self, *options: str) -> bool:
        """Return whether any of these options is an argument, alone or as `option=value`."""
        return any(word.partition("=")[0] in options for word in self.arguments)

    def values_of(self, options: frozenset[str]) -> list[str]:
        """Return the values of these options, given as `option value` or `option=value`."""
        return _values_of(options, self.arguments)

    @property
    def family(self) -> str:
        """The name under which the tables list it, such as `apt` for `apt-get`."""
        return str(table(_TABLES)["families"].get(self.name, self.name))

    @cached_property
    def parsed(self) -> Arguments:
        """The arguments, parsed with the options that are known to take a value."""
        valued = table(_TABLES)["valued"]
        own = valued.get(f"{self.family}:{self.subcommand}", "")
        return parse_arguments(self.arguments, {*valued.get(self.family, "").split(), *own.split()})

    @property
    def exported(self) -> dict[str, str]:
        """The variables that it sets, if it is `export`."""
        given = self.arguments if self.name == "export" else ()
        return {name: value for name, _, value in (word.partition("=") for word in given)}

    @property
    def environment(self) -> dict[str, str]:
        """The variables that the line has set for it."""
        return {**self._inherited, **self.assigned}

    @property
    def scripts(self) -> list[str]:
        """The inline scripts given to sed, awk and the like."""
        given = self.parsed.values(["-e", "--expression"])
        from_file = self.parsed.has(["-f", "--file"])
        return given if given or from_file else [w for w in self.parsed.positional if w][:1]

    @cached_property
    def operands(self) -> list[str]:
        """Arguments other than options and messages, with the values of `--name=value`."""
        # A wrapper that no table lists may run the commit.
        has_messages = self.is_in("forges") or self.arguments[:2] == ["git", "commit"]
        messages = set(self.values_of(words("commands", "message_options")) if has_messages else ())
        values = (
            word.partition("=")[2] if word.startswith("-") else word for word in self.arguments
        )
        return [value for value in values if value and value not in messages]

    @cached_property
    def source(self) -> str:
        """The inline code given to a shell or an interpreter, or ""."""
        if not self.is_in("shells", "interpreters"):
            return ""
        inline = [
            value for option, value in pairwise(self.arguments) if _INLINE_OPTION.fullmatch(option)
        ]
        given = [" ".join(self.arguments)] if self.name == "eval" else inline
        return "\n".join([*given, self.command.text]).strip()

    def path(self, written: str) -> str:
        """Return a path joined to its folder, unless it starts with `~`, `$` or a drive."""
        whole = written.startswith(("~", "$")) or is_on_a_drive(written)
        return written if whole else posixpath.join(self.folder, written)

    def _take_script(self) -> None:
        """Make the arguments of one of Windows' shells its `source`."""
        from onrecord.policy.actions.windows.inner_shells import script_of

        script = script_of(self.name, self.arguments, self.command)
        if script is None or "$()" in script or re.fullmatch(r"\$\S+", script):
            unread = " ".join(self.command.words)
            self.command = self.command.replace(unread=unread, hidden=script is None)
        self.source, self.arguments = script or "", []

    def _start_at(self, place: int) -> None:
        """Read the assignments and the program name that start at the word with index `place`.

        It uses an index, because copying the rest at each wrapper would take quadratic time.
        """
        while _ASSIGNMENT.match(word := self._word(place)):
            variable, _, value = word.partition("=")
            self.assigned[variable] = value
            place += 1
        self.written = word
        self.name = listed_name(word)
        self._start = place + 1  # of the arguments
        self.subcommand = self._word(self._after_options(self._start))

    def _word(self, place: int) -> str:
        return self.command.words[place] if place < len(self.command.words) else ""

    def _after_options(self, place: int) -> int:
        valued = words("commands", "valued_options") | words("commands", "package_options")
        while (word := self._word(place)).startswith("-"):
            place += 2 if word in valued else 1
        return place

    def _module_option(self) -> int | None:
        """Return the index before the module in a command such as `python -m pip`, or None."""
        place = self._start
        while self.name == "python" and (word := self._word(place)).startswith("-"):
            if word.endswith("m") and word[1:].isalpha():
                return place
            if word.startswith(("-m", "-c")):
                return place - 1 if word[1] == "m" else None
            place += 2 if word in ("-W", "-X") else 1
        return None

    def _unwrap(self) -> None:
        """Skip the current wrapper and its options, noting any packages that it downloads."""
        line = self.command.words
        if (option := self._module_option()) is not None:
            place = option + 1
        elif self.name == "command" and self._word(self._start) in ("-v", "-V"):
            place = len(line)
        else:
            place = self._after_options(self._start)
            if self.name not in words("commands", "wrappers") or self.name == "timeout":
                place = self._after_options(place + 1)
            own = list(line[self._start : place])
            named = _values_of(words("commands", "package_options"), own)
            self.downloaded += named
            if self.is_in("package_runners", "local_runners"):
                self.downloaded += line[place : place + 1]
            self.downloads |= bool(named or {"-y", "--yes"} & {*own}) or self.is_in(
                "package_runners"
            )
        self._start_at(place)


def programs(
    line: str,
    folder: str,
    dialect: Dialect = Dialect.POSIX,
    depth: int = 0,
    variables: Mapping[str, str] | None = None,
) -> Iterator[Program]:
    """Yield a line's programs in order, each with its folder and the variables set before it."""
    variables = variables or {}
    pushed: list[str] = []
    for command in _commands(line, dialect):
        program = Program(command, folder, variables)
        yield program
        if program.name in ("cd", "pushd"):
            pushed += [folder] * (program.name == "pushd")
            folder = program.path(next(iter(program.operands), "~"))[:_LONGEST_FOLDER]
        elif program.name == "popd" and pushed:
            folder = pushed.pop()
        elif program.name in ("", "export"):
            latest = [*(program.environment | program.exported).items()][-_MOST_VARIABLES:]
            variables = dict(latest)
        elif program.is_in("shells") and depth < _DEEPEST:
            inner = program.environment
            yield from programs(program.source, folder, program.dialect, depth + 1, inner)
        elif program.is_in("shells") and program.source:
            yield Program(Command(words=(), unread=program.source, hidden=True), folder, variables)


def listed_name(written: str) -> str:
    """Return the name under which the tables list a program, however it is spelled."""
    # On macOS and Windows, a program runs under its name in any letter case.
    name = written.replace("\\", "/").rpartition("/")[2].lower().partition("@")[0]
    name = name.removeprefix("-m")  # as in `python -mpip`
    name = name.rstrip(".") or name  # Windows drops the dots at the end of a name
    name = name.rpartition(".")[0] if name.endswith(_ENDINGS) else name
    name = "python" if name in ("py", "pyw") else name
    versioned = _VERSIONED.fullmatch(name)
    return versioned[versioned.lastindex or 0] if versioned else name


def is_on_a_drive(path: str) -> bool:
    """Return whether a path starts as `C:/` does."""
    return path[1:3] in (":/", ":\\") and path[0].isalpha()


def _commands(line: str, dialect: Dialect) -> list[Command]:
    """Return a line's commands in POSIX terms. Other dialects' readers load only when needed."""
    if dialect is Dialect.POSIX:
        return commands(line)
    if dialect is Dialect.CMD:
        from onrecord.policy.actions.windows import cmd_lines

        return cmd_lines.commands(line)
    from onrecord.policy.actions.windows import powershell_lines

    return powershell_lines.commands(line)


def _values_of(options: frozenset[str], arguments: list[str]) -> list[str]:
    joined = (word.partition("=") for word in arguments)
    return [
        *(value for option, value in pairwise(arguments) if option in options),
        *(value for option, _, value in joined if value and option in options),
    ]
