"""Finds the session on whose behalf an MCP call is made."""

from onrecord.hooks.tickets import (
    FolderTicketStore,
    Tickets,
    call_name,
    off_record_refusal,
    read_ticket,
)
from onrecord.vault.handles import behind_either
from onrecord.vault.session import Session
from onrecord.vault.workspace.roots import Workspace


class SessionFinder:
    """Gives a server sessions, and so no more than a session can do."""

    def __init__(self, own: Session) -> None:
        self._own = own
        self._context, _ = behind_either(own)
        self._tickets = Tickets(FolderTicketStore(self._context.folder))

    def for_call(self, tool: str, arguments: object, call_id: str | None) -> tuple[Session, bool]:
        """Return the session whose hook announced this call, or else the server's own.

        With it comes whether the user may be asked. Only this server's own host can say so: another
        host's ticket tells nothing about who answers for this client.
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
