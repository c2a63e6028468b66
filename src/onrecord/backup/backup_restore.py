"""Restores a backup into a new vault, which writes a chain of its own beside the old ones.

Each principal's memory is restored in one transaction, together with the revocations and forgets
since the backup. So no reader ever sees it half restored, or with outdated trust.
"""

import os
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from datetime import datetime
from itertools import chain

from onrecord.backup import backup_reader, exported_files, new_vault, signed_heads
from onrecord.backup.backup_keys import Keyring, keys_of_vaults, read_key
from onrecord.backup.backup_manifest import BackupManifest, Memory, damaged
from onrecord.backup.later_changes import ChangesSinceBackup, LaterChanges
from onrecord.backup.memory_copy import Chains, UnsoundError, index_restored_records, write_items
from onrecord.ledger import key_checks
from onrecord.ledger.declarations import declare
from onrecord.ledger.effective_events import RELAYS
from onrecord.ledger.tombstones import Tombstones
from onrecord.ledger.transaction import Transaction
from onrecord.ledger.verified_records import decode_event
from onrecord.model.errors import InputError
from onrecord.model.events import Role
from onrecord.model.keys import KEY_PREFIX, Key, replica_of_key_id
from onrecord.model.value import Value
from onrecord.vault.context import Context
from onrecord.vault.erasure import backup_register, record_erasure
from onrecord.vault.integrity import trusted_keys

_KEY_DIGITS = 16


class Caveat(Value):
    """A warning about a restore that succeeded."""

    code: str
    message: str


class Restoration(Value):
    """The result of a restore."""

    vault: str
    key_id: str  # the new one
    backup: str
    taken_at: datetime
    signed_by: str
    principals: tuple[str, ...]
    records: int  # only those whose text is present
    checked_against: tuple[str, ...]
    revoked: tuple[str, ...]  # keys that were revoked after the backup was taken
    quarantined: int  # the records that this took out of use
    forgotten: int  # records that were forgotten after the backup was taken
    caveats: tuple[Caveat, ...]


class BackupCheck(Value):
    """A backup that opens, and whose signature and chunks are sound."""

    backup: str
    taken_at: datetime
    signed_by: str
    principals: tuple[str, ...]
    chunks: int


def restore(
    location: str | None,
    backup: str,
    *,
    trust_from: str | None = None,
    signed_by: str | None = None,
    keyring: Keyring | None = None,
) -> Restoration:
    """Verify a backup, and restore it into a new vault at `location`.

    Later revocations and forgets are taken from the original vault and the default vault, where
    those exist.

    Args:
        trust_from: Another vault to take them from, which must know the backup's key.
        signed_by: The id of the key that must have signed the backup, or at least 16 digits of it.
        keyring: What opens an encrypted backup.
    """
    place, target = _place_of(backup), new_vault.resolve(location)
    with _checked(place, signed_by, keyring) as source:
        later = LaterChanges(source.manifest)
        if trust_from is not None:
            later.ask_named(trust_from)
        later.ask_nearby(target)
        context = new_vault.open_target(target)
        with closing(context.store):
            result = _Restore(context, source, place, later).run()
    vouched = trust_from is not None or signed_by is not None
    return (
        result
        if vouched
        else result.replace(caveats=(*result.caveats, *_unknown_signer_caveats(later)))
    )


def check(backup: str, *, signed_by: str | None, keyring: Keyring) -> BackupCheck:
    """Open a backup and verify its signature and chunks, as `restore` does first."""
    with _checked(_place_of(backup), signed_by, keyring) as source:
        manifest = source.manifest
    return BackupCheck(
        backup=source.path,
        taken_at=manifest.taken_at,
        signed_by=manifest.signer.id,
        principals=tuple(memory.principal for memory in manifest.memories),
        chunks=len(manifest.chunks),
    )


def keyring_of(
    passphrase: Callable[[], str | None], key: str | None, *vaults: str | None
) -> Keyring:
    """Return a keyring with a named device key, and those of these vaults and the default one."""
    named = [] if key is None else [read_key(key)]
    return Keyring(passphrase, chain(named, keys_of_vaults(dict.fromkeys([*vaults, None]))))


def _place_of(backup: str) -> str:
    if not backup or "\0" in backup:
        raise InputError("invalid_location", "Give the backup's file or folder.")
    return os.path.abspath(os.path.expanduser(backup))


@contextmanager
def _checked(
    place: str, signed_by: str | None, keyring: Keyring | None
) -> Iterator[backup_reader.BackupSource]:
    with backup_reader.opened(place, keyring) as source:
        if signed_by is not None:
            _require_signer(source, signed_by)
        source.check()
        yield source


def _require_signer(source: backup_reader.BackupSource, given: str) -> None:
    digits, signer = given.strip().lower().removeprefix(KEY_PREFIX), source.manifest.signer.id
    if len(digits) < _KEY_DIGITS:
        raise InputError("invalid_key", f"Give at least {_KEY_DIGITS} digits of the key's id.")
    if not signer.startswith(KEY_PREFIX + digits):
        raise InputError(
            "unknown_signer",
            f"{source.path} is signed by another key ({signer[:24]}), so it is another vault's "
            "or has been altered. Use another backup.",
        )


class _Restore:
    """One restore into an open target vault."""

    def __init__(
        self,
        context: Context,
        source: backup_reader.BackupSource,
        place: str,
        later: LaterChanges,
    ) -> None:
        self._place = place
        self._context, self._source, self._later = context, source, later
        self._revoked: set[str] = set()
        self._records = self._quarantined = self._forgotten = 0

    def run(self) -> Restoration:
        """Restore the settings, the flag files and each principal that is not yet restored."""
        context, manifest = self._context, self._source.manifest
        memories = new_vault.still_to_restore(context, manifest)
        set_aside = new_vault.install_settings_and_flags(
            context, manifest, self._later.tombstone_keys
        )
        for memory in memories:
            self._restore(memory, self._later.since[memory.principal])
        return Restoration(
            vault=context.folder,
            key_id=context.key.id,
            backup=self._source.path,
            taken_at=manifest.taken_at,
            signed_by=manifest.signer.id,
            principals=tuple(memory.principal for memory in memories),
            records=self._records,
            checked_against=tuple(self._later.asked),
            revoked=tuple(sorted(self._revoked)),
            quarantined=self._quarantined,
            forgotten=self._forgotten,
            caveats=tuple(_caveats(manifest, self._later, set_aside)),
        )

    def _restore(self, memory: Memory, since: ChangesSinceBackup) -> None:
        """Restore one principal in one transaction, applying later revocations and forgets."""
        chains = Chains(memory.principal)
        with self._context.transaction(memory.principal) as transaction:
            new_vault.require_empty(self._context, transaction.store)
            for key in since.keys.values():
                transaction.store.foreign.put_key(key)
            try:
                write_items(transaction, self._source.items(memory), chains)
                signed_heads.check(memory, chains, transaction.store)
                self._declare_anew(transaction, self._source.manifest.signer)
                index_restored_records(transaction.store, chains)
            except UnsoundError as fault:
                raise damaged(self._source.path, fault) from None
            self._revoke(transaction, since.revoked)
            forgotten = self._forget(transaction, since, chains.with_text)
            exported_files.register(transaction.store, [*self._source.files(memory), *since.files])
            backup_register.register_backup(transaction.store, self._place, memory.lengths)
        signed_heads.keep(self._context, memory)
        self._records += len(chains.with_text) - forgotten
        self._forgotten += forgotten

    def _declare_anew(self, transaction: Transaction, signer: Key) -> None:
        """Declare the restore, the keys and the relays in the new vault's chain, and seal it.

        A vault honors only the keys and relays that its own sealed chain declares.
        """
        store, context = transaction.store, self._context
        declare(transaction, new_vault.TOPIC, self._source.manifest.digest, signer.id)
        for key in store.foreign.keys().values():
            declare(transaction, key_checks.TOPIC, key.id, key_checks.declared_trust(key))
        for stored in store.events_naming([RELAYS], (Role.TOPIC,)):
            if stored.replica == replica_of_key_id(signer.id) and (event := decode_event(stored)):
                declare(transaction, RELAYS, event.change.name, event.change.value)
        if transaction.appended:
            context.checkpoints.seal(store, 0, transaction.appended, context.key)

    def _revoke(self, transaction: Transaction, revoked: dict[str, Key]) -> None:
        enrolled = transaction.store.foreign.keys()
        for key in revoked.values():
            if key.id not in enrolled or not enrolled[key.id].revoked:
                self._quarantined += trusted_keys.revoke_within(transaction, key)
                self._revoked.add(key.id)

    def _forget(
        self, transaction: Transaction, since: ChangesSinceBackup, with_text: set[str]
    ) -> int:
        """Erase the records forgotten since the backup and their descendants. Return how many."""
        store, ids = transaction.store, sorted(since.forgotten & with_text)
        ids += [i for i in record_erasure.descendants(store, ids) if i in with_text]
        contents = [row.content for row in store.records(ids).values() if row.content]
        Tombstones(self._context.key, store.principal).leave(store, contents)
        for code in since.tombstones:
            store.add_tombstone(code)
        record_erasure.retire_outdated(transaction, ids)
        record_erasure.erase(transaction, ids)
        return len(ids)


def _unknown_signer_caveats(later: LaterChanges) -> Iterator[Caveat]:
    for path in later.strangers:
        yield Caveat(
            code="unknown_signer",
            message=f"{path} does not know the key that signed this backup. Anyone can sign one, "
            "so use this vault only if that key was yours.",
        )


def _caveats(
    manifest: BackupManifest, later: LaterChanges, set_aside: str | None
) -> Iterator[Caveat]:
    for path in later.unreadable:
        yield Caveat(code="unreadable", message=f"{path} cannot be read, and so was not asked.")
    if not later.asked:
        yield Caveat(
            code="trust_unchecked",
            message="No vault of yours was there to say what you have revoked or forgotten since "
            f"{manifest.taken_at:%Y-%m-%d}. Look at `onrecord key list`, and do that again.",
        )
    for path in dict.fromkeys(later.forked):
        yield Caveat(
            code="fork",
            message=f"{path} has other events than the backup under the same key, so one vault "
            "was copied or rolled back and written on. This one has the backup's. Keep both.",
        )
    if set_aside:
        yield Caveat(
            code="settings_differ",
            message=f"This vault had its own settings. The backup's are in {set_aside}.",
        )
