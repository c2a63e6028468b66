"""Records in transit to or from another format, with every field that format encodes."""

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
    """A typed link from a portable record to another record."""

    type: str
    target: str


class TrustMetadata(Value):
    """What an exported record claims about its place and trust in the vault that made it.

    The claims count only if they are signed.
    """

    id: str  # in that vault
    author: str  # that vault's key
    kind: Kind
    pack: str
    source: Source
    trust: Trust
    pinned: bool = False
    users_words: bool = False
    confirms: bool = False  # not a memory, but the owner's confirmation of the record it supports


class Portable(Value):
    """A record in the form that is exchanged with other formats."""

    content: Content
    kind: str
    created_at: str
    entities: tuple[str, ...] = ()
    relations: tuple[Relation, ...] = ()  # by ids inside a vault, and by names outside
    stamps: Mapping[str, str]  # the provenance that only a store may set
    mark: TrustMetadata | None = None

    def targets(self, *types: str) -> tuple[str, ...]:
        """Return the distinct targets of the relations of these types, or of all if none given."""
        chosen = (r.target for r in self.relations if not types or r.type in types)
        return tuple(dict.fromkeys(chosen))

    def retargeted(self, rename: Callable[[str], str | None]) -> "Portable":
        """Return a copy with its targets renamed. A relation with no new name is dropped."""
        if not self.relations:
            return self
        renamed = (Relation(r.type, name) for r in self.relations if (name := rename(r.target)))
        return self.replace(relations=tuple(dict.fromkeys(renamed)))


# Computes the alias of a record whose relations already use outside names.
Namer = Callable[[Portable], Alias]


class Arrival(Value):
    """A record from a file, whose hash and any signature have been checked."""

    portable: Portable
    alias: Alias
    place: str
    signer: str = ""


def our_kind(kind: str) -> Kind:
    """Return the `Kind` for another format's kind, or `fact` if there is no equivalent."""
    return Kind(kind) if kind in _SHARED else _TO_OURS.get(kind, Kind.FACT)


def their_kind(kind: Kind) -> str:
    """Return the other format's kind for a `Kind`, or "fact" if there is no equivalent."""
    if kind in _SHARED:
        return kind.value
    return next((theirs for theirs, ours in _TO_OURS.items() if ours is kind), Kind.FACT.value)
