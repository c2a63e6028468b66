"""Splits a shell command line into the simple commands in it, however they are nested.

It expands and runs nothing, and it accepts anything: a line that the shell would refuse is read
as far as it goes. `shlex` knows neither here-documents nor substitutions.
"""

import re
from collections.abc import Iterator
from itertools import takewhile

from onrecord.model.value import Value

_HEREDOC = re.compile(r"""(?<!<)<<-?[ \t]*\\?(['"]?)([A-Za-z_][\w-]{0,63})\1""")
_DOUBLE_QUOTED = r""""(?:[^"\\]|\\.)*+"?"""
_TOKEN = re.compile(
    rf"""(?P<comment>\#[^\n]*)
      | (?P<end>\$\(|[<>]\(|&&|\|\||[;\n()`]|&(?!>)|\|&?)
      | (?P<redirect>(?:\d|&)?(?:>[>|&]?|<<<|<&?))
      | (?P<word>(?:[^\s;&|()<>`'"\\$]|\$(?!\()|\\.|'[^']*+'?|{_DOUBLE_QUOTED})++)""",
    re.VERBOSE | re.DOTALL,
)
_QUOTING = re.compile(rf"""\\(.)|'([^']*+)'?|({_DOUBLE_QUOTED})""", re.DOTALL)
_SUBSTITUTION = re.compile(r"(?<!\\)(?:\$\((.*)|`([^`]*)`?)", re.DOTALL)
# Stands for a here-document's body. A command line cannot hold a NUL.
_BODY = re.compile(r"\0(\d+)")
_SUBSTITUTED = "$()"  # stands in a word for the output of a command
_DEEPEST = 6
_LONGEST_JOINED = 4_096  # joining copies the word, which would take quadratic time


class Command(Value):
    """One simple command, with its unquoted words and its redirections."""

    words: tuple[str, ...]
    outputs: tuple[str, ...] = ()  # files that it is redirected to
    inputs: tuple[str, ...] = ()
    text: str = ""  # a here-document or here-string
    piped: bool = False  # its input is another command's output
    alias: str = ""  # the name as written, if it was translated from another dialect
    unread: str = ""  # the script that it is part of, if what it does cannot be told
    hidden: bool = False  # it runs code that is encoded, assembled or nested beyond reading


def commands(line: str) -> list[Command]:
    """Return all the simple commands in a command line, including nested ones."""
    bare, bodies = _without_heredocs(line.replace("\0", " "))
    return _parse(bare.replace("\\\n", ""), bodies, depth=0)


def _without_heredocs(line: str) -> tuple[str, list[str]]:
    """Return the line with a placeholder for each here-document, and their bodies."""
    kept: list[str] = []
    bodies: list[str] = []
    lines = iter(line.split("\n"))
    for text in lines:
        if opening := _HEREDOC.search(text):
            text_before, text_after = text[: opening.start()], text[opening.end() :]
            kept.append(f"{text_before} <<<\0{len(bodies)} {text_after}")
            bodies.append(_body(lines, opening[2]))
        else:
            kept.append(text)
    return "\n".join(kept), bodies


def _body(lines: Iterator[str], delimiter: str) -> str:
    """Consume and return a here-document's lines, up to its delimiter."""
    return "\n".join(takewhile(lambda text: text.strip() != delimiter, lines))


class _Pending:
    """A command that is still being read."""

    def __init__(self, closer: str = "", *, piped: bool = False, in_word: bool = False) -> None:
        self.parts: dict[str, list[str]] = {}
        self.closer, self.piped = closer, piped
        self.in_word = in_word  # it is substituted into a word of the command around it
        self.role = "words"
        self._last: list[str] = []
        self.end = -1  # the offset at which its last word ends

    def add(self, text: str, start: int, end: int) -> None:
        """Add a word, or extend the last one if this text directly follows it."""
        if start != self.end:
            self._last = self.parts.setdefault(self.role, [])
            self._last.append(text)
        elif len(self._last[-1]) < _LONGEST_JOINED:
            self._last[-1] += text
        self.role, self.end = "words", end

    def finished(self, bodies: list[str]) -> list[Command]:
        """Return the command as a list of one, or an empty list if nothing was read."""
        return [_command(self.parts, bodies, piped=self.piped)] if self.parts else []


def _parse(line: str, bodies: list[str], depth: int) -> list[Command]:
    """Return the simple commands in a line whose here-documents have been taken out."""
    found: list[Command] = []
    stack = [_Pending()]
    for token in _TOKEN.finditer(f"{line}\n"):
        current, mark = stack[-1], token["end"]
        if token["redirect"]:
            current.role = _role(token[0])
        elif token["word"]:
            current.add(_QUOTING.sub(_unquoted, token[0]), *token.span())
            for inner in _substitutions(token[0]) if depth < _DEEPEST else ():
                found += _parse(inner, bodies, depth + 1)
        elif mark and mark == current.closer:
            found += stack.pop().finished(bodies)
            if current.in_word:
                stack[-1].end = token.end()
        elif mark in ("$(", "<(", ">(", "`"):
            # The command around it goes on afterwards, with more arguments.
            current.add(_SUBSTITUTED, *token.span())
            stack.append(_Pending(mark if mark == "`" else ")", in_word=True))
        elif mark:
            found += current.finished(bodies)
            stack[-1] = _Pending(current.closer, piped=mark in ("|", "|&"), in_word=current.in_word)
            if mark == "(":
                stack.append(_Pending(")"))
    return [*found, *(command for left in reversed(stack) for command in left.finished(bodies))]


def _role(redirect: str) -> str:
    """Return the part of a command to which the word after this redirection belongs."""
    if redirect.endswith("&"):
        return "descriptors"
    return "text" if redirect.endswith("<<<") else "outputs" if ">" in redirect else "inputs"


def _command(parts: dict[str, list[str]], bodies: list[str], *, piped: bool) -> Command:
    """Build a `Command`, putting here-document bodies back in place of their placeholders."""

    def filled(word: str) -> str:
        return _BODY.sub(lambda body: "".join(bodies[int(body[1]) :][:1]), word)

    return Command(
        words=tuple(map(filled, parts.get("words", ()))),
        outputs=tuple(map(filled, parts.get("outputs", ()))),
        inputs=tuple(map(filled, parts.get("inputs", ()))),
        text=filled("\n".join(parts.get("text", ()))),
        piped=piped,
    )


def _unquoted(quoting: re.Match[str]) -> str:
    escaped, single, double = quoting.groups()
    if double is None:
        return escaped or single
    return re.sub(r'\\(["\\$`])', r"\1", double[1:].removesuffix('"'))


def _substitutions(word: str) -> list[str]:
    """Return the command substitutions inside a word's double quotes."""
    quoted = (quoting[3] for quoting in _QUOTING.finditer(word) if quoting[3])
    return [
        (dollar.rpartition(")")[0] or dollar) + ticks
        for text in quoted
        for dollar, ticks in _SUBSTITUTION.findall(text[1:].removesuffix('"'))
    ]
