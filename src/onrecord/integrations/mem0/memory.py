"""Mem0's interface, with the write gate before it and the recall gate after it."""

from collections.abc import Callable, Iterable, Mapping
from functools import cache, partial
from inspect import iscoroutinefunction
from typing import Any

from onrecord.integrations.mem0.row_gate import show
from onrecord.integrations.mem0.row_links import Links, admitted, provenance_of
from onrecord.integrations.mem0.rows import (
    LINK,
    Row,
    clean_metadata,
    link_of,
    principal_of,
    read_messages,
    widening,
)
from onrecord.model import inputs, limits
from onrecord.model.errors import InputError
from onrecord.model.results import Outcome, to_json
from onrecord.model.vocabulary import Purpose, Reason, Source
from onrecord.vault.adapter_api import Handle, rule_on, unwatched
from onrecord.vault.owner import Owner
from onrecord.vault.session import Session
from onrecord.vault.vault import Vault

_SOURCES = {"user": Source.USER, "assistant": Source.AGENT}


class GuardedMemory:
    """Wraps a `mem0.Memory`. It has the owner's rights, so never hand it to a model.

    `by` names who is writing or reading: a `Session`, or the `Owner`, of the user's principal.
    Without it nothing vouches for a write. Arguments that are not named here go to Mem0.
    """

    def __init__(self, memory: Any, vault: Vault, *, agent: str = "mem0") -> None:
        if not hasattr(memory, "vector_store") or iscoroutinefunction(memory.add):
            raise InputError("invalid_type", "Give a mem0.Memory, not its async or hosted client.")
        self._memory, self._vault, self._agent = memory, vault, inputs.name(agent, "agent")

    def add(
        self,
        messages: str | Mapping[str, Any] | list[Any],
        *,
        by: Handle | None = None,
        source: str | None = None,
        subject: str | None = None,
        derived_from: Iterable[str] = (),
        secret: bool = False,
        metadata: Mapping[str, Any] | None = None,
        **options: Any,
    ) -> dict[str, list[Any]]:
        """Gate each message, and give Mem0 those that pass. `outcomes` has the gate's verdicts."""
        links, metadata = self._links(options, by), clean_metadata(metadata)
        if options.get("memory_type"):
            raise InputError("unknown_field", "Add the summary as text, without a memory_type.")
        claimed = None if source is None else inputs.choice(source, Source, "source")
        parents = inputs.strings(derived_from, "derived_from")
        note: Row = {"subject": subject, "secret": secret, "derived_from": parents}
        note |= {"provenance": provenance_of(options)}
        added, outcomes = [], []
        for message in read_messages(messages):
            origin = claimed or _SOURCES.get(message["role"], Source.TOOL)
            outcome = _write(by, links.session, message["content"], origin, note)
            outcomes.append(to_json(outcome))
            if admitted(outcome):
                # One call for each message, so that every row names exactly one record.
                gated = message | {"content": outcome.text or message["content"]}
                linked = metadata | {LINK: outcome.id}
                added += self._memory.add([gated], metadata=linked, **options)["results"]
        return {"results": added, "outcomes": outcomes}

    def search(
        self, query: str, *, purpose: str = Purpose.ANSWER, by: Handle | None = None, **options: Any
    ) -> dict[str, list[Row]]:
        """Mem0's `results`, each with its trust, and the ids that were `withheld`."""
        return self._read(partial(self._memory.search, query), purpose, by, **options)

    def get_all(
        self, *, purpose: str = Purpose.ANSWER, by: Handle | None = None, **options: Any
    ) -> dict[str, list[Row]]:
        """As `search`, without a query."""
        return self._read(self._memory.get_all, purpose, by, **options)

    def get(
        self, memory_id: str, *, purpose: str = Purpose.ANSWER, by: Handle | None = None
    ) -> Row | None:
        """None if there is no such row, or if it is withheld."""
        rows = list(filter(None, [self._memory.get(memory_id)]))
        shown = show([rows], 1, inputs.choice(purpose, Purpose, "purpose"), self._reader(by))
        return next(iter(shown["results"]), None)

    def update(
        self,
        memory_id: str,
        text: str | None = None,
        metadata: Mapping[str, Any] | None = None,
        *,
        by: Handle | None = None,
        **options: Any,
    ) -> dict[str, Any]:
        """Offer a correction. If the gate holds it, the row stays as it was."""
        row, older_name = self._row(memory_id, by), options.pop("data", None)
        text = older_name if text is None else text
        cleaned = None if metadata is None else clean_metadata(metadata)
        if text is None:
            return dict(self._memory.update(memory_id, metadata=cleaned, **options))
        links = self._links(row, by)
        record = links.record(link_of(row))
        if record:
            outcome = (by or links.session).revise(record.id, text)
        else:
            note = {"provenance": provenance_of(row)}
            outcome = _write(by, links.session, text, Source.USER, note)
        if not admitted(outcome):
            return {"message": f"Not updated: {outcome.status}.", "outcome": to_json(outcome)}
        if record and record.id != outcome.id:
            links.release_others(row, record)
        linked = (cleaned or {}) | {LINK: outcome.id}
        reply = self._memory.update(memory_id, outcome.text or text, metadata=linked, **options)
        return {**reply, "outcome": to_json(outcome)}

    def delete(self, memory_id: str, *, by: Handle | None = None) -> dict[str, str]:
        """Delete the row and forget its record. A session can only ask the owner to."""
        row = self._row(memory_id, by)
        links = self._links(row, by)
        if not isinstance(by, Session):
            links.delete(row)
            return {"message": "Memory deleted successfully!"}
        if not (record_id := link_of(row) or links.adopt(row)):
            raise InputError("needs_forget", "Only the owner can delete this row. Ask them.")
        by.request_forget(record_id)
        return {"message": "Not deleted yet: the owner has been asked."}

    def reconcile(self, **scope: str) -> dict[str, int]:
        """Carry the owner's decisions over to Mem0, and give older rows records of their own."""
        return self._links(scope, None).reconcile()

    def _read(
        self, fetch: Callable[..., Any], purpose: str, by: Handle | None, **options: Any
    ) -> dict[str, list[Row]]:
        top_k = inputs.number(options.pop("top_k", 20), "top_k", 0, limits.PAGE_ROWS)
        filters = options.get("filters") or {}
        one_user = isinstance(filters.get("user_id"), str | int)
        reader = self._reader(by, principal_of(filters) if one_user else None)
        lists = widening(partial(fetch, **options), max(top_k, 1))
        return show(lists, top_k, inputs.choice(purpose, Purpose, "purpose"), reader)

    def _reader(self, by: Handle | None, only: str | None = None) -> Callable[[str], Handle | None]:
        _check_handle(by, only)

        @cache
        def reader(principal: str) -> Handle | None:
            if by:
                return by if by.principal == principal else None
            allowed = only in (None, principal)
            return unwatched(self._vault, principal, self._agent) if allowed else None

        return reader

    def _links(self, scope: Mapping[str, Any], by: Handle | None) -> Links:
        _check_handle(by, principal_of(scope))
        return Links(self._memory, self._vault, self._agent, scope)

    def _row(self, memory_id: str, by: Handle | None) -> Row:
        _check_handle(by, None)
        row = self._memory.get(memory_id)
        if not row or (by and not _is_in_reach(row, by)):
            # Mem0's own error for this, which callers already catch.
            raise ValueError(f"Memory with id {memory_id} not found")
        return dict(row)


def _write(
    by: Handle | None, nobody: Session, text: str, source: Source, note: Mapping[str, Any]
) -> Outcome:
    """The owner vouches for the user's messages, and not for replies or tool results."""
    if isinstance(by, Owner) and source is Source.USER:
        return by.tell(text, **note)
    return (by if isinstance(by, Session) else nobody).remember(text, source=source, **note)


def _is_in_reach(row: Row, by: Handle) -> bool:
    rulings = rule_on(by, [link] if (link := link_of(row)) else [], Purpose.ANSWER).values()
    return by.principal == principal_of(row) and all(
        r.reason is not Reason.NO_RIGHT for r in rulings
    )


def _check_handle(by: object, principal: str | None) -> None:
    if not isinstance(by, Session | Owner | None):
        raise InputError("invalid_type", "Give by as a Session or an Owner.")
    if by and principal not in (None, by.principal):
        raise InputError("invalid_name", f"Give by as a handle of the principal {principal}.")
