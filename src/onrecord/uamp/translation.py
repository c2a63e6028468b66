"""Converts between a UAMP record and a `Portable`. A round trip gives the same bytes."""

from onrecord.model.expiry import EXPIRES, expiry_attachment, stated_expiry
from onrecord.model.foreign import Alias
from onrecord.model.portable import Portable, Relation
from onrecord.model.records import Content
from onrecord.uamp import trust_metadata
from onrecord.uamp.record_format import (
    ENTITY_BYTES,
    REFERENCE_BYTES,
    STAMPS,
    TEXT_BYTES,
    Json,
    clipped,
    sealed,
)


def to_portable(record: Json) -> Portable:
    """Convert a validated UAMP record, decoding any trust metadata and labels in it."""
    references = {k: value for k, value in record["provenance"].items() if k not in STAMPS}
    mark = trust_metadata.read_mark(references.get("source_ref", ""))
    labels = trust_metadata.read_labels(record["entities"]) if mark else None
    if labels is None:
        mark, labels = None, {}
    elif "source_ref" in labels:
        references["source_ref"] = labels["source_ref"]
    else:
        del references["source_ref"]
    return Portable(
        content=Content(
            text=record["text"],
            subject=labels.get("subject"),
            origin=labels.get("origin"),
            thread=labels.get("thread"),
            provenance=references,
            attachments=expiry_attachment(labels.get(EXPIRES)),
        ),
        kind=record["kind"],
        created_at=record["created_at"],
        entities=() if mark else tuple(record["entities"]),
        relations=tuple(Relation(r["type"], r["target"]) for r in record["relations"]),
        stamps={key: value for key, value in record["provenance"].items() if key in STAMPS},
        mark=mark,
    )


def to_record(portable: Portable) -> Json:
    """Return the UAMP record, with its hash and id, for a `Portable`.

    Fields are clipped to the format's limits, because the marker for a removed secret can be longer
    than the secret was.
    """
    content = portable.content
    references = {key: clipped(value, REFERENCE_BYTES) for key, value in content.provenance.items()}
    entities = list(dict.fromkeys(clipped(entity, ENTITY_BYTES) for entity in portable.entities))
    if portable.mark:
        labels = {"subject": content.subject, "origin": content.origin, "thread": content.thread}
        labels[EXPIRES] = stated_expiry(content.attachments)
        fitting = {name: clipped(text, REFERENCE_BYTES) for name, text in labels.items() if text}
        entities = trust_metadata.write_labels(fitting | references)
        references["source_ref"] = trust_metadata.write_mark(portable.mark)
    return sealed(
        {
            "kind": portable.kind,
            "text": clipped(content.text, TEXT_BYTES),
            "entities": entities,
            "relations": [relation._asdict() for relation in portable.relations],
            "provenance": {**references, **portable.stamps},
            "created_at": portable.created_at,
        }
    )


def alias_of(record: Json) -> Alias:
    """Return a UAMP record's id and hash."""
    return Alias(name=record["memory_id"], hash=record["record_sha256"])


def name_of(portable: Portable) -> Alias:
    """Compute the UAMP id and hash of a `Portable` whose relation targets are UAMP ids."""
    return alias_of(to_record(portable))
