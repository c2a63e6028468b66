"""Checks and prepares a restore's target vault, which may exist but must have no events."""

import os
from collections.abc import Collection

from onrecord.backup.backup_manifest import BackupManifest, Memory
from onrecord.files.atomic import replace_file
from onrecord.files.locks import locked
from onrecord.files.os_failures import file_errors
from onrecord.ledger.declarations import declared
from onrecord.ledger.device_key import inherit
from onrecord.model.errors import InputError, StoreError
from onrecord.store import folder
from onrecord.store.flags import FlagFiles
from onrecord.store.interface import Reader
from onrecord.vault.context import Context
from onrecord.vault.context_factory import open_context

TOPIC = "restores"

_SET_ASIDE = "settings.restored.toml"
_ADVICE = "Move that folder away, or give a new one: onrecord --vault NEW restore BACKUP"


def resolve(location: str | None) -> str:
    """Return the target's folder, refusing a database URL."""
    if folder.database_url(location):
        raise InputError(
            "needs_folder",
            "Restore into a new folder, and then take that vault to PostgreSQL with "
            "`onrecord move`.",
        )
    return folder.resolve(location)


def open_target(path: str) -> Context:
    """Open or create the target vault. A damaged vault is refused as being in use."""
    try:
        return open_context(path)
    except StoreError as error:
        if error.code == "damaged":
            raise _in_use(path) from error
        raise


def still_to_restore(context: Context, manifest: BackupManifest) -> list[Memory]:
    """Return the memories that the target lacks, so that an interrupted restore can resume.

    Raises:
        InputError: The target holds anything but an unfinished restore of this backup, or has the
            key of an earlier vault.
    """
    done = set(context.store.principals())
    for principal in done:
        with context.store.reading(principal) as reader:
            if manifest.digest not in declared(reader, TOPIC):
                raise _in_use(context.folder)
    memories = [memory for memory in manifest.memories if memory.principal not in done]
    if not memories or (not done and context.checkpoints.paths()):
        raise _in_use(context.folder)
    _refuse_old_key(context, manifest)
    return memories


def require_empty(context: Context, reader: Reader) -> None:
    """Raise `InputError` if the principal already has events in the target."""
    if reader.heads():
        raise _in_use(context.folder)


def install_settings_and_flags(
    context: Context, manifest: BackupManifest, tombstone_keys: Collection[bytes]
) -> str | None:
    """Install the backup's flag files and settings, and the inherited tombstone keys.

    If the target has different settings of its own, write the backup's to a separate file and
    return its path. Otherwise return None.
    """
    if tombstone_keys:
        inherit(context.folder, tombstone_keys)
    for kind, marks in manifest.marks.items():
        for name, text in marks.items():
            FlagFiles(context.folder, kind).put(name, text)
    if manifest.settings is None or (own := context.settings_text()) == manifest.settings:
        return None
    if not own:
        context.save_settings(manifest.settings)
        return None
    path = os.path.join(context.folder, _SET_ASIDE)
    with file_errors(path), locked(context.folder):
        replace_file(path, manifest.settings)
    return path


def _refuse_old_key(context: Context, manifest: BackupManifest) -> None:
    """Refuse a target whose key appears in the backup.

    Its next event could take a position that the key has signed before, which is a fork.
    """
    replicas = {head.replica for memory in manifest.memories for head in memory.heads}
    key_ids = {key.id for memory in manifest.memories for key in (*memory.keys, manifest.signer)}
    if context.key.replica in replicas or context.key.id in key_ids:
        raise InputError("old_key", f"{context.folder} has the key of an earlier vault. {_ADVICE}")


def _in_use(path: str) -> InputError:
    return InputError("vault_exists", f"{path} holds a vault, which is left as it is. {_ADVICE}")
