"""The work of a hook that needs the databases. Each part imports only what it uses."""

from collections.abc import Sequence
from contextlib import suppress
from typing import TYPE_CHECKING

from onrecord.model.actions import ActionCheck, Detail
from onrecord.model.digests import session_name
from onrecord.model.errors import OnrecordError
from onrecord.model.hooks import Briefing, HookEvent
from onrecord.model.records import agent_actor
from onrecord.model.sessions import Author
from onrecord.vault.context import Context
from onrecord.vault.opening import open_context
from onrecord.vault.places.projects import project_packs
from onrecord.vault.places.workspace import Workspace
from onrecord.vault.sessions.tickets import Ticket
from onrecord.vault.sessions.unsaved import UnsavedTurns
from onrecord.vault.sessions.watching import Watch

if TYPE_CHECKING:
    from onrecord.store.urls import DatabaseUrl

_PATIENCE_SECONDS = 1.0


def open_for_hook(location: "str | DatabaseUrl") -> Context:
    return open_context(location, _PATIENCE_SECONDS, hooked=True)


class Attendant:
    def __init__(
        self, location: "str | DatabaseUrl", principal: str, ticket: Ticket, workspace: Workspace
    ) -> None:
        name = session_name(principal, ticket.agent, ticket.session_id)
        self._context = open_for_hook(location)
        self._workspace = workspace
        self._author = Author(
            principal=principal,
            actor=agent_actor(ticket.agent),
            session=name,
            projects=project_packs(next(iter(workspace.roots), None)),
            roots=tuple(workspace.roots),
        )
        self._watch = Watch(self._context, principal, name)

    def open(self, event: HookEvent) -> None:
        self._watch.open(watched=event.watched, resumed=not event.fresh)

    def start(self) -> Briefing:
        self._save_staged()
        return opening_briefing(self._context, self._author)

    def shared_state(self) -> tuple[Context, Author, str] | None:
        """What it takes to read the workspace's shared state, if it has any."""
        from onrecord.vault.state.config import has_shared_state

        root = next(filter(has_shared_state, self._author.roots), None)
        return (self._context, self._author, root) if root else None

    def prompt(self, text: str) -> tuple[Briefing | None, bool]:
        """What to put before the agent, and whether any of the prompt was the user's own."""
        heard = self._watch.heard(text)
        return prompt_briefing(self._context, self._author, text), heard

    def check(self, details: Sequence[Detail]) -> ActionCheck:
        from onrecord.vault.sessions.guarding import check_details

        prompts = self._watch.state().prompts
        return check_details(self._context, self._author, details, prompts, self._workspace)

    def saw(self, content: str, source: str, origin: str | None) -> None:
        self._watch.saw(content, source, origin)

    def capture(self, reply: str | None) -> None:
        if reply is not None:
            from onrecord.vault.sessions.capturing import stage

            stage(self._context, self._author, self._watch.state(), reply)
        self._save_staged()

    def end(self) -> None:
        self._watch.end()

    def close(self) -> None:
        self._context.store.close()

    def _save_staged(self) -> None:
        if any(UnsavedTurns(self._context.folder, self._author.principal)):
            from onrecord.vault.sessions.capturing import save_staged

            # What cannot be saved now stays staged for the next hook.
            with suppress(OnrecordError):
                save_staged(self._context, self._author.principal)


def opening_briefing(context: Context, author: Author) -> Briefing:
    from onrecord.vault.reads.briefing import handoff
    from onrecord.vault.reporting import backlog

    return Briefing(memory=handoff(context, author).render(), backlog=backlog(context, author))


def prompt_briefing(context: Context, author: Author, prompt: str) -> Briefing | None:
    from onrecord.vault.reads.briefing import reminder

    recall = reminder(context, author, prompt)
    return Briefing(memory=recall.render()) if recall.hits or recall.withheld_omitted else None
