"""Ties an MCP call to the session that the hooks watch.

Hosts tell a server little or nothing about its session, and what they tell goes stale after
`/clear`. But a hook sees each call just before the server does, and leaves a ticket for it. A
ticket also proves that the hooks are running now.
"""

import json
import os
from collections.abc import Mapping
from typing import Protocol

from onrecord.model.canonical import MALFORMED
from onrecord.model.digests import digest_of
from onrecord.model.errors import InputError
from onrecord.model.value import Value
from onrecord.store.flags import FlagFiles

TICKETS = "tickets"
# Long enough for the user to answer a permission prompt.
TICKET_SECONDS = 900
NOTING_TOOLS = ("remember", "revise")

# Hosts add and drop other arguments between the hook and the server.
_IDENTIFYING_ARGUMENTS = ("text", "query", "id")


class Ticket(Value):
    """A hook's notice to the MCP server of which session is about to make a call."""

    agent: str
    session_id: str  # a digest of the host's session id
    roots: tuple[str, ...]
    may_ask: bool = False  # a question about this call would reach a person
    off_record: bool = False  # the user keeps this turn or session out of memory


class TicketStore(Protocol):
    """Storage for tickets between the hook that issues them and the server that takes them."""

    def put(self, name: str, text: str) -> None:
        """Store a ticket's text under a name."""

    def starting(self, prefix: str) -> dict[str, str]:
        """Return the text of each unexpired ticket whose name starts with `prefix`, by name."""

    def drop(self, name: str) -> bool:
        """Remove a ticket, and return whether it was there."""


class FolderTicketStore(FlagFiles):
    """A `TicketStore` that keeps flag files in the vault's folder."""

    def __init__(self, vault_folder: str) -> None:
        super().__init__(vault_folder, TICKETS)

    def starting(self, prefix: str) -> dict[str, str]:
        names = (name for name in self.names() if name.startswith(prefix))
        return {name: self.get(name) or "" for name in names if self.age(name) < TICKET_SECONDS}


class Tickets:
    """Issues, cancels and takes tickets. Each `call` argument is a result of `call_name`."""

    def __init__(self, ticket_store: TicketStore) -> None:
        self._store = ticket_store

    def issue(self, call: str, session_id: str, text: str) -> None:
        """Store a ticket for a session's call."""
        self._store.put(f"{call}{session_id}-{os.urandom(4).hex()}", text)

    def cancel(self, call: str, session_id: str) -> bool:
        """Remove a call's ticket. Return True if it was there, so the server never took it."""
        return any(map(self._store.drop, self._store.starting(f"{call}{session_id}")))

    def take(self, call: str) -> str | None:
        """Remove and return a call's ticket, or None unless exactly one session announced it."""
        found = self._store.starting(call)
        if len({name.split("-")[2] for name in found}) != 1:
            return None
        return next((text for name, text in found.items() if text and self._store.drop(name)), None)


def call_name(scope: str, tool: str, arguments: object, call_id: str | None) -> str:
    """Return the name by which both the hook and the server identify a call.

    Without `call_id`, the result is a prefix of the call's name under any id. The digest is short,
    so
    that it cannot confirm a guess at a credential in the text.
    """
    given = arguments if isinstance(arguments, Mapping) else {}
    telling = (str(given.get(name) or "") for name in _IDENTIFYING_ARGUMENTS)
    call = "" if call_id is None else f"{digest_of(call_id)[:8]}-"
    return f"{digest_of(scope, tool, *telling)[:6]}-{call}"


def read_ticket(text: str) -> Ticket | None:
    """Parse a ticket's JSON, or return None if it is malformed."""
    try:
        fields = json.loads(text)
        return Ticket(
            agent=fields["agent"],
            session_id=fields["session_id"],
            roots=tuple(fields["roots"]),
            may_ask=fields.get("may_ask") is True,
            off_record=fields.get("off_record") is True,
        )
    except MALFORMED:
        return None


def off_record_refusal() -> InputError:
    """Return the error for a call whose ticket says that its turn is off the record."""
    return InputError(
        "off_the_record",
        "Nothing was done: the user asked to keep this work out of memory. "
        "Do not save it anywhere else, or later.",
    )
