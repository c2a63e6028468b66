"""Signed statements of how long each chain is, kept outside the database.

What remains of a chain after its tail is cut, or an old file is put back, is a valid chain.
Only a checkpoint shows the loss. A checkpoint is written after its events are durable, never
goes back, and is never overwritten by a chain that contradicts it.

The same statement is committed with each write as the chain's seal. A crash can leave events
without a checkpoint, but never without a seal, so events beyond the seal came from elsewhere.
"""

import json
import os
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Self

from onrecord.files.atomic import replace_file, update_file
from onrecord.files.folders import make_folder
from onrecord.files.locks import locked
from onrecord.files.os_failures import file_errors
from onrecord.files.reads import read_file
from onrecord.ledger.device_key import DeviceKey, is_signed, replica_of
from onrecord.model.canonical import MALFORMED, canonical, sha256
from onrecord.model.events import StoredEvent
from onrecord.model.value import Value
from onrecord.store.interface import Reader, Store, Writer

CHECKPOINT_FOLDER = "checkpoints"
UNSIGNED = ".unsigned"

_FORMAT = "onrecord-checkpoint/1"


class Checkpoint(Value):
    principal: str
    replica: str
    position: int
    hash: str

    def signed_by(self, key: DeviceKey) -> str:
        signature = key.sign(_FORMAT, canonical(self.as_dict()))
        proof = {"public_key": key.public_key.hex(), "signature": signature.hex()}
        return canonical({**self.as_dict(), **proof, "format": _FORMAT}) + "\n"

    @classmethod
    def read(cls, data: bytes) -> Self | None:
        """None unless the replica's own key signed exactly this."""
        try:
            fields = json.loads(data)
            checkpoint = cls(**{name: fields[name] for name in cls._fields})
            key, signature = bytes.fromhex(fields["public_key"]), bytes.fromhex(fields["signature"])
            signed = is_signed(key, signature, fields["format"], canonical(checkpoint.as_dict()))
        except MALFORMED:
            return None
        own = fields["format"] == _FORMAT and replica_of(key) == checkpoint.replica
        return checkpoint if signed and own else None

    def holds_in(self, reader: Reader) -> bool:
        event = reader.event(self.replica, self.position)
        return event is not None and event.hash == self.hash


def sealed_length(reader: Reader, replica: str) -> int | None:
    """How many of the chain's events its replica has signed. None if it has no seal at all."""
    if (stored := reader.seal(replica)) is None:
        return None
    seal = Checkpoint.read(stored.encode())
    return (
        seal.position
        if seal and (seal.principal, seal.replica) == (reader.principal, replica)
        else 0
    )


class Checkpoints:
    def __init__(self, vault_folder: str) -> None:
        self._vault_folder = vault_folder
        self._folder = os.path.join(vault_folder, CHECKPOINT_FOLDER)
        # What this process signed last. Met again to the byte, it needs no check.
        self._signed: deque[tuple[Checkpoint, str]] = deque(maxlen=2)

    def paths(self, suffix: str = ".json", principal: str | None = None) -> list[str]:
        start = "" if principal is None else os.path.basename(self._stem(principal, ""))
        with file_errors(self._folder):
            names = os.listdir(self._folder) if os.path.isdir(self._folder) else []
        chosen = (name for name in names if name.startswith(start) and name.endswith(suffix))
        return [os.path.join(self._folder, name) for name in sorted(chosen)]

    def read_all(self, principal: str | None = None) -> dict[str, Checkpoint | None]:
        """By path, with None for a file that is not a valid checkpoint."""
        with file_errors(self._folder), locked(self._vault_folder):
            files = {path: read_file(path) for path in self.paths(principal=principal)}
        return {path: Checkpoint.read(data) for path, data in files.items() if data is not None}

    def seal(self, writer: Writer, found: int, head: StoredEvent, key: DeviceKey) -> Checkpoint:
        """Sign the new head. `found` is how long the chain was before this transaction."""
        own = self._own(writer.seal(key.replica))
        ours = own and own.principal == writer.principal
        sealed = own.position if own and ours else sealed_length(writer, key.replica) or 0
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
        self._signed.append((checkpoint, signed))
        return checkpoint

    def advance(self, store: Store, checkpoint: Checkpoint, key: DeviceKey) -> None:
        signed = dict(tuple(self._signed)).get(checkpoint) or checkpoint.signed_by(key)
        self.keep(store, checkpoint, signed)

    def signed(self, principal: str, replica: str) -> str | None:
        path = f"{self._stem(principal, replica)}.json"
        with file_errors(path), locked(self._vault_folder):
            data = read_file(path)
        return data.decode(errors="replace") if data else None

    def keep(self, store: Store, checkpoint: Checkpoint, signed: str) -> None:
        """It may be another replica's, once its events are durable here."""
        stem = self._stem(checkpoint.principal, checkpoint.replica)
        path = f"{stem}.json"
        # The folder's lock is every principal's, so a server is asked before that is taken.
        seen = self.signed(checkpoint.principal, checkpoint.replica)
        held = self._holding(store, checkpoint.principal, seen) if seen else None
        with self._changing(path):
            if (data := read_file(path)) is not None:
                text = data.decode(errors="replace")
                last = (
                    held
                    if held and text == seen
                    else self._holding(store, checkpoint.principal, text)
                )
                if not last:
                    os.replace(path, f"{stem}-contradicted-{sha256(data.hex())[:8]}.json")
                elif last.position >= checkpoint.position:
                    return
            update_file(path, signed)

    def _holding(self, store: Store, principal: str, text: str) -> Checkpoint | None:
        """The checkpoint in this text, if it is valid and the ledger agrees with it."""
        last = self._own(text) or Checkpoint.read(text.encode())
        with store.reading(principal) as reader:
            return last if last and last.holds_in(reader) else None

    def _own(self, text: str | None) -> Checkpoint | None:
        return next((each for each, signed in tuple(self._signed) if signed == text), None)

    def _stem(self, principal: str, replica: str) -> str:
        return os.path.join(self._folder, f"{sha256(principal)[:16]}-{replica[:16]}")

    @contextmanager
    def _changing(self, path: str) -> Iterator[None]:
        with file_errors(path), locked(self._vault_folder):
            make_folder(self._folder)
            yield
