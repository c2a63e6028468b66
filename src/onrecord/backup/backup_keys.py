"""Opens the key of an encrypted backup, and locks the key of a new one."""

import os
import unicodedata
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import closing, suppress
from functools import cached_property
from typing import Any

from onrecord.backup.encryption import FORMAT, BackupEnvelope, EncryptedPacking, Lock, secret_in
from onrecord.files.age import load_pyrage
from onrecord.files.reads import read_file
from onrecord.ledger.device_key import KEY_FILE, DeviceKey, as_openssh, decode_key_file
from onrecord.model.canonical import canonical
from onrecord.model.errors import InputError, OnrecordError
from onrecord.store import folder
from onrecord.vault.context import Context
from onrecord.vault.context_factory import open_context
from onrecord.vault.integrity.trusted_keys import known


class Keyring:
    """What the owner has for opening backups.

    Args:
        passphrase: Returns the passphrase, or None. It is called once, and only if one is needed.
        devices: Private keys of devices. They are read only if they are needed.
    """

    def __init__(
        self, passphrase: Callable[[], str | None] | None = None, devices: Iterable[DeviceKey] = ()
    ) -> None:
        self._ask, self._devices = passphrase, devices
        self._opened: dict[bytes, bytes | None] = {}  # stretching a passphrase takes a second

    @cached_property
    def passphrase(self) -> str:
        """The passphrase, in the same form on every system. Raises `InputError` without one."""
        if not (given := self._ask and self._ask()):
            raise InputError(
                "passphrase_needed",
                "This backup needs a passphrase. Give --passphrase-file, or use a terminal.",
            )
        return unicodedata.normalize("NFC", given)

    def open(self, envelope: BackupEnvelope, where: str) -> bytes:
        """Return the key file in an envelope, or raise `InputError` if nothing here opens it."""
        for lock in Lock:
            if key_file := self.unlock(envelope, lock):
                return key_file
        if Lock.PASSPHRASE in envelope.keys:
            raise InputError("wrong_passphrase", f"That passphrase does not open {where}.")
        raise InputError(
            "not_for_this_device",
            f"{where} opens only with the key of a device that was yours when it was taken. To "
            f"restore it, give that device's {KEY_FILE} as --key. To back up, give another folder.",
        )

    def unlock(self, envelope: BackupEnvelope, lock: Lock) -> bytes | None:
        """Return the key file behind one of an envelope's locks, or None if that does not open."""
        if (data := envelope.keys.get(lock)) is None:
            return None
        if data not in self._opened:
            pyrage = load_pyrage()
            self._opened[data] = None
            with suppress(pyrage.DecryptError, OSError):
                if lock is Lock.PASSPHRASE:
                    self._opened[data] = bytes(pyrage.passphrase.decrypt(data, self.passphrase))
                else:
                    self._opened[data] = bytes(pyrage.decrypt(data, self._identities))
        return self._opened[data]

    @cached_property
    def _identities(self) -> list[Any]:
        return [load_pyrage().ssh.Identity.from_buffer(key.as_openssh()) for key in self._devices]


def keys_of_vaults(locations: Iterable[str | None]) -> Iterator[DeviceKey]:
    """Yield the device key of each of these vaults that has one. No ledger in a folder is read."""
    for location in locations:
        with suppress(OnrecordError, OSError):
            if url := folder.database_url(location):
                context = open_context(url, create=False, may_sync=False)
                with closing(context.store):
                    yield context.key
            else:
                yield read_key(folder.resolve(location))


def read_key(given: str) -> DeviceKey:
    """Return the device key in a key file, or in a vault's folder."""
    path = os.path.expanduser(given)
    path = os.path.join(path, KEY_FILE) if os.path.isdir(path) else path
    with suppress(OnrecordError, OSError):
        if os.path.isfile(path):
            return decode_key_file(read_file(path) or b"", path)
    raise InputError("invalid_key", f"{path} is not a device's key. Give a vault's {KEY_FILE}.")


def own_devices(context: Context, principals: Iterable[str]) -> dict[str, str]:
    """Return, by id, the public keys of this device and of the others that may read a backup.

    A backup holds every principal's memory, so a device must be the own device of each.
    """
    trusted = [
        {(k.id, k.public_key) for k in known(context, p).values() if k.own_device and not k.revoked}
        for p in principals
    ]
    return {
        context.key.id: context.key.public_key.hex(),
        **dict(sorted(set.intersection(*trusted))),
    }


def packing_for(
    signer: DeviceKey,
    locks: Collection[Lock],
    devices: Collection[str],
    keyring: Keyring,
    earlier: BackupEnvelope | None,
) -> EncryptedPacking:
    """Return the packing of a backup whose key is behind these locks.

    The key of `earlier` is used again, and so are its chunks, only if this device made it for the
    very same readers. Anyone can encrypt a key of their own to a device, and a device that has been
    revoked or a passphrase that has been changed must not open what is written from now on.

    Args:
        devices: The public keys to encrypt to, in hexadecimal.
    """

    def signed(secret: str) -> bytes:
        terms = canonical([secret, sorted(map(str, locks)), sorted(devices)])
        return f"# {signer.sign(FORMAT, terms).hex()}\n{secret}\n".encode()

    if earlier and earlier.keys.keys() == set(locks):
        found, *others = {keyring.unlock(earlier, lock) for lock in locks}
        if found and not others and found == signed(secret_in(found)):
            return EncryptedPacking(found, earlier.replace(manifest=None, signed_by=signer.id))
    pyrage = load_pyrage()
    key_file = signed(str(pyrage.x25519.Identity.generate()))
    keys = {
        lock: bytes(
            pyrage.passphrase.encrypt(key_file, keyring.passphrase)
            if lock is Lock.PASSPHRASE
            else pyrage.encrypt(key_file, list(map(_recipient, devices)))
        )
        for lock in locks
    }
    return EncryptedPacking(key_file, BackupEnvelope(signed_by=signer.id, events=0, keys=keys))


def _recipient(public_key: str) -> Any:
    return load_pyrage().ssh.Recipient.from_str(as_openssh(public_key))
