"""Checkpoints: signed statements of how long each chain is, kept outside the database.

A chain whose tail was cut off, or an old database file that was put back, is still a valid chain.
Only a checkpoint reveals the loss. A checkpoint is written after its events are durable, never
moves backwards, and is never overwritten by a chain that contradicts it.

The same statement is committed to the database with each write, as the chain's *seal*. A crash can
leave events without a checkpoint but never without a seal, so events beyond the seal came from
elsewhere.
"""

import json
import os
from collections import deque
from collections.abc import Container, Iterator
from contextlib import contextmanager
from functools import lru_cache
from typing import Self

from onrecord.files.atomic import replace_file, update_file
from onrecord.files.folders import make_folder
from onrecord.files.litter import names_in
from onrecord.files.locks import locked
from onrecord.files.os_failures import file_errors
from onrecord.files.reads import read_file
from onrecord.ledger.device_key import DeviceKey, is_signed, replica_of
from onrecord.model.canonical import MALFORMED, canonical, sha256
from onrecord.model.events import StoredEvent
from onrecord.model.value import Value
from onrecord.store.interface import Reader, Store, Writer
from onrecord.store.prefetching import prefetch

CHECKPOINT_FOLDER = "checkpoints"
UNSIGNED = ".unsigned"

_FORMAT = "onrecord-checkpoint/1"
_MOST_PRINCIPALS = 4_096


class Checkpoint(Value):
    """The position and hash of the last event in one replica's chain for one principal."""

    principal: str
    replica: str
    position: int
    hash: str

    def signed_by(self, key: DeviceKey) -> str:
        """Return the checkpoint as a line of JSON, with the key's signature and public key."""
        signature = key.sign(_FORMAT, canonical(self.as_dict()))
        proof = {"public_key": key.public_key.hex(), "signature": signature.hex()}
        return canonical({**self.as_dict(), **proof, "format": _FORMAT}) + "\n"

    @classmethod
    def read(cls, data: bytes) -> Self | None:
        """Parse a signed checkpoint. Return None unless its replica's own key signed it."""
        try:
            fields = json.loads(data)
            checkpoint = cls(**{name: fields[name] for name in cls._fields})
            key, signature = bytes.fromhex(fields["public_key"]), bytes.fromhex(fields["signature"])
            signed = is_signed(key, signature, fields["format"], canonical(checkpoint.as_dict()))
        except MALFORMED:
            return None
        own = fields["format"] == _FORMAT and replica_of(key) == checkpoint.replica
        return checkpoint if signed and own else None

    def matches_ledger(self, reader: Reader) -> bool:
        """Return whether the ledger has an event with this hash at this position."""
        event = reader.event(self.replica, self.position)
        return event is not None and event.hash == self.hash


def sealed_length(reader: Reader, replica: str) -> int | None:
    """Return how many events of a chain its replica has sealed.

    The result is None if the chain has no seal, and 0 if its seal is invalid.
    """
    if (stored := reader.seal(replica)) is None:
        return None
    seal = Checkpoint.read(stored.encode())
    return (
        seal.position
        if seal and (seal.principal, seal.replica) == (reader.principal, replica)
        else 0
    )


class Checkpoints:
    """The checkpoint files of a vault, one for each principal and replica."""

    def __init__(self, vault_folder: str) -> None:
        self._vault_folder = vault_folder
        self._folder = os.path.join(vault_folder, CHECKPOINT_FOLDER)
        # What this process signed last for each principal. Identical text needs no signature check.
        self._signed = lru_cache(_MOST_PRINCIPALS)(_no_signatures)

    def paths(self, suffix: str = ".json", principal: str | None = None) -> list[str]:
        """Return the sorted paths of the files with this suffix, optionally of one principal."""
        start = "" if principal is None else os.path.basename(self._stem(principal, ""))
        with file_errors(self._folder):
            names = names_in(self._folder) if os.path.isdir(self._folder) else []
        chosen = (name for name in names if name.startswith(start) and name.endswith(suffix))
        return [os.path.join(self._folder, name) for name in sorted(chosen)]

    def read_all(self, principal: str | None = None) -> dict[str, Checkpoint | None]:
        """Return the checkpoints by path, with None for a file that is not a valid one."""
        with file_errors(self._folder), locked(self._vault_folder):
            files = {path: read_file(path) for path in self.paths(principal=principal)}
        return {path: Checkpoint.read(data) for path, data in files.items() if data is not None}

    def seal(self, writer: Writer, found: int, head: StoredEvent, key: DeviceKey) -> Checkpoint:
        """Sign the chain's new head, store that as its seal, and return the checkpoint.

        If the chain had events beyond its last seal, an `.unsigned` file records their range.

        Args:
            found: The length of the chain before this transaction.
        """
        own = self._recently_signed(writer.principal, writer.seal(key.replica))
        sealed = own.position if own else sealed_length(writer, key.replica) or 0
        if found > sealed:
            # The new seal would vouch for events that this device never wrote.
            path = f"{self._stem(writer.principal, key.replica)}-{sealed + 1}-to-{found}{UNSIGNED}"
            with self._changing(path):
                replace_file(path, "")
        checkpoint = Checkpoint(
            principal=writer.principal, replica=key.replica, position=head.position, hash=head.hash
        )
        signed = checkpoint.signed_by(key)
        writer.set_seal(key.replica, signed)
        self._signed(writer.principal).append((checkpoint, signed))
        return checkpoint

    def advance(self, store: Store, checkpoint: Checkpoint, key: DeviceKey) -> None:
        """Sign one of this replica's checkpoints, and save it as `keep` does."""
        recent = dict(tuple(self._signed(checkpoint.principal)))
        self.keep(store, checkpoint, recent.get(checkpoint) or checkpoint.signed_by(key))

    def signed(self, principal: str, replica: str) -> str | None:
        """Return the unverified text of a chain's checkpoint file, or None if there is none."""
        path = f"{self._stem(principal, replica)}.json"
        with file_errors(path), locked(self._vault_folder):
            data = read_file(path)
        return data.decode(errors="replace") if data else None

    def keep(self, store: Store, checkpoint: Checkpoint, signed: str) -> None:
        """Save a signed checkpoint, unless a valid one at the same or a later position is saved.

        It may be another replica's, once its events are durable here. An existing file that is
        invalid, or that the ledger contradicts, is renamed rather than overwritten.
        """
        stem = self._stem(checkpoint.principal, checkpoint.replica)
        path = f"{stem}.json"
        # All principals share the folder's lock, so query the database before taking it.
        seen, place = self.signed(checkpoint.principal, checkpoint.replica), self._place()
        held = self._authentic(checkpoint.principal, seen) if seen else None
        with store.reading(checkpoint.principal) as reader:
            prefetch(reader, lambda: [c.matches_ledger(reader) for c in (checkpoint, held) if c])
            # The vault may have been replaced since the events were committed.
            if not checkpoint.matches_ledger(reader):
                return
            agreed = held if held and held.matches_ledger(reader) else None
        with self._changing(path):
            if (data := read_file(path)) is not None:
                text = data.decode(errors="replace")
                last = agreed if text == seen else None
                if not last:
                    with store.reading(checkpoint.principal) as reader:
                        last = self._verified(reader, text)
                if not last:
                    os.replace(path, f"{stem}-contradicted-{sha256(data.hex())[:8]}.json")
                elif last.position >= checkpoint.position:
                    return
            update_file(path, signed)
            # It would fail the `verify` of a vault that took this one's place at that very moment.
            if self._place() != place and read_file(path) == signed.encode():
                os.unlink(path)

    def discard(self, principal: str, hashes: Container[str]) -> None:
        """Delete the checkpoints of these events, whose changes have been appended anew."""
        for path, checkpoint in self.read_all(principal).items():
            if checkpoint and checkpoint.hash in hashes:
                with self._changing(path):
                    os.unlink(path)

    def _verified(self, reader: Reader, text: str) -> Checkpoint | None:
        """Return the checkpoint in this text, if it is valid and the ledger agrees with it."""
        last = self._authentic(reader.principal, text)
        return last if last and last.matches_ledger(reader) else None

    def _authentic(self, principal: str, text: str) -> Checkpoint | None:
        """Return the checkpoint in a principal's file, if its replica's own key signed it."""
        return self._recently_signed(principal, text) or Checkpoint.read(text.encode())

    def _recently_signed(self, principal: str, text: str | None) -> Checkpoint | None:
        """Return the checkpoint that this process recently signed as exactly this text, if any."""
        recent = tuple(self._signed(principal))
        return next((each for each, signed in recent if signed == text), None)

    def _place(self) -> tuple[int, int]:
        """Return the device and inode of the vault's folder."""
        with file_errors(self._vault_folder):
            status = os.stat(self._vault_folder)
        return status.st_dev, status.st_ino

    def _stem(self, principal: str, replica: str) -> str:
        """Return the path of a chain's checkpoint file, without its suffix."""
        return os.path.join(self._folder, f"{sha256(principal)[:16]}-{replica[:16]}")

    @contextmanager
    def _changing(self, path: str) -> Iterator[None]:
        """Hold the vault folder's lock, with the checkpoint folder created, to change `path`."""
        with file_errors(path), locked(self._vault_folder):
            make_folder(self._folder, inside=self._vault_folder)
            yield


def _no_signatures(_principal: str) -> deque[tuple[Checkpoint, str]]:
    """Return room for the checkpoint that is being written, and the one before it."""
    return deque(maxlen=2)
