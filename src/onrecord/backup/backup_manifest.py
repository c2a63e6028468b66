"""Defines a backup's signed manifest. It is written last, and only files it lists are read."""

import json
import re
from collections.abc import Mapping
from datetime import datetime
from typing import Any

from onrecord.files import text_files
from onrecord.ledger.checkpoints import Checkpoint
from onrecord.ledger.device_key import DeviceKey, is_signed, key_id_of
from onrecord.model import inputs
from onrecord.model.canonical import MALFORMED, canonical, sha256
from onrecord.model.errors import InputError
from onrecord.model.keys import Key, replica_of_key_id
from onrecord.model.results import to_json
from onrecord.model.shapes import optional, strings_by_name, typed
from onrecord.model.value import Value
from onrecord.store.interface import Reader

FORMAT = "onrecord-backup/1"
MANIFEST_BYTES = 64 << 20
CHUNK_BYTES = 16 << 20
# Flag files to back up: files that exposed sessions wrote, and workspace paths. Others are scratch.
FLAG_KINDS = ("tainted", "workspaces")
FLAG_NAME = re.compile("[0-9a-f]{32}")

_LATER_FORMAT = re.compile(r"onrecord-backup/\d{1,4}")


class Chunk(Value):
    """The digest and size of one chunk of a backup."""

    sha256: str  # these two are of the lines, before compression
    bytes: int


class ChainHead(Value):
    """The last event of one replica's chain at the time of the backup."""

    replica: str
    position: int
    hash: str
    checkpoint: str | None  # the latest that the replica itself signed

    def matches_ledger(self, reader: Reader) -> bool:
        """Return whether the ledger has this same event at this position."""
        event = reader.event(self.replica, self.position)
        return event is not None and event.hash == self.hash


class Memory(Value):
    """One principal's part of a backup: its chain heads, keys and chunks."""

    principal: str
    heads: tuple[ChainHead, ...]
    keys: tuple[Key, ...]
    chunks: tuple[Chunk, ...]
    files: tuple[Chunk, ...] = ()  # of the register of exported files, which 0.1.0 passes over

    @property
    def lengths(self) -> dict[str, int]:
        """The length of each chain, by replica."""
        return {head.replica: head.position for head in self.heads}


class BackupManifest(Value):
    """A backup's table of contents, with the vault's settings and flag files."""

    taken_at: datetime
    public_key: str
    vault: str | None  # the vault's folder, which a restore reads for later changes
    settings: str | None
    marks: Mapping[str, Mapping[str, str]]
    memories: tuple[Memory, ...]

    @property
    def signer(self) -> Key:
        """The key of the vault that took the backup."""
        key_id = key_id_of(bytes.fromhex(self.public_key))
        return Key(id=key_id, public_key=self.public_key, own_device=True)

    @property
    def digest(self) -> str:
        """The SHA-256 of the manifest, which identifies the backup."""
        return sha256(canonical(to_json(self)))

    @property
    def chunks(self) -> list[Chunk]:
        """The chunks of all principals."""
        return [chunk for memory in self.memories for chunk in (*memory.chunks, *memory.files)]

    def covers(self, other: "BackupManifest") -> bool:
        """Return whether this backup has at least as much of the other's signer's own chains."""
        ours = {memory.principal: memory.lengths for memory in self.memories}
        replica = replica_of_key_id(other.signer.id)
        return all(
            ours.get(memory.principal, {}).get(replica, 0) >= memory.lengths.get(replica, 0)
            for memory in other.memories
        )

    def events_by(self, key_id: str) -> int:
        """Return how many events of that key's own chains this backup has."""
        return sum(memory.lengths.get(replica_of_key_id(key_id), 0) for memory in self.memories)

    def signed_by(self, key: DeviceKey) -> bytes:
        """Return the manifest as signed JSON."""
        fields = to_json(self) | {"format": FORMAT}
        signature = key.sign(FORMAT, canonical(fields)).hex()
        return f"{canonical(fields | {'signature': signature})}\n".encode()


def read_manifest(data: bytes, where: str) -> BackupManifest:
    """Parse a manifest, and verify its signature against the key that it names.

    Args:
        where: The backup's path, for error messages.

    Raises:
        InputError: The manifest is damaged or in a newer format.
    """
    try:
        fields = json.loads(text_files.decode(data, f"the manifest of {where}"))
        if fields["format"] != FORMAT and _LATER_FORMAT.fullmatch(fields["format"]):
            raise InputError(
                "newer_format", f"{where} has the format {fields['format']}. Upgrade onrecord."
            )
        key, signature = bytes.fromhex(fields["public_key"]), bytes.fromhex(fields.pop("signature"))
        if fields["format"] != FORMAT or not is_signed(key, signature, FORMAT, canonical(fields)):
            raise damaged(where, "its manifest does not match its signature")
        return _manifest(fields)
    except MALFORMED:
        raise damaged(where, "its manifest is cut short or malformed") from None


def damaged(where: str, fault: object) -> InputError:
    """Return the error for a damaged backup."""
    return InputError(
        "damaged_backup", f"{where} is damaged: {fault}. Copy it again, or use another backup."
    )


def _manifest(fields: dict[str, Any]) -> BackupManifest:
    marks = {kind: strings_by_name(fields["marks"][kind]) for kind in FLAG_KINDS}
    if not all(FLAG_NAME.fullmatch(name) for each in marks.values() for name in each):
        raise ValueError("not a mark")
    memories = tuple(map(_memory, fields["memories"]))
    if not 0 < len(memories) == len({memory.principal for memory in memories}):
        raise ValueError("not one memory for each principal")
    return BackupManifest(
        taken_at=datetime.fromisoformat(fields["taken_at"]),
        public_key=_hex_digits(fields["public_key"], 64),
        vault=optional(fields["vault"], str),
        settings=optional(fields["settings"], str),
        marks=marks,
        memories=memories,
    )


def _memory(fields: dict[str, Any]) -> Memory:
    principal = inputs.name(fields["principal"], "principal")
    return Memory(
        principal=principal,
        heads=tuple(_head(head, principal) for head in fields["heads"]),
        keys=tuple(map(_key, fields["keys"])),
        chunks=tuple(map(_chunk, fields["chunks"])),
        files=tuple(map(_chunk, fields.get("files", ()))),
    )


def _head(fields: dict[str, Any], principal: str) -> ChainHead:
    head = ChainHead(
        replica=_hex_digits(fields["replica"], 32),
        position=typed(fields["position"], int),
        hash=_hex_digits(fields["hash"], 64),
        checkpoint=optional(fields["checkpoint"], str),
    )
    if not 0 < head.position < 1 << 63:
        raise ValueError("not a position")
    if head.checkpoint is not None:
        signed = Checkpoint.read(head.checkpoint.encode())
        if not signed or (signed.principal, signed.replica) != (principal, head.replica):
            raise ValueError("not this chain's checkpoint")
    return head


def _key(fields: dict[str, Any]) -> Key:
    return Key(
        id=key_id_of(bytes.fromhex(fields["public_key"])),
        public_key=_hex_digits(fields["public_key"], 64),
        own_device=typed(fields["own_device"], bool),
        revoked_at=optional(fields["revoked_at"], int),
    )


def _chunk(fields: dict[str, Any]) -> Chunk:
    if not 0 < typed(fields["bytes"], int) <= CHUNK_BYTES:
        raise ValueError("too large")
    return Chunk(sha256=_hex_digits(fields["sha256"], 64), bytes=fields["bytes"])


def _hex_digits(value: str, length: int) -> str:
    """Require exactly `length` lowercase hex digits, since some values become file names."""
    if not re.fullmatch(f"[0-9a-f]{{{length}}}", value):
        raise ValueError("not a digest")
    return value
