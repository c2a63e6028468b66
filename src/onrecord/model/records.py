"""A record as it is stored: a permanent envelope, erasable content and a derived standing."""

import json
from collections.abc import Mapping
from datetime import datetime
from types import MappingProxyType
from typing import Self

from onrecord.model.canonical import canonical, sha256, timestamp
from onrecord.model.value import Value
from onrecord.model.vocabulary import Basis, Kind, Source, Status, Trust

RECORD_FORMAT = "onrecord-record/1"
OWNER = "owner"
NO_ATTACHMENTS: Mapping[str, str] = MappingProxyType({})
# The attachment that says where a record applies. A text under another is no repeat of it.
SCOPE = "scope"

# The fields of `Content` that hold one short text. Each is screened like the text itself.
LABELS = ("subject", "origin", "thread")


def agent_actor(name: str) -> str:
    """Return an agent's name as an actor. The prefix keeps it from passing as the owner."""
    return f"agent:{name}"


class Content(Value):
    """Everything in a record that came as free text. `forget` erases exactly this."""

    text: str
    subject: str | None
    origin: str | None
    thread: str | None
    provenance: Mapping[str, str]
    # Structured data as JSON text, by the name of the feature that reads it. It is not searched,
    # and the write gate does not look into it: whoever attaches something screens it first.
    attachments: Mapping[str, str] = NO_ATTACHMENTS

    @classmethod
    def bare(cls, text: str) -> "Content":
        """Return content with this text and no labels."""
        return cls(text=text, subject=None, origin=None, thread=None, provenance={})

    def labels(self) -> dict[str, str]:
        """Return each label and provenance value that is set, by its name."""
        labels = {name: getattr(self, name) for name in LABELS} | dict(self.provenance)
        return {name: value for name, value in labels.items() if value}

    def digest(self, salt: str) -> str:
        """Return the salted hash that the record's envelope holds.

        The salt is erased with the text, so that nobody can then confirm a guess at a short fact.
        Stored digests cover exactly these fields. A new one may be hashed only where it is set.
        """
        fields = {
            "text": self.text,
            "subject": self.subject,
            "origin": self.origin,
            "thread": self.thread,
            "provenance": self.provenance,
            "attachments": dict(self.attachments),
            "salt": salt,
        }
        return sha256(canonical(fields))


class Envelope(Value):
    """A record's permanent metadata, which `forget` leaves. Its SHA-256 is the record's id."""

    principal: str
    writer: str
    session: str | None
    source: Source
    trust: Trust
    kind: Kind
    pack: str
    at: datetime
    recorded_at: datetime
    derived_from: tuple[str, ...]
    replaces: tuple[str, ...]
    digest: str

    def encode(self) -> str:
        """Return the canonical JSON whose hash is the record's id."""
        times = {"at": timestamp(self.at), "recorded_at": timestamp(self.recorded_at)}
        return canonical({**self.as_dict(), **times, "format": RECORD_FORMAT})

    @classmethod
    def decode(cls, encoded: str) -> Self:
        """Parse the output of `encode`. Raises one of `MALFORMED` for anything else."""
        fields = json.loads(encoded)
        if fields["format"] != RECORD_FORMAT:
            raise ValueError("not a record envelope")
        return cls(
            principal=fields["principal"],
            writer=fields["writer"],
            session=fields["session"],
            source=Source(fields["source"]),
            trust=Trust(fields["trust"]),
            kind=Kind(fields["kind"]),
            pack=fields["pack"],
            at=datetime.fromisoformat(fields["at"]),
            recorded_at=datetime.fromisoformat(fields["recorded_at"]),
            derived_from=tuple(fields["derived_from"]),
            replaces=tuple(fields["replaces"]),
            digest=fields["digest"],
        )


class StoredRecord(Value):
    """A record as a store or a peer hands it over, before any check."""

    id: str
    envelope: str
    content: Content | None
    salt: str | None


class Standing(Value):
    """A record's current status, trust and pin, as computed from its ledger events."""

    status: Status
    trust: Trust
    basis: Basis
    pinned: bool = False
    forget_requested: bool = False
    replaced_by: tuple[str, ...] = ()
    replaced_at: datetime | None = None
