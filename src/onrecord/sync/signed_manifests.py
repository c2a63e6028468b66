"""Signs and verifies batch manifests and device heads. `docs/reference/sync.md` has the format."""

import hashlib
import json
import re
from collections.abc import Collection, Mapping
from datetime import datetime
from typing import Any

from onrecord.ledger.checkpoints import Checkpoint
from onrecord.ledger.device_key import DeviceKey, is_signed, key_id_of, replica_of
from onrecord.model.canonical import MALFORMED, canonical
from onrecord.model.results import to_json
from onrecord.model.value import Value
from onrecord.sync.problems import UnusableError

BATCH_FORMAT = "onrecord-sync-batch/1"
HEAD_FORMAT = "onrecord-sync-head/1"

_REPLICA = re.compile("[0-9a-f]{32}")
_KEY = re.compile("[0-9a-f]{64}")
_LARGEST_NUMBER = 1 << 62


class BatchManifest(Value):
    """The signed fields that a batch and a device's head have in common."""

    sender: str  # the public key, in hex
    principal: str
    revoked: tuple[str, ...]  # the public keys that the sender has revoked
    lengths: Mapping[str, int]  # of each chain that the sender held
    proofs: tuple[str, ...]  # checkpoints, each signed by its chain's own replica

    @property
    def key_id(self) -> str:
        """The sender's key id."""
        return key_id_of(bytes.fromhex(self.sender))

    @property
    def author(self) -> str:
        """The sender's own replica."""
        return replica_of(bytes.fromhex(self.sender))

    def checkpoints(self) -> dict[Checkpoint, str]:
        """Return the validly signed checkpoints for this principal, each with its text."""
        read = ((Checkpoint.read(proof.encode()), proof) for proof in self.proofs)
        return {
            c: proof
            for c, proof in read
            if c and c.principal == self.principal and _has_valid_position(c)
        }


class Batch(BatchManifest):
    """The manifest of consecutive events of one chain, which need not be the sender's own."""

    replica: str
    first: int
    last: int
    previous: str  # the hash of the event before the first
    hash: str  # of the last
    digest: str  # of the entries, as they follow the manifest

    @property
    def proof(self) -> str | None:
        """The checkpoint in which the chain's own replica signed this batch's end, or None.

        That signature also covers every earlier event of the chain.
        """
        end = Checkpoint(
            principal=self.principal, replica=self.replica, position=self.last, hash=self.hash
        )
        return self.checkpoints().get(end)


class DeviceHead(BatchManifest):
    """A device's signed statement of its state, published after the batches that it counts."""

    version: int
    issued_at: datetime
    readers: tuple[str, ...]  # the replicas that it encrypts to, and accepts files from
    lacks: tuple[str, ...]  # chains that are longer in another device's head than on this one


def signed(manifest: Batch | DeviceHead, key: DeviceKey) -> bytes:
    """Return a manifest as one signed line of JSON."""
    form = BATCH_FORMAT if isinstance(manifest, Batch) else HEAD_FORMAT
    return signed_line(form, to_json(manifest), key)


def signed_line(form: str, fields: dict[str, Any], key: DeviceKey) -> bytes:
    """Return the fields as one line of JSON in a format, with the key's signature."""
    fields = fields | {"format": form}
    signature = key.sign(form, canonical(fields)).hex()
    return canonical(fields | {"signature": signature}).encode() + b"\n"


def verified_fields(line: bytes, formats: Collection[str]) -> dict[str, Any]:
    """Parse a line that its `sender` has signed. Raises `UnusableError`, or one of `MALFORMED`."""
    fields: dict[str, Any] = json.loads(line)
    form, signature = fields["format"], bytes.fromhex(fields.pop("signature"))
    if not is_signed(bytes.fromhex(fields["sender"]), signature, form, canonical(fields)):
        raise UnusableError("bad_signature")
    if form not in formats:
        raise UnusableError("unknown_format")
    return fields


def verified(line: bytes, body: bytes) -> Batch | DeviceHead:
    """Parse a manifest line, and check its signature and the body's digest.

    The signing key is the one that the manifest names, and may be anyone's. The caller must decide
    whether to trust it.

    Raises:
        UnusableError: The file is damaged, wrongly signed or in an unknown format.
    """
    try:
        fields = verified_fields(line, (BATCH_FORMAT, HEAD_FORMAT))
        manifest = _batch(fields) if fields["format"] == BATCH_FORMAT else _head(fields)
    except MALFORMED:
        raise UnusableError("damaged") from None
    if digest_of(body) != (manifest.digest if isinstance(manifest, Batch) else digest_of(b"")):
        raise UnusableError("damaged")
    return manifest


def digest_of(data: bytes) -> str:
    """Return the SHA-256 of the data, in hex."""
    return hashlib.sha256(data).hexdigest()


def _batch(fields: dict[str, Any]) -> Batch:
    first, last = _number(fields["first"]), _number(fields["last"])
    if not 0 < first <= last:
        raise ValueError("not a run of events")
    return Batch(
        **_common(fields),
        replica=_matching(_REPLICA, fields["replica"]),
        first=first,
        last=last,
        previous=_matching(_KEY, fields["previous"]),
        hash=_matching(_KEY, fields["hash"]),
        digest=_matching(_KEY, fields["digest"]),
    )


def _head(fields: dict[str, Any]) -> DeviceHead:
    issued_at = datetime.fromisoformat(fields["issued_at"])
    if issued_at.tzinfo is None:
        raise ValueError("not a moment")
    return DeviceHead(
        **_common(fields),
        version=_number(fields["version"]),
        issued_at=issued_at,
        readers=tuple(_matching(_REPLICA, each) for each in fields["readers"]),
        lacks=tuple(_matching(_REPLICA, each) for each in fields["lacks"]),
    )


def _common(fields: dict[str, Any]) -> dict[str, Any]:
    return {
        "sender": _matching(_KEY, fields["sender"]),
        "principal": str(fields["principal"]),
        "revoked": tuple(_matching(_KEY, each) for each in fields["revoked"]),
        "lengths": {_matching(_REPLICA, r): _number(n) for r, n in fields["lengths"].items()},
        "proofs": tuple(map(str, fields["proofs"])),
    }


def _has_valid_position(checkpoint: Checkpoint) -> bool:
    return type(checkpoint.position) is int and 0 < checkpoint.position < _LARGEST_NUMBER


def _matching(pattern: re.Pattern[str], value: Any) -> str:
    if not pattern.fullmatch(value):
        raise ValueError("not an identifier")
    return str(value)


def _number(value: Any) -> int:
    if type(value) is not int or not 0 <= value < _LARGEST_NUMBER:
        raise ValueError("not a count")
    return value
