"""The vault that a backup goes into. It may have been opened before, but never written to."""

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
    if folder.database_url(location):
        raise InputError(
            "needs_folder",
            "Restore into a new folder, and then take that vault to PostgreSQL with "
            "`onrecord move`.",
        )
    return folder.resolve(location)


def open_target(path: str) -> Context:
    try:
        return open_context(path)
    except StoreError as error:
        if error.code == "damaged":
            raise _in_use(path) from error
        raise


def still_to_restore(context: Context, manifest: BackupManifest) -> list[Memory]:
    """A restore of several principals that was interrupted goes on with the rest."""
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
    if reader.heads():
        raise _in_use(context.folder)


def furnish(
    context: Context, manifest: BackupManifest, tombstone_keys: Collection[bytes]
) -> str | None:
    """Puts in what lies beside the ledger. Gives the path of settings that had to be set aside."""
    if tombstone_keys:
        context.key = inherit(context.folder, tombstone_keys)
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
    """Its next event would take a position that it has signed before, which is a fork."""
    replicas = {head.replica for memory in manifest.memories for head in memory.heads}
    key_ids = {key.id for memory in manifest.memories for key in (*memory.keys, manifest.signer)}
    if context.key.replica in replicas or context.key.id in key_ids:
        raise InputError("old_key", f"{context.folder} has the key of an earlier vault. {_ADVICE}")


def _in_use(path: str) -> InputError:
    return InputError("vault_exists", f"{path} holds a vault, which is left as it is. {_ADVICE}")
