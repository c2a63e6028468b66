"""Tests on candidate credential values, shared by all the rules."""

import re
from functools import cache

from onrecord.language.lexicon import table, word_list

# Stands for a value that has been removed already.
GAP = "\ufffc"
SHORTEST = 3

# Names break into runs of about a word's length; random strings change case or class far sooner.
_LONGEST_RANDOM_RUN = 3.2
_LABEL_REACH = 60
_BOLD = "**"
_CLOSERS = {")": "(", "]": "[", "}": "{", ">": "<"}


@cache
def compiled(source: str) -> re.Pattern[str]:
    """Compile a pattern, in which `<<name>>` stands for a part of `credential_grammar.toml`."""
    while "<<" in source:
        source = re.sub(r"<<(\w+)>>", _expand, source)
    return re.compile(source)


def _expand(name: re.Match[str]) -> str:
    source = table("policy/data/credential_grammar.toml")[name[1]]
    # `re` takes flags in the middle of a pattern only on a group.
    flags = re.match(r"\(\?([is]+)\)", source)
    return f"(?x{flags[1]}:{source[flags.end() :]})" if flags else f"(?x:{source})"


@cache
def part(name: str) -> re.Pattern[str]:
    """Return the compiled pattern for one named part of the grammar."""
    return compiled(f"<<{name}>>")


def looks_like(name: str, value: str) -> bool:
    """Return whether the whole value matches a part of the grammar."""
    return part(name).fullmatch(value) is not None


def follows(name: str, text: str, position: int) -> bool:
    """Return whether a part of the grammar that ends in `$` matches just before `position`."""
    return part(name).search(text, max(position - _LABEL_REACH, 0), position) is not None


def captured(match: re.Match[str]) -> tuple[int, int]:
    """Return the span of a match's last group, without bold marks or trailing punctuation."""
    start, end = match.span(match.lastindex or 0)
    if match.lastgroup != "bare":
        return start, end
    value = match["bare"]
    trailing = ".,;:?" + "".join(
        closer for closer, opener in _CLOSERS.items() if opener not in value
    )
    value = value.rstrip(trailing)
    if looks_like("bold", value):
        return start + len(_BOLD), start + len(value) - len(_BOLD)
    if value.endswith(_BOLD) and _is_in_bold(match.string, start):
        value = value.removesuffix(_BOLD).rstrip(trailing)
    return start, start + len(value)


def _is_in_bold(text: str, position: int) -> bool:
    """Return whether Markdown's bold type was opened shortly before, on the same line."""
    line = text[max(position - _LABEL_REACH, 0) : position].rpartition("\n")[2]
    return line.count(_BOLD) % 2 == 1


def is_stand_in(value: str) -> bool:
    """Return whether a value only refers to a credential: a placeholder, variable, path or app."""
    if len(value) < SHORTEST or GAP in value or looks_like("stand_in", value):
        return True
    return looks_like("path", value) and not is_random(value, 16)


def is_random(value: str, shortest: int) -> bool:
    """Return whether a value has at least `shortest` characters and looks machine-generated."""
    if len(value) < shortest or not looks_like("encoded", value):
        return False
    if looks_like("hex", value):
        return not value.isdigit()
    if looks_like("named_path", value):
        return False
    pieces = part("piece").findall(value)
    longest = max(pieces, key=len, default="")
    if len(longest) >= 20 and looks_like("jumbled", longest):
        return True
    letters = "".join(pieces)
    if len(longest) < 8 or longest.isdigit() or looks_like("camel_case", letters):
        return False
    return len(letters) < _LONGEST_RANDOM_RUN * len(part("run").findall(value))


def is_function_word(word: str) -> bool:
    """Return whether a word is an article, a preposition, a pronoun or the like."""
    return word.lower() in word_list("policy/data/credential_function_words.txt")


def is_description(word: str) -> bool:
    """Return whether a word describes a credential, as "expired" does, rather than being one."""
    lowered = word.lower()
    if looks_like("inflected", lowered) or is_function_word(lowered):
        return True
    descriptions = word_list("policy/data/credential_descriptions.txt")
    pieces = re.split("[-'’/]", lowered)
    return lowered in descriptions or (
        len(pieces) > 1
        and all(piece in descriptions or is_function_word(piece) for piece in pieces)
    )
