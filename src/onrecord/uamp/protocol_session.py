"""Gives the protocol access to a vault as one agent session, under the usual write gates."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress

from onrecord.ledger.transaction import Transaction
from onrecord.ledger.verified_records import not_found, require
from onrecord.model.digests import digest_of
from onrecord.model.errors import InputError, StoreError
from onrecord.model.foreign import Retry
from onrecord.model.packs import DEFAULT_PACK
from onrecord.model.portable import CORRECTIONS, DERIVED_FROM, Namer, Portable
from onrecord.model.queries import Selection
from onrecord.model.recall import Recall
from onrecord.model.results import Outcome, Record
from onrecord.model.value import Value
from onrecord.model.vocabulary import Freshness, Reason, Status
from onrecord.policy.write_screen import Screened, session_channel
from onrecord.store.interface import Reader
from onrecord.uamp import aliases, portable_forms
from onrecord.uamp.snapshot import ProtocolSnapshot, View
from onrecord.vault import import_batches, rights
from onrecord.vault.handles import handle_parts, watch_of
from onrecord.vault.session import Session
from onrecord.vault.staleness.judge import Staleness
from onrecord.vault.writes.gate import Gate
from onrecord.vault.writes.pipeline import screen_all

_HARMLESS = {Reason.UNSIGNED, Reason.SECRET_REMOVED, Reason.COPIED_DATA}


class IdempotentRequest(Value):
    """The id and digest of a write request, by which a retry of it is recognized."""

    id: str
    digest: str


class ProtocolSession:
    """An agent session whose records are addressed by their UAMP ids."""

    def __init__(self, session: Session, name_of: Namer) -> None:
        self._session, self._name_of = session, name_of
        self._context, self._author = handle_parts(session)
        self._principal = session.principal
        # Aliases given out but not yet stored, since a read does not wait for the write lock.
        self._unsaved: aliases.Unsaved = {}

    @property
    def store_id(self) -> str:
        """The id of this vault and principal, to which a `changes` cursor belongs."""
        return f"store_{digest_of(self._context.key.replica, self._principal)}"

    def close(self) -> None:
        """Store the pending aliases, and end the session."""
        self._save_aliases(wait=True)
        self._session.end()

    @contextmanager
    def reading(self) -> Iterator[ProtocolSnapshot]:
        """Open a snapshot. Afterwards store any new aliases, if that needs no waiting."""
        with self._context.store.reading(self._principal) as reader:
            yield self._snapshot(reader)
        self._save_aliases(wait=False)

    def audit(self, action: str, views: Iterable[View]) -> None:
        """Log that the agent has read these records."""
        ids = (view.named.record.id for view in views)
        self._context.audit_read(self._principal, self._author.actor, action, ids)

    def dead_import(self) -> str | None:
        """Return the batch id of an abandoned import, or None."""
        return import_batches.abandoned(self._context, self._principal)

    def remember(self, portable: Portable, request: IdempotentRequest | None) -> tuple[str, View]:
        """Store a record, and return `stored` or `duplicate` with its view.

        `portable` has its relation targets by UAMP id. A retried request gets its first result
        again.

        Raises:
            InputError: The record is refused, a target does not exist, or the request id was
                reused.
        """
        with self.reading() as ledger_view:
            if done := _earlier_result(ledger_view, request):
                return done
        note = portable_forms.as_note(portable, DEFAULT_PACK)
        state = watch_of(self._session).state
        [screened] = screen_all(
            self._context, self._author, [note], lambda: session_channel(state(), self._principal)
        )
        with self._context.transaction(self._principal) as transaction:
            store = transaction.store
            ledger_view = self._snapshot(store)
            if done := _earlier_result(ledger_view, request):
                return done
            outcome = self._write(transaction, ledger_view, portable, screened)
            if outcome.id:
                result = "duplicate" if Reason.REPEAT in outcome.reasons else "stored"
                view = ledger_view.view(require(store, outcome.id))
                aliases.save(store, self._unsaved)
                if request:
                    retry = Retry(record=outcome.id, digest=request.digest, state=result)
                    store.foreign.add_retry(request.id, retry)
        if not outcome.id:
            refusal = outcome.reasons[-1]
            raise InputError(refusal.value, f"Not stored: {refusal.explanation}.")
        self._unsaved.clear()
        return result, view

    def get(self, name: str) -> View:
        """Return the record with this UAMP id.

        A record that is held only for being unsigned is returned too, so that it can be reviewed.

        Raises:
            InputError: The record is not found, or is held for another reason.
        """
        with self.reading() as ledger_view:
            record = self._find(ledger_view, name, not_found)
            reasons = set(record.reasons)
            unreviewed = record.status is Status.QUARANTINED and Reason.UNSIGNED in reasons
            shown = record.status.admitted or (unreviewed and reasons <= _HARMLESS)
            view = ledger_view.view(record) if shown else None
        if view is None:
            reading = (self._principal, self._author.actor, "get")
            self._context.audit_read(*reading, (), withheld=[record.id])
            raise InputError(Reason.HELD.value, "That record awaits the owner's review.")
        self.audit("get", [view])
        return view

    def recall(self, query: str, limit: int) -> tuple[Recall, dict[str, View]]:
        """Run a recall, and return it with the views of its admitted hits, by local id."""
        # The protocol has no way to mark a hit as weak.
        recall = self._session.recall(query, k=limit, weak=False)
        with self.reading() as ledger_view:
            records = ledger_view.records([hit.id for hit in recall.hits])
            return recall, {i: ledger_view.view(r) for i, r in records.items() if r.status.admitted}

    def freshness(self, ledger_view: ProtocolSnapshot, views: Iterable[View]) -> list[Freshness]:
        """Return, for each view in order, whether its record is stale or current."""
        staleness = Staleness(self._context, ledger_view.reader, self._author)
        causes = (staleness.why(view.named.record) for view in views)
        return [Freshness.STALE if cause else Freshness.CURRENT for cause in causes]

    def _write(
        self,
        transaction: Transaction,
        ledger_view: ProtocolSnapshot,
        portable: Portable,
        screened: Screened,
    ) -> Outcome:
        """Resolve the record's relations to local ids, and pass it to the write gate."""
        portable = portable_forms.as_screened(portable, screened.note.content).retargeted(
            lambda name: self._find(ledger_view, name, _dangling).id
        )
        note = screened.note.replace(
            content=portable_forms.as_content(portable),
            derived_from=portable.targets(DERIVED_FROM),
            supersedes=portable.targets(*CORRECTIONS),
        )
        outcome = Gate(transaction, self._author).admit(screened.replace(note=note))
        if outcome.id and Reason.REPEAT not in outcome.reasons:
            transaction.store.foreign.set_likeness(outcome.id, portable_forms.likeness(portable))
        return outcome

    def _find(
        self, ledger_view: ProtocolSnapshot, name: str, missing: Callable[[], InputError]
    ) -> Record:
        """Return the readable record with this UAMP id, or raise `missing()`."""
        unsaved = (i for i, (alias, _) in self._unsaved.items() if alias.name == name)
        record_id = ledger_view.reader.foreign.named(name) or next(unsaved, "")
        if record := ledger_view.records([record_id]).get(record_id):
            return record
        raise missing()

    def _snapshot(self, reader: Reader) -> ProtocolSnapshot:
        scope = rights.readable(reader, self._author, Selection(projects=self._author.projects))
        names: dict[str, aliases.Known] = {}
        namer = aliases.Naming(self._context, reader, self._name_of, names)
        return ProtocolSnapshot(reader, namer, scope, self._unsaved)

    def _save_aliases(self, *, wait: bool) -> None:
        if self._unsaved:
            with suppress(StoreError):
                with self._context.store.writing(self._principal, wait=wait) as writer:
                    aliases.save(writer, self._unsaved)
                self._unsaved.clear()


def _earlier_result(
    ledger_view: ProtocolSnapshot, request: IdempotentRequest | None
) -> tuple[str, View] | None:
    """Return the result of an earlier request with the same id, or None if there was none."""
    if request is None or (retry := ledger_view.reader.foreign.retry(request.id)) is None:
        return None
    if retry.digest not in (None, request.digest):
        raise InputError("request_id_conflict", "That request id was used for another request.")
    record = ledger_view.records([retry.record]).get(retry.record)
    if record is None or retry.digest is None:
        raise InputError(
            Reason.FORGOTTEN_BEFORE.value, "What that request stored or named has been forgotten."
        )
    return retry.state, ledger_view.view(record)


def _dangling() -> InputError:
    return InputError("dangling_relation", "A relation's target does not exist.")
