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
from onrecord.model.digests import name_for
from onrecord.model.errors import InputError
from onrecord.model.value import Value
from onrecord.store.flags import FlagFiles

TICKETS = "tickets"
# Long enough for the user to answer a permission prompt.
TICKET_SECONDS = 900
NOTING_TOOLS = ("remember", "revise")

# Hosts add and drop other arguments between the hook and the server.
_TELLING_ARGUMENTS = ("text", "query", "id")


class Ticket(Value):
    agent: str
    session_id: str  # a digest of the host's
    roots: tuple[str, ...]
    may_ask: bool = False  # a question about this call would reach a person
    off_record: bool = False  # the user keeps this turn or session out of memory


class TicketStore(Protocol):
    """Where tickets wait."""

    def put(self, name: str, text: str) -> None: ...

    def starting(self, prefix: str) -> dict[str, str]:
        """The text of those that have not expired, by name."""

    def drop(self, name: str) -> bool: ...


class FolderTicketStore(FlagFiles):
    def __init__(self, vault_folder: str) -> None:
        super().__init__(vault_folder, TICKETS)

    def starting(self, prefix: str) -> dict[str, str]:
        names = (name for name in self.names() if name.startswith(prefix))
        return {name: self.get(name) or "" for name in names if self.age(name) < TICKET_SECONDS}


class Tickets:
    """Each `call` is a `call_name`."""

    def __init__(self, board: TicketStore) -> None:
        self._board = board

    def issue(self, call: str, session_id: str, text: str) -> None:
        self._board.put(f"{call}{session_id}-{os.urandom(4).hex()}", text)

    def cancel(self, call: str, session_id: str) -> bool:
        """Whether the call's ticket was still there, so that the server never took it."""
        return any(map(self._board.drop, self._board.starting(f"{call}{session_id}")))

    def take(self, call: str) -> str | None:
        """None unless exactly one session has announced this call."""
        found = self._board.starting(call)
        if len({name.split("-")[2] for name in found}) != 1:
            return None
        return next((text for name, text in found.items() if text and self._board.drop(name)), None)


def call_name(scope: str, tool: str, arguments: object, call_id: str | None) -> str:
    """Without `call_id`, it is a prefix of the call's name under any id.

    The digest is short, so that it cannot confirm a guess at a credential in the text.
    """
    given = arguments if isinstance(arguments, Mapping) else {}
    telling = (str(given.get(name) or "") for name in _TELLING_ARGUMENTS)
    call = "" if call_id is None else f"{name_for(call_id)[:8]}-"
    return f"{name_for(scope, tool, *telling)[:6]}-{call}"


def read_ticket(text: str) -> Ticket | None:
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
    """Return the answer to a call whose ticket says that its turn is off the record."""
    return InputError(
        "off_the_record",
        "Nothing was done: the user asked to keep this work out of memory. "
        "Do not save it anywhere else, or later.",
    )
