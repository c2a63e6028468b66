"""Splits a line for Windows' `cmd` into its simple commands. It expands and runs nothing."""

import re

from onrecord.language.shell import Command

_TOKEN = re.compile(
    r"""(?P<end>&&|\|\||[&|()\n])
      | (?P<merge>\d?[<>]&\d)
      | (?P<redirect>\d?>>?|<)
      | (?P<word>(?:[^\s&|()<>"^]|\^.?|"[^"\n]*+"?)++)""",
    re.VERBOSE | re.DOTALL,
)
_QUOTING = re.compile(r'\^\r?\n|\^(.?)|"([^"\n]*+)"?', re.DOTALL)


def commands(line: str) -> list[Command]:
    """Return the simple commands of a line, with unquoted words. A parenthesis ends a command."""
    found: list[Command] = []
    parts: dict[str, list[str]] = {}
    role, piped = "words", False
    for token in _TOKEN.finditer(f"{line} \n"):
        if token["redirect"]:
            role = "inputs" if token[0] == "<" else "outputs"
        elif token["word"]:
            word = _QUOTING.sub(lambda quoting: quoting[1] or quoting[2] or "", token[0])
            parts.setdefault(role, []).append(word)
            role = "words"
        elif token["end"]:
            if parts:
                fields = {name: tuple(words) for name, words in parts.items()}
                found.append(Command(words=(), piped=piped).replace(**fields))
            parts, role, piped = {}, "words", token[0] == "|"
    return found
