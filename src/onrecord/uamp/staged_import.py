"""Stages an import's records in short transactions, and then commits them all in one.

A staged record is in the ledger, but has no effect until its batch's commit is there too. So other
writers are not starved, and neither a reader nor a crash can see an import half done.
"""

import time
from collections.abc import Callable, Iterable, Iterator, Mapping

from onrecord.ledger.effective_events import PendingChange
from onrecord.ledger.tombstones import Tombstones
from onrecord.ledger.transaction import Transaction
from onrecord.model.events import Action, Change
from onrecord.model.imports import IMPORT_AGENT
from onrecord.model.keys import Key
from onrecord.model.packs import DEFAULT_PACK
from onrecord.model.portable import Arrival, Namer
from onrecord.model.records import Standing, agent_actor
from onrecord.model.sessions import Author
from onrecord.model.value import Value
from onrecord.model.vocabulary import Basis, Reason, Trust
from onrecord.policy.directives.detector import find_steering
from onrecord.policy.write_screen import Channel, Screened
from onrecord.store.interface import BATCH_GAP_SECONDS, Reader
from onrecord.store.spool import Spool
from onrecord.uamp.intake import Intake, IntakeResult, StagedRecord
from onrecord.uamp.portable_forms import as_note
from onrecord.vault import import_batches
from onrecord.vault.context import Context
from onrecord.vault.integrity.bulk_update import BulkUpdate
from onrecord.vault.writes.pipeline import screen_all

_CHANNEL = Channel(trust=Trust.REPORTED, basis=Basis.IMPORTED)
_WRITER = agent_actor(IMPORT_AGENT)
# Fewer than in a bulk write, since each costs several times as much under the write lock.
_BATCH_LOOKUPS = 50
_BATCH_CHARACTERS = 1 << 20


class BundleImportTerms(Value):
    """The trusted keys and the options under which a bundle is imported."""

    keys: Mapping[str, Key]
    accept_unsigned: bool
    pack: str | None
    name_of: Namer


def import_arrivals(
    context: Context,
    author: Author,
    arrivals: Iterable[Arrival],
    terms: BundleImportTerms,
    report: Callable[[Arrival, IntakeResult], None],
) -> None:
    """Import all of the arrivals or none, calling `report` with each outcome.

    Each arrival must come after its relation targets.
    """
    author = author.replace(actor=_WRITER)
    tombstones = Tombstones(context.key, author.principal)
    with (
        import_batches.opened(context, author.principal) as batch,
        Spool[StagedRecord]() as landed,
        Spool[None]() as touched,
    ):
        for some in _in_batches(arrivals):
            screened = _screen(context, author, some, terms.pack)
            with context.transaction(author.principal) as transaction:
                intake = Intake(transaction, batch, terms.name_of, tombstones, landed, touched)
                for arrival, note in zip(some, screened, strict=True):
                    key = terms.keys[arrival.signer] if arrival.signer else None
                    if intake_result := intake.take(arrival, note, key, terms.accept_unsigned):
                        report(arrival, intake_result)
            time.sleep(BATCH_GAP_SECONDS)
        if len(touched):
            _ImportCommit(batch, touched).run(context, author.principal)


class _ImportCommit(BulkUpdate):
    """The `BulkUpdate` that commits an import batch, which makes its records visible."""

    def __init__(self, batch: str, touched: Spool[None]) -> None:
        super().__init__(PendingChange(batch=batch))
        self._batch, self._touched = batch, touched

    def prepare(self, reader: Reader, standings: Spool[Standing]) -> None:
        for ids in self._touched.pages():
            self.predict_standings(reader, ids, standings)

    def apply(self, transaction: Transaction) -> None:
        transaction.append(Change(action=Action.COMMIT, actor=_WRITER, batch=self._batch))
        transaction.store.foreign.set_open_import(None)


def _in_batches(arrivals: Iterable[Arrival]) -> Iterator[list[Arrival]]:
    """Group arrivals into batches that are bounded by text size and by lookups.

    One record can have a megabyte of text, or hundreds of targets to look up.
    """
    batch: list[Arrival] = []
    characters = lookups = 0
    for arrival in arrivals:
        batch.append(arrival)
        characters += len(arrival.portable.content.text) + sum(map(len, arrival.portable.entities))
        lookups += 1 + len(arrival.portable.relations)
        if lookups >= _BATCH_LOOKUPS or characters >= _BATCH_CHARACTERS:
            yield batch
            batch, characters, lookups = [], 0, 0
    if batch:
        yield batch


def _screen(
    context: Context, author: Author, arrivals: list[Arrival], pack: str | None
) -> list[Screened]:
    portables = [arrival.portable for arrival in arrivals]
    notes = [as_note(p, pack or (p.mark.pack if p.mark else DEFAULT_PACK)) for p in portables]
    return list(map(_with_labels_screened, screen_all(context, author, notes, lambda: _CHANNEL)))


def _with_labels_screened(screened: Screened) -> Screened:
    """Add any steering text that is found in the record's labels to the screening result.

    Other importers generate their own labels, but a bundle's labels come from the sender.
    """
    content = screened.note.content
    # An origin of one word is a file's name or a URL, which would be misread as an instruction.
    origin = content.origin if len((content.origin or "").split()) > 1 else None
    labels = content.replace(origin=origin).labels().values()
    found = {Reason(kind) for label in labels for kind in find_steering(label)}
    return screened.replace(steering=screened.steering | found) if found else screened
