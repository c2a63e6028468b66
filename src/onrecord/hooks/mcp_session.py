"""Finds the session on whose behalf an MCP call is made."""

from onrecord.hooks.call_tickets import (
    FolderTicketStore,
    Tickets,
    call_name,
    off_record_refusal,
    read_ticket,
)
from onrecord.vault.handles import handle_parts
from onrecord.vault.session import Session
from onrecord.vault.workspace.roots import Workspace


class SessionFinder:
    """Finds the session for each call to a local MCP server.

    It hands out only sessions, so the server can do no more than a session can.
    """

    def __init__(self, own: Session) -> None:
        self._own = own
        self._context, _ = handle_parts(own)
        self._tickets = Tickets(FolderTicketStore(self._context.folder))

    def for_call(self, tool: str, arguments: object, call_id: str | None) -> tuple[Session, bool]:
        """Return the session for a call, and whether the user may be asked a question.

        The session is the one whose hook announced the call, or else the server's own. Only a
        ticket from
        this server's own host can allow a question: another host's ticket says nothing about who
        answers
        for this client.

        Raises:
            InputError: If the ticket says that the turn is off the record.
        """
        text = self._tickets.take(call_name(self._own.principal, tool, arguments, call_id))
        if (ticket := read_ticket(text or "")) is None:
            return self._own, False
        if ticket.off_record:
            raise off_record_refusal()
        session = Session(
            self._context,
            self._own.principal,
            ticket.agent,
            ticket.session_id,
            watched=None,
            resumed=True,
            workspace=Workspace(self._context.folder, ticket.roots),
        )
        return session, ticket.may_ask and ticket.agent == self._own.agent
