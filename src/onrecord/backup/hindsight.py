"""What a vault that is still in use knows, and the backup does not.

It is asked only for what takes something away: revoked keys and forgotten records. So asking the
wrong vault cannot put anything into use.
"""

import os
from collections.abc import Iterator
from contextlib import closing, suppress

from onrecord.backup.manifest import Manifest, Memory
from onrecord.model.errors import InputError, OnrecordError, StoreError
from onrecord.model.events import Action
from onrecord.model.keys import Key, replica_named
from onrecord.store import folder
from onrecord.store.interface import Reader
from onrecord.store.sqlite.store import LEDGER_FILE
from onrecord.store.urls import DatabaseUrl
from onrecord.vault.context import Context
from onrecord.vault.erasure.tombstones import Tombstones
from onrecord.vault.ledger.device_key import KEY_FILE, DeviceKey, load_device_key
from onrecord.vault.ledger.switching import arrivals
from onrecord.vault.opening import open_context


class Since:
    """Of one memory."""

    def __init__(self, signer: Key) -> None:
        self.signer = signer
        self.revoked: dict[str, Key] = {}
        self.forgotten: set[str] = set()
        self.tombstones: set[str] = set()

    def learn_from(self, reader: Reader) -> None:
        keys = reader.foreign.keys()
        self.revoked |= {key.id: key for key in keys.values() if key.revoked}
        if not keys.get(self.signer.id, self.signer).own_device:
            self.signer = self.signer.replace(own_device=False)
        forgets = arrivals(reader, 0, lambda encoded: f'"{Action.FORGET}"' in encoded)
        changes = (event.change for _, event in forgets)
        self.forgotten |= {c.record for c in changes if c.record and c.action is Action.FORGET}
        self.tombstones.update(reader.tombstones())


class Hindsight:
    def __init__(self, manifest: Manifest) -> None:
        self._manifest = manifest
        self.since = {memory.principal: Since(manifest.signer) for memory in manifest.memories}
        self.asked: list[str] = []
        self.unreadable: list[str] = []
        self.forked: list[str] = []
        self.tombstone_keys: set[bytes] = set()

    def ask_named(self, location: str) -> None:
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
        """The vault that the backup was taken of, and the default one."""
        for path in dict.fromkeys(self._nearby()):
            if path != target and path not in self.asked and _is_vault(path):
                try:
                    self._ask(path)
                except OnrecordError:
                    self.unreadable.append(path)

    def _nearby(self) -> Iterator[str]:
        for location in (self._manifest.vault, None):
            # Even looking at a Windows share would call its host.
            if not (location or "").startswith(("\\\\", "//")):
                with suppress(InputError):
                    yield folder.resolve(location)

    def _ask(self, place: str | DatabaseUrl) -> bool:
        """False if that vault has nothing to do with the backup."""
        has_key = isinstance(place, str) and os.path.isfile(os.path.join(place, KEY_FILE))
        key = load_device_key(str(place)) if has_key else None
        # Before the ledger is opened, since damage to it is the usual reason for a restore.
        if original := key is not None and key.id == self._manifest.signer.id:
            self._inherit(key)
        context, memories = open_context(place, create=False), self._manifest.memories
        with closing(context.store):
            if not original and not any(self._is_known(context, each) for each in memories):
                return False
            for memory in memories:
                self._learn(context, memory)
            self._inherit(context.key if context.shared else key)
        self.asked.append(str(place))
        return True

    def _inherit(self, key: DeviceKey | None) -> None:
        for principal in self.since:
            self.tombstone_keys.update(Tombstones(key, principal).secrets if key else ())

    def _is_known(self, context: Context, memory: Memory) -> bool:
        signer = self._manifest.signer.id
        with context.store.reading(memory.principal) as reader:
            return bool(reader.foreign.keys().get(signer) or reader.event(replica_named(signer), 1))

    def _learn(self, context: Context, memory: Memory) -> None:
        with context.store.reading(memory.principal) as reader:
            self.since[memory.principal].learn_from(reader)
            reached = (h for h in memory.heads if reader.event(h.replica, h.position))
            if not all(head.holds_in(reader) for head in reached):
                self.forked.append(str(context.location))


def _is_vault(path: str) -> bool:
    """Opening anything else would make it one."""
    return any(os.path.isfile(os.path.join(path, name)) for name in (LEDGER_FILE, KEY_FILE))
