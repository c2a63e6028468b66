"""What a backup holds of one memory, as lines of JSON. Nothing here depends on a store's layout."""

import json
from typing import Any, TypeVar

from onrecord.model.canonical import canonical, sha256
from onrecord.model.events import Event, StoredEvent
from onrecord.model.foreign import Alias, Link
from onrecord.model.records import Content, StoredRecord
from onrecord.model.value import Value
from onrecord.vault.ledger.replication import Entry

Typed = TypeVar("Typed")


class OutsideName(Value):
    """A record's name in bundles, with its author's signature and what it was computed from."""

    record: str
    alias: Alias
    links: tuple[Link, ...]


class Tombstone(Value):
    code: str


Item = Entry | OutsideName | Tombstone


def encode(item: Item) -> bytes:
    fields: dict[str, Any]
    if isinstance(item, Tombstone):
        fields = {"tombstone": item.code}
    elif isinstance(item, OutsideName):
        links = [[link.type, link.target] for link in item.links]
        fields = {"alias": item.alias.as_dict(), "of": item.record, "links": links}
    else:
        fields = {"event": item.event.encoded, **(_fields_of(item.record) if item.record else {})}
    return f"{canonical(fields)}\n".encode()


def decode(line: bytes) -> Item:
    """Raises one of `MALFORMED`. Hashes and ids are computed, never read."""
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
    return Entry(event=stored, record=_record(fields) if "envelope" in fields else None)


def typed(value: object, kind: type[Typed]) -> Typed:
    if type(value) is not kind:
        raise TypeError(f"not {kind.__name__}")
    if isinstance(value, str):
        value.encode()  # JSON can spell a lone surrogate, which no store takes
    return value


def optional(value: object, kind: type[Typed]) -> Typed | None:
    return None if value is None else typed(value, kind)


def strings_by_name(value: object) -> dict[str, str]:
    return {typed(name, str): typed(each, str) for name, each in typed(value, dict).items()}


def _fields_of(record: StoredRecord) -> dict[str, Any]:
    if not (content := record.content):
        return {"envelope": record.envelope}
    fields = content.as_dict() | {"attachments": dict(content.attachments)}
    return {"envelope": record.envelope, "content": fields, "salt": record.salt}


def _record(fields: dict[str, Any]) -> StoredRecord:
    envelope = typed(fields["envelope"], str)
    record = StoredRecord(id=sha256(envelope), envelope=envelope, content=None, salt=None)
    if (given := fields.get("content")) is None:
        return record
    content = Content(
        text=typed(given["text"], str),
        subject=optional(given["subject"], str),
        origin=optional(given["origin"], str),
        thread=optional(given["thread"], str),
        provenance=strings_by_name(given["provenance"]),
        attachments=strings_by_name(given["attachments"]),
    )
    return record.replace(content=content, salt=typed(fields["salt"], str))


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
