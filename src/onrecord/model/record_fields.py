"""Converts a stored record to and from the JSON fields of sync batches and backups."""

from typing import Any

from onrecord.model.canonical import sha256
from onrecord.model.records import Content, StoredRecord
from onrecord.model.shapes import optional, strings_by_name, typed


def fields_of(record: StoredRecord) -> dict[str, Any]:
    """Return a record as JSON data. One without content has only its envelope."""
    if not (content := record.content):
        return {"envelope": record.envelope}
    fields = content.as_dict() | {"attachments": dict(content.attachments)}
    return {"envelope": record.envelope, "content": fields, "salt": record.salt}


def record_from(fields: dict[str, Any]) -> StoredRecord:
    """Rebuild a record from `fields_of`. Raises one of `MALFORMED` for anything else."""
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
