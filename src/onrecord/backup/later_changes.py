"""Reads, from vaults still in use, the revocations and forgets that a backup lacks.

Only changes that take something away are read, so reading the wrong vault cannot put anything into
use. The backup itself names the vault that it came from, which may therefore be anyone's: that
vault is read, but nothing that it is configured to do, such as sync, is started.
"""

import os
from collections.abc import Collection, Iterator
from contextlib import closing, suppress

from onrecord.backup.backup_manifest import BackupManifest, Memory
from onrecord.backup.exported_files import ExportedFile, exported
from onrecord.ledger.device_key import KEY_FILE, DeviceKey, load_device_key
from onrecord.ledger.tombstones import Tombstones
from onrecord.model.errors import InputError, OnrecordError, StoreError
from onrecord.model.events import Action
from onrecord.model.keys import Key, replica_of_key_id
from onrecord.store import folder
from onrecord.store.interface import Reader
from onrecord.store.sqlite.store import LEDGER_FILE
from onrecord.store.urls import DatabaseUrl
from onrecord.vault.context import Context
from onrecord.vault.context_factory import open_context
from onrecord.vault.integrity.bulk_update import arrivals
from onrecord.vault.integrity.trusted_keys import known

_UNTRUSTED = "untrusted_signer"


class ChangesSinceBackup:
    """One principal's keys, and its revocations, forgets and tombstones from other vaults."""

    def __init__(self, memory: Memory, signer: Key) -> None:
        self.keys = {key.id: key for key in (*memory.keys, signer)}
        self.revoked: dict[str, Key] = {}
        self.forgotten: set[str] = set()
        self.tombstones: set[str] = set()
        self.files: list[ExportedFile] = []

    def learn_from(self, reader: Reader) -> None:
        """Collect a vault's revoked keys, forgotten records and tombstones."""
        self.revoked |= {key.id: key for key in reader.foreign.keys().values() if key.revoked}
        forgets = arrivals(reader, 0, lambda encoded: f'"{Action.FORGET}"' in encoded)
        changes = (event.change for _, event in forgets)
        self.forgotten |= {c.record for c in changes if c.record and c.action is Action.FORGET}
        self.tombstones.update(reader.tombstones())

    def doubt(self, signer: Key, own_devices: Collection[str]) -> None:
        """Distrust a signer that is revoked or is not one of the owner's devices.

        Such a signer cannot say which keys are the owner's devices, so only those in `own_devices`
        keep that status.
        """
        if signer.revoked:
            self.revoked[signer.id] = signer
        for key_id in self.keys.keys() - own_devices:
            self.keys[key_id] = self.keys[key_id].replace(own_device=False)


class LaterChanges:
    """Collects the changes since a backup, by principal, and notes which vaults were read."""

    def __init__(self, manifest: BackupManifest) -> None:
        self._manifest = manifest
        self.since = {
            each.principal: ChangesSinceBackup(each, manifest.signer) for each in manifest.memories
        }
        self.asked: list[str] = []
        self.unreadable: list[str] = []
        self.strangers: list[str] = []  # vaults in use that do not know the backup's key
        self.forked: list[str] = []
        self.tombstone_keys: set[bytes] = set()

    def ask_named(self, location: str) -> None:
        """Read the changes from the vault that the user named with `--trust-from`.

        Raises:
            InputError: There is no such vault, or it does not know the backup's key.
            StoreError: It cannot be read.
        """
        place = folder.database_url(location) or os.path.abspath(os.path.expanduser(location))
        if isinstance(place, str) and not _is_vault(place):
            raise InputError("not_found", f"There is no vault in {place}. Check --trust-from.")
        try:
            related = self._ask(place)
        except StoreError as error:
            raise StoreError(
                error.code,
                f"{place} cannot be read ({error.code}), so nothing was restored. "
                "Name another vault with --trust-from, or leave that out.",
            ) from error
        if not related:
            raise InputError(
                "unknown_signer",
                f"{place} does not know the key that signed this backup "
                f"({self._manifest.signer.id[:24]}). Check that both are yours.",
            )

    def ask_nearby(self, target: str) -> None:
        """Read the changes from the backup's original vault and the default one, if they exist.

        The restore's `target` is skipped, and an unreadable vault is only noted.
        """
        for path in dict.fromkeys(self._nearby()):
            if path != target and path not in self.asked and _is_vault(path):
                try:
                    self._ask(path)
                except OnrecordError as error:
                    if error.code == _UNTRUSTED:
                        raise
                    self.unreadable.append(path)

    def _nearby(self) -> Iterator[str]:
        for location in (self._manifest.vault, None):
            # Even looking at a Windows share would call its host.
            if not (location or "").startswith(("\\\\", "//")):
                with suppress(InputError):
                    yield folder.resolve(location)

    def _ask(self, place: str | DatabaseUrl) -> bool:
        """Read the changes from one vault. Return False if it is unrelated to the backup."""
        has_key = isinstance(place, str) and os.path.isfile(os.path.join(place, KEY_FILE))
        key = load_device_key(str(place)) if has_key else None
        # Before the ledger is opened, since damage to it is the usual reason for a restore.
        if original := key is not None and key.id == self._manifest.signer.id:
            self._inherit(key)
        context = open_context(place, create=False, may_sync=False)
        memories = self._manifest.memories
        with closing(context.store):
            if not original and not any(self._is_known(context, each) for each in memories):
                if context.store.principals():
                    self.strangers.append(str(place))
                return False
            key = context.key if context.shared else key
            for memory in memories:
                self._learn(context, memory, original=original or context.shared)
            self._judge_signer(context, key)
            self._inherit(key)
        self.asked.append(str(place))
        return True

    def _inherit(self, key: DeviceKey | None) -> None:
        """Collect the secrets under which that device key's tombstones were made."""
        for principal in self.since:
            self.tombstone_keys.update(Tombstones(key, principal).secrets if key else ())

    def _is_known(self, context: Context, memory: Memory) -> bool:
        """Return whether the vault has enrolled the backup's signer, or has events from it."""
        signer = self._manifest.signer.id
        with context.store.reading(memory.principal) as reader:
            return bool(
                reader.foreign.keys().get(signer) or reader.event(replica_of_key_id(signer), 1)
            )

    def _learn(self, context: Context, memory: Memory, *, original: bool) -> None:
        """Collect one principal's changes, and note a fork if the chains contradict the backup.

        Args:
            original: The backup is of this vault, so its exported files are the new vault's too.
        """
        with context.store.reading(memory.principal) as reader:
            if original:
                self.since[memory.principal].files += exported(reader)
            self.since[memory.principal].learn_from(reader)
            reached = (h for h in memory.heads if reader.event(h.replica, h.position))
            if not all(head.matches_ledger(reader) for head in reached):
                self.forked.append(str(context.location))

    def _judge_signer(self, context: Context, own: DeviceKey | None) -> None:
        """Apply the vault's distrust of the backup's signer, if any, to each principal.

        A principal that has not enrolled the key takes the worst verdict of those that have.
        """
        signer, enrolled = self._manifest.signer, {p: known(context, p) for p in self.since}
        verdicts = (keys[signer.id] for keys in enrolled.values() if signer.id in keys)
        worst = min(verdicts, key=lambda key: (not key.revoked, key.own_device), default=signer)
        for memory in self._manifest.memories:
            keys = {signer.id: worst} | enrolled[memory.principal]
            if (verdict := keys[signer.id]).revoked or not verdict.own_device:
                _refuse_unconfirmed_chains(context, memory, signer)
                devices = [key.id for key in keys.values() if key.own_device]
                self.since[memory.principal].doubt(verdict, [*devices, own.id] if own else devices)


def _refuse_unconfirmed_chains(context: Context, memory: Memory, signer: Key) -> None:
    """Raise `InputError` if the backup has other devices' events that this vault lacks.

    Whoever holds a distrusted key could have made up any chain other than its own.
    """
    others = (head for head in memory.heads if head.replica != replica_of_key_id(signer.id))
    with context.store.reading(memory.principal) as reader:
        if not all(head.matches_ledger(reader) for head in others):
            raise InputError(
                _UNTRUSTED,
                f"The key that signed this backup ({signer.id[:24]}) is revoked in "
                f"{context.location}, or is not one of its devices, and the backup has events of "
                "other devices that this vault lacks. Sync those first, or use another backup.",
            )


def _is_vault(path: str) -> bool:
    """Return whether the folder holds a vault. Opening any other folder would create one."""
    return any(os.path.isfile(os.path.join(path, name)) for name in (LEDGER_FILE, KEY_FILE))
