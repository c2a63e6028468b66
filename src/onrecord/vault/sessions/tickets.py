"""Ties an MCP call to the session that the hooks watch.

Hosts tell a server little or nothing about its session, and what they tell goes stale after
`/clear`. But a hook sees each call just before the server does, and leaves a ticket for it. A
ticket also proves that the hooks are running now.
"""

import json
import os
from collections.abc import Mapping

from onrecord.model.canonical import MALFORMED
from onrecord.model.digests import name_for
from onrecord.model.value import Value
from onrecord.store.marks import Marks

TICKETS = "tickets"
# Long enough for the user to answer a permission prompt.
TICKET_SECONDS = 900

# Hosts add and drop other arguments between the hook and the server.
_TELLING_ARGUMENTS = ("text", "query", "id")


class Ticket(Value):
    agent: str
    session_id: str  # a digest of the host's
    roots: tuple[str, ...]


class Tickets:
    def __init__(self, vault_folder: str, principal: str) -> None:
        self._marks = Marks(vault_folder, TICKETS)
        self._principal = principal

    def issue(self, ticket: Ticket, tool: str, arguments: object, call_id: str | None) -> None:
        name = f"{self._prefix(tool, arguments, call_id or '')}{ticket.session_id}"
        self._marks.put(f"{name}-{os.urandom(4).hex()}", json.dumps(ticket.as_dict()))

    def cancel(self, session_id: str, tool: str, arguments: object, call_id: str | None) -> bool:
        """Whether the call's ticket was still there, so that the server never took it."""
        prefix = f"{self._prefix(tool, arguments, call_id or '')}{session_id}"
        return any(self._marks.drop(name) for name in self._starting(prefix))

    def take(self, tool: str, arguments: object, call_id: str | None) -> Ticket | None:
        """None unless exactly one session has announced this call."""
        names = self._starting(self._prefix(tool, arguments, call_id))
        if len({name.split("-")[2] for name in names}) != 1:
            return None
        for name in names:
            text = self._marks.get(name)
            if text and self._marks.drop(name):
                return _read(text)
        return None

    def _starting(self, prefix: str) -> list[str]:
        names = (name for name in self._marks.names() if name.startswith(prefix))
        return [name for name in names if self._marks.age(name) < TICKET_SECONDS]

    def _prefix(self, tool: str, arguments: object, call_id: str | None) -> str:
        """The digest is short, so that it cannot confirm a guess at a credential in the text."""
        given = arguments if isinstance(arguments, Mapping) else {}
        telling = (str(given.get(name) or "") for name in _TELLING_ARGUMENTS)
        call = "" if call_id is None else f"{name_for(call_id)[:8]}-"
        return f"{name_for(self._principal, tool, *telling)[:6]}-{call}"


def _read(text: str) -> Ticket | None:
    try:
        fields = json.loads(text)
        return Ticket(
            agent=fields["agent"], session_id=fields["session_id"], roots=tuple(fields["roots"])
        )
    except MALFORMED:
        return None
