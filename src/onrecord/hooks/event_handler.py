"""Handles a session's hook events, each of which runs in a short process of its own.

Hooks start on every tool call, so this module imports little, and the backend opens the databases
only when flag files are not enough. Exposure is always recorded before anything that could fail.
"""

import os
import re
from collections.abc import Iterable
from contextlib import suppress
from typing import TYPE_CHECKING

from onrecord.hooks.backend import HookBackend
from onrecord.hooks.call_tickets import NOTING_TOOLS, TICKET_SECONDS, TICKETS
from onrecord.hooks.capture.turn_journal import TurnJournal
from onrecord.hooks.cues import Cues
from onrecord.hooks.host_memory.tracker import HostMemory
from onrecord.hooks.read_tracker import ReadTracker
from onrecord.hooks.site import HookSite
from onrecord.hooks.turn_state import TurnState
from onrecord.hooks.write_tracker import WriteTracker
from onrecord.model.actions import ActionCheck, ToolUse
from onrecord.model.errors import InputError, OnrecordError
from onrecord.model.hooks import Briefing, Moment, Occasion, ToolCall
from onrecord.store.flags import FlagFiles
from onrecord.store.source_log import LogEntryKind, expire_logs
from onrecord.vault.settings import read_settings

if TYPE_CHECKING:
    from onrecord.model.sessions import Author, Prompt
    from onrecord.vault.context import Context

_DAY_SECONDS = 86_400


class HookEventHandler:
    """Handles one event of one session."""

    def __init__(self, site: HookSite, backend: HookBackend) -> None:
        self._site, self._event, self._workspace = site, site.event, site.workspace
        self._backend = backend
        self._turns = TurnState(site.folder, site.session)
        self._cues = Cues(site)
        self._journal = TurnJournal(site)
        self._reads = ReadTracker(site, self._backend)
        self._writes = WriteTracker(site, self._backend)
        self._host_memory = HostMemory(site, self._backend)

    def lose_track(self) -> None:
        """Record that outside content may have arrived that no hook has seen."""
        self._reads.lose_track()

    def start(self) -> Briefing:
        """Open the session, expire old hook state, and return the opening briefing."""
        folder, missing = self._site.folder, not self._site.has_vault
        if missing and not os.path.isdir(os.path.dirname(folder)):
            raise InputError("no_vault", f"There is no vault at {folder}. Run `onrecord setup`.")
        self._backend.open()
        expire_logs(folder, _DAY_SECONDS)
        self._journal.expire(_DAY_SECONDS)
        self._begin_log()
        if self._turns.begin(by_agent=self._event.by_agent):
            self.lose_track()
        self._reads.meet(self._workspace.marks.taint_of_instructions())
        FlagFiles(folder, TICKETS).expire(TICKET_SECONDS)
        self._workspace.marks.expire()
        self._turns.expire(30 * _DAY_SECONDS)
        self._turns.note_if_trial(self._event.session_id)
        warning = f"There was no vault at {folder}, so a new one was made." if missing else None
        try:
            read_settings(folder)
        except InputError as mistake:
            warning = f"Nothing can be saved. {mistake.message}"
        self._host_memory.start()
        briefing = self._cues.answered(self._backend.deliver(self._cues.at_start()))
        return (briefing or Briefing(memory="")).replace(warning=warning or self._offer_of_join())

    def _offer_of_join(self) -> str | None:
        """Return the notice that another pack may hold this project's earlier memory, if any."""
        from onrecord.vault.workspace.project_candidates import offer_at_start

        root = next(iter(self._workspace.roots), None)
        with suppress(OnrecordError):
            return offer_at_start(self._site.folder, root, self._backend.packs_in_use)
        return None

    def shared_state(self) -> "tuple[Context, Author, str] | None":
        """Return the context, author and root for reading the workspace's shared state, if any."""
        return self._backend.shared_state()

    def handle(self) -> Briefing | ActionCheck | None:
        """Handle any event but the start. Return what to show, or why a call must stop."""
        event = self._event
        if not self._site.has_vault:
            return None
        if event.moment is Moment.END:
            self._end()
            return None
        self._begin_log()
        if event.moment is Moment.COMPACT:
            self._cues.lose_context()
            return None
        if event.moment is Moment.PROMPT:
            return self._with_start_due(self._prompt())
        if event.by_model:
            self._site.expose()  # the session that wrote the plan may have been exposed
            self._journal.began_unseen()
        if event.call:
            if event.moment is Moment.BEFORE_TOOL:
                return self._before_tool(event.call)
            return self._with_start_due(self._after_tool(event.call))
        self._stop()
        return None

    def handle_while_off(self) -> ActionCheck | None:
        """Handle any event without keeping or showing anything. The vault stays guarded."""
        event, site = self._event, self._site
        if site.has_vault:
            site.switch.note_session(site.session)
        if site.log.exists:
            # onrecord was on earlier and may be again, which leaves a part that no hook tracked.
            self._journal.end()
            (self._end if event.moment is Moment.END else self.lose_track)()
        if event.call is None or event.moment is not Moment.BEFORE_TOOL or not site.has_vault:
            return None
        if event.call.memory_tool:
            # A host may not pass the off switch's variable on to its MCP servers.
            self._backend.announce(event.call, off_record=True)
            return None
        from onrecord.policy.actions.tool_use import read_call

        return self._workspace.objection(
            read_call(event.call.name, event.call.arguments, site.host.shell)
        )

    def close(self) -> None:
        """Release the backend's connection."""
        self._backend.close()

    def _begin_log(self) -> None:
        """Create the session's source log, if it has none."""
        site = self._site
        first = LogEntryKind.WHOLE if site.host.watched else LogEntryKind.GAP
        site.log.begin(LogEntryKind.LOST if site.is_exposed else first)

    def _prompt(self) -> Briefing | None:
        """Record a prompt according to who wrote it, and return any briefing for it."""
        event, site = self._event, self._site
        if event.by_agent or self._turns.is_scripted(event):
            self.lose_track()
            self._turns.note_request(event.text, by_user=False)
            self._journal.skip()
            return None
        if event.relayed:
            # A subagent's calls fire this session's hooks, so it is exposed if the subagent is.
            self._turns.note(event.turn, heard=False)
            self._journal.skip()
            if site.is_strict:
                self._reads.saw(event.text, "peer", None)
            else:
                self._reads.relayed(event.text)
            return None
        self._turns.note_request("" if event.by_model else event.text, by_user=True)
        if (
            event.splices_outside
            or event.attaches_resource
            or (event.attachments and site.is_strict)
        ):
            self.lose_track()
        prompt = self._users_part()
        self._reads.attached(event.attachments)
        if self._turns.is_off_the_record:
            self._journal.skip()
        else:
            self._journal.began(prompt)
        heard, briefing = self._backend.hear(prompt, self._cues.for_prompt(event.text))
        self._turns.note(event.turn, heard=heard)
        return self._cues.answered(briefing)

    def _users_part(self) -> "Prompt | None":
        """Log the prompt's text by its source, and return what the user typed of it."""
        from onrecord.vault.origins.prompt_log import log_prompt
        from onrecord.vault.watch.session_watch import read_heard

        event, site = self._event, self._site
        if event.by_model or event.template:
            if event.by_model:
                site.expose()  # the session that wrote the plan may have been exposed
            site.log.add(LogEntryKind.USER)
            if event.splices_outside:
                self._reads.saw(event.text, "tool", None)
            else:
                self._reads.unvouched(event.text)
            return None
        prompt, pasted = read_heard(event.text, site.excludes, site.expose)
        log_prompt(site.log, event.text, prompt, pasted=pasted)
        if self._turns.is_off_the_record:
            return None
        self._turns.flag_possible_destination(prompt.text if prompt else "")
        return prompt

    def _before_tool(self, call: ToolCall) -> Briefing | ActionCheck | None:
        """Check and record a call that is about to run. Return an objection or a briefing."""
        if self._event.splices_outside or self._turns.was_missed(self._event.turn):
            self.lose_track()
        if call.memory_tool:
            self._announce(call)
            return None
        use, outside = self._account_for(call)
        if objection := self._workspace.objection(use):
            with suppress(OnrecordError):
                self._turns.note_objection()
            # If the user lets it run, the hook after it records it.
            return objection
        # The guard comes first, so that a call which it stops marks no destination or file.
        if use.details and (check := self._backend.check(use.details)).ask:
            if self._site.host.asks_user and self._event.user_decides and call.id:
                with suppress(OnrecordError):
                    self._turns.note_asked(call, check._details)
            return check
        if outside:
            self._reads.expect(call)
        self._host_memory.before(call, use)
        self._writes.before(call, use, fetches=outside)
        return self._deliver(call, use)

    def _announce(self, call: ToolCall) -> None:
        """Leave a memory tool call's ticket, which has a note refused while off the record."""
        refused = call.memory_tool in NOTING_TOOLS and self._turns.is_off_the_record
        self._backend.announce(call, off_record=refused)
        if refused and isinstance(call.arguments, dict):
            # The note will not reach the write gate, which would have marked its destinations.
            self._writes.replied(str(call.arguments.get("text") or ""))

    def _after_tool(self, call: ToolCall) -> Briefing | None:
        """Record what a finished call read and wrote, and return any briefing for it."""
        if call.memory_tool:
            self._after_memory_tool(call)
            return None
        use, outside = self._account_for(call)
        if use.details and _has_run(call) and (asked := self._turns.take_asked(call, use.details)):
            self._backend.allow(asked)
        self._writes.after(call, use, fetches=outside)
        self._reads.after(call, use, _output(call))
        if not call.failed:
            self._journal.edited(use)
        self._host_memory.after(call, use, off_record=self._turns.is_off_the_record)
        return self._deliver(call, use)

    def _after_memory_tool(self, call: ToolCall) -> None:
        """Record what a memory tool showed, in the source log too if the server could not."""
        unvouched = call.memory_tool in ("recall", "load") and _shows_unvouched(call)
        if unvouched:
            self._site.expose()
        if not self._backend.withdraw(call) and unvouched:
            self._reads.shown(_output(call))
        self._cues.after_memory_tool(call)

    def _stop(self) -> None:
        """Handle the end of a turn: judge the reply, and save the turn if capture is on."""
        if self._turns.was_missed(self._event.turn):
            self._note_splices()
        heard = self._turns.finish(self._event.at)
        self._note_statements()
        self._writes.replied(self._event.text)
        self._host_memory.stop(off_record=self._turns.is_off_the_record)
        if read_settings(self._site.folder).capture:
            pending = self._journal.finish(self._event.text)
            self._backend.capture(self._event.text if heard else None, pending)

    def _note_splices(self) -> None:
        """Record what a skill or a shell line added, where no prompt hook could."""
        if self._event.splices_outside:
            self.lose_track()
        if self._event.attachments:
            self._reads.attached(self._event.attachments)

    def _end(self) -> None:
        self._site.log.end()  # here too, for a team server cannot
        self._cues.end()
        self._journal.end()
        self._note_statements()
        self._backend.end()

    def _note_statements(self) -> None:
        """Record the destinations that the user's prompts gave, if a prompt was flagged."""
        # If the ledger is busy, the next turn's end tries again.
        with suppress(OnrecordError):
            if self._turns.has_possible_destination():
                self._backend.note_statements()
                self._turns.clear_possible_destination()

    def _deliver(self, call: ToolCall, use: ToolUse) -> Briefing | None:
        """Return the briefing for a call's files or failure, and add a failure to the journal."""
        cue = self._cues.for_call(call, use)
        if cue and cue.occasion is Occasion.FAILURE:
            self._journal.failed(cue.text, reported=call.failed)
        # Nothing of a turn that is off the record goes to a team server, even as a query.
        if cue is None or (self._site.is_linked and self._turns.is_off_the_record):
            return None
        return self._cues.answered(self._backend.deliver(cue))

    def _with_start_due(self, briefing: Briefing | None) -> Briefing | None:
        """Return a briefing with the start's memory before it, if a compaction has taken that."""
        cue = self._cues.start_due()
        start = cue and self._cues.answered(self._backend.deliver(cue))
        if not (start and briefing):
            return start or briefing
        return start.replace(memory=f"{start.memory}\n{briefing.memory}")

    def _account_for(self, call: ToolCall) -> tuple[ToolUse, bool]:
        """Return what a call does, and whether it brings outside content.

        This is done before the tool runs and again after it, so that either hook is enough.
        """
        from onrecord.policy.actions.tool_use import read_call

        use = read_call(call.name, call.arguments, self._site.host.shell)
        if self._site.is_strict:
            use = use.replace(outside=True)
        self._note_splices()
        if use.launches_client:
            self.lose_track()
        outside = self._reads.before(use)
        self._turns.expect_prompts_from(use)
        return use, outside


def _output(call: ToolCall) -> str:
    """Return the distinct strings in a call's response, joined by newlines."""
    return "\n".join(dict.fromkeys(text for _, text in _texts(call)))


def _has_run(call: ToolCall) -> bool:
    """Return whether a call ran.

    A call that the user refused may be reported as failed, but never with an exit code.
    """
    return not call.failed or str(call.response).startswith("Exit code")


def _shows_unvouched(call: ToolCall) -> bool:
    """Return whether a memory tool's reply shows an unvouched record.

    The trust label may be in the reply's text or in its structured content, decoded or not.
    """
    from onrecord.model.vocabulary import Trust

    unvouched = "|".join(trust for trust in Trust if not trust.vouched)
    label = rf'(?m)(?:^\[[0-9a-f]+\] |^trust |"trust": ?")(?:{unvouched})'
    return any(re.search(label, f"{key} {text}") for key, text in _texts(call))


def _texts(call: ToolCall) -> Iterable[tuple[str, str]]:
    from onrecord.policy.actions.tool_use import texts_in

    return texts_in(call.response)
