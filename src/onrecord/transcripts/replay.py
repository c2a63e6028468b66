"""Replays a log through the hooks' own code, as the events that its host would have sent."""

import os
from collections.abc import Iterable
from datetime import datetime

from onrecord.hooks.event_handler import HookEventHandler
from onrecord.hooks.splices import with_splice
from onrecord.hosts import claude_commands, payloads
from onrecord.model.hooks import HookEvent, Moment
from onrecord.policy.actions.tool_use import read_call
from onrecord.store.source_log import LogEntryKind
from onrecord.transcripts.logs import Log, read_steps
from onrecord.transcripts.replay_backend import ReplayBackend
from onrecord.transcripts.replay_site import PastSite
from onrecord.transcripts.steps import Answered, Asked, Called, Damaged, Delegated, Step, Unseen
from onrecord.transcripts.turn_archive import SessionWriter
from onrecord.vault.workspace.file_flags import Taint

_DEEPEST = 4  # subagents of subagents


def first_event(log: Log) -> HookEvent:
    """Return the session start event for a log."""
    folder = log.header.folder
    return HookEvent(
        moment=Moment.START,
        name="",
        session_id=log.header.session_id,
        roots=(folder,) if folder else (),
        folder=folder,
    )


class SessionReplay:
    """Replays one session's log.

    For a tool call only the hook after it is run, which is enough to record what the call did.
    """

    def __init__(self, site: PastSite, archive: SessionWriter, *, by_agent: bool) -> None:
        self._site, self._backend = site, ReplayBackend(site, archive)
        self._event = site.event.replace(by_agent=by_agent)
        self._reply: Answered | None = None
        self._subagents: set[str] = set()
        self.damaged = 0
        self.launches: list[tuple[datetime, datetime]] = []  # when its shell ran another client

    def play(self, steps: Iterable[Step]) -> None:
        """Send each step to the hooks, and erase the session's source log at the end."""
        self._start()
        for step in steps:
            if isinstance(step, Answered):
                self._reply = step if step.text else None
            elif isinstance(step, Asked):
                self._end_turn()
                self._send(self._prompt(step), step.at)
            else:
                # A damaged line may have been a prompt, and the next reply the answer to it.
                if isinstance(step, Damaged):
                    self._end_turn()
                self._take(step, depth=0)
        self._end_turn()
        self._site.log.erase()

    def _start(self) -> None:
        site = self._site
        site.exposure.begin(site.principal, site.session)
        site.log.begin(LogEntryKind.WHOLE if site.host.watched else LogEntryKind.GAP)
        if (taint := site.workspace.marks.taint_of_instructions()) > Taint.EDITED:
            site.log.add(LogEntryKind.GAP if taint is Taint.FETCHED else LogEntryKind.OUTSIDE)

    def _take(self, step: Step, depth: int) -> None:
        """Replay a step that is neither a prompt nor a reply."""
        if isinstance(step, Called):
            self._called(step)
        elif isinstance(step, Delegated):
            self._follow(step, depth)
        elif isinstance(step, Unseen | Damaged):
            self.damaged += isinstance(step, Damaged)
            self._lose_track()

    def _follow(self, step: Delegated, depth: int) -> None:
        """Replay a subagent's calls as the session's own, skipping its prompts and replies.

        In a live session too, a subagent's calls fire its parent session's hooks.
        """
        path = next(filter(os.path.isfile, step.logs), None)
        if path is None or depth >= _DEEPEST:
            self._lose_track()
        elif path not in self._subagents:
            self._subagents.add(path)
            try:
                for inner in read_steps(path, self._site.host.name, lambda _: None):
                    self._take(inner, depth + 1)
            except OSError:
                self._lose_track()

    def _prompt(self, step: Asked) -> HookEvent:
        event = payloads.with_prompt(self._event.replace(moment=Moment.PROMPT), step.text)
        if step.relayed or step.foreign:
            return event.replace(
                relayed=step.relayed, template=step.foreign, splices_outside=step.foreign
            )
        if self._site.host.name == "claude-code" and step.text.startswith("/"):
            return with_splice(event, claude_commands.from_prompt(step.text, event))
        return event

    def _called(self, step: Called) -> None:
        call, started = step.call, step.started or step.at
        folder = step.folder or self._event.folder
        event = self._event.replace(moment=Moment.AFTER_TOOL, call=call, folder=folder)
        if call.name == "Skill" and isinstance(call.arguments, dict):
            skill, given = (payloads.text(call.arguments, key) for key in ("skill", "args"))
            event = with_splice(event, claude_commands.from_skill(skill, given, event))
        self._send(event, step.at, started)
        if not call.memory_tool and read_call(call.name, call.arguments).launches_client:
            self.launches.append((started, step.at))

    def _end_turn(self) -> None:
        reply, self._reply = self._reply, None
        if reply:
            self._send(self._event.replace(moment=Moment.STOP, text=reply.text), reply.at)

    def _lose_track(self) -> None:
        HookEventHandler(self._site, self._backend).lose_track()

    def _send(self, event: HookEvent, at: datetime, started: datetime | None = None) -> None:
        """Set the replay's clock and current folder, and have the hooks handle an event."""
        site = self._site
        site.event, site.workspace.current = event, event.folder or os.sep
        site.workspace.marks.period = ((started or at).timestamp(), at.timestamp())
        HookEventHandler(site, self._backend).handle()
