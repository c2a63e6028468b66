"""Encrypts a backup with age, a chunk at a time, so that nothing plain is ever written.

A backup has an age key of its own, to which its chunks and its manifest are encrypted. An envelope
takes the manifest's place, and holds that key encrypted to a passphrase, to the owner's devices,
or to both. So a passphrase is stretched once, however many chunks there are.
"""

import hmac
import json
from base64 import b64decode, b64encode
from collections.abc import Mapping
from contextlib import suppress
from enum import StrEnum

from onrecord.backup import chunks
from onrecord.backup.backup_manifest import BackupManifest, Chunk, damaged
from onrecord.files.age import load_pyrage
from onrecord.ledger.device_key import DeviceKey
from onrecord.model.canonical import MALFORMED, canonical
from onrecord.model.shapes import optional, strings_by_name, typed
from onrecord.model.value import Value

FORMAT = "onrecord-backup/2"


class Lock(StrEnum):
    """What a backup's key can be encrypted to."""

    DEVICES = "devices"
    PASSPHRASE = "passphrase"


class BackupEnvelope(Value):
    """What an encrypted backup has in place of its manifest.

    `signed_by` and `events` are in the clear, so that the newest of many backups can be told from
    another vault's without opening each. Nothing else rests on them.
    """

    signed_by: str
    events: int  # in the signer's own chains
    keys: Mapping[Lock, bytes]
    manifest: bytes | None = None  # None until the first run has finished

    def encode(self) -> bytes:
        """Return the envelope as JSON, with the age files in Base64."""
        keys = {str(lock): b64encode(data).decode() for lock, data in self.keys.items()}
        manifest = b64encode(self.manifest).decode() if self.manifest else None
        fields = self.as_dict() | {"format": FORMAT, "keys": keys, "manifest": manifest}
        return f"{canonical(fields)}\n".encode()


def read_envelope(data: bytes, where: str) -> BackupEnvelope | None:
    """Parse an envelope, or return None if the data is anything else, such as a plain manifest."""
    try:
        fields = json.loads(data)
        if fields["format"] != FORMAT or "keys" not in fields:
            return None
    except MALFORMED:
        return None
    with suppress(*MALFORMED):
        keys = {Lock(n): b64decode(key) for n, key in strings_by_name(fields["keys"]).items()}
        manifest = optional(fields["manifest"], str)
        if keys:
            return BackupEnvelope(
                signed_by=typed(fields["signed_by"], str),
                events=typed(fields["events"], int),
                keys=keys,
                manifest=None if manifest is None else b64decode(manifest),
            )
    raise damaged(where, "its manifest is cut short or malformed")


class EncryptedPacking(chunks.Packing):
    """A `Packing` that encrypts, and names chunks so that no guess at one can be confirmed.

    Args:
        key_file: The backup's own key, as the text of an age identity file.
        envelope: The envelope that holds that key.

    Raises:
        ValueError: `key_file` holds no key.
    """

    def __init__(self, key_file: bytes, envelope: BackupEnvelope) -> None:
        self._key_file, self._envelope, self._pyrage = key_file, envelope, load_pyrage()
        try:
            self._identity = self._pyrage.x25519.Identity.from_str(secret_in(key_file))
        except self._pyrage.IdentityError:
            raise ValueError("not a key") from None

    def name_of(self, chunk: Chunk) -> str:
        code = hmac.digest(self._key_file, chunk.sha256.encode(), "sha256")
        return f"{chunks.CHUNK_FOLDER}/{code.hex()}.age"

    def pack(self, data: bytes) -> bytes:
        return self._encrypt(super().pack(data))

    def unpack(self, chunk: Chunk, packed: bytes) -> bytes | None:
        return super().unpack(chunk, self.decrypt(packed) or b"")

    def opening(self) -> bytes | None:
        return self._envelope.encode()

    def closing(self, manifest: BackupManifest, key: DeviceKey) -> bytes:
        sealed = self._encrypt(manifest.signed_by(key))
        return self._envelope.replace(manifest=sealed, events=manifest.events_by(key.id)).encode()

    def decrypt(self, data: bytes) -> bytes | None:
        """Decrypt a part of the backup, or return None if it has been altered."""
        with suppress(self._pyrage.DecryptError, OSError):
            return bytes(self._pyrage.decrypt(data, [self._identity]))
        return None

    def _encrypt(self, data: bytes) -> bytes:
        return bytes(self._pyrage.encrypt(data, [self._identity.to_public()]))


def secret_in(key_file: bytes) -> str:
    """Return the last line of an identity file, which is its key."""
    return key_file.decode(errors="replace").strip().rpartition("\n")[2]
