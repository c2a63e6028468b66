"""Works out which strings a text must have for a pattern to match, so that it need not be compiled.

Only literal characters and plain groups count. Anything else is taken to match any text.
"""

import re
from collections.abc import Iterator

# Of each tuple, one string must be in the text.
Required = list[tuple[str, ...]]

_TOKEN = r"""(?sx)
    ( \\(?:x..|u.{4}|U.{8}|N\{[^}]*\}|\d+|.)  # an escape,
    | \[\^?\]?(?:\\.|[^\]\\])*\]               # a set,
    | \((?:\?:|\?P<\w+>|\?)? | . )             # a group's opening or a character
    ( (?:[?*+]|\{\d*,?\d*\})[?+]? )?          # and its quantifier
"""
# Signs, and the four letters that match ASCII ones when case is ignored.
_NOT_LITERAL = ".^$İıſ\u212a"


def required_in(pattern: str) -> Required:
    """Return what an ASCII text has, once in lower case, if the pattern matches it in any case."""
    return _group(iter(re.findall(_TOKEN, pattern)))[0]


def _group(tokens: Iterator[tuple[str, str]]) -> tuple[Required, str]:
    """Read up to the end of a group, and return what it requires and the quantifier after it."""
    branches: list[Required] = [[]]
    run = ""
    for atom, quantifier in tokens:
        is_literal = len(atom) == 1 and atom not in f"()|{_NOT_LITERAL}"
        if is_literal and not quantifier:
            run += atom.lower()
            continue
        branches[-1] += [(run,)] if run else []
        run = ""
        if atom == ")":
            return _of_any(branches), quantifier
        if atom == "|":
            branches.append([])
        elif atom[0] == "(":
            inner, times = _group(tokens)
            if atom != "(?" and times in ("", "+"):
                branches[-1] += inner
    branches[-1] += [(run,)] if run else []
    return _of_any(branches), ""


def _of_any(branches: list[Required]) -> Required:
    """Return what is required whichever branch matches: the longest strings of each."""
    if len(branches) == 1:
        return branches[0]
    if not all(branches):
        return []
    best = (max(branch, key=lambda strings: min(map(len, strings))) for branch in branches)
    return [tuple(dict.fromkeys(string for strings in best for string in strings))]
