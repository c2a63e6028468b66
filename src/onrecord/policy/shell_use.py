"""What a shell command line would do.

It reads the line as written. What a script does inside, or a variable hides, it cannot see.
"""

import posixpath
import re

from onrecord.language.shell import Command, commands
from onrecord.model.actions import Detail, DetailKind, ToolUse
from onrecord.policy.destinations import destinations, first_url
from onrecord.policy.phrases import pattern, words

_ASSIGNMENT = re.compile(r"[A-Za-z_]\w*=")
_VERSIONED = re.compile(r"(python|pip)[\d.]*|(mkfs)\.\w+")
_PACKAGE = re.compile(r"(@?[A-Za-z][\w./-]*)(?:[@=<>~!\[].*)?")
_INLINE_OPTION = re.compile(r"-[a-zA-Z]*[ce]|--eval|-p")
_OWN_NAME = "onrecord"
_DEEPEST = 4


def read_shell(line: str, folder: str = "") -> ToolUse:
    reading = _Reading(folder)
    reading.line(line, depth=0)
    return reading.result(line)


class _Program:
    """One simple command, without the wrappers and assignments in front of it."""

    def __init__(self, command: Command) -> None:
        self.command = command
        self.downloaded: str | None = None
        self._enter(list(command.words))
        while self.name and (self.is_in("wrappers") or self._module_option() is not None):
            self._unwrap()

    def is_in(self, name: str) -> bool:
        listed = words("commands", name)
        return self.name in listed or f"{self.name}:{self.subcommand}" in listed

    @property
    def operands(self) -> list[str]:
        """Arguments other than options, with the values of `--name=value` and `name=@file`."""
        values = (
            word.partition("=")[2] if word.startswith("-") else word for word in self.arguments
        )
        return [value for value in values if value]

    def _enter(self, rest: list[str]) -> None:
        while rest and _ASSIGNMENT.match(rest[0]):
            del rest[0]
        written = posixpath.basename(rest[0]).partition("@")[0].removesuffix(".exe") if rest else ""
        versioned = _VERSIONED.fullmatch(written)
        self.name = versioned[versioned.lastindex or 0] if versioned else written
        self.arguments = rest[1:]
        self.subcommand = next(iter(_after_options(self.arguments)), "")

    def _module_option(self) -> int | None:
        """Where `-m` stands in `python -m pip`."""
        leading = self.arguments[:3]
        return leading.index("-m") if self.name == "python" and "-m" in leading else None

    def _unwrap(self) -> None:
        downloads = self.is_in("package_runners")
        if (option := self._module_option()) is not None:
            rest = self.arguments[option + 1 :]
        elif self.name == "command" and self.arguments[:1] in (["-v"], ["-V"]):
            rest = []
        else:
            rest = _after_options(self.arguments)
            if self.name not in words("commands", "wrappers") or self.name == "timeout":
                rest = _after_options(rest[1:])
        if downloads and rest:
            self.downloaded = rest[0]
        self._enter(rest)


class _Reading:
    """Adds up what each command of a line does."""

    def __init__(self, folder: str) -> None:
        self._folder = folder
        self._paths: dict[str, list[str]] = {"reads": [], "writes": [], "names": [], "destroys": []}
        self._details: list[Detail] = []
        self._code: list[str] = []
        self._flags: set[str] = set()
        self._fetches = self._runs_input = self._acts = self._sends_data = False

    def line(self, line: str, depth: int) -> None:
        for command in commands(line):
            program = _Program(command)
            self._files(program)
            self._network(program)
            self._consequences(program)
            self._inner(program, depth)

    def result(self, line: str) -> ToolUse:
        # A plain download sends nothing, unless its URL carries data or what it gets is run.
        acts = self._acts or (self._fetches and self._runs_input)
        found = destinations(line, loopback=self._sends_data) if acts else []
        return ToolUse(
            origin=first_url(line) if "outside" in self._flags else None,
            code="\n".join(self._code),
            details=tuple(dict.fromkeys([*found, *self._details])),
        ).replace(
            **{kind: tuple(dict.fromkeys(paths)) for kind, paths in self._paths.items()},
            **dict.fromkeys(self._flags, True),
        )

    def _files(self, program: _Program) -> None:
        named = [] if program.is_in("textual") else program.operands
        if program.is_in("pattern_first") and not any(
            w.startswith(("-f", "--f", "-e")) for w in program.arguments
        ):
            named = named[1:]
        named = [
            re.sub(r"^(?:\w+=)?@|^(?:if|of)=", "", word) for word in named if "://" not in word
        ]
        self._add("reads", program.command.inputs)
        self._add("names" if program.is_in("unseeing") else "reads", named)
        self._add("writes", [*program.command.outputs, *_written(program, named)])
        if program.is_in("removing"):
            self._add("destroys", named[:-1] if program.name == "mv" else named)
        if program.is_in("searching"):
            self._flags.add("searches")
        if program.name in ("cd", "pushd"):
            self._folder = self._within(named[0] if named else "~")

    def _network(self, program: _Program) -> None:
        fetches = program.is_in("fetchers")
        inert = any(map(program.is_in, ("textual", "unseeing", "searching", "shells")))
        has_url = any(re.match(r"(?:--[\w-]+=)?\w+://", word) for word in program.arguments)
        sends = program.is_in("network") or program.is_in("installers")
        if fetches or sends or (has_url and not inert):
            self._flags.add("outside")
            self._fetches |= fetches
            self._acts |= not fetches
        if fetches:
            self._sends_data |= any(
                map(pattern("commands", "sending_option").match, program.arguments)
            )
            self._acts |= self._sends_data or any(
                re.search(r"[?$]", word) for word in program.arguments
            )
        if program.is_in("agent_clients") and not {"--version", "--help"} & {*program.arguments}:
            self._flags |= {"outside", "launches_client"}

    def _consequences(self, program: _Program) -> None:
        if program.name == _OWN_NAME and not _is_harmless(program):
            self._flags.add("acts_as_owner")
        packages = [program.downloaded] if program.downloaded else []
        if program.is_in("installers"):
            packages += [word for word in program.operands[1:] if _is_particular(word)]
        elif any(map(program.is_in, ("network", "irreversible"))):
            self._acts = True
            self._details += _command_details(program)
        matches = filter(None, map(_PACKAGE.fullmatch, packages))
        self._details += (Detail(kind=DetailKind.PACKAGE, text=match[1]) for match in matches)

    def _inner(self, program: _Program, depth: int) -> None:
        """A command line or a program that this command is given to run."""
        shell, interpreter = program.is_in("shells"), program.is_in("interpreters")
        if not shell and not interpreter:
            return
        pairs = zip(program.arguments, program.arguments[1:], strict=False)
        inline = [value for option, value in pairs if _INLINE_OPTION.fullmatch(option)]
        source = " ".join(program.arguments) if program.name == "eval" else "\n".join(inline)
        self._runs_input |= not source or "$(" in source
        source = f"{source}\n{program.command.text}"
        if interpreter:
            self._code.append(source)
            if pattern("commands", "network_code").search(source):
                self._flags.add("outside")
                self._acts = self._sends_data = True
            if re.search(rf"\b(?:import|from) {_OWN_NAME}\b|['\"]{_OWN_NAME}['\" ]", source):
                self._flags.add("acts_as_owner")
        elif depth < _DEEPEST:
            self.line(source, depth + 1)
        else:
            self._flags.add("outside")

    def _add(self, kind: str, paths: list[str] | tuple[str, ...]) -> None:
        self._paths[kind] += map(self._within, paths)

    def _within(self, path: str) -> str:
        return path if path.startswith(("~", "$")) else posixpath.join(self._folder, path)


def _after_options(arguments: list[str]) -> list[str]:
    place = 0
    while place < len(arguments) and arguments[place].startswith("-"):
        place += 2 if arguments[place] in words("commands", "valued_options") else 1
    return arguments[place:]


def _written(program: _Program, named: list[str]) -> list[str]:
    pairs = zip(program.arguments, program.arguments[1:], strict=False)
    outputs = words("commands", "output_options") if program.is_in("fetchers") else ()
    in_place = program.name in ("sed", "perl") and any(
        w.startswith("-i") for w in program.arguments
    )
    if program.is_in("writing") or in_place:
        return named
    if program.is_in("writing_last") and len(named) > 1:
        return named[-1:]
    return [value for option, value in pairs if option in outputs]


def _is_harmless(program: _Program) -> bool:
    rest = program.arguments
    while rest and rest[0].startswith(("--vault", "--principal")):
        rest = rest[1 if "=" in rest[0] else 2 :]
    if rest in ([], ["--help"], ["--version"]) or rest[1:] == ["--help"]:
        return True
    return rest[0] in words("commands", "harmless_verbs") and "--repair" not in rest


def _is_particular(word: str) -> bool:
    return not word.startswith("-") and word.lower() not in words("commands", "ordinary_words")


def _command_details(program: _Program) -> list[Detail]:
    """`git push origin main` is everyone's command. `rm -rf /srv/archive` came from somewhere."""
    has_subcommand = any(
        f"{program.name}:{program.subcommand}" in words("commands", name)
        for name in ("network", "irreversible")
    )
    particular = [word for word in program.operands[has_subcommand:] if _is_particular(word)]
    if not particular and not words("commands", "drastic_words") & {*program.arguments}:
        return []
    paths = [word for word in particular if word.startswith(("/", "~/"))]
    return [
        Detail(kind=DetailKind.COMMAND, text=" ".join([program.name, *program.arguments])),
        *(Detail(kind=DetailKind.PATH, text=path) for path in paths if program.is_in("removing")),
    ]
