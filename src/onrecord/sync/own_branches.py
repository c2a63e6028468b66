"""Finds, in the shared folders, the events that this device's key signed and its ledger lacks.

A branch is followed backwards by its hashes from a checkpoint that the key signed. So it does not
matter who wrote the files that hold it.
"""

import json
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from datetime import datetime
from typing import NamedTuple

from onrecord.ledger.checkpoints import Checkpoint
from onrecord.ledger.device_key import key_id_of
from onrecord.sync import decisions, wire_format
from onrecord.sync.batch_builder import ledger_mismatch_error
from onrecord.sync.exchange_link import ExchangeLink
from onrecord.sync.problems import UnusableError
from onrecord.sync.signed_manifests import Batch, BatchManifest
from onrecord.vault.integrity.own_chain import Branch, Pairs


class _File(NamedTuple):
    link: ExchangeLink
    name: str
    manifest: BatchManifest

    def events(self, last: int) -> Pairs:
        """Return the batch's events up to a position, or none if it is unusable or has changed."""
        with suppress(UnusableError):
            batch, body = self.link.open(self.name)
            if isinstance(batch, Batch) and batch == self.manifest:
                return wire_format.decode(batch, body)[: last + 1 - batch.first]
        return []


class Found(NamedTuple):
    """A whole branch, with its length and the time of its latest event."""

    branch: Branch
    events: int
    latest: datetime


class OwnBranches:
    """What the files of some exchanges say about this device's chain.

    Args:
        listings: Each exchange, with the names of its files.
        evidence: Signed checkpoints that earlier runs have seen.

    Attributes:
        strange: The checkpoints that the ledger does not match, each with its text.
    """

    def __init__(
        self, listings: Sequence[tuple[ExchangeLink, Iterable[str]]], evidence: Iterable[str]
    ) -> None:
        link = listings[0][0]
        self._store, self._principal = link.context.store, link.principal
        self._own = link.keyring.own
        self._public_keys: dict[str, str] = {}
        self._signed: list[tuple[_File, Checkpoint]] = []
        self._batches: list[tuple[_File, Batch]] = []
        texts = {c: text for text in evidence if (c := Checkpoint.read(text.encode()))}
        for file in _manifests(listings):
            manifest, signed = file.manifest, file.manifest.checkpoints()
            signers = (json.loads(text)["public_key"] for text in signed.values())
            for key in map(bytes.fromhex, (manifest.sender, *manifest.revoked, *signers)):
                self._public_keys[key_id_of(key)] = key.hex()
            if decisions.refusal(file.link.keyring, manifest) is None:
                texts |= signed
                self._signed += ((file, c) for c in signed if c.replica == self._own)
                if isinstance(manifest, Batch) and manifest.replica == self._own:
                    self._batches.append((file, manifest))
        # This device's own copies first: they hold the most text.
        self._batches.sort(key=lambda each: (each[1].author != self._own, each[1].first))
        with self._store.reading(self._principal) as reader:
            own = (c for c in texts if (c.replica, c.principal) == (self._own, self._principal))
            self.strange = {c: texts[c] for c in own if not c.matches_ledger(reader)}

    def branch_to(self, end: Checkpoint) -> Found | None:
        """Return the branch that ends at a checkpoint, or None if a part of it has not arrived."""
        position, wanted = end.position, end.hash
        parts: list[tuple[_File, int, int]] = []
        times = []
        while position and not self._is_held(position, wanted):
            if not (found := self._part_ending(position, wanted)):
                return None
            file, pairs = found
            first = pairs[0][0]
            parts.append((file, first.position, position))
            times.append(max(event.at for event, _ in pairs))
            position, wanted = first.position - 1, first.previous

        def read() -> Iterator[Pairs]:
            for file, first, last in reversed(parts):
                if not (pairs := file.events(last)):
                    raise ledger_mismatch_error()
                yield pairs[first - last - 1 :]

        branch = Branch(shared=position, read=read, public_keys=self._public_keys)
        return Found(branch, end.position - position, max(times))

    def holders(self, shared: int) -> tuple[set[str], set[str]]:
        """Return the devices whose files show the ledger's events after `shared`, and others."""
        later = [(file.manifest.author, c) for file, c in self._signed if c.position > shared]
        ours = {author for author, checkpoint in later if checkpoint not in self.strange}
        return ours, {author for author, checkpoint in later if checkpoint in self.strange}

    def delete_own(self, hashes: Collection[str]) -> None:
        """Delete the files that this device's key wrote and that sign one of these events."""
        for file, checkpoint in self._signed:
            if checkpoint.hash in hashes and file.manifest.author == self._own:
                file.link.folder.delete(file.name)

    def _is_held(self, position: int, wanted: str) -> bool:
        with self._store.reading(self._principal) as reader:
            held = reader.event(self._own, position)
        return held is not None and held.hash == wanted

    def _part_ending(self, position: int, wanted: str) -> tuple[_File, Pairs] | None:
        """Return a file with this event, and the events up to it there that the ledger lacks."""
        for file, batch in self._batches:
            pairs = file.events(position) if batch.first <= position <= batch.last else []
            if pairs and pairs[-1][1].event.hash == wanted:
                return file, [p for p in pairs if not self._is_held(p[0].position, p[1].event.hash)]
        return None


def _manifests(listings: Iterable[tuple[ExchangeLink, Iterable[str]]]) -> Iterator[_File]:
    """Yield the files that are validly signed, by anyone."""
    for link, names in listings:
        for name in names:
            with suppress(UnusableError):
                yield _File(link, name, link.open(name)[0])
