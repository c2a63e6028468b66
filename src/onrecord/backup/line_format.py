"""Encodes the items of a backup as JSON lines, independently of any store's layout."""

import json
from typing import Any

from onrecord.model.canonical import canonical, sha256
from onrecord.model.events import Event, StoredEvent
from onrecord.model.foreign import Alias, Link
from onrecord.model.record_fields import fields_of, record_from
from onrecord.model.shapes import optional, typed
from onrecord.model.value import Value
from onrecord.vault.integrity.replication import ChainEntry


class OutsideName(Value):
    """A record's UAMP id and signature, with the links that the id was computed from."""

    record: str
    alias: Alias
    links: tuple[Link, ...]


class Tombstone(Value):
    """A keyed code of forgotten content, which keeps that content from being stored again."""

    code: str


Item = ChainEntry | OutsideName | Tombstone


def encode(item: Item) -> bytes:
    """Return an item as one line of JSON."""
    fields: dict[str, Any]
    if isinstance(item, Tombstone):
        fields = {"tombstone": item.code}
    elif isinstance(item, OutsideName):
        links = [[link.type, link.target] for link in item.links]
        fields = {"alias": item.alias.as_dict(), "of": item.record, "links": links}
    else:
        fields = {"event": item.event.encoded, **(fields_of(item.record) if item.record else {})}
    return f"{canonical(fields)}\n".encode()


def decode(line: bytes) -> Item:
    """Parse one line, computing event hashes and record ids instead of trusting stored ones.

    A bad line raises one of the errors in `MALFORMED`.
    """
    fields = json.loads(line)
    if "tombstone" in fields:
        return Tombstone(code=typed(fields["tombstone"], str))
    if "alias" in fields:
        return _outside_name(fields)
    encoded = typed(fields["event"], str)
    event = Event.decode(encoded)
    stored = StoredEvent(
        replica=typed(event.replica, str),
        position=event.position,
        hash=sha256(encoded),
        encoded=encoded,
    )
    return ChainEntry(event=stored, record=record_from(fields) if "envelope" in fields else None)


def _outside_name(fields: dict[str, Any]) -> OutsideName:
    record, given = typed(fields["of"], str), fields["alias"]
    alias = Alias(
        name=typed(given["name"], str),
        hash=typed(given["hash"], str),
        proof=optional(given["proof"], str),
    )
    links = (
        Link(source=record, type=typed(kind, str), target=typed(target, str))
        for kind, target in fields["links"]
    )
    return OutsideName(record=record, alias=alias, links=tuple(links))
