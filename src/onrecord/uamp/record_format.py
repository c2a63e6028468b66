"""Validates `universal-memory-record/v1` records, and computes the hash that is their id.

Each `check_` function raises `InputError` with the protocol's code for the fault.
"""

import re
from datetime import datetime
from typing import Any

from onrecord.files import text_files
from onrecord.model.errors import InputError
from onrecord.model.foreign import FOREIGN_PREFIX
from onrecord.model.notes import PROVENANCE_KEYS
from onrecord.model.portable import MOST_RELATIONS
from onrecord.uamp.strict_json import HASH_PROFILE, digest, encode, fields

Json = dict[str, Any]

SCHEMA = "universal-memory-record/v1"
TEXT_BYTES = 1 << 20
MOST_ENTITIES = 256
ENTITY_BYTES = 512
REFERENCE_BYTES = 2_048
KINDS = (
    *("artifact", "continuity", "decision", "entity", "episode", "event", "fact", "goal"),
    *("observation", "provenance", "relation", "summary"),
)
STAMPS = {
    "source_type": ("visible_turn", "agent_supplied", "imported"),
    "confidence": ("observed", "assistant_inferred", "imported"),
}

_RELATION_TYPES = (
    *("conflicts_with", "continues", "derived_from", "related_to", "resolves", "supersedes"),
    "supports",
)
_PROVENANCE_BYTES = 64 << 10
_ID_DIGITS = 40
_BODY = ("kind", "text", "entities", "relations", "provenance", "created_at")
_HASHED = (*_BODY, "schema_version", "hash_profile")
_MEMORY_ID = re.compile(rf"{FOREIGN_PREFIX}[0-9a-f]{{{_ID_DIGITS}}}")
_HASH = re.compile(r"[0-9a-f]{64}")
_TIME = re.compile(r"\d{4}-\d\d-\d\dT([01]\d|2[0-3]):\d\d:\d\d(\.\d{1,6})?Z", re.ASCII)


def sealed(body: Json) -> Json:
    """Return the full record for the six body fields, adding its schema, hash and id."""
    hashed = {**body, "schema_version": SCHEMA, "hash_profile": HASH_PROFILE}
    record_hash = digest(hashed)
    memory_id = FOREIGN_PREFIX + record_hash[:_ID_DIGITS]
    return hashed | {"record_sha256": record_hash, "memory_id": memory_id}


def check_record(value: Any) -> Json:
    """Validate every field of a record, including its hash and id, and return it."""
    record = fields(value, (*_HASHED, "record_sha256", "memory_id"))
    if (record["schema_version"], record["hash_profile"]) != (SCHEMA, HASH_PROFILE):
        raise InputError("unsupported_record_schema", f"Only {SCHEMA} can be read.")
    check_kind(record["kind"])
    check_text(record["text"])
    check_entities(record["entities"])
    check_relations(record["relations"])
    check_provenance(record["provenance"], stamped=True)
    check_time(record["created_at"])
    if not is_hash(record["record_sha256"]):
        raise InputError("invalid_record_hash", "The record's hash is not 64 hex digits.")
    check_memory_id(record["memory_id"])
    if sealed({name: record[name] for name in _BODY}) != record:
        raise InputError(
            "record_hash_mismatch", "The record is not the one that its id names. Get a fresh copy."
        )
    return record


def check_kind(kind: Any) -> None:
    """Require one of `KINDS`."""
    if kind not in KINDS:
        raise InputError("invalid_kind", f"A kind is one of: {', '.join(KINDS)}.")


def check_text(text: Any) -> None:
    """Require a non-blank string of at most `TEXT_BYTES` bytes."""
    if not isinstance(text, str) or not text.strip():
        raise InputError("invalid_text", "The text is blank or not a string.")
    if len(text.encode()) > TEXT_BYTES:
        raise InputError("text_too_large", f"The text is over {TEXT_BYTES:,} bytes.")


def check_entities(entities: Any) -> None:
    """Require a list of distinct, non-blank strings within the limits."""
    if (
        not isinstance(entities, list)
        or not all(is_label(entity, ENTITY_BYTES) for entity in entities)
        or not len(set(entities)) == len(entities) <= MOST_ENTITIES
    ):
        raise InputError(
            "invalid_entities",
            f"Entities are up to {MOST_ENTITIES} different texts of 1 to {ENTITY_BYTES} bytes.",
        )


def check_relations(relations: Any) -> None:
    """Require a bounded list of distinct relations with known types and well-formed targets."""
    if not isinstance(relations, list) or len(relations) > MOST_RELATIONS:
        raise InputError("invalid_relations", f"Relations are a list of up to {MOST_RELATIONS}.")
    for relation in relations:
        fields(relation, ("type", "target"), code="invalid_relation")
        if relation["type"] not in _RELATION_TYPES or not is_memory_id(relation["target"]):
            raise InputError("invalid_relation", "A relation has an unknown type or a bad target.")
    if len({(relation["type"], relation["target"]) for relation in relations}) < len(relations):
        raise InputError("invalid_relations", "A relation is given twice.")


def check_provenance(provenance: Any, *, stamped: bool) -> None:
    """Require a provenance object with only known fields and valid values.

    Args:
        stamped: Also allow the `STAMPS` fields, which a store sets and a caller may not give.
    """
    if not isinstance(provenance, dict):
        raise InputError("invalid_provenance", "Provenance is an object.")
    for key, value in provenance.items():
        if key not in PROVENANCE_KEYS and not (stamped and key in STAMPS):
            raise InputError(
                "forbidden_provenance_field", "Provenance has a field that it may not."
            )
        if not is_label(value, REFERENCE_BYTES) or value not in STAMPS.get(key, (value,)):
            raise InputError("invalid_provenance", f"The provenance field {key} has a bad value.")
    if provenance and len(encode(provenance)) > _PROVENANCE_BYTES:
        raise InputError("provenance_too_large", f"Provenance is over {_PROVENANCE_BYTES:,} bytes.")


def check_time(written: Any) -> None:
    """Require a real UTC time in the form `2027-01-15T09:30:00Z`, with an optional fraction."""
    try:
        if isinstance(written, str) and _TIME.fullmatch(written):
            datetime.fromisoformat(written)
            return
    except ValueError:
        pass
    raise InputError("invalid_timestamp", "A time is not a real one like 2027-01-15T09:30:00Z.")


def check_memory_id(value: Any) -> None:
    """Require a well-formed UAMP id."""
    if not is_memory_id(value):
        raise InputError("invalid_memory_id", f"An id is mem_ and {_ID_DIGITS} hex digits.")


def is_memory_id(value: Any) -> bool:
    """Return whether the value is `mem_` followed by 40 lowercase hex digits."""
    return isinstance(value, str) and _MEMORY_ID.fullmatch(value) is not None


def is_hash(value: Any) -> bool:
    """Return whether the value is 64 lowercase hex digits."""
    return isinstance(value, str) and _HASH.fullmatch(value) is not None


def is_label(value: Any, most_bytes: int) -> bool:
    """Return whether the value is a non-blank string of at most `most_bytes` bytes."""
    return isinstance(value, str) and bool(value.strip()) and len(value.encode()) <= most_bytes


def clipped(text: str, most_bytes: int) -> str:
    """Return the text cut to at most `most_bytes` bytes of UTF-8."""
    return text_files.truncated(text, most_bytes)
