"""A session as a host's hooks report it, one short process at a time.

Hooks start on every tool call, so this module imports little, and opens the databases only when a
hook needs more than marks. Exposure is always marked before anything that could fail.
"""

import json
import os
import re
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from onrecord.model.actions import ActionCheck, Detail, ToolUse
from onrecord.model.digests import name_for, session_name
from onrecord.model.errors import InputError, OnrecordError
from onrecord.model.hooks import LINK_FILE, Briefing, HookEvent, Moment, ToolCall
from onrecord.store import folder
from onrecord.store.marks import Exposure, Marks
from onrecord.vault.places.workspace import TAINTED, Workspace
from onrecord.vault.sessions.tickets import (
    TICKET_SECONDS,
    TICKETS,
    FolderBoard,
    Ticket,
    Tickets,
    call_name,
)
from onrecord.vault.sessions.turns import Turns
from onrecord.vault.settings import read_settings

if TYPE_CHECKING:
    from onrecord.model.sessions import Author
    from onrecord.store.urls import DatabaseUrl
    from onrecord.vault.context import Context
    from onrecord.vault.sessions.attending import Attendant

MONTH_SECONDS = 30 * 86_400
_MOST_OUTPUT = 200_000


class HostedSession:
    def __init__(self, location: str | None, principal: str, host: str, event: HookEvent) -> None:
        url = folder.database_url(location)
        self._folder = _host_folder(url, event) if url else folder.resolve(location)
        self._location = url or self._folder
        self._event = event
        self._principal = principal
        self._workspace = Workspace(self._folder, event.roots, event.folder)
        # The host's own id is never stored.
        roots = tuple(self._workspace.roots)
        self._ticket = Ticket(agent=host, session_id=name_for(event.session_id), roots=roots)
        self._name = session_name(principal, host, self._ticket.session_id)
        self._exposure = Exposure(self._folder)
        self._turns = Turns(self._folder, self._name)

    @property
    def is_linked(self) -> bool:
        """Whether the folder holds no memory, but a link to a team server."""
        return os.path.exists(os.path.join(self._folder, LINK_FILE))

    def expose(self) -> None:
        self._exposure.expose(self._principal, self._name)

    def start(self) -> Briefing:
        missing = not os.path.isdir(self._folder)
        if missing and not os.path.isdir(os.path.dirname(self._folder)):
            raise InputError(
                "no_vault", f"There is no vault at {self._folder}. Run `onrecord setup`."
            )
        self._open()
        scripted = self._turns.begin(by_agent=self._event.by_agent)
        if scripted or self._workspace.has_tainted_instructions():
            self.expose()
        for kind, seconds in ((TICKETS, TICKET_SECONDS), (TAINTED, MONTH_SECONDS)):
            Marks(self._folder, kind).expire(seconds)
        self._turns.expire(MONTH_SECONDS)
        warning = (
            f"There was no vault at {self._folder}, so a new one was made." if missing else None
        )
        try:
            read_settings(self._folder)
        except InputError as mistake:
            warning = f"Nothing can be saved. {mistake.message}"
        return self._brief().replace(warning=warning)

    def shared_state(self) -> "tuple[Context, Author, str] | None":
        return self._attendant.shared_state()

    def prompt(self) -> Briefing | None:
        event = self._event
        if not os.path.isdir(self._folder):
            return None
        if event.by_agent or self._turns.is_scripted(event):
            self.expose()
            return None
        if event.relayed:
            # A subagent's calls fire this session's hooks, so it is exposed if the subagent is.
            self._turns.note(event.turn, heard=False)
            if self._is_exposed() or self._is_strict():
                self._saw(event.text, "peer", None)
            return None
        attached = ToolUse(
            reads=event.attachments, dumps=event.attachments, outside=event.attaches_resource
        )
        if (event.attachments and self._is_strict()) or self._source_of(attached):
            self.expose()
        briefing, heard = self._hear(event.text)
        self._turns.note(event.turn, heard=heard)
        return briefing

    def before_tool(self, call: ToolCall) -> ActionCheck | None:
        if not os.path.isdir(self._folder):
            return None
        if self._turns.was_missed(self._event.turn):
            self.expose()
        if call.memory_tool:
            self._announce(call)
            return None
        use = self._account_for(call)
        if objection := self._workspace.objection(use):
            return objection
        return self._check(use.details) if use.details else None

    def after_tool(self, call: ToolCall) -> None:
        if not os.path.isdir(self._folder):
            return
        if call.memory_tool:
            # Where the server could not tell whose call it was, it could not record this either.
            if call.memory_tool == "recall" and _shows_unvouched(call):
                self.expose()
            self._withdraw(call)
            return
        use = self._account_for(call)
        found = self._source_of(use)
        if not found and use.searches:
            path = self._workspace.tainted_file_in(_output(call))
            found = ("document", path) if path else None
        if found or (use.delegates and self._is_exposed()):
            self._saw(_output(call), *(found or ("peer", None)))

    def stop(self) -> None:
        if os.path.isdir(self._folder):
            heard = self._turns.finish(self._event.at)
            if read_settings(self._folder).capture:
                self._capture(self._event.text if heard else None)

    def end(self) -> None:
        if os.path.isdir(self._folder):
            self._end()

    def close(self) -> None:
        if "_attendant" in self.__dict__:
            self._attendant.close()

    def _account_for(self, call: ToolCall) -> ToolUse:
        """Done before the tool runs and again after it, so that either hook is enough."""
        from onrecord.policy.actions.tool_use import read_call

        use = read_call(call.name, call.arguments)
        if self._is_strict():
            use = use.replace(outside=True)
        if self._source_of(use):
            self.expose()
        if use.writes and self._is_exposed():
            self._workspace.taint(use.writes)
        self._turns.expect_prompts_from(use)
        return use

    def _source_of(self, use: ToolUse) -> tuple[str, str | None] | None:
        """The source and origin of what a call brings in, if that is outside content."""
        if use.outside:
            return "web" if "://" in (use.origin or "") else "tool", use.origin
        path = self._workspace.foreign_file(use.reads) or self._workspace.tainted_folder(use.dumps)
        return ("document", path) if path else None

    def _saw(self, content: str, source: str, origin: str | None) -> None:
        self.expose()
        if content.strip():
            self._see(content, source, origin)

    def _is_exposed(self) -> bool:
        return self._exposure.is_exposed(self._principal, self._name)

    def _is_strict(self) -> bool:
        try:
            return read_settings(self._folder).strict
        except InputError:
            # The owner may have asked for it, and a typo must not switch off the guard.
            return True

    # From here on, what needs the memory. `remote/reporting.py` asks a team server instead.

    def _open(self) -> None:
        self._attendant.open(self._event)

    def _brief(self) -> Briefing:
        return self._attendant.start()

    def _hear(self, text: str) -> tuple[Briefing | None, bool]:
        self._open()
        return self._attendant.prompt(text)

    def _see(self, content: str, source: str, origin: str | None) -> None:
        self._attendant.saw(content, source, origin)

    def _check(self, details: Sequence[Detail]) -> ActionCheck | None:
        return self._attendant.check(details)

    def _announce(self, call: ToolCall) -> None:
        tickets, text = Tickets(FolderBoard(self._folder)), json.dumps(self._ticket.as_dict())
        tickets.issue(self._call_name(call), self._ticket.session_id, text)

    def _withdraw(self, call: ToolCall) -> None:
        Tickets(FolderBoard(self._folder)).cancel(self._call_name(call), self._ticket.session_id)

    def _capture(self, reply: str | None) -> None:
        self._attendant.capture(reply)

    def _end(self) -> None:
        self._attendant.end()

    def _call_name(self, call: ToolCall) -> str:
        return call_name(self._principal, call.memory_tool or "", call.arguments, call.id or "")

    @cached_property
    def _attendant(self) -> "Attendant":
        from onrecord.vault.sessions.attending import Attendant

        return Attendant(self._location, self._principal, self._ticket, self._workspace)


def as_typed(location: str | None) -> str | None:
    """For a command that the user is advised to run: no password, and no default vault."""
    if not location or folder.is_default(location):
        return None
    return str(folder.database_url(location) or location)


def _host_folder(url: "DatabaseUrl", event: HookEvent) -> str:
    """A session's start asks the database, in case it now holds another vault."""
    from onrecord.vault.places import host_folder

    if (known := host_folder.last_used(url)) and event.moment is not Moment.START:
        return known
    from onrecord.vault.sessions.attending import open_for_hook

    try:
        context = open_for_hook(url)
    except OnrecordError:
        if known:
            return known
        raise
    context.store.close()
    return context.folder


def _output(call: ToolCall) -> str:
    return "\n".join(dict.fromkeys(text for _, text in _texts(call)))[:_MOST_OUTPUT]


def _shows_unvouched(call: ToolCall) -> bool:
    """In a recall's text half, or in its structured half whether or not that has been decoded."""
    label = r'(?m)(?:^\[[0-9a-f]+\] |^trust |"trust": ?")re(?:ported|searched)'
    return any(re.search(label, f"{key} {text}") for key, text in _texts(call))


def _texts(call: ToolCall) -> Iterable[tuple[str, str]]:
    from onrecord.policy.actions.tool_use import texts_in

    return texts_in(call.response)
