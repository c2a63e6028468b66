"""This device's Ed25519 key. Its hash names the device's replica, and so its chains."""

import hashlib
import json
import os
from collections.abc import Iterable

from onrecord.files.atomic import replace_file
from onrecord.files.locks import locked
from onrecord.files.os_failures import file_errors
from onrecord.files.permissions import make_private
from onrecord.files.reads import read_file
from onrecord.model.canonical import MALFORMED, canonical
from onrecord.model.errors import StoreError
from onrecord.model.keys import KEY_PREFIX, replica_of_key_id

KEY_FILE = "device-key.json"

_KEY_FORMAT = "onrecord-device-key/1"


class DeviceKey:
    """A device's private signing key.

    Attributes:
        public_key: The raw public key.
        id: The key's id, made from the hash of the public key.
        replica: The name of the replica whose chains it signs.
    """

    def __init__(self, seed: bytes, inherited: Iterable[bytes] = ()) -> None:
        # Imported late: a process that only reads has no use for it.
        from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

        self._key = Ed25519PrivateKey.from_private_bytes(seed)
        self.public_key = self._key.public_key().public_bytes_raw()
        self.id = key_id_of(self.public_key)
        self.replica = replica_of_key_id(self.id)
        # The tombstone keys of other devices, and of vaults that this one was restored from.
        # None of them can sign.
        self.inherited = tuple(inherited)

    def sign(self, purpose: str, message: str) -> bytes:
        """Return a signature of the message that is valid for this purpose only."""
        return self._key.sign(_signed_bytes(purpose, message))

    def as_openssh(self) -> bytes:
        """Return the private key in OpenSSH form, for age to decrypt with. Never save it."""
        from cryptography.hazmat.primitives.serialization import (
            Encoding,
            NoEncryption,
            PrivateFormat,
        )

        return self._key.private_bytes(Encoding.PEM, PrivateFormat.OpenSSH, NoEncryption())


def key_id_of(public_key: bytes) -> str:
    """Return the id of a public key: a prefix and the key's SHA-256."""
    return KEY_PREFIX + hashlib.sha256(public_key).hexdigest()


def as_openssh(public_key: str) -> str:
    """Return a hexadecimal public key in OpenSSH form, for age to encrypt to."""
    from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey
    from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat

    key = Ed25519PublicKey.from_public_bytes(bytes.fromhex(public_key))
    return key.public_bytes(Encoding.OpenSSH, PublicFormat.OpenSSH).decode()


def replica_of(public_key: bytes) -> str:
    """Return the name of the replica that a public key signs for."""
    return replica_of_key_id(key_id_of(public_key))


def is_signed(public_key: bytes, signature: bytes, purpose: str, message: str) -> bool:
    """Return whether the signature is this key's, for this purpose and message."""
    from cryptography.exceptions import InvalidSignature
    from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey

    try:
        key = Ed25519PublicKey.from_public_bytes(public_key)
        key.verify(signature, _signed_bytes(purpose, message))
    except (InvalidSignature, ValueError):
        return False
    return True


def load_device_key(folder: str) -> DeviceKey:
    """Return the key stored in `folder`, creating it on first use."""
    path = os.path.join(folder, KEY_FILE)
    with file_errors(path), locked(folder):
        if not os.path.lexists(path):
            replace_file(path, new_key_file())
        make_private(path, os.stat(path).st_mode)
        return decode_key_file(read_file(path) or b"", path)


def key_file_stamp(folder: str) -> tuple[int, int, int] | None:
    """Return a value that changes with the key file in `folder`, or None if it cannot be found."""
    try:
        status = os.stat(os.path.join(folder, KEY_FILE))
    except OSError:
        return None
    return status.st_ino, status.st_mtime_ns, status.st_size


def new_key_file() -> str:
    """Return the text of a key file with a new random seed."""
    return canonical({"format": _KEY_FORMAT, "seed": os.urandom(32).hex()})


def decode_key_file(data: bytes | str, path: str) -> DeviceKey:
    """Return the key in a key file's content. `path` names the file in error messages.

    Raises:
        StoreError: The file is damaged, or has a newer format.
    """
    try:
        fields = json.loads(data)
        if fields["format"] != _KEY_FORMAT:
            raise StoreError("newer_format", f"{path} is from a newer onrecord. Upgrade onrecord.")
        inherited = map(bytes.fromhex, fields.get("inherited", ()))
        return DeviceKey(bytes.fromhex(fields["seed"]), inherited)
    except MALFORMED:
        raise StoreError(
            "damaged", f"{path} is damaged. Restore it, or move it away to have a new key made."
        ) from None


def inherit(folder: str, secrets: Iterable[bytes]) -> None:
    """Add another vault's tombstone keys to the key file."""
    load_device_key(folder)
    path = os.path.join(folder, KEY_FILE)
    with file_errors(path), locked(folder):
        replace_file(path, with_inherited(read_file(path) or b"", secrets))


def with_inherited(key_file: bytes | str, secrets: Iterable[bytes]) -> str:
    """Return the text of a valid key file, with more tombstone keys."""
    fields = json.loads(key_file)
    inherited = {*fields.get("inherited", ()), *map(bytes.hex, secrets)}
    return canonical(fields | {"inherited": sorted(inherited)})


def _signed_bytes(purpose: str, message: str) -> bytes:
    """Return the bytes to sign. They include the purpose, so a signature has only one use."""
    return f"{purpose}\0{message}".encode()
