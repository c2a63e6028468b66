"""Translates a line for `cmd`, with its variables, conditions and loops."""

import re
from collections.abc import Iterator, Sequence

from onrecord.language import batch
from onrecord.language.shell import Command
from onrecord.policy.actions.windows import native_programs
from onrecord.policy.actions.windows.paths import UNKNOWN, as_path, environment_value

_VARIABLE = re.compile(r"%([A-Za-z_]\w*)(:[^%\n]*)?%|!([A-Za-z_]\w*)(:[^!\n]*)?!")
_LOOP = re.compile(r"(?i)\bfor\s+((?:[^%\n]|%\w\w+%){0,200}?)%%?(\w)\s+in\s*\(([^()]*)\)\s*do\b")
# These need no space before their first argument, as in `del/q` or `cd..`.
_GLUED = re.compile(r"(?i)(cd|copy|del|dir|echo|erase|md|move|rd|rmdir|type)([/\\,;=].*|\.\.?)")
_COMPARISONS = ("==", "equ", "neq", "lss", "leq", "gtr", "geq")
_LONGEST = 8_191  # cmd refuses a longer line


def commands(line: str) -> list[Command]:
    """Return the POSIX commands that would do what a `cmd` line does."""
    return list(_CmdLine(line).run())


class _CmdLine:
    """A line that is being read, and the variables that it has set so far."""

    def __init__(self, line: str) -> None:
        self._line = line
        self._variables: dict[str, str] = {}
        self._loops: dict[str, list[str]] = {}
        self._room = len(line) + 8 * _LONGEST

    def run(self) -> Iterator[Command]:
        """Yield the line's commands."""
        for loop in _LOOP.finditer(self._line):
            self._loops[loop[2]] = native_programs.split_arguments(loop[3].replace(",", " "))
            if "/f" in loop[1].lower():
                # It goes through a file's lines or a command's output.
                self._loops[loop[2]] = [UNKNOWN]
                yield Command(words=("cmd", "/c", loop[3].strip("'` ")), unread=self._line)
        for command in batch.commands(_LOOP.sub("&", self._line)):
            files = {
                role: tuple(as_path(path) for word in paths for path in self._expanded(word))
                for role, paths in (("inputs", command.inputs), ("outputs", command.outputs))
            }
            words = [value for word in command.words for value in self._expanded(word)]
            yield from self._call(command.replace(**files), _without_prefixes(words))
        if self._room < 0:
            yield Command(words=(), unread=self._line, hidden=True)

    def _call(self, command: Command, words: Sequence[str]) -> Iterator[Command]:
        name = "".join(words[:1]).lower()
        if name in ("", "rem") or name.startswith(":"):
            yield command.replace(words=())
        elif name == "set":
            variable, _, value = " ".join(words[1:]).partition("=")
            self._variables[variable.rpartition(" ")[2].upper()] = (
                UNKNOWN if variable.startswith("/") else value
            )
            yield command.replace(words=("export", f"{variable}={value}"))
        elif name == "start":
            # Its first argument is a title if it was quoted, so either of two may be the program.
            rest = _after_start_options(words[1:])
            for call in filter(None, (rest, _after_start_options(rest[1:]))):
                if call[0] and not call[0].startswith("-"):
                    yield from self._program(command, call)
        else:
            yield from self._program(command, words)

    def _program(self, command: Command, words: Sequence[str]) -> list[Command]:
        call = command.replace(words=tuple(words))
        found = native_programs.translate(call, self._line)
        lost = any(UNKNOWN in word for word in (*words, *command.inputs, *command.outputs))
        return found + [Command(words=(), unread=self._line)] * lost

    def _expanded(self, word: str) -> list[str]:
        """Return what a word may stand for. A variable's value may be several words."""
        if self._room < 0:
            return [word]
        expanded = _VARIABLE.sub(self._value, word)
        found = [expanded]
        if expanded != word and _VARIABLE.fullmatch(word) and not re.match(r".:\\", expanded):
            found = native_programs.split_arguments(expanded)
        for letter, items in self._loops.items():
            if re.search(use := rf"%%?(?:~[a-z]*)?{letter}", expanded):
                found = [item.join(re.split(use, expanded)) for item in items]
        self._room -= sum(map(len, found))
        return found

    def _value(self, use: re.Match[str]) -> str:
        name = (use[1] or use[3]).upper()
        value = self._variables.get(name, environment_value(name))
        self._room -= len(value)
        return UNKNOWN if use[2] or use[4] or self._room < 0 else value


def _without_prefixes(words: list[str]) -> list[str]:
    """Return a command without the `@`, `call`, `else` and conditions in front of it."""
    at = 0
    while at < len(words):
        words[at] = words[at].lstrip("@,;=")
        if words[at].lower() == "if":
            at = _after_condition(words, at + 1)
        elif words[at].lower() in ("", "call", "else"):
            at += 1
        else:
            glued = _GLUED.fullmatch(words[at])
            return [*glued.groups(), *words[at + 1 :]] if glued else words[at:]
    return []


def _after_condition(words: list[str], at: int) -> int:
    while "".join(words[at : at + 1]).lower() in ("/i", "not"):
        at += 1
    first, second = (*(word.lower() for word in words[at : at + 2]), "", "")[:2]
    if second in _COMPARISONS:
        return at + 3
    return at + (1 if "==" in first else 2)


def _after_start_options(words: Sequence[str]) -> Sequence[str]:
    at = 0
    while at < len(words) and re.fullmatch(r"/\w+", words[at]):
        at += 2 if words[at].lower() in ("/d", "/node", "/affinity") else 1
    return words[at:]
