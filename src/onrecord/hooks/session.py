"""A session as a host's hooks report it, one short process at a time.

Hooks start on every tool call, so this module imports little, and the backend opens the databases
only when a hook needs more than marks. Exposure is always marked before anything that could fail.
"""

import os
import re
from collections.abc import Iterable
from typing import TYPE_CHECKING

from onrecord.hooks.backend import HookBackend
from onrecord.hooks.cues import Cues
from onrecord.hooks.site import HookSite
from onrecord.hooks.turns import Turns
from onrecord.model.actions import ActionCheck, ToolUse
from onrecord.model.errors import InputError
from onrecord.model.hooks import Briefing, Moment, ToolCall
from onrecord.store.marks import Marks
from onrecord.vault.places.workspace import TAINTED
from onrecord.vault.sessions.tickets import TICKET_SECONDS, TICKETS
from onrecord.vault.settings import read_settings

if TYPE_CHECKING:
    from onrecord.model.sessions import Author
    from onrecord.vault.context import Context

MONTH_SECONDS = 30 * 86_400
_MOST_OUTPUT = 200_000


class HookSession:
    """Handles one event of one session."""

    def __init__(self, site: HookSite) -> None:
        self._site, self._event, self._workspace = site, site.event, site.workspace
        self._backend = _backend_for(site)
        self._turns = Turns(site.folder, site.session)
        self._cues = Cues(site)

    def lose_track(self) -> None:
        self._site.expose()

    def start(self) -> Briefing:
        """Open the session, and return what it is told first."""
        folder, missing = self._site.folder, not self._site.has_vault
        if missing and not os.path.isdir(os.path.dirname(folder)):
            raise InputError("no_vault", f"There is no vault at {folder}. Run `onrecord setup`.")
        self._backend.open()
        scripted = self._turns.begin(by_agent=self._event.by_agent)
        if scripted or self._workspace.has_tainted_instructions():
            self.lose_track()
        for kind, seconds in ((TICKETS, TICKET_SECONDS), (TAINTED, MONTH_SECONDS)):
            Marks(folder, kind).expire(seconds)
        self._turns.expire(MONTH_SECONDS)
        warning = f"There was no vault at {folder}, so a new one was made." if missing else None
        try:
            read_settings(folder)
        except InputError as mistake:
            warning = f"Nothing can be saved. {mistake.message}"
        briefing = self._cues.answered(self._backend.deliver(self._cues.at_start()))
        return (briefing or Briefing(memory="")).replace(warning=warning)

    def shared_state(self) -> "tuple[Context, Author, str] | None":
        return self._backend.shared_state()

    def handle(self) -> Briefing | ActionCheck | None:
        """Handle any event but the start. Return what to show, or why a call must stop."""
        event = self._event
        if not self._site.has_vault:
            return None
        if event.moment is Moment.PROMPT:
            return self._prompt()
        if event.call:
            before = event.moment is Moment.BEFORE_TOOL
            return self._before_tool(event.call) if before else self._after_tool(event.call)
        if event.moment is Moment.STOP:
            heard = self._turns.finish(event.at)
            if read_settings(self._site.folder).capture:
                self._backend.capture(event.text if heard else None)
        else:
            self._cues.end()
            self._backend.end()
        return None

    def close(self) -> None:
        self._backend.close()

    def _prompt(self) -> Briefing | None:
        from onrecord.vault.sessions.watching import read_heard

        event, site = self._event, self._site
        if event.by_agent or self._turns.is_scripted(event):
            self.lose_track()
            return None
        if event.relayed:
            # A subagent's calls fire this session's hooks, so it is exposed if the subagent is.
            self._turns.note(event.turn, heard=False)
            if site.is_exposed or site.is_strict:
                self._saw(event.text, "peer", None)
            return None
        attached = ToolUse(
            reads=event.attachments, dumps=event.attachments, outside=event.attaches_resource
        )
        if (event.attachments and site.is_strict) or self._source_of(attached):
            self.lose_track()
        if event.splices_outside or event.by_model:
            self.lose_track()
        typed = not (event.by_model or event.template)
        prompt = read_heard(event.text, site.excludes, site.expose) if typed else None
        heard, briefing = self._backend.hear(prompt, self._cues.for_prompt(event.text))
        self._turns.note(event.turn, heard=heard)
        return self._cues.answered(briefing)

    def _before_tool(self, call: ToolCall) -> Briefing | ActionCheck | None:
        if self._turns.was_missed(self._event.turn):
            self.lose_track()
        if call.memory_tool:
            self._backend.announce(call)
            return None
        use = self._account_for(call)
        if objection := self._workspace.objection(use):
            return objection
        if use.details and (check := self._backend.check(use.details)).ask:
            return check
        return self._deliver(call, use)

    def _after_tool(self, call: ToolCall) -> Briefing | None:
        if call.memory_tool:
            # Where the server could not tell whose call it was, it could not record this either.
            if call.memory_tool == "recall" and _shows_unvouched(call):
                self.lose_track()
            self._backend.withdraw(call)
            return None
        use = self._account_for(call)
        found = self._source_of(use)
        if not found and use.searches:
            path = self._workspace.tainted_file_in(_output(call))
            found = ("document", path) if path else None
        if found or (use.delegates and self._site.is_exposed):
            self._saw(_output(call), *(found or ("peer", None)))
        return self._deliver(call, use)

    def _deliver(self, call: ToolCall, use: ToolUse) -> Briefing | None:
        cue = self._cues.for_call(call, use)
        return self._cues.answered(self._backend.deliver(cue)) if cue else None

    def _account_for(self, call: ToolCall) -> ToolUse:
        """Done before the tool runs and again after it, so that either hook is enough."""
        from onrecord.policy.actions.tool_use import read_call

        use = read_call(call.name, call.arguments)
        if self._site.is_strict or use.installs or use.remotes or self._event.splices_outside:
            use = use.replace(outside=True)
        if self._source_of(use):
            self.lose_track()
        if use.writes and self._site.is_exposed:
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
        from onrecord.vault.sessions.watching import read_sighting

        self.lose_track()
        if content.strip():
            self._backend.see(read_sighting(content, source, origin, self._site.excludes))


def _backend_for(site: HookSite) -> HookBackend:
    if site.is_linked:
        from onrecord.hooks.team_backend import TeamBackend

        return TeamBackend(site)
    from onrecord.hooks.local_backend import LocalBackend

    return LocalBackend(site)


def _output(call: ToolCall) -> str:
    return "\n".join(dict.fromkeys(text for _, text in _texts(call)))[:_MOST_OUTPUT]


def _shows_unvouched(call: ToolCall) -> bool:
    """In a recall's text half, or in its structured half whether or not that has been decoded."""
    label = r'(?m)(?:^\[[0-9a-f]+\] |^trust |"trust": ?")re(?:ported|searched)'
    return any(re.search(label, f"{key} {text}") for key, text in _texts(call))


def _texts(call: ToolCall) -> Iterable[tuple[str, str]]:
    from onrecord.policy.actions.tool_use import texts_in

    return texts_in(call.response)
