"""Implements LangGraph's `BaseStore` on one principal's memory."""

import asyncio
import copy
import logging
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Self

from langgraph.store.base import (
    BaseStore,
    GetOp,
    ListNamespacesOp,
    Op,
    PutOp,
    Result,
    SearchItem,
    SearchOp,
)

from onrecord.integrations.langgraph import items
from onrecord.integrations.langgraph.items import PACK, VaultItem
from onrecord.integrations.langgraph.sessions import Principal, Sessions
from onrecord.integrations.subjects import DELETED, place_of, subject_for
from onrecord.model import inputs, limits
from onrecord.model.display import short
from onrecord.model.errors import InputError
from onrecord.model.results import Outcome, Record
from onrecord.model.vocabulary import Purpose, Status
from onrecord.vault import adapter_api
from onrecord.vault.adapter_api import RecordVerdict
from onrecord.vault.session import Session
from onrecord.vault.vault import Vault

_LOG = logging.getLogger("onrecord")


class VaultStore(BaseStore):
    """A LangGraph store whose writes pass the write gate and whose reads the recall gate.

    No namespace leads to another principal's items. The inherited methods, such as `get`, `put` and
    `search`, go through `batch` and raise its errors.

    Args:
        vault: The open vault.
        principal: A name, or a function that finds it in a run's config. It is validated when the
            store is used.
        agent: The agent name under which reads and writes are recorded.

    Raises:
        InputError: `agent` is not a valid name.
    """

    def __init__(self, vault: Vault, principal: Principal, *, agent: str = "langgraph") -> None:
        self._sessions = Sessions(vault, principal, agent)
        self._purpose = Purpose.ANSWER

    def for_action(self) -> Self:
        """Return a view of this store that shows only what may be the basis of an action."""
        view = copy.copy(self)
        view._purpose = Purpose.ACT
        return view

    def batch(self, ops: Iterable[Op]) -> list[Result]:
        """Run operations in order, and return the result of each.

        Items are returned as `VaultItem`. A `put` that the gate holds logs a warning and waits for
        the owner's review. If an operation fails, the earlier ones are not undone.

        Args:
            ops: LangGraph's get, put, search and list-namespaces operations.

        Raises:
            InputError: The gate refuses a value, a value is not JSON data, a namespace or key looks
                like a credential, or the principal, an operation or a filter is invalid.
            StoreError: The vault cannot be read or written.
        """
        session = self._sessions.current()
        return [self._perform(session, op) for op in ops]

    async def abatch(self, ops: Iterable[Op]) -> list[Result]:
        """Run `batch` in a worker thread, with the same arguments and errors."""
        return await asyncio.to_thread(self.batch, list(ops))

    def _perform(self, session: Session, op: Op) -> Result:
        match op:
            case PutOp():
                self._put(session, op)
                return None
            case GetOp():
                found = _stored_at(session, subject_for((*op.namespace, op.key)))
                return next(iter(self._show(session, found, 0, 1)), None)
            case SearchOp():
                return self._search(session, op)
            case ListNamespacesOp():
                return self._namespaces(session, op)
        raise InputError("invalid_type", "Give a get, put, search or list operation.")

    def _put(self, session: Session, op: PutOp) -> None:
        """Store or delete an item through the write gate.

        A deletion is a revision too, so that a caller cannot remove what it could not replace. Once
        it is admitted, the owner is asked to forget the record.
        """
        subject = subject_for((*op.namespace, op.key))
        if adapter_api.without_secrets(subject) != subject:
            raise InputError("secret_in_name", "The key looks like a credential. Use another.")
        current = next(iter(_stored_at(session, subject)), None)
        if op.value is None and (current is None or current.text == DELETED):
            return
        text = DELETED if op.value is None else items.text_for(op.value)
        outcome = adapter_api.remember_verbatim(
            session, current.id if current else None, text=text, pack=PACK, subject=subject
        )
        _report(outcome)
        if op.value is None and outcome.id and outcome.status is Status.ACTIVE:
            session.request_forget(outcome.id)

    def _search(self, session: Session, op: SearchOp) -> list[SearchItem]:
        records = self._ranked(op.query) if op.query else adapter_api.in_use(session, PACK)
        prefix = tuple(op.namespace_prefix)
        wanted = (
            record
            for record in records
            if place_of(record)[:-1][: len(prefix)] == prefix
            and items.satisfies(items.value_of(record), op.filter or {})
        )
        return self._show(session, wanted, op.offset, op.limit)

    def _ranked(self, query: str) -> Iterator[Record]:
        """Yield the records that match a query, best first.

        The unwatched session searches, so that the reader is not exposed by matches it is never
        shown.
        """
        finder = self._sessions.unwatched()
        for offset in range(0, limits.HIT_OFFSET + 1, limits.HITS):
            found = finder.recall(
                query, purpose=self._purpose, k=limits.HITS, pack=PACK, offset=offset
            )
            rulings = adapter_api.gate_records(
                finder, [hit.id for hit in found.hits if not hit.weak], self._purpose
            )
            yield from (ruling.record for ruling in rulings.values() if ruling.record)
            if not found.omitted:
                return

    def _namespaces(self, session: Session, op: ListNamespacesOp) -> list[tuple[str, ...]]:
        """List the matching namespaces that have an item that passes the recall gate.

        A namespace is text that the agent sees, so listing it counts as reading its most trusted
        item.
        """
        best: dict[tuple[str, ...], Record] = {}
        for record in self._passing(session, adapter_api.in_use(session, PACK), {}):
            namespace = place_of(record)[:-1]
            if all(items.fits(namespace, condition) for condition in op.match_conditions or ()):
                known = best.setdefault(namespace[: op.max_depth], record)
                if record.trust.outranks(known.trust):
                    best[namespace[: op.max_depth]] = record
        page = sorted(best)[op.offset : op.offset + op.limit]
        self._log_read(session, [best[namespace] for namespace in page], {})
        return page

    def _show(
        self, session: Session, records: Iterable[Record], offset: int, limit: int
    ) -> list[SearchItem]:
        """Return one page of the records that pass the recall gate as items, and log the read."""
        withheld: dict[str, RecordVerdict] = {}
        first, most = (inputs.number(n, "limit and offset", 0, 1 << 40) for n in (offset, limit))
        page = list(islice(self._passing(session, records, withheld), first, first + most))
        self._log_read(session, page, withheld)
        return [VaultItem(record) for record in page]

    def _log_read(
        self, session: Session, shown: list[Record], withheld: dict[str, RecordVerdict]
    ) -> None:
        """Log a read, and expose the thread if a record that was shown is not vouched for."""
        if not all(record.trust.vouched for record in shown):
            self._sessions.expose_thread()
        rulings = {record.id: RecordVerdict(record=record) for record in shown}
        adapter_api.report_shown(session, rulings | withheld, self._purpose)

    def _passing(
        self, session: Session, records: Iterable[Record], withheld: dict[str, RecordVerdict]
    ) -> Iterator[Record]:
        """Yield the undeleted items' records that pass the gate, and add others to `withheld`."""
        for record in records:
            if record.text != DELETED and place_of(record):
                ruling = adapter_api.gate_records(session, [record.id], self._purpose)[record.id]
                if ruling.record:
                    yield ruling.record
                else:
                    withheld[record.id] = ruling


def _stored_at(session: Session, subject: str) -> tuple[Record, ...]:
    return adapter_api.in_use(session, PACK, subject)


def _report(outcome: Outcome) -> None:
    """Raise `InputError` for a refused write, and log a warning for a held one.

    `put` returns nothing. A held item waits for the owner, but a refused one would be lost
    unnoticed.
    """
    why = "; ".join(reason.explanation for reason in outcome.reasons)
    if outcome.id is None:
        raise InputError("rejected", f"The item was not stored: {why}. Store something else.")
    if outcome.status.held:
        _LOG.warning("Item %s is held: %s. Run `onrecord review`.", short(outcome.id), why)
