"""Scans PowerShell's strings, variables and bare words."""

import re
from abc import ABC, abstractmethod

from onrecord.language.powershell.tree import ScriptNode, Syntax, UnreadableScriptError

# PowerShell takes typographic quotes and dashes for the plain ones.
SINGLE, DOUBLE, DASH = "'\u2018-\u201b", '"\u201c-\u201e', "\\-\u2013-\u2015"
WORD_END = r"\s;|&(){},"

_GAP = r"[^\S\r\n]|`\r\n|`\s|<\#.*?\#>|\#[^\r\n]*"
_SPACE = re.compile(rf"(?:{_GAP})*+", re.DOTALL)
_LINES = re.compile(rf"(?:{_GAP}|\s)*+", re.DOTALL)
_VARIABLE = re.compile(r"\$(?:\{([^}]+)\}|((?:\w+:(?!:))?\w[\w?]*|[$?^]))")
_ESCAPE = re.compile(r"`(?:u\{(10[0-9a-fA-F]{4}|[0-9a-fA-F]{1,5})\}|(.))", re.DOTALL)
_ESCAPED = dict(zip("0abefnrtv", "\0\a\b\x1b\f\n\r\t\v", strict=True))
_VERBATIM = re.compile(rf"[{SINGLE}]((?:[^{SINGLE}]++|[{SINGLE}]{{2}})*+)[{SINGLE}]")
_HERE = re.compile(rf"@([{SINGLE}{DOUBLE}])[^\S\r\n]*(?:\r\n?|\n)")


class WordScanner(ABC):
    """A position in a script, from which words are read. A subclass reads statements."""

    def __init__(self, script: str) -> None:
        self._script, self._at = script, 0

    @abstractmethod
    def _statements(self, closer: str) -> tuple[ScriptNode, ...]:
        """Read statements up to and including `closer`."""

    def _sees(self, pattern: str | re.Pattern[str]) -> re.Match[str] | None:
        return re.compile(pattern).match(self._script, self._at)

    def _take(self, pattern: str | re.Pattern[str]) -> re.Match[str] | None:
        if found := self._sees(pattern):
            self._at = found.end()
        return found

    def _need(self, pattern: str | re.Pattern[str]) -> re.Match[str]:
        if found := self._take(pattern):
            return found
        raise UnreadableScriptError

    def _skip(self, *, lines: bool = False) -> None:
        """Pass over spaces, comments and line continuations, and with `lines` over line ends."""
        self._take(_LINES if lines else _SPACE)
        if self._sees("<#"):
            raise UnreadableScriptError

    def _take_after_lines(self, pattern: str) -> re.Match[str] | None:
        """Take what matches on this line or a later one, or else stay in place."""
        start = self._at
        self._skip(lines=True)
        if not (found := self._take(pattern)):
            self._at = start
        return found

    def _string(self) -> ScriptNode | None:
        """Read a quoted string or a here-string, if one starts here."""
        if here := self._take(_HERE):
            verbatim = re.match(f"[{SINGLE}]", here[1])
            end = rf"(?:\r\n?|\n|(?<=[\r\n]))[{SINGLE if verbatim else DOUBLE}]@"
            if verbatim:
                return ScriptNode(Syntax.TEXT, self._need(rf"(?s)(.*?){end}")[1])
            return self._expanding(r"(?s)[^`$\r\n]+|.", end)
        if self._sees(f"[{SINGLE}]"):
            text = self._need(_VERBATIM)[1]
            return ScriptNode(Syntax.TEXT, re.sub(f"[{SINGLE}]([{SINGLE}])", r"\1", text))
        if self._take(f"[{DOUBLE}]"):
            literal = rf"[^`${DOUBLE}]+|[{DOUBLE}]([{DOUBLE}])|\$"
            return self._expanding(literal, f"[{DOUBLE}](?![{DOUBLE}])")
        return None

    def _word(self) -> ScriptNode:
        """Read a bare word, which may have quoted parts and variables in it."""
        pieces: list[ScriptNode] = []
        while not pieces or not self._sees(rf"[{WORD_END}]|`\r?\n|\Z"):
            piece = self._expansion() or self._string()
            literal = rf"[^{WORD_END}`${SINGLE}{DOUBLE}]+|\$"
            pieces.append(piece or ScriptNode(Syntax.TEXT, self._need(literal)[0]))
        return _joined(pieces)

    def _variable(self) -> ScriptNode | None:
        found = self._take(_VARIABLE)
        return ScriptNode(Syntax.VARIABLE, found[1] or found[2]) if found else None

    def _expanding(self, literal: str, end: str) -> ScriptNode:
        pieces: list[ScriptNode] = []
        while not self._take(end):
            if not (piece := self._expansion()):
                found = self._need(literal)
                piece = ScriptNode(Syntax.TEXT, found[found.lastindex or 0])
            pieces.append(piece)
        return _joined(pieces)

    def _expansion(self) -> ScriptNode | None:
        """Read an escape, a variable or a subexpression, if one starts here."""
        if escape := self._take(_ESCAPE):
            code, letter = escape.groups()
            text = chr(int(code, 16)) if code else _ESCAPED.get(letter, letter)
            return ScriptNode(Syntax.TEXT, text)
        if self._take(r"\$\("):
            return ScriptNode(Syntax.GROUP, parts=self._statements(r"\)"))
        return self._variable()


def _joined(pieces: list[ScriptNode]) -> ScriptNode:
    if all(piece.kind is Syntax.TEXT for piece in pieces):
        return ScriptNode(Syntax.TEXT, "".join(piece.text for piece in pieces))
    return ScriptNode(Syntax.JOINED, parts=tuple(pieces))
