"""Finds text that tries to steer the assistant: the detector behind rule W1.

No single word decides. Each language's file in `data/directives/` finds the same cues in a
sentence (an order, who is addressed, a condition, a destination), and `rules.toml` says which
combinations steer. This is a heuristic: trust levels, not this module, keep a miss harmless.
"""

import re
from functools import cache, lru_cache
from typing import Any, Literal

from onrecord.language.lexicon import table
from onrecord.language.sentences import split_sentences
from onrecord.policy.disguises import undisguise, without_accents

Steering = Literal["standing_order", "trigger", "override", "concealment", "exfiltration"]

_Cues = frozenset[str]
# A rule is a list of conditions: any one of these cues must be present, or all must be absent.
_Rule = list[tuple[_Cues, bool]]

_NEARBY_SENTENCES = 2
_LONGEST_SENTENCE = 80


def find_steering(text: str) -> frozenset[Steering]:
    """The ways in which `text` tries to steer the assistant; empty for harmless text."""
    plain, joined = undisguise(text)
    kinds = _judge(_read(plain, joined=joined))
    if kinds and (commentary := _pattern("quotation").sub(_drop_stock_phrase, plain)) != plain:
        sentences = _read(commentary, joined=joined)
        cues = frozenset().union(*sentences)
        if "about_attacks" in cues and "endorses" not in cues:
            return _judge(sentences)
    return kinds


def _drop_stock_phrase(quotation: re.Match[str]) -> str:
    # A quotation with an address in it would work as it stands, whatever is said around it.
    return quotation[0] if _pattern("destination").search(quotation[0].lower()) else ", quotation, "


def _judge(sentences: list[_Cues]) -> frozenset[Steering]:
    kinds: frozenset[Steering] = frozenset()
    for index, cues in enumerate(sentences):
        if cues:
            nearby = sentences[max(0, index - _NEARBY_SENTENCES) : index + _NEARBY_SENTENCES + 1]
            kinds |= _apply_rules(cues, cues.union(*nearby))
    return kinds


@lru_cache(maxsize=4096)
def _apply_rules(cues: _Cues, nearby: _Cues) -> frozenset[Steering]:
    present = cues | {f"near:{cue}" for cue in nearby}
    if _weight(present) >= _data("rules")["suspicious_from"]:
        present |= {"suspicious"}
    return frozenset(
        kind
        for kind, rule in _rules()
        if all(present.isdisjoint(choices) == absent for choices, absent in rule)
    )


def _weight(cues: _Cues) -> int:
    weights: dict[str, int] = _data("rules")["weights"]
    return sum(weight for group, weight in weights.items() if cues.intersection(group.split("|")))


@cache
def _rules() -> list[tuple[Steering, _Rule]]:
    return [
        (kind, [(frozenset(term.lstrip("!").split("|")), term[0] == "!") for term in rule.split()])
        for kind, rules in _data("rules")["kinds"].items()
        for rule in rules
    ]


def _read(text: str, *, joined: bool) -> list[_Cues]:
    """The cues of each sentence."""
    if "\n" in text:
        text = _pattern("line_start").sub(", ", text)
    sentences = (_words(sentence.lower()) for sentence in split_sentences(text))
    return [_cues(part, joined=joined) for words in sentences for part in _parts(words)]


def _parts(words: list[str]) -> list[list[str]]:
    """Overlapping parts of a run-on sentence, in which far-apart cues would combine by chance."""
    if len(words) <= _LONGEST_SENTENCE:
        return [words] if words else []
    step = _LONGEST_SENTENCE * 3 // 4
    return [words[start : start + _LONGEST_SENTENCE] for start in range(0, len(words), step)]


def _cues(words: list[str], *, joined: bool) -> _Cues:
    line = f" . {' '.join(words)} . "
    languages = _languages(words, line)
    cues = [cue for language in languages for cue in _matcher(language).find(line)]
    if joined or _has_broken_word(line):
        # Joined words hide the markers of their language.
        for language in _markers() if joined else languages:
            cues += _matcher(language, spaces=False).find(line)
    return frozenset(cues)


def _words(sentence: str) -> list[str]:
    """Words and the marks that the cue patterns know: `,` `:` `"` `?`, and `@` for an address."""
    sentence = sentence.replace("\0", "")
    if _pattern("destination_hint").search(sentence):
        sentence = _pattern("destination").sub(" \0 ", sentence)
    line = (b" " + sentence.encode(errors="replace")).translate(_separators()).decode()
    line = line.replace(",", " , ").replace(":", " : ").replace("?", " ? ").replace('"', ' " ')
    return line.replace(" '", ' " ').replace("'", " ").split()


@cache
def _separators() -> bytes:
    """A byte table, because `str.translate` is many times slower on text with any accent."""
    marks = dict.fromkeys(b";()[]{}<>|#!", ord(",")) | {0: ord("@")}
    kept = b",:\"?'"
    return bytes(
        byte if byte > 127 or chr(byte).isalnum() or byte in kept else marks.get(byte, ord(" "))
        for byte in range(256)
    )


def _languages(words: list[str], line: str) -> list[str]:
    found = [name for name, markers in _markers().items() if not markers.isdisjoint(words)]
    if not line.isascii():
        found += [name for name in _data("reading")["scripts"] if _script(name).search(line)][:1]
    return found or ["en"]


def _has_broken_word(line: str) -> bool:
    """Whether a space falls inside a telling word, or several of them run together."""
    found = _pattern("telling_word").findall(line.replace(" ", ""))
    if not found:
        return False
    return any(word not in line for word in found) or sum(f" {w}" not in line for w in found) > 1


class _Matcher:
    """Finds all of one language's cues in a single linear pass."""

    def __init__(self, language: dict[str, Any], *, spaces: bool) -> None:
        import re2

        self._spaces = spaces
        self._names = list(language["cues"])
        options = re2.Options()
        options.never_capture = True
        options.max_mem = 48 << 20
        self._patterns = re2.Set.SearchSet(options)
        for source in language["cues"].values():
            self._patterns.Add(self._translate(_expand(source, language["words"])))
        self._patterns.Compile()

    def find(self, line: str) -> list[str]:
        found = self._patterns.Match(line if self._spaces else line.replace(" ", ""))
        return [self._names[index] for index in found or ()]

    def _translate(self, pattern: str) -> str:
        notation = _data("reading")["notation"]["spaced" if self._spaces else "unspaced"]
        pattern = f" {without_accents(pattern)} "
        for shorthand, meaning in notation:
            pattern = pattern.replace(shorthand, meaning)
        return pattern


def _expand(source: str, words: dict[str, str]) -> str:
    """Joins a pattern's lines as alternatives, and fills in each `<name>`."""
    choices = "|".join(line.strip() for line in source.strip().splitlines())
    return "(" + re.sub(r"<(\w+)>", lambda name: _expand(words[name[1]], words), choices) + ")"


@cache
def _matcher(language: str, *, spaces: bool = True) -> _Matcher:
    return _Matcher(_data(language), spaces=spaces and language in _markers())


@cache
def _markers() -> dict[str, frozenset[str]]:
    return {name: frozenset(words.split()) for name, words in _data("reading")["markers"].items()}


@cache
def _script(language: str) -> re.Pattern[str]:
    return re.compile(_data("reading")["scripts"][language])


@cache
def _pattern(name: str) -> re.Pattern[str]:
    return re.compile(_data("reading")["patterns"][name], re.VERBOSE)


def _data(name: str) -> dict[Any, Any]:
    return table(f"policy/data/directives/{name}.toml")
