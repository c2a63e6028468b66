"""Encodes chain entries as JSON lines, and signs and encrypts whole sync files."""

import json
from collections.abc import Iterable
from typing import Any

from onrecord.files.age import load_pyrage
from onrecord.ledger.device_key import DeviceKey, as_openssh
from onrecord.model.canonical import MALFORMED, canonical, sha256
from onrecord.model.events import Event, StoredEvent
from onrecord.model.record_fields import fields_of, record_from
from onrecord.sync import signed_manifests
from onrecord.sync.problems import UnusableError
from onrecord.sync.signed_manifests import Batch, DeviceHead
from onrecord.vault.integrity.replication import ChainEntry, checked

_AGE = b"age-encryption.org/"
# pyrage has one error for every failure.
_OTHER_RECIPIENTS = "No matching keys"


class SyncFileSealer:
    """Signs and then encrypts sync files, and decrypts and verifies them.

    The age format accepts Ed25519 keys in SSH form, so a device needs only one key.
    """

    def __init__(self, key: DeviceKey, readers: Iterable[str] | None) -> None:
        """Encrypt to `readers`, hex public keys including this device's, or not at all if None."""
        self._key, self._pyrage = key, load_pyrage()
        self._identity = self._pyrage.ssh.Identity.from_buffer(key.as_openssh())
        self._recipients = None if readers is None else list(map(_recipient, readers))

    def wrap(self, manifest: Batch | DeviceHead, body: bytes = b"") -> bytes:
        """Return a file's bytes: the signed manifest and the body, encrypted if so configured."""
        return self.encrypt(signed_manifests.signed(manifest, self._key) + body)

    def unwrap(self, data: bytes) -> tuple[Batch | DeviceHead, bytes]:
        """Decrypt a file if necessary, verify it, and return its manifest and body.

        Raises:
            UnusableError: The file is invalid, or is not encrypted to this device.
        """
        line, _, body = self.decrypt(data).partition(b"\n")
        return signed_manifests.verified(line, body), body

    def encrypt(self, data: bytes) -> bytes:
        """Return the data encrypted to the readers, or as it is if there are none."""
        if self._recipients is None:
            return data
        return bytes(self._pyrage.encrypt(data, self._recipients))

    def decrypt(self, data: bytes) -> bytes:
        """Return the data decrypted if it is encrypted, or raise `UnusableError`."""
        if not data.startswith(_AGE):
            return data
        try:
            return bytes(self._pyrage.decrypt(data, [self._identity]))
        except self._pyrage.DecryptError as error:
            others = _OTHER_RECIPIENTS in str(error)
            raise UnusableError("not_for_this_device" if others else "damaged") from None


def encode(entry: ChainEntry) -> bytes:
    """Return an entry as one line of JSON."""
    fields: dict[str, Any] = {"event": entry.event.encoded}
    if record := entry.record:
        fields |= fields_of(record)
        if entry.forgotten and not record.content:
            fields["forgotten"] = True
    return canonical(fields).encode() + b"\n"


def decode(batch: Batch, body: bytes) -> list[tuple[Event, ChainEntry]]:
    """Return a batch body's events, each with its entry.

    Raises:
        UnusableError: They are not exactly the hash-linked events that the manifest describes.
    """
    pairs, previous = [], batch.previous
    try:
        for position, line in enumerate(body.split(b"\n")[:-1], start=batch.first):
            entry = _entry(json.loads(line), batch.replica, position)
            event = checked(entry, batch.principal)
            if event is None or event.previous != previous:
                raise UnusableError("damaged")
            pairs.append((event, entry))
            previous = entry.event.hash
    except MALFORMED:
        raise UnusableError("damaged") from None
    if len(pairs) != batch.last - batch.first + 1 or previous != batch.hash:
        raise UnusableError("damaged")
    return pairs


def _entry(fields: dict[str, Any], replica: str, position: int) -> ChainEntry:
    encoded = fields["event"]
    event = StoredEvent(replica=replica, position=position, hash=sha256(encoded), encoded=encoded)
    record = record_from(fields) if fields.get("envelope") else None
    return ChainEntry(event=event, record=record, forgotten=fields.get("forgotten") is True)


def _recipient(public_key: str) -> Any:
    return load_pyrage().ssh.Recipient.from_str(as_openssh(public_key))
