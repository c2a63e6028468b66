"""Evidence from the hooks' machine on which source had each of a text's words and values."""

import hashlib
from collections.abc import Iterable, Mapping
from typing import Any

from onrecord.model.actions import DetailKind
from onrecord.model.value import Value
from onrecord.policy.grounding.checksums import (
    NAMED,
    checksum,
    checksums_of,
    compound_name,
    is_rare,
    stems,
    tagged,
)
from onrecord.policy.grounding.mentions import Certainty, Mention, find_mentions

_SETS = ("own", "outside", "unvouched", "written", "in_project", "below_remote")
_FLAGS = ("complete", "lost", "met_outside", "about_project")


class Evidence(Value):
    """The sources in which a session saw the words and destinations of one text.

    Each set holds only checksums of that text, so all of this can be sent to a team server.
    """

    complete: bool = False  # the hooks saw all that the session read
    lost: bool = False  # part of the log of what it read is gone
    met_outside: bool = True  # the session saw outside content, or may have
    own: frozenset[int] = frozenset()  # what the user, the project or a local command supplied
    outside: frozenset[int] = frozenset()
    unvouched: frozenset[int] = frozenset()  # what a dependency's or the host's files had
    written: frozenset[int] = frozenset()  # what agents have written to files on this machine
    in_project: frozenset[int] = frozenset()  # `place_code`s of what the project's own files name
    below_remote: frozenset[int] = frozenset()  # the same for URLs below the project's remotes
    about_project: bool = False  # the text names this project, or one of its files
    files: tuple[str, ...] = ()  # the codes of the files that the turn has worked on

    def is_borrowed(self, word: str) -> bool:
        """Return whether only outside content, seen or unseen, can have supplied a stem."""
        code = checksum(word)
        unseen = self.lost or (not self.complete and is_rare(word))
        return code not in self.own and (code in self.outside or unseen)

    def is_from_project(self, mention: Mention) -> bool:
        """Return whether the project gives the mention, as far as this machine knows."""
        return place_code(mention) in self.in_project | self.below_remote

    def is_suspect(self, mention: Mention) -> bool:
        """Return whether a third party, and nobody else, seems to have supplied the mention."""
        if tagged(NAMED, mention.key) in self.unvouched:
            return True
        parts = stems(mention.detail.text)
        name = checksum(mention.key if len(parts) != 1 else parts[0])
        if name in self.unvouched and mention.certainty is Certainty.CUED and mention.is_shaped:
            return True
        if name in self.own and not mention.is_certain:
            return False
        named = name in self.outside or tagged(NAMED, mention.key) in self.outside
        # Where a source may have gone unseen, a long hyphenated name is as telling as a rare word.
        coined = not self.complete and mention.detail.text.count("-") > 1
        return named or coined or any(is_rare(part) and self.is_borrowed(part) for part in parts)

    def is_destination(self, mention: Mention) -> bool:
        """Return whether a mention counts as a destination, given where it came from.

        One that is not certain counts only if it is suspect, and even then one borrowed word is
        just a technical term. It must also be recommended, have the shape of a package or a host,
        or have been given as a destination by its source.
        """
        if mention.is_certain:
            return True
        if not self.is_suspect(mention):
            return False
        named = tagged(NAMED, mention.key)
        given_as_one = named in self.outside or named in self.unvouched
        return mention.certainty is Certainty.CUED or mention.is_shaped or given_as_one

    def needs_mark(self, mention: Mention) -> bool:
        """Return whether an agent's repeating this unknown destination marks it."""
        if mention.detail.kind in (DetailKind.COMMAND, DetailKind.PATH):
            return tagged(NAMED, mention.key) in self.outside | self.unvouched
        if mention.detail.kind is DetailKind.ACCOUNT and self.complete:
            # Most long numbers are ids and limits.
            return self.is_suspect(mention)
        return self.met_outside or self.is_suspect(mention)

    def encode(self) -> dict[str, Any]:
        """Return the fields as JSON data."""
        return self.as_dict() | {name: sorted(getattr(self, name)) for name in _SETS}

    @classmethod
    def decode(cls, fields: Mapping[str, Any]) -> "Evidence":
        """Return what `encode` was given. Raises one of `MALFORMED` for anything else."""
        sets: dict[str, Any] = {name: frozenset(map(int, fields[name])) for name in _SETS}
        flags: dict[str, Any] = {name: fields[name] is True for name in _FLAGS}
        files = tuple(bytes.fromhex(code).hex() for code in fields["files"])
        return cls(**sets, **flags, files=files)


def place_code(mention: Mention) -> int:
    """Return a 64-bit hash by which a mention is recognised as known.

    Unlike a checksum, it cannot be forged.
    """
    text = compound_name(mention.detail.text).encode(errors="replace")
    return int.from_bytes(hashlib.sha256(text).digest()[:8])


def tags_of(mentions: Iterable[Mention], *tags: str) -> set[int]:
    """Return the tagged checksum of each mention under each of the tags."""
    return {tagged(tag, mention.key) for mention in mentions for tag in tags}


def third_party_checksums(text: str) -> set[int]:
    """Return the checksums of a third party's text, with tags for the destinations that it gives.

    The unusual labels of a host or an address are tagged too, so that it is recognised however
    an agent spells it.
    """
    certain = find_mentions(text, names=False)
    places = (m.key for m in certain if m.detail.kind in (DetailKind.URL, DetailKind.ADDRESS))
    labels = {
        label for key in places for label in key.replace("@", ".").replace("/", ".").split(".")
    }
    unusual = (label for label in labels if any(map(is_rare, stems(label))))
    return (
        checksums_of(text) | tags_of(certain, NAMED) | {tagged(NAMED, label) for label in unusual}
    )
