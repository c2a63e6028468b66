"""A record on its way to or from another format, with all that its bytes there are made of."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

from onrecord.model.foreign import Alias
from onrecord.model.records import Content
from onrecord.model.value import Value
from onrecord.model.vocabulary import Kind, Source, Trust

DERIVED_FROM = "derived_from"
SUPERSEDES = "supersedes"
RESOLVES = "resolves"
CONFLICTS_WITH = "conflicts_with"
SUPPORTS = "supports"
CORRECTIONS = (SUPERSEDES, RESOLVES)
MOST_RELATIONS = 256

_TO_OURS = {"artifact": Kind.POINTER}
_SHARED = (
    Kind.CONTINUITY,
    Kind.DECISION,
    Kind.EPISODE,
    Kind.EVENT,
    Kind.GOAL,
    Kind.OBSERVATION,
    Kind.SUMMARY,
)


class Relation(NamedTuple):
    type: str
    target: str


class TrustMetadata(Value):
    """What a record that was made in a vault says of itself. Only a signature makes it true."""

    id: str  # in that vault
    author: str  # that vault's key
    kind: Kind
    pack: str
    source: Source
    trust: Trust
    pinned: bool = False
    users_words: bool = False
    confirms: bool = False  # it is no memory, but the owner's word for the record that it supports


class Portable(Value):
    content: Content
    kind: str
    created_at: str
    entities: tuple[str, ...] = ()
    relations: tuple[Relation, ...] = ()  # by ids inside a vault, and by names outside
    stamps: Mapping[str, str]  # the provenance that only a store may set
    mark: TrustMetadata | None = None

    def targets(self, *types: str) -> tuple[str, ...]:
        """Of every relation, if no type is given."""
        chosen = (r.target for r in self.relations if not types or r.type in types)
        return tuple(dict.fromkeys(chosen))

    def retargeted(self, rename: Callable[[str], str | None]) -> "Portable":
        """A relation is dropped if its target has no new name."""
        if not self.relations:
            return self
        renamed = (Relation(r.type, name) for r in self.relations if (name := rename(r.target)))
        return self.replace(relations=tuple(dict.fromkeys(renamed)))


# Gives the name of a record whose relations are by name.
Namer = Callable[[Portable], Alias]


class Arrival(Value):
    """A record from a file, whose hash and any signature have been checked."""

    portable: Portable
    alias: Alias
    place: str
    signer: str = ""


def our_kind(kind: str) -> Kind:
    return Kind(kind) if kind in _SHARED else _TO_OURS.get(kind, Kind.FACT)


def their_kind(kind: Kind) -> str:
    if kind in _SHARED:
        return kind.value
    return next((theirs for theirs, ours in _TO_OURS.items() if ours is kind), Kind.FACT.value)
