"""Takes a backup. Each memory is read from one snapshot, which no writer waits for."""

import os
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager, suppress
from datetime import datetime

from onrecord.backup import backup_reader, chunks, destinations, line_format, signed_heads
from onrecord.backup.backup_keys import Keyring, own_devices, packing_for
from onrecord.backup.backup_manifest import FLAG_KINDS, FLAG_NAME, BackupManifest, Chunk, Memory
from onrecord.backup.encryption import Lock
from onrecord.backup.exported_files import exported
from onrecord.backup.memory_copy import Chains, UnsoundError, read_items
from onrecord.files.folders import FOLDER_MODE
from onrecord.files.os_failures import file_errors
from onrecord.files.real_paths import real_path
from onrecord.ledger.key_checks import key_problems
from onrecord.model.errors import InputError, StoreError
from onrecord.model.value import Value
from onrecord.store.flags import FlagFiles
from onrecord.vault.context import Context
from onrecord.vault.erasure import backup_register
from onrecord.vault.integrity import own_chain
from onrecord.vault.integrity.replication import ChainEntry
from onrecord.vault.staleness.cited_files import is_within


class Backup(Value):
    """The result of taking a backup."""

    backup: str
    taken_at: datetime
    signed_by: str
    principals: tuple[str, ...]
    records: int  # only those whose text is present
    chunks: int
    chunks_reused: int
    passphrase: bool  # whether one opens it
    devices: tuple[str, ...]  # the ids of the keys that open it. With neither, it is not encrypted


def take_backup(
    context: Context,
    given: str,
    *,
    chunked: bool = False,
    locks: Collection[Lock] = (),
    passphrase: Callable[[], str | None] | None = None,
    adds_passphrase: bool = False,
) -> Backup:
    """Write a signed backup of every principal, and verify it by reading it back.

    Args:
        given: A new file, or a folder. A folder that holds chunks is brought up to date, and any
            other gets a new dated file.
        chunked: Write a folder of chunks instead of one file.
        locks: What to encrypt it to. If none is given, a folder is encrypted as it was last time.
        passphrase: Returns the passphrase, and is called only if one is needed.
        adds_passphrase: Encrypt it to the passphrase, whatever else it is encrypted to.

    Raises:
        StoreError: The ledger fails its checks, or another backup is running.
    """
    place = _checked_place(context, given)
    chunked = chunked or backup_reader.holds_chunks(place)
    path, now = place, context.now()
    if chunked or os.path.isdir(place) or given.endswith(("/", os.sep)):
        _make_folder(place)
        path = place if chunked else os.path.join(place, now.strftime(backup_reader.DATED_NAME))
    keyring, principals = Keyring(passphrase, [context.key]), _principals(context)
    with _backup_lock(context):
        _refuse_other_history(context, path, keyring)
        earlier = backup_reader.envelope_in(place) if os.path.isdir(place) else None
        locks = {*(locks or (earlier.keys if earlier else ()))}
        if adds_passphrase:
            locks.add(Lock.PASSPHRASE)
        devices = own_devices(context, principals) if Lock.DEVICES in locks else {}
        packing = chunks.Packing()
        if locks:
            reusable = earlier if chunked else None
            packing = packing_for(context.key, locks, devices.values(), keyring, reusable)
        open_destination = destinations.chunk_folder if chunked else destinations.one_file
        with open_destination(path, packing) as destination:
            copy = _Copy(context, destination)
            manifest = _manifest(context, now, tuple(map(copy.of, principals)))
            destination.finish(packing.closing(manifest, context.key))
        with backup_reader.opened(path, keyring) as written:
            written.check()
    # A vault whose disk is full or failing is the one that most needs its backup to succeed.
    with suppress(StoreError):
        for memory in manifest.memories:
            with context.store.writing(memory.principal) as writer:
                backup_register.register_backup(writer, place, memory.lengths)
    return Backup(
        backup=path,
        taken_at=now,
        signed_by=manifest.signer.id,
        principals=tuple(memory.principal for memory in manifest.memories),
        records=copy.records,
        chunks=len(manifest.chunks),
        chunks_reused=copy.reused,
        passphrase=Lock.PASSPHRASE in locks,
        devices=tuple(devices),
    )


class _Copy:
    """Copies memories to a destination, counting the records and the reused chunks."""

    def __init__(self, context: Context, destination: destinations.Destination) -> None:
        self._context, self._destination = context, destination
        self.records = self.reused = 0

    def of(self, principal: str) -> Memory:
        """Check and copy one principal's memory, and return its entry for the manifest."""
        try:
            return self._checked(principal)
        except UnsoundError as fault:
            raise StoreError(
                "failed_check",
                f"No backup was taken, because {fault}. Run `onrecord verify`. "
                "`onrecord export` still saves the records that are sound.",
            ) from None

    def _checked(self, principal: str) -> Memory:
        # Read first, so that a concurrent write cannot put a checkpoint ahead of the snapshot.
        checkpoints, chains = signed_heads.on_file(self._context, principal), Chains(principal)
        with self._context.store.reading(principal) as reader:
            heads = signed_heads.of_chains(self._context, reader, checkpoints)
            if key_problems(reader):
                raise UnsoundError("the trust in a key has been edited")
            cut = chunks.cut(map(line_format.encode, read_items(reader, chains)))
            stored = tuple(self._store(chunk, data) for chunk, data in cut)
            cut = chunks.cut(file.encode() for file in exported(reader))
            files = tuple(self._store(chunk, data) for chunk, data in cut)
            keys = tuple(reader.foreign.keys().values())
        self.records += len(chains.with_text)
        return Memory(principal=principal, heads=heads, keys=keys, chunks=stored, files=files)

    def _store(self, chunk: Chunk, data: bytes) -> Chunk:
        self.reused += not self._destination.add(chunk, data)
        return chunk


def _checked_place(context: Context, given: str) -> str:
    if not given or "\0" in given:
        raise InputError("invalid_location", "Give a new file or a folder for the backup.")
    place = os.path.abspath(os.path.expanduser(given))
    if is_within(real_path(context.folder), real_path(place)):
        raise InputError(
            "inside_vault", "A backup inside the vault would be lost with it. Give another place."
        )
    if not _principals(context):
        raise InputError(
            "empty_vault", "Nothing has been written to this vault. Check `onrecord status`."
        )
    return place


def _principals(context: Context) -> list[str]:
    """Return the principals that are in the store or have a checkpoint.

    One that has only a checkpoint left must fail its check instead of being skipped.
    """
    checkpoints = filter(None, context.checkpoints.read_all().values())
    return sorted({*context.store.principals(), *(each.principal for each in checkpoints)})


def _make_folder(path: str) -> None:
    """Create the folder but not its parents, which may be on a disk that is not mounted."""
    if os.path.lexists(path) and not os.path.isdir(path):
        raise InputError("output_exists", f"{path} is not a folder. Give a folder.")
    if not os.path.isdir(os.path.dirname(path)):
        raise InputError("not_found", f"The folder of {path} does not exist. Check the path.")
    with file_errors(path):
        os.makedirs(path, FOLDER_MODE, exist_ok=True)


@contextmanager
def _backup_lock(context: Context) -> Iterator[None]:
    with context.exclusive_lock("backup", 0) as alone:
        if not alone:
            raise StoreError("busy", "Another backup is running. Try again when it has ended.")
        yield


def _refuse_other_history(context: Context, folder: str, keyring: Keyring) -> None:
    """Refuse to replace a backup that has events which this vault lacks."""
    if _has_other_history(context, folder, keyring):
        raise InputError(
            "other_history",
            f"The backup in {folder} has events that this vault lacks: it is another "
            "vault's, or this one was copied or rolled back. Give another folder.",
        )


def _is_in_ledger(context: Context, earlier: backup_reader.BackupSource, memory: Memory) -> bool:
    """Return whether the ledger has all of a memory's events, if only under new numbers."""
    own = context.key.replica
    with context.store.reading(memory.principal) as reader:
        strange = {head.replica for head in memory.heads if not head.matches_ledger(reader)}
        events = (item.event for item in earlier.items(memory) if isinstance(item, ChainEntry))
        return not strange or (
            strange == {own}
            and own_chain.was_renumbered(reader, own, (e for e in events if e.replica == own))
        )


def _has_other_history(context: Context, folder: str, keyring: Keyring) -> bool:
    """Return whether the folder has a chunked backup with events that this vault lacks."""
    if not os.path.lexists(manifest := os.path.join(folder, chunks.MANIFEST_NAME)):
        return False
    try:
        with backup_reader.opened(folder, keyring) as earlier:
            return not all(_is_in_ledger(context, earlier, m) for m in earlier.manifest.memories)
    except InputError as error:
        if error.code == "unfinished_backup":
            return False
        if error.code != "damaged_backup":
            raise
        raise InputError(
            error.code,
            f"{manifest} is damaged, so whose backup that is cannot be told. If it is this "
            "vault's, delete that file and run again. If not, give another folder.",
        ) from None


def _manifest(context: Context, now: datetime, memories: tuple[Memory, ...]) -> BackupManifest:
    return BackupManifest(
        taken_at=now,
        public_key=context.key.public_key.hex(),
        vault=None if context.shared else context.folder,
        settings=context.settings_text() or None,
        marks={kind: _contents(FlagFiles(context.folder, kind)) for kind in FLAG_KINDS},
        memories=memories,
    )


def _contents(marks: FlagFiles) -> dict[str, str]:
    return {name: marks.get(name) or "" for name in filter(FLAG_NAME.fullmatch, marks.names())}
