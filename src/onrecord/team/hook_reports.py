"""Handles the reports of a client's hooks, which `hook_backend.py` sends.

Every report says whether the client counts the session as exposed, and that is recorded first. So
the next report makes up for a lost one, and no ticket is issued while the session wrongly counts as
clean.
"""

import json
import re
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from onrecord.delivery.semantic_search import nearest
from onrecord.delivery.service import deliver
from onrecord.hooks.call_tickets import Tickets
from onrecord.hooks.capture import turn_writer
from onrecord.hooks.host_memory.record_copies import apply_change
from onrecord.model import inputs
from onrecord.model.actions import Detail, DetailKind
from onrecord.model.canonical import MALFORMED
from onrecord.model.errors import InputError
from onrecord.model.hooks import Cue, Occasion
from onrecord.model.journal import PendingEntry
from onrecord.model.packs import PROJECT_PREFIX
from onrecord.model.results import to_json
from onrecord.model.sessions import Prompt, SeenContent
from onrecord.model.tokens import Token
from onrecord.model.vocabulary import Source
from onrecord.policy.credentials.redaction import redacted_start
from onrecord.policy.grounding.evidence import Evidence
from onrecord.policy.journal.entries import compose_entry
from onrecord.policy.sessions.scratch import without_excluded
from onrecord.team.callers import Caller, DatabaseTicketStore
from onrecord.team.memory_report import read_change
from onrecord.vault.handles import context_of
from onrecord.vault.origins import recorder
from onrecord.vault.vault import Vault
from onrecord.vault.watch import action_guard
from onrecord.vault.watch.session_watch import SessionWatch, kept_origin

Answer = dict[str, Any]

_DIGEST = r"[0-9a-f]{32}"
_CALL = r"[0-9a-f]{6}-[0-9a-f]{8}-"
_PROJECT = rf"{PROJECT_PREFIX}[a-z0-9-]{{1,24}}-[0-9a-f]{{10}}"
_FINGERPRINTS = r"(?:[0-9a-f]{8})*"
_MOST_PROJECTS = 16
_MOST_FILES = 16
_MOST_SPENT = 1 << 40


class HookReport:
    """One report from a client's hook. `_KINDS` maps each kind of report to its handler."""

    def __init__(self, vault: Vault, token: Token, fields: Mapping[str, object]) -> None:
        self._context, self._fields = context_of(vault), fields
        projects = self._list("projects")[:_MOST_PROJECTS]
        self._caller = Caller(
            session_id=_matching(fields.get("session"), _DIGEST, "session"),
            projects=tuple(_matching(pack, _PROJECT, "project") for pack in projects),
        )
        self._author = self._caller.author(token)
        self._watch = SessionWatch(self._context, token.principal, str(self._author.session))
        self._ticket_store = DatabaseTicketStore(self._context, token)

    def answer(self) -> Answer:
        """Handle the report, and return the reply.

        The reply tells the client whether the session is exposed, for example by what a recall
        showed.
        """
        kind = inputs.string(self._fields.get("report"), "report")
        if kind not in _KINDS:
            raise InputError("unknown_report", "The server does not know this report. Upgrade it.")
        if kind == "open":
            return self._open()
        if exposed := self._flag("exposed"):
            self._watch.expose()
        return _KINDS[kind](self) | {"exposed": exposed or self._watch.state().exposed}

    def _open(self) -> Answer:
        """Open the session. Only a new one starts clean; reopening never clears exposure."""
        new = not self._watch.is_known()
        if not new and self._flag("exposed"):
            self._watch.expose()
        self._watch.open(watched=self._flag("watched"), resumed=not self._flag("fresh"))
        self._ticket_store.expire()
        return {"new": new, "exposed": self._watch.state().exposed}

    def _start(self) -> Answer:
        """Return the briefing for the session's start."""
        briefing = self._briefing(Cue(occasion=Occasion.START))
        # A client with release 0.1.0 requires these two.
        briefing["backlog"] |= {"session": None, "notes": 0}
        return {"briefing": briefing}

    def _heard(self) -> Answer:
        """Store the user's own part of a prompt, and return the briefing for it."""
        self._watch.open(watched=self._flag("watched"), resumed=True)
        if not (text := self._text("text")):
            return {"kept": False, "briefing": None}
        prompt = Prompt(text=text, long=self._flag("long"))
        kept = self._watch.keep(without_excluded(prompt, self._excludes))
        return {"kept": kept, "briefing": self._briefing(Cue(occasion=Occasion.PROMPT, text=text))}

    def _deliver(self) -> Answer:
        cue = Cue(
            occasion=inputs.choice(self._fields.get("occasion"), Occasion, "occasion"),
            text=self._text("text"),
            files=tuple(_scrubbed(path, "file") for path in self._list("files")[:_MOST_FILES]),
        )
        return {"briefing": self._briefing(cue)}

    def _briefing(self, cue: Cue) -> Any:
        """Answer a cue. A client with release 0.1.0 does not say what its session was shown."""
        if "shown" in self._fields:
            cue = cue.replace(
                shown=frozenset(inputs.string(each, "id") for each in self._list("shown")),
                spent=inputs.number(self._fields.get("spent"), "spent", 0, _MOST_SPENT),
            )
        context, author = self._context, self._author
        by_meaning = partial(nearest, context, author.principal, self._caller.projects, cue.text)
        return to_json(deliver(context, author, self._watch, cue, by_meaning))

    def _saw(self) -> Answer:
        """Expose the session, and store the origin and checksums of outside content."""
        self._watch.expose()
        source = inputs.choice(self._fields.get("source"), Source, "source")
        checksums = _matching(self._fields.get("fingerprints"), _FINGERPRINTS, "fingerprints")
        sighting = SeenContent(
            source=source if source.outside else Source.TOOL,
            origin=kept_origin(self._fields.get("origin"), self._excludes),
            fingerprints=bytes.fromhex(checksums),
        )
        self._watch.sighted(sighting)
        return {}

    def _check(self) -> Answer:
        """Return the guard's answer for a call's destinations, with the indexes that it names."""
        details, prompts = self._details(), self._watch.state().prompts
        evidence = self._evidence() or Evidence()
        check = action_guard.check_details(self._context, self._author, details, prompts, evidence)
        named = [place for place, detail in enumerate(details) if detail in check._details]
        return {"check": to_json(check), "named": named, "objection": check._objection}

    def _mark(self) -> Answer:
        prompts = self._watch.state().prompts
        recorder.record_marks(self._context, self._author, prompts, self._details())
        return {}

    def _allow(self) -> Answer:
        recorder.record_allowed(self._context, self._author, self._details())
        return {}

    def _statements(self) -> Answer:
        """Record the destinations in the user's prompts as known."""
        recorder.record_prompts(self._context, self._author, self._watch.state().prompts)
        return {}

    def _announce(self) -> Answer:
        """Issue the ticket for a coming call of a memory tool."""
        caller = self._caller.replace(off_record=self._fields.get("off_record") is True)
        if evidence := self._evidence():
            about = _matching(self._fields.get("about"), _DIGEST, "digest")
            caller = caller.replace(evidence=evidence.encode(), about=about)
        Tickets(self._ticket_store).issue(
            self._call(), caller.session_id, json.dumps(caller.as_dict())
        )
        return {}

    def _withdraw(self) -> Answer:
        """Remove a call's ticket, and expose the session if the ticket was never taken.

        In that case the call was served as an unwatched session, from which nothing was withheld.
        """
        if Tickets(self._ticket_store).cancel(self._call(), self._caller.session_id):
            self._watch.expose()
        return {}

    def _capture(self) -> Answer:
        """Save a finished turn's rules and journal entry."""
        state, heard = self._watch.state(), self._fields.get("heard") is not False
        if "pending" in self._fields:
            pending = self._pending()
        else:  # from a client with release 0.1.0
            entry = state.prompts and compose_entry(state.prompts[-1].text, self._text("reply"))
            pending = PendingEntry(entry=entry) if entry else None
        if turn := turn_writer.read_turn(self._context, self._author, state, pending, heard=heard):
            turn_writer.save(self._context, self._author.principal, turn)
        return {}

    def _pending(self) -> PendingEntry | None:
        """Return the client's entry, without citations: no file of its workspace is here."""
        given: Any = self._fields["pending"]
        try:
            pending = None if given is None else PendingEntry.decode(given).replace(cites="")
            if pending and pending.evidence:
                Evidence.decode(pending.evidence)
        except MALFORMED:
            raise InputError(
                "invalid_report", "The entry is malformed. Upgrade onrecord."
            ) from None
        return pending

    def _memory(self) -> Answer:
        """Apply a change to the host's memory files to the records copied from them."""
        change = read_change(self._fields)
        apply_change(self._context, self._author, self._watch.state(), change)
        return {}

    def _end(self) -> Answer:
        self._watch.end()
        return {}

    @property
    def _excludes(self) -> Callable[[str], bool]:
        return self._context.settings().excludes

    def _details(self) -> list[Detail]:
        return [_detail(fields) for fields in self._list("details")]

    def _evidence(self) -> Evidence | None:
        """Return the client's evidence, if any. A client with release 0.1.0 sends none."""
        given: Any = self._fields.get("evidence")
        try:
            return None if given is None else Evidence.decode(given)
        except MALFORMED:
            raise InputError(
                "invalid_report", "The evidence is malformed. Upgrade onrecord."
            ) from None

    def _call(self) -> str:
        return _matching(self._fields.get("call"), _CALL, "call")

    def _flag(self, name: str) -> bool:
        return inputs.flag(self._fields.get(name), name)

    def _text(self, name: str) -> str:
        return _scrubbed(self._fields.get(name), name)

    def _list(self, name: str) -> list[object]:
        if not isinstance(items := self._fields.get(name), list):
            raise InputError("invalid_type", f"Give the {name} as a list.")
        return items


_KINDS: dict[str, Callable[[HookReport], Answer]] = {
    "open": HookReport._open,
    "start": HookReport._start,
    "heard": HookReport._heard,
    "deliver": HookReport._deliver,
    "saw": HookReport._saw,
    "check": HookReport._check,
    "mark": HookReport._mark,
    "allow": HookReport._allow,
    "statements": HookReport._statements,
    "announce": HookReport._announce,
    "withdraw": HookReport._withdraw,
    "capture": HookReport._capture,
    "memory": HookReport._memory,
    "end": HookReport._end,
}


def _detail(fields: object) -> Detail:
    given = fields if isinstance(fields, dict) else {}
    kind = inputs.choice(given.get("kind"), DetailKind, "kind")
    return Detail(kind=kind, text=_scrubbed(given.get("text"), "detail"))


def _scrubbed(value: object, field: str) -> str:
    """Return a text field cut to length, with credentials redacted.

    The client has done this already, but it may know fewer kinds of credential.
    """
    return redacted_start(inputs.string(value, field))


def _matching(value: object, pattern: str, field: str) -> str:
    """Return a field's text, or raise `InputError` if it does not match the pattern.

    These fields are stored where `forget` does not reach, so none may be free text.
    """
    if not re.fullmatch(pattern, text := inputs.string(value, field)):
        raise InputError("invalid_report", f"The {field} is malformed. Upgrade onrecord.")
    return text
