"""Builds the sessions of agents on other machines. Only the token identifies a caller."""

import json
from collections.abc import Mapping
from datetime import timedelta
from typing import Any

from onrecord.hooks.call_tickets import TICKET_SECONDS, Tickets, call_name, off_record_refusal
from onrecord.model.digests import digest_of, session_name
from onrecord.model.records import agent_actor
from onrecord.model.sessions import Author, SessionState
from onrecord.model.tokens import Token
from onrecord.model.value import Value
from onrecord.policy.grounding.evidence import Evidence
from onrecord.vault.context import Context
from onrecord.vault.handles import context_of
from onrecord.vault.origins.note_judge import EvidenceSource
from onrecord.vault.session import Session
from onrecord.vault.vault import Vault
from onrecord.vault.watch.session_watch import SessionWatch
from onrecord.vault.workspace.roots import Workspace


class Caller(Value):
    """A remote session as its hooks describe it. It is also the content of a server's ticket."""

    session_id: str
    projects: tuple[str, ...] = ()
    # The hooks' evidence on the text of one announced note, and that text's digest.
    evidence: Mapping[str, Any] | None = None
    about: str | None = None
    off_record: bool = False  # see `Ticket`

    def author(self, token: Token) -> Author:
        """Return the author for this session, with the token's principal and agent."""
        assert token.agent
        return Author(
            principal=token.principal,
            actor=agent_actor(token.agent),
            session=session_name(token.principal, token.agent, self.session_id),
            projects=self.projects,
            remote=True,
        )


class DatabaseTicketStore:
    """A `TicketStore` for one agent, kept in the database so every server process can read it."""

    def __init__(self, context: Context, token: Token) -> None:
        self._access = context.store.access
        self._principal = token.principal
        self._agent = digest_of(token.agent or "")
        self._now = context.now()
        self._oldest = self._now - timedelta(seconds=TICKET_SECONDS)

    def put(self, name: str, text: str) -> None:
        self._access.put_ticket(self._principal, self._agent + name, text, self._now)

    def starting(self, prefix: str) -> dict[str, str]:
        found = self._access.tickets(self._principal, self._agent + prefix, self._oldest)
        return {name.removeprefix(self._agent): text for name, text in found.items()}

    def drop(self, name: str) -> bool:
        return self._access.drop_ticket(self._principal, self._agent + name)

    def expire(self) -> None:
        """Remove the principal's expired tickets."""
        self._access.expire_tickets(self._principal, self._oldest)


def session_for(
    vault: Vault, token: Token, tool: str, arguments: object, call_id: str | None
) -> Session:
    """Return the session whose hook announced this call, or else an unwatched session.

    Raises:
        InputError: If the ticket says that the turn is off the record.
    """
    context = context_of(vault)
    ticket = Tickets(DatabaseTicketStore(context, token)).take(
        call_name("", tool, arguments, call_id)
    )
    if ticket is None:
        return _RemoteSession(context, token, Caller(session_id=token.id), _Unwatched)
    fields = json.loads(ticket)
    if fields.get("off_record"):
        raise off_record_refusal()
    caller = Caller(session_id=fields["session_id"], projects=tuple(fields["projects"]))
    caller = caller.replace(evidence=fields.get("evidence"), about=fields.get("about"))
    return _RemoteSession(context, token, caller, SessionWatch)


class _Unwatched(SessionWatch):
    """The `SessionWatch` of a session without hooks: always exposed, and never stored."""

    def state(self) -> SessionState:
        return SessionState(watched=False, exposed=True)

    def lower(self) -> None:
        return


class _RemoteSession(Session):
    """A session on another machine. It has no workspace here, and only its hooks can open it."""

    def __init__(
        self, context: Context, token: Token, caller: Caller, watch: type[SessionWatch]
    ) -> None:
        self._context = context
        self._workspace = Workspace(context.folder, ())
        self._author = caller.author(token)
        self._watch = watch(context, token.principal, str(self._author.session))
        self.principal, self.agent, self.id = token.principal, str(token.agent), caller.session_id
        self._caller = caller

    def _testimony(self) -> EvidenceSource:
        """Return a function that gives the hooks' evidence, but only for the announced text."""
        about, given = self._caller.about, self._caller.evidence
        return lambda note: (
            Evidence.decode(given) if given and digest_of(note.content.text) == about else None
        )
