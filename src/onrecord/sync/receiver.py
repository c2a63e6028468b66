"""Adds the discovered batches to the ledger, holding one in memory at a time."""

import time
from collections.abc import Collection, Iterator, Sequence

from onrecord.ledger import awaited_records
from onrecord.ledger.checkpoints import Checkpoint
from onrecord.model.events import CHAIN_START, Action, Event, Role
from onrecord.store.interface import BATCH_GAP_SECONDS
from onrecord.sync import decisions, wire_format
from onrecord.sync.exchange_journal import Journal
from onrecord.sync.exchange_link import ExchangeLink
from onrecord.sync.file_discovery import Discovery
from onrecord.sync.problems import UnusableError
from onrecord.sync.signed_manifests import Batch
from onrecord.vault.context import Context
from onrecord.vault.integrity import replication, trusted_keys
from onrecord.vault.integrity.replication import ChainEntry

# Sync is background work, so it holds the write lock for less time than a bulk write does.
EVENTS_AT_ONCE = 50

_Pairs = Sequence[tuple[Event, ChainEntry]]


class Receiver:
    """Receives the batches that a `Discovery` found. `received` counts the new events."""

    def __init__(self, link: ExchangeLink, found: Discovery) -> None:
        self._link, self._found = link, found
        by_place = sorted(found.offers.items(), key=lambda offer: (offer[1].first, offer[0]))
        self._waiting = dict(by_place)
        self._proven: set[tuple[str, int, str]] = set()
        self._lengths = link.lengths()
        with link.context.store.reading(link.principal) as reader:
            self._awaited = awaited_records.records(reader)
        self.received = 0

    def run(self) -> None:
        """Add every batch that can be added, and report those that are blocked.

        Chains depend on each other, so it makes further passes for as long as any chain grows.
        """
        self._prove()
        blocked: dict[str, str] = {}
        before = None
        while self._waiting and before != self.received:
            before = self.received
            blocked = {name: code for name in list(self._waiting) if (code := self._try(name))}
        for head in self._link.heads.values() if self.received else ():
            self._found.look_for_forks(head)
        for name, code in blocked.items():
            self._link.report(code, name)
        self._report_missing_chains({self._waiting[name].replica for name in blocked})

    def _prove(self) -> None:
        """Find the batches that their chain's own signature covers.

        A signed end also covers the relayed batches before it, through their hash links.
        """
        offers = sorted(self._waiting.items(), key=lambda offer: -offer[1].last)
        self._proven = {_end_of(batch) for _, batch in offers if batch.proof}
        unproven = {_end_of(batch) for _, batch in offers} - self._proven
        for name, batch in offers:
            start = (batch.replica, batch.first - 1, batch.previous)
            if start in unproven and start not in self._proven and _end_of(batch) in self._proven:
                try:
                    self._read(name, batch)
                    self._proven.add(start)
                except UnusableError as error:
                    self._refuse(name, error.code)

    def _try(self, name: str) -> str | None:
        """Receive or refuse a batch. Return a problem code only if it has to wait."""
        batch = self._waiting[name]
        if self._link.journal["forks"].keys() & {batch.author, batch.replica}:
            return None
        try:
            if code := self._take(name, batch):
                return code
            self._found.settle(name, batch)
            del self._waiting[name]
        except UnusableError as error:
            self._refuse(name, error.code)
        return None

    def _take(self, name: str, batch: Batch) -> str | None:
        """Check a batch against the ledger and store what is new. Return why it waits, or None."""
        link, length = self._link, self._lengths.get(batch.replica, 0)
        if batch.last <= length:
            self._require_agreement(batch, batch.last, batch.hash)
            if self._awaited:
                self._fill_in(self._read(name, batch))
        else:
            proven = _end_of(batch) in self._proven
            if code := decisions.obstacle(link.keyring, batch, length, proven=proven):
                return code
            pairs = self._read(name, batch)
            known, new = pairs[: length + 1 - batch.first], pairs[length + 1 - batch.first :]
            self._require_agreement(batch, length, new[0][0].previous)
            self._fill_in(known)
            if code := self._add(batch, new):
                return code
        if proof := batch.proof:
            self._keep_checkpoint(proof)
        return None

    def _add(self, batch: Batch, new: _Pairs) -> str | None:
        """Store the new events whose dependencies are here. Return why the rest wait, or None."""
        link = self._link
        behind = decisions.outstanding(batch, self._lengths)
        events = [event for event, _ in new]
        ready = decisions.ready_count(events, self._known(events).__contains__) if behind else None
        if ready != 0 and link.keyring.key_of(batch.replica) is None:
            trusted_keys.note_relay(link.context, link.principal, batch.replica, batch.key_id)
        self._note_outlived(events[:ready])
        for number, some in enumerate(_transactions(new[:ready])):
            time.sleep(BATCH_GAP_SECONDS if number else 0)
            self._absorb(some)
            self._lengths[batch.replica] = some[-1].event.position
            self.received += len(some)
        if self._lengths.get(batch.replica) == batch.last:
            return None
        revoked = any(map(link.keyring.is_revoked, behind))
        return "revoked_dependency" if revoked else "missing_dependency"

    def _absorb(self, entries: list[ChainEntry]) -> None:
        """Store entries in one transaction, and note records that now have rival revisions."""
        link = self._link
        replaced = replication.absorb(link.context, link.principal, entries)
        note_contested(link.context, link.principal, link.journal, replaced)
        if any(entry.record is None for entry in entries):
            with link.context.store.reading(link.principal) as reader:
                self._awaited = awaited_records.records(reader)

    def _note_outlived(self, events: list[Event]) -> None:
        """Note arriving revisions of records that this device has already forgotten.

        A forget reports the later versions that it leaves, but could not report these.
        """
        link = self._link
        changes = [e.change for e in events if e.change.replaces and replication.written_by(e)]
        targets = {target for change in changes for target in change.replaces}
        if not targets:
            return
        with link.context.store.reading(link.principal) as reader:
            stored = reader.events_naming(targets, (Role.SUBJECT,))
        ours = (
            Event.decode(row.encoded).change for row in stored if row.replica == link.keyring.own
        )
        forgotten = {change.record for change in ours if change.action is Action.FORGET}
        late = {c.record for c in changes if c.record and not forgotten.isdisjoint(c.replaces)}
        link.journal["outlived"] = sorted({*link.journal["outlived"], *late})

    def _fill_in(self, known: _Pairs) -> None:
        """Store the previously withheld records of events that are already in the ledger.

        Such text needs no signature of its own, because its digest is in the chain.
        """
        late = [(event, e) for event, e in known if e.record and e.record.id in self._awaited]
        for some in _transactions(late):
            self._absorb(some)
        self._awaited -= {event.change.record for event, _ in late}

    def _known(self, events: list[Event]) -> set[str | None]:
        """Return the records that the events depend on and that the ledger has events for."""
        needed = {record_id for event in events for record_id in decisions.needed_by(event)}
        with self._link.context.store.reading(self._link.principal) as reader:
            stored = reader.events_naming(needed, (Role.SUBJECT,))
        return {Event.decode(row.encoded).change.record for row in stored}

    def _require_agreement(self, batch: Batch, position: int, claimed: str) -> None:
        """Raise `UnusableError` unless the ledger has the claimed hash at that position.

        A mismatch that the chain's own unrevoked key has signed is recorded as a fork.
        """
        link = self._link
        with link.context.store.reading(link.principal) as reader:
            held = reader.event(batch.replica, position)
        if claimed == (held.hash if held else CHAIN_START):
            return
        if (proof := batch.proof) and not link.keyring.is_revoked(batch.replica):
            self._found.note_fork(batch.replica, proof)
            raise UnusableError("fork")
        raise UnusableError("contradicts")

    def _keep_checkpoint(self, proof: str) -> None:
        """Store a signed checkpoint, so `verify` can detect truncation and relays prove origin."""
        if checkpoint := Checkpoint.read(proof.encode()):
            self._link.context.checkpoints.keep(self._link.context.store, checkpoint, proof)

    def _read(self, name: str, batch: Batch) -> _Pairs:
        """Reread a batch and return its entries, refusing it if its manifest has changed."""
        manifest, body = self._link.open(name)
        if manifest != batch:
            raise UnusableError("damaged")
        return wire_format.decode(batch, body)

    def _refuse(self, name: str, code: str) -> None:
        del self._waiting[name]
        if code != "fork":
            self._found.refuse(name, code)

    def _report_missing_chains(self, named: set[str]) -> None:
        """Report chains that a head shows to be longer, but whose batch files have not come."""
        link = self._link
        for replica in decisions.lacking(link.keyring, self._lengths, link.heads.values()):
            if replica not in {*named, *link.journal["forks"]}:
                revoked = link.keyring.is_revoked(replica)
                code = "revoked_dependency" if revoked else "missing_dependency"
                link.report(code, link.keyring.name_of(replica))


def note_contested(
    context: Context, principal: str, journal: Journal, replaced: Collection[str]
) -> None:
    """Note in the journal those of the replaced records that now have rival revisions."""
    with context.store.reading(principal) as reader:
        standings = reader.standings(replaced)
    contested = {i for i, standing in standings.items() if len(standing.replaced_by) > 1}
    journal["contested"] = sorted({*journal["contested"], *contested})


def _end_of(batch: Batch) -> tuple[str, int, str]:
    return batch.replica, batch.last, batch.hash


def _transactions(pairs: _Pairs) -> Iterator[list[ChainEntry]]:
    """Split entries into short transactions, so that no save has to wait long.

    An import's commit gets a transaction of its own, which keeps that one short too.
    """
    some: list[ChainEntry] = []
    for event, entry in pairs:
        alone = event.change.action is Action.COMMIT
        if some and (alone or len(some) == EVENTS_AT_ONCE):
            yield some
            some = []
        if alone:
            yield [entry]
        else:
            some.append(entry)
    if some:
        yield some
