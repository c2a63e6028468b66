"""Implements `signed-v1`: public key documents, and Ed25519 proofs of records."""

import base64
import json
import re
from collections.abc import Mapping
from typing import Any

from onrecord.ledger.device_key import DeviceKey, is_signed, key_id_of
from onrecord.model.canonical import canonical
from onrecord.model.errors import InputError
from onrecord.model.keys import KEY_PREFIX, Key
from onrecord.uamp.record_format import Json, is_hash
from onrecord.uamp.strict_json import fields

KEY_SCHEMA = "universal-memory-public-key/v1"
PROOF_SCHEMA = "universal-memory-attestation/v1"

_ALGORITHM = "Ed25519"
_PURPOSE = "UniversalAgentMemory\0record-attestation\0v1"
_KEY_ID = re.compile(rf"{KEY_PREFIX}[0-9a-f]{{64}}")
_KEY_BYTES = 32
_SIGNATURE_BYTES = 64
_FIELD_PRIME = 2**255 - 19
# The y coordinates of the curve's points of small order. Anyone can sign for such a key.
_EIGHTH = 0x7A03AC9277FDC74EC6CC392CFA53202A0F67100D760B3CBA4FD84D3D706A17C7
_WEAK = (0, 1, _FIELD_PRIME - 1, _EIGHTH, _FIELD_PRIME - _EIGHTH)


def key_document(public_key: bytes) -> Json:
    """Return the JSON document that publishes a public key."""
    return {
        "schema_version": KEY_SCHEMA,
        "algorithm": _ALGORITHM,
        "key_id": key_id_of(public_key),
        "public_key": base64.b64encode(public_key).decode(),
    }


def public_key_in(document: Any) -> bytes:
    """Return the public key in a key document, refusing a malformed document or a weak key."""
    given = document.get("public_key") if isinstance(document, dict) else None
    public_key = _decoded(given, _KEY_BYTES)
    if public_key is None or document != key_document(public_key):
        raise InputError(
            "invalid_public_key",
            "It is not a public key document, or its id is not its key's. "
            "Use what `onrecord key show` prints.",
        )
    if int.from_bytes(public_key, "little") % 2**255 % _FIELD_PRIME in _WEAK:
        raise InputError("invalid_public_key", "Anyone could sign for that key. Ask for another.")
    return public_key


def attest(key: DeviceKey, record_hash: str) -> Json:
    """Sign a record's hash, and return the proof."""
    claim = {"schema_version": PROOF_SCHEMA, "key_id": key.id, "record_sha256": record_hash}
    signature = key.sign(_PURPOSE, canonical(claim))
    return claim | {"signature": base64.b64encode(signature).decode()}


def signer_of(proof: Any) -> str:
    """Check a proof's form, and return the key id that it names. This verifies no signature."""
    names = ("schema_version", "key_id", "record_sha256", "signature")
    key_id = fields(proof, names, code="invalid_attestation")["key_id"]
    if (
        proof["schema_version"] != PROOF_SCHEMA
        or not (isinstance(key_id, str) and _KEY_ID.fullmatch(key_id))
        or not is_hash(proof["record_sha256"])
        or _decoded(proof["signature"], _SIGNATURE_BYTES) is None
    ):
        raise InputError("invalid_attestation", "Its signature is malformed. Get a fresh copy.")
    return key_id


def proves(proof: Json, record_hash: str, public_key: bytes) -> bool:
    """Return whether a well-formed proof is this key's signature on this record hash."""
    claim = {name: value for name, value in proof.items() if name != "signature"}
    signature = base64.b64decode(proof["signature"])
    return claim["record_sha256"] == record_hash and is_signed(
        public_key, signature, _PURPOSE, canonical(claim)
    )


def unrevoked_proof(stored: str | None, keys: Mapping[str, Key]) -> Json | None:
    """Return a record's stored proof, or None if its key is unknown or has been revoked."""
    proof: Json | None = json.loads(stored) if stored else None
    key = keys.get(proof["key_id"]) if proof else None
    return proof if key and not key.revoked else None


def _decoded(written: Any, size: int) -> bytes | None:
    """Decode canonical base64 of exactly `size` bytes. Return None for anything else."""
    try:
        data = base64.b64decode(written, validate=True)
    except (ValueError, TypeError):
        return None
    return data if len(data) == size and base64.b64encode(data).decode() == written else None
