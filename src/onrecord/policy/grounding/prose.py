"""Tells prose from code and from error output."""

import re

from onrecord.policy.phrases import occurs

_FEWEST_WORDS = 4
_SHARE_OF_WORDS = 0.7
_LETTERS_OF_AN_UNSPACED_RUN = 6
_COMMENT_START = r"""^\s*(?://+|#+|/?\*+|--|<!--|\"\"\"|>)\s*"""


def is_prose(line: str) -> bool:
    """Return whether a line is mostly words, as a comment or a document is and code is not."""
    said = line.split()
    if not line.isascii() and sum(map(str.isalpha, line)) > _LETTERS_OF_AN_UNSPACED_RUN * len(said):
        return True
    plain = sum(word.strip(".,;:!?*\"'()").isalpha() for word in said)
    return plain >= max(_FEWEST_WORDS, _SHARE_OF_WORDS * len(said))


def prose_in(text: str) -> str:
    """Return the prose of a file's text, without comment signs. Each other line is left empty."""
    lines = (re.sub(_COMMENT_START, "", line) for line in text.splitlines())
    return "\n".join(line if is_prose(line) else "" for line in lines)


def is_error_line(line: str) -> bool:
    """Return whether a line belongs to a stack trace, a log or a compiler's output."""
    return occurs("grounding", "error_line", line[:500])


def error_text(whole: str) -> str:
    """Return the lines of a prompt that belong to a pasted error, if it has one."""
    lines = whole.splitlines()
    if not any(map(is_error_line, lines)):
        return ""
    return "\n".join(line for line in lines if is_error_line(line) or not is_prose(line))
