"""Stores a pack's artifacts, as folders in the vault and entries in the ledger.

An entry lists the records and gives the digest of the files. Staleness is computed from those
records on every read, so it is detected however a record was changed.
"""

import os
import shutil
from collections.abc import Collection, Mapping
from contextlib import suppress
from functools import cached_property
from hashlib import sha256

from onrecord.files.folders import FOLDER_MODE, make_folder, sync_file, sync_folder
from onrecord.files.os_failures import file_errors
from onrecord.files.permissions import FILE_MODE
from onrecord.ledger import declarations
from onrecord.ledger.verified_records import load_selected
from onrecord.model import inputs
from onrecord.model.errors import InputError
from onrecord.model.events import Event
from onrecord.model.packs import named_pack
from onrecord.model.queries import Selection
from onrecord.model.results import Record
from onrecord.model.vocabulary import Kind, Status
from onrecord.promote.promotion_results import Artifact, ArtifactState, Tier
from onrecord.vault import file_register
from onrecord.vault.erasure import file_cleanup
from onrecord.vault.handles import owner_parts
from onrecord.vault.owner import Owner
from onrecord.vault.staleness.judge import Staleness

Files = Mapping[str, bytes]

_TOPIC = "promotion"
_FOLDER = "promoted"
_NAME_DIGITS = 16


class ArtifactStore:
    """The trained caches and adapters of one pack, and the records that they can learn."""

    def __init__(self, owner: Owner, pack: str) -> None:
        self.owner = owner
        self.context, self._author = owner_parts(owner)
        self._principal = owner.principal
        if not (named := named_pack(inputs.pack(pack), self._author.projects)):
            raise InputError("invalid_name", "Name a pack. `onrecord status` lists them.")
        self.pack = named

    def count(self) -> int:
        """Return the number of active records in the pack, not counting manifests."""
        with self.context.store.reading(self._principal) as reader:
            manifests = reader.count(self._selection.replace(kind=Kind.MANIFEST))
            return reader.count(self._selection) - manifests

    def promotable(self) -> dict[str, Record]:
        """Return the pack's active, vouched, non-stale records by id, oldest first."""
        with self.context.store.reading(self._principal) as reader:
            staleness = Staleness(self.context, reader, self._author)
            return {
                record.id: record
                for record in reversed(load_selected(reader, self._selection))
                if record.trust.vouched
                and (record.status, record.pack) == (Status.ACTIVE, self.pack)
                and record.kind is not Kind.MANIFEST
                and not staleness.why(record)
            }

    def artifacts(self) -> dict[Tier, Artifact]:
        """Return the pack's artifacts on this machine by tier, the adapter first."""
        entries = self._entries()
        holding = self.promotable() if entries else {}
        return {tier: self._artifact(tier, entry, holding) for tier, entry in entries.items()}

    def read(self, tier: Tier) -> Files | None:
        """Return an artifact's files, or None if absent or not matching the ledger's digest."""
        entry = self._entries().get(tier)
        return self._checked(entry.change.value) if entry else None

    def keep(self, tier: Tier, files: Files, records: Collection[str]) -> Artifact:
        """Store files as the tier's artifact, trained on `records`, and return it.

        The tier's earlier artifact is deleted only once this one is in the ledger.

        Raises:
            InputError: One of the records was forgotten in the meantime.
        """
        earlier, digest = self._entries().get(tier), _digest(files)
        path = self._path(digest)
        with file_cleanup.writing(self.context, self._principal, tier, path, records):
            _write(path, files)
        self._declare(tier, digest, records)
        if earlier:
            self._delete(earlier.change.value)
        if artifact := self.artifacts().get(tier):
            return artifact
        raise InputError("changed", "A record was forgotten while it was being used. Try again.")

    def clear(self) -> None:
        """Delete the pack's artifacts on this machine, and clear their ledger entries."""
        for tier, entry in self._entries().items():
            self._delete(entry.change.value)
            self._declare(tier, "", ())

    @cached_property
    def _selection(self) -> Selection:
        return Selection(pack=self.pack, statuses=(Status.ACTIVE,))

    def _entries(self) -> dict[Tier, Event]:
        """Return the ledger entry of each tier whose folder exists, the adapter first."""
        with self.context.store.reading(self._principal) as reader:
            declared = declarations.declared(reader, _TOPIC)
        tiers = (Tier.PARAMETERS, Tier.CACHE) if declared else ()
        return {
            tier: entry
            for tier in tiers
            if (entry := declared.get(self._name(tier)))
            and os.path.isdir(self._path(entry.change.value))
        }

    def _artifact(self, tier: Tier, entry: Event, holding: Collection[str]) -> Artifact:
        """Describe an artifact, given the ids of the records that are promotable now."""
        digest, records = entry.change.value, entry.change.concerns
        stale = tuple(record for record in records if record not in holding)
        state = ArtifactState.STALE if stale else ArtifactState.CURRENT
        return Artifact(
            pack=self.pack,
            tier=tier,
            state=state if self._checked(digest) else ArtifactState.DAMAGED,
            path=self._path(digest),
            at=entry.at,
            records=records,
            stale_records=stale,
            newer_records=tuple(record for record in holding if record not in records),
        )

    def _checked(self, digest: str) -> Files | None:
        """Return the files stored for a digest, or None if they are unreadable or altered."""
        with suppress(OSError):
            files = _read(self._path(digest))
            return files if _digest(files) == digest else None
        return None

    def _declare(self, tier: Tier, digest: str, records: Collection[str]) -> None:
        with self.context.transaction(self._principal) as transaction:
            declarations.declare(transaction, _TOPIC, self._name(tier), digest, records)

    def _delete(self, digest: str) -> None:
        path = self._path(digest)
        with file_errors(path), suppress(FileNotFoundError):
            shutil.rmtree(path)
            sync_folder(os.path.dirname(path))
        file_register.unregister(self.context, self._principal, path)

    def _name(self, tier: Tier) -> str:
        """Return the name of a tier's ledger entry, which includes this replica.

        Entries reach other replicas and the files do not, so each replica has its own.
        """
        return f"{self.pack} {tier} {self.context.key.replica}"

    def _path(self, digest: str) -> str:
        # Hashed again, so that no entry can name a folder elsewhere.
        name = sha256(digest.encode()).hexdigest()[:_NAME_DIGITS]
        return os.path.join(self.context.folder, _FOLDER, name)


def _digest(files: Files) -> str:
    listing = (f"{sha256(files[name]).hexdigest()} {name}\n" for name in sorted(files))
    return sha256(os.fsencode("".join(listing))).hexdigest()


def _read(folder: str) -> Files:
    files = {}
    for name in os.listdir(folder):
        if not name.startswith("."):  # such as a file manager's
            with open(os.path.join(folder, name), "rb") as file:
                files[name] = file.read()
    return files


def _write(folder: str, files: Files) -> None:
    """Write files durably to a new private folder, and remove the folder on failure."""
    with file_errors(folder):
        make_folder(os.path.dirname(folder))
        os.mkdir(folder, FOLDER_MODE)
        try:
            for name, data in files.items():
                with open(os.path.join(folder, name), "xb", opener=_private_opener) as file:
                    file.write(data)
                    file.flush()
                    sync_file(file.fileno())
            sync_folder(folder)
            sync_folder(os.path.dirname(folder))
        except BaseException:
            shutil.rmtree(folder, ignore_errors=True)
            raise


def _private_opener(path: str, flags: int) -> int:
    return os.open(path, flags, FILE_MODE)
