"""Pack manifests. Each is the text of a record, so it passes the gate and can be forgotten."""

import re
from collections.abc import Iterable, Mapping

from onrecord.model import inputs
from onrecord.model.errors import InputError
from onrecord.model.value import Value

ARCHIVE = "archive"  # the topic that every pack has

_LARGEST = 2_000
_TOPIC_NAME = re.compile(r"\w[\w-]{0,39}")
_FIELD = re.compile(r"(description|keywords|precedence|topic +([\w-]+)) *: *(.*)", re.IGNORECASE)


class Manifest(Value):
    """The owner's description of a pack. Set it with `Owner.describe_pack`.

    Attributes:
        description: What the pack holds.
        keywords: Words or phrases that lead a task to this pack.
        topics: For each topic's name, the words that file a record under it.
        precedence: Phrases, such as "my bicycle", whose meaning this pack defines.
    """

    description: str = ""
    keywords: tuple[str, ...] = ()
    topics: Mapping[str, tuple[str, ...]] = {}
    precedence: tuple[str, ...] = ()

    @property
    def text(self) -> str:
        """The manifest as it is stored and shown to an agent, one field to a line."""
        fields = [
            ("Description", self.description),
            ("Keywords", ", ".join(self.keywords)),
            ("Precedence", ", ".join(self.precedence)),
            *((f"Topic {name}", ", ".join(words or [name])) for name, words in self.topics.items()),
        ]
        return "\n".join(f"{name}: {value}" for name, value in fields if value)


def is_manifest_field(line: str) -> bool:
    """Return whether a line starts with the name of a manifest field and a colon."""
    return _FIELD.fullmatch(line.strip()) is not None


def read_manifest(text: str) -> Manifest:
    """Parse a manifest's text. Any line that names no field is part of the description."""
    lines: dict[str, list[str]] = {"description": [], "keywords": [], "precedence": []}
    topics = {}
    for line in map(str.strip, text.splitlines()):
        field = _FIELD.fullmatch(line)
        if field and field[2] and _is_topic_name(field[2].lower()):
            topics[field[2].lower()] = _phrases([field[3]], "topic")
        elif field and not field[2]:
            lines[field[1].lower()].append(field[3])
        else:
            lines["description"].append(line)
    return Manifest(
        description=" ".join(" ".join(lines["description"]).split()),
        keywords=_phrases(lines["keywords"], "keywords"),
        topics=topics,
        precedence=_phrases(lines["precedence"], "precedence"),
    )


def changed_manifest(
    manifest: Manifest, description: object, keywords: object, topics: object, precedence: object
) -> Manifest:
    """Return the manifest with each field that is not None validated and replaced.

    Raises:
        InputError: A field is invalid, or the result is empty or too large.
    """
    changes: dict[str, object] = {}
    if description is not None:
        changes["description"] = " ".join(inputs.string(description, "description").split())
    if topics is not None:
        changes["topics"] = _topics(topics)
    for name, given in (("keywords", keywords), ("precedence", precedence)):
        if given is not None:
            changes[name] = _phrases(given, name)
    result = manifest.replace(**changes)
    inputs.text(result.text, "manifest", _LARGEST)
    return result


def _is_topic_name(name: str) -> bool:
    return name != ARCHIVE and _TOPIC_NAME.fullmatch(name) is not None


def _topics(given: object) -> dict[str, tuple[str, ...]]:
    """Validate a mapping from topic names to keywords, and return it normalised."""
    if not isinstance(given, Mapping):
        raise InputError("invalid_type", "Give topics as a mapping from names to keywords.")
    topics = {inputs.string(n, "topic").lower(): _phrases(w, "topics") for n, w in given.items()}
    if not all(map(_is_topic_name, topics)):
        raise InputError(
            "invalid_name",
            f"Name a topic with up to 40 letters, digits, _ or -, and not '{ARCHIVE}'.",
        )
    return topics


def _phrases(given: object, field: str) -> tuple[str, ...]:
    """Split one text or several at commas, and return the distinct phrases."""
    if not isinstance(given, Iterable):
        raise InputError("invalid_type", f"Give {field} as a list of words or phrases.")
    texts = [given] if isinstance(given, str) else [inputs.string(item, field) for item in given]
    phrases = (" ".join(part.split()) for text in texts for part in re.split("[,，、]", text))
    return tuple(dict.fromkeys(filter(None, phrases)))
