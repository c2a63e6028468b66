"""The tables of `policy/data/updates.toml`, in the forms in which they are looked up."""

from functools import cache
from types import SimpleNamespace
from typing import Any, NamedTuple

from onrecord.language.lexicon import table
from onrecord.language.words import stem

# These lists are compared with stems, and the others with words as they are written.
_STEMMED = (
    *("wishing", "wishing_to", "starting", "stopping", "setting", "linking", "keeping"),
    *("acquiring", "using", "adopting", "dropping", "occasional", "several", "people"),
    *("occasions", "reaching", "of_work", "of_home", "of_software", "aspects", "asking"),
    *("single", "weekdays", "leaving", "giving_up"),
)
_UNIT_CLASSES = ("duration", "size", "money", "weight")


class VerbFrame(NamedTuple):
    """A wording that gives a listed attribute its value."""

    attribute: str
    before_value: str  # a preposition, or "-" for none
    changes: bool


@cache
def vocabulary() -> SimpleNamespace:
    """Return each word list as a set, and each other table as a mapping from a word or stem."""
    data = table("policy/data/updates.toml")
    known = SimpleNamespace(
        **{
            name: frozenset(map(stem, text.split()) if name in _STEMMED else text.split())
            for name, text in data["words"].items()
        }
    )
    known.irregular, known.rates = data["irregular"], data["rates"]
    known.auxiliaries = known.present | known.perfect | known.past | known.modals
    known.helping = known.auxiliaries | known.adverbs | known.negations
    known.of_a_clause = known.selves | known.others | known.auxiliaries | {"my"}
    known.numbers, known.ordinals = _numbers(data["numbers"])
    known.units = {
        stem(unit): name for name in _UNIT_CLASSES for unit in getattr(known, f"{name}_units")
    }
    known.tools, known.conditions = _inverted(data["tools"]), _inverted(data["conditions"])
    known.places = _inverted(data["places"]) | {country: country for country in data["places"]}
    _add_attributes(known, data)
    known.verbs = frozenset(known.frames).union(
        *(known.setting, known.linking, known.keeping, known.acquiring),
        *(known.using, known.adopting, known.dropping, {"turn"}),
    )
    endings = known.dropping | known.adopting | known.leaving
    endings |= _stems("left sold laid gave given broke broken anymore longer instead")
    known.ending_cues = tuple(sorted(endings - {"go"}))
    return known


def _add_attributes(known: SimpleNamespace, data: dict[str, Any]) -> None:
    """Add the listed attributes' frames and nouns, and the terms that a statement of each has."""
    known.frames, known.things, known.value_kinds = {}, {}, {}
    known.nouns = {_stems(name): name for name in (*data["tools"], *data["conditions"])}
    cues = {
        name: set(_stems(f"{name} {members.replace('-', ' ')}"))
        for name, members in (data["tools"] | data["conditions"]).items()
    }
    for name, listed in data["attributes"].items():
        known.value_kinds[name], cues[name] = listed["value"], set()
        for field in ("states", "changes", "things"):
            for word, before in map(str.split, filter(None, listed.get(field, "").split(","))):
                frames = known.things if field == "things" else known.frames
                frames.setdefault(stem(word), []).append(
                    VerbFrame(name, before, field == "changes")
                )
                forms = (form for form, base in known.irregular.items() if base == word)
                cues[name].update(map(stem, (word, *forms)))
        for noun in filter(None, listed.get("nouns", "").split(",")):
            known.nouns[_stems(noun)] = name
            cues[name] |= _stems(noun)
    for name in ("title", "employer"):
        cues[name].update(map(stem, known.occupations))
    known.listed_cues = frozenset().union(*(cues[name] for name in data["attributes"]))
    known.listed_cues -= known.common
    known.cues = {name: tuple(sorted(terms)) for name, terms in cues.items()}


def _numbers(listed: dict[str, str]) -> tuple[dict[str, str], dict[str, str]]:
    cardinal = {word: str(n) for n, word in enumerate(listed["cardinal"].split())}
    tens = {word: f"{n}0" for n, word in enumerate(listed["tens"].split(), 3)}
    return cardinal | tens, {word: str(n) for n, word in enumerate(listed["ordinal"].split(), 3)}


def _inverted(groups: dict[str, str]) -> dict[str, str]:
    return {member: name for name, members in groups.items() for member in members.split()}


def _stems(text: str) -> frozenset[str]:
    return frozenset(map(stem, text.split()))
