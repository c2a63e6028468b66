"""Mem0's interface, with the write gate before it and the recall gate after it."""

from collections.abc import Callable, Iterable, Mapping
from functools import cache, partial
from inspect import iscoroutinefunction
from typing import Any

from onrecord.integrations.mem0.row_gate import show
from onrecord.integrations.mem0.row_links import Links, admitted, provenance_of
from onrecord.integrations.mem0.row_store import RowStore
from onrecord.integrations.mem0.rows import (
    LINK,
    SCOPES,
    Row,
    clean_metadata,
    growing_pages,
    link_of,
    principal_of,
    read_messages,
)
from onrecord.model import inputs, limits
from onrecord.model.errors import InputError
from onrecord.model.notes import refuse_other_keys
from onrecord.model.results import Outcome, to_json
from onrecord.model.vocabulary import Purpose, Reason, Source
from onrecord.vault.adapter_api import Handle, gate_records, unwatched
from onrecord.vault.owner import Owner
from onrecord.vault.session import Session
from onrecord.vault.vault import Vault

_SOURCES = {"user": Source.USER, "assistant": Source.AGENT}


class GuardedMemory:
    """A wrapper that puts a `mem0.Memory` behind the write gate and the recall gate.

    It has the owner's rights, so never hand it to a model.

    In each method, `by` names who is writing or reading: a `Session`, or the `Owner`, of the user's
    principal. Without it nothing vouches for a write. Arguments that are not named here go to Mem0,
    whose errors pass through. Any method raises `StoreError` if the vault cannot be read or
    written.

    Args:
        memory: A synchronous, local `mem0.Memory`.
        vault: The open vault that keeps a record for each row.
        agent: The agent name under which calls without `by` are recorded.

    Raises:
        InputError: `memory` is Mem0's async or hosted client, or `agent` is not a valid name.
    """

    def __init__(self, memory: Any, vault: Vault, *, agent: str = "mem0") -> None:
        if not hasattr(memory, "vector_store") or iscoroutinefunction(memory.add):
            raise InputError("invalid_type", "Give a mem0.Memory, not its async or hosted client.")
        self._memory, self._vault = RowStore(memory, vault), vault
        self._agent = inputs.name(agent, "agent")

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
        """Send each message through the write gate, and give Mem0 those that pass.

        Args:
            messages: A user's text, a mapping with `role` and `content`, or a list of such
                mappings. System messages and blank ones are left out.
            by: Who is writing. An `Owner` vouches only for what comes from the user.
            source: The source of all the messages. By default it follows each role: `user` for the
                user, `agent` for the assistant, and `tool` for any other.
            subject: What the messages are about, as in `Session.remember`.
            derived_from: The ids of the records that the messages were derived from.
            secret: Whether the messages are secret, as in `Session.remember`.
            metadata: Metadata for Mem0's rows. Credentials are removed from it.
            **options: Passed to Mem0. One of `user_id`, `agent_id` and `run_id` is required.

        Returns:
            Mem0's `results`, and the gate's `outcomes`, one for each message that was gated. A held
                or refused message is an outcome, not an error.

        Raises:
            InputError: An argument is invalid, content is not text, no scope or a `memory_type` is
                given, or `by` belongs to another principal.
        """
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
                rows = self._memory.add([gated], metadata=linked, **options)
                # Mem0 skips a fact that it has, even if nothing vouches for the row that says it.
                if not rows and _needs_row(links, outcome, gated["content"]):
                    rows = self._memory.add([gated], metadata=linked, **options | {"infer": False})
                added += rows
        return {"results": added, "outcomes": outcomes}

    def search(
        self, query: str, *, purpose: str = Purpose.ANSWER, by: Handle | None = None, **options: Any
    ) -> dict[str, list[Row]]:
        """Search Mem0, and pass its rows through the recall gate.

        Args:
            query: The text to search for.
            purpose: `answer`, or `act` to get only what may be the basis of an action.
            by: Who is reading. Other principals' rows are left out, and a session becomes exposed
                if it is shown a row that is not vouched for.
            **options: Passed to Mem0, such as `filters`. `top_k`, 20 by default, counts only the
                rows that are shown.

        Returns:
            `results`: Mem0's rows, each with its `record`, `trust`, `source` and `freshness`.
            `withheld`: The `id` and `reason` of each row that the gate kept back.

        Raises:
            InputError: `purpose`, `top_k` or `by` is invalid, or `by` does not belong to the user
                in `filters`.
        """
        return self._read(partial(self._memory.search, query), purpose, by, **options)

    def get_all(
        self, *, purpose: str = Purpose.ANSWER, by: Handle | None = None, **options: Any
    ) -> dict[str, list[Row]]:
        """List Mem0's rows through the recall gate.

        The arguments, result and errors are those of `search`, without a query.
        """
        return self._read(self._memory.get_all, purpose, by, **options)

    def get(
        self, memory_id: str, *, purpose: str = Purpose.ANSWER, by: Handle | None = None
    ) -> Row | None:
        """Return one row as `search` labels it, or None if it is missing or withheld.

        Args:
            memory_id: Mem0's id of the row.
            purpose: `answer` or `act`, as in `search`.
            by: Who is reading, as in `search`.

        Raises:
            InputError: `purpose` or `by` is invalid.
        """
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
        """Send a correction through the write gate, and update the row if it passes.

        If the gate holds or refuses it, the row stays as it was.

        Args:
            memory_id: Mem0's id of the row.
            text: The new text, also accepted as `data`. Without it the gate is not involved.
            metadata: New metadata. Credentials are removed from it.
            by: Who is writing.
            **options: Passed to Mem0.

        Returns:
            A `message` and, if there was a text, the gate's `outcome`.

        Raises:
            ValueError: There is no such row, or `by` may not read it.
            InputError: An argument is invalid.
        """
        row, older_name = self._row(memory_id, by), options.pop("data", None)
        text = older_name if text is None else text
        cleaned = None if metadata is None else clean_metadata(metadata)
        if text is None:
            return dict(self._memory.update(row, None, cleaned, **options))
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
        reply = self._memory.update(row, outcome.text or text, linked, **options)
        return {**reply, "outcome": to_json(outcome)}

    def delete(self, memory_id: str, *, by: Handle | None = None) -> dict[str, str]:
        """Delete a row, and forget its record unless another row still uses it.

        Args:
            memory_id: Mem0's id of the row.
            by: Who is deleting. A `Session` deletes nothing, and only asks the owner to.

        Returns:
            A `message` that says whether the row was deleted or the owner was asked.

        Raises:
            ValueError: There is no such row, or `by` may not read it.
            InputError: `by` is invalid, or is a session and the row cannot be given a record.
        """
        row = self._row(memory_id, by)
        links = self._links(row, by)
        if not isinstance(by, Session):
            links.delete(row)
            return {"message": "Memory deleted successfully!"}
        if not (record_id := link_of(row) or links.adopt(row)):
            raise InputError("needs_forget", "Only the owner can delete this row. Ask them.")
        by.request_forget(record_id)
        return {"message": "Not deleted yet: the owner has been asked."}

    def delete_all(self, **scope: str) -> dict[str, str]:
        """Delete a scope's rows and forget its records, even those that Mem0 made no row from.

        Args:
            **scope: The `user_id`, `agent_id` or `run_id` whose memory to delete.

        Returns:
            A `message`, as Mem0's does.

        Raises:
            InputError: No scope is given, or something else is.
        """
        refuse_other_keys(scope, SCOPES, "unknown_field", "delete_all")
        self._links(scope, None).delete_all()
        return {"message": "Memories deleted successfully!"}

    def reconcile(self, **scope: str) -> dict[str, int]:
        """Apply the owner's decisions to Mem0, and create records for rows that have none.

        Args:
            **scope: The `user_id`, `agent_id` or `run_id` whose rows to reconcile.

        Returns:
            The numbers of rows `adopted` (given a record), `added`, `updated` and `deleted`.

        Raises:
            InputError: No scope is given.
        """
        return self._links(scope, None).reconcile()

    def _read(
        self, fetch: Callable[..., Any], purpose: str, by: Handle | None, **options: Any
    ) -> dict[str, list[Row]]:
        """Fetch rows with `fetch` until `top_k` of them pass the recall gate or none is left."""
        top_k = inputs.number(options.pop("top_k", 20), "top_k", 0, limits.PAGE_ROWS)
        filters = options.get("filters") or {}
        one_user = isinstance(filters.get("user_id"), str | int)
        reader = self._reader(by, principal_of(filters) if one_user else None)
        lists = growing_pages(partial(fetch, **options), max(top_k, 1))
        return show(lists, top_k, inputs.choice(purpose, Purpose, "purpose"), reader)

    def _reader(self, by: Handle | None, only: str | None = None) -> Callable[[str], Handle | None]:
        """Return a function from a principal to the handle that may read its rows, or None.

        `only` restricts reading to one principal.
        """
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
        """Return a row, or raise `ValueError` if it is missing or `by` may not read it."""
        _check_handle(by, None)
        row = self._memory.get(memory_id)
        if not row or (by and not _is_in_reach(row, by)):
            # Mem0's own error for this, which callers already catch.
            raise ValueError(f"Memory with id {memory_id} not found")
        return dict(row)


def _write(
    by: Handle | None, nobody: Session, text: str, source: Source, note: Mapping[str, Any]
) -> Outcome:
    """Store a text as `by`, or else through the unwatched session `nobody`.

    The owner vouches for the user's messages, and not for replies or tool results.
    """
    if isinstance(by, Owner) and source is Source.USER:
        return by.tell(text, **note)
    return (by if isinstance(by, Session) else nobody).remember(text, source=source, **note)


def _needs_row(links: Links, outcome: Outcome, text: str) -> bool:
    """Return whether a vouched record has no row, while an unvouched row says the same."""
    if not (outcome.id and outcome.trust.vouched and links.has_unvouched_row(text)):
        return False
    return not links.rows_of(outcome.id)


def _is_in_reach(row: Row, by: Handle) -> bool:
    """Return whether a row belongs to the handle's principal, in a pack that it may read."""
    rulings = gate_records(by, [link] if (link := link_of(row)) else [], Purpose.ANSWER).values()
    return by.principal == principal_of(row) and all(
        r.reason is not Reason.NO_RIGHT for r in rulings
    )


def _check_handle(by: object, principal: str | None) -> None:
    """Raise `InputError` unless `by` is None or a handle, of `principal` if that is given."""
    if not isinstance(by, Session | Owner | None):
        raise InputError("invalid_type", "Give by as a Session or an Owner.")
    if by and principal not in (None, by.principal):
        raise InputError("invalid_name", f"Give by as a handle of the principal {principal}.")
