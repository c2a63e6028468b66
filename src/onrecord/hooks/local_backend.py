"""The hook backend for a vault that this machine opens itself.

Hooks start on every tool call, so each method imports only what it uses.
"""

import json
from collections.abc import Collection, Sequence
from contextlib import suppress
from functools import cached_property
from typing import TYPE_CHECKING

from onrecord.hooks.call_tickets import FolderTicketStore, Tickets, call_name
from onrecord.hooks.site import HookSite, open_for_hook
from onrecord.model.actions import ActionCheck, Detail
from onrecord.model.errors import OnrecordError
from onrecord.model.hooks import Briefing, Cue, Occasion, ToolCall

if TYPE_CHECKING:
    from onrecord.model.host_memory import MemoryChange
    from onrecord.model.journal import PendingEntry
    from onrecord.model.sessions import Author, Prompt, SeenContent
    from onrecord.vault.context import Context
    from onrecord.vault.watch.session_watch import SessionWatch


class LocalBackend:
    """The `HookBackend` for a local vault. That protocol documents the methods."""

    def __init__(self, site: HookSite) -> None:
        self._site = site

    def open(self) -> None:
        self._watch.open(watched=self._site.host.watched, resumed=not self._site.event.fresh)

    def deliver(self, cue: Cue) -> Briefing | None:
        from onrecord.hooks.local_delivery import deliver_locally

        if cue.occasion is Occasion.START:
            self._save_staged()
        return deliver_locally(self._site, cue, lambda: (self._context, self._author, self._watch))

    def hear(self, prompt: "Prompt | None", cue: Cue) -> tuple[bool, Briefing | None]:
        self.open()
        return self._watch.keep(prompt), self.deliver(cue)

    def see(self, sighting: "SeenContent") -> None:
        self._watch.sighted(sighting)

    def check(self, details: Sequence[Detail]) -> ActionCheck:
        from onrecord.vault.watch.action_guard import check_details

        prompts, evidence = self._watch.state().prompts, self._site.collector().on_call(details)
        return check_details(self._context, self._author, details, prompts, evidence)

    def mark(self, details: Sequence[Detail]) -> None:
        from onrecord.vault.origins.recorder import record_marks

        record_marks(self._context, self._author, self._watch.state().prompts, details)

    def allow(self, details: Sequence[Detail]) -> None:
        from onrecord.vault.origins.recorder import record_allowed

        record_allowed(self._context, self._author, details)

    def announce(self, call: ToolCall, *, off_record: bool) -> None:
        ticket = self._site.ticket.replace(may_ask=self._site.can_ask_user, off_record=off_record)
        self._tickets.issue(self._call_name(call), ticket.session_id, json.dumps(ticket.as_dict()))

    def withdraw(self, call: ToolCall) -> bool:
        return not self._tickets.cancel(self._call_name(call), self._site.ticket.session_id)

    def capture(self, reply: str | None, pending: "PendingEntry | None") -> None:
        if (heard := reply is not None) or pending:
            from onrecord.hooks.capture.turn_writer import stage

            stage(self._context, self._author, self._watch.state(), pending, heard=heard)
        self._save_staged()

    def copy_memory(self, change: "MemoryChange") -> None:
        from onrecord.hooks.host_memory.record_copies import apply_change

        apply_change(self._context, self._author, self._watch.state(), change)

    def note_statements(self) -> None:
        from onrecord.vault.origins.recorder import record_prompts

        record_prompts(self._context, self._author, self._watch.state().prompts)

    def shared_state(self) -> "tuple[Context, Author, str] | None":
        from onrecord.vault.staleness.state_config import has_shared_state

        root = next(filter(has_shared_state, self._site.workspace.roots), None)
        return (self._context, self._author, root) if root else None

    def packs_in_use(self) -> Collection[str]:
        from onrecord.model.vocabulary import Status

        with self._context.store.reading(self._site.principal) as reader:
            return {pack for status, _, pack, _ in reader.tally() if status == Status.ACTIVE}

    def end(self) -> None:
        self._watch.end()

    def close(self) -> None:
        if "_context" in self.__dict__:
            self._context.store.close()

    def _save_staged(self) -> None:
        """Save the turns that are staged in files, if there are any."""
        from onrecord.vault.scratch.unsaved_turns import UnsavedTurns

        if any(UnsavedTurns(self._site.folder, self._site.principal)):
            from onrecord.hooks.capture.turn_writer import save_staged

            # What cannot be saved now stays staged for the next hook.
            with suppress(OnrecordError):
                save_staged(self._context, self._site.principal)

    def _call_name(self, call: ToolCall) -> str:
        tool = call.memory_tool or ""
        return call_name(self._site.principal, tool, call.arguments, call.id or "")

    @property
    def _tickets(self) -> Tickets:
        return Tickets(FolderTicketStore(self._site.folder))

    @cached_property
    def _context(self) -> "Context":
        return open_for_hook(self._site.location)

    @cached_property
    def _author(self) -> "Author":
        from onrecord.model.records import agent_actor
        from onrecord.model.sessions import Author

        site, roots = self._site, self._site.ticket.roots
        return Author(
            principal=site.principal,
            actor=agent_actor(site.host.name),
            session=site.session,
            projects=site.projects,
            roots=roots,
        )

    @cached_property
    def _watch(self) -> "SessionWatch":
        from onrecord.vault.watch.session_watch import SessionWatch

        return SessionWatch(self._context, self._site.principal, self._site.session)
