"""The hook backend for a memory on a team server. `hook_reports.py` is the server's side.

Whatever concerns this machine is decided here, as for a local vault: the workspace, the project,
who wrote a prompt, and exposure. A hook whose report fails exposes the session, and each later
report says so. Credentials, pasted blocks and the text of outside content are never sent,
and neither is what the folder's `exclude` patterns match.
For delivery, it sends the paths of the files that a session touches, and a command's error lines.
"""

import re
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from types import NoneType
from typing import TYPE_CHECKING, Any

from onrecord.hooks.call_tickets import call_name
from onrecord.hooks.site import HookSite
from onrecord.model.actions import ActionCheck, Detail
from onrecord.model.digests import digest_of
from onrecord.model.display import gist
from onrecord.model.errors import InputError, OnrecordError, StoreError
from onrecord.model.hooks import Briefing, Cue, Occasion, ToolCall
from onrecord.model.tokens import TokenKind
from onrecord.team.exclusions import LaptopExclusions
from onrecord.team.server_connection import HOOKS_PATH, ServerConnection
from onrecord.team.server_link import ServerLink, read_link

if TYPE_CHECKING:
    from onrecord.model.host_memory import MemoryChange
    from onrecord.model.journal import PendingEntry
    from onrecord.model.sessions import Prompt, SeenContent

_SESSION_SECONDS = 30 * 86_400
# Within the hook's own deadline, so that it can say what went wrong.
_TIMEOUT_SECONDS = 3.0
_DELIVERY_SECONDS = 1.0
_LONGEST_NAMED = 120
_BACKLOG = {"pending": int, "announce": bool}
_REPLIES: dict[str, dict[str, object]] = {
    "open": {"new": bool},
    "start": {"briefing": {"memory": str, "backlog": _BACKLOG}},
    "heard": {"kept": bool, "briefing": ({"memory": str}, NoneType)},
    "deliver": {"briefing": ({"memory": str}, NoneType)},
    "check": {"check": {"ask": bool, "reason": str | None}},
}


class TeamBackend:
    """The `HookBackend` for a team server. That protocol documents the methods."""

    def __init__(self, site: HookSite) -> None:
        self._site = site
        self._timeout = _TIMEOUT_SECONDS

    def open(self) -> None:
        site = self._site
        site.exposure.expire(_SESSION_SECONDS)
        reply = self._report("open", watched=site.host.watched, fresh=site.event.fresh)
        if reply["new"] and not reply["exposed"]:
            site.exposure.begin(site.principal, site.session)

    def deliver(self, cue: Cue) -> Briefing | None:
        if cue.occasion is Occasion.START:
            from onrecord.model.results import Backlog

            sent = self._report("start", **_context_of(cue))["briefing"]
            backlog = Backlog(**{name: sent["backlog"][name] for name in _BACKLOG})
            return _briefing(sent).replace(backlog=backlog, console=self._link.console)
        text = _scrubbed(cue.text) if cue.text else ""
        files = [path for path in cue.files if not self._site.excludes(path)]
        if (text and self._site.excludes(text)) or not (text or files):
            return None
        self._timeout = _DELIVERY_SECONDS
        about = {"occasion": cue.occasion, "text": text, "files": files, **_context_of(cue)}
        # An older server refuses this report. A failed delivery must not hold up or fail a call.
        with suppress(OnrecordError):
            return _delivery(self._report("deliver", **about))
        return None

    def hear(self, prompt: "Prompt | None", cue: Cue) -> tuple[bool, Briefing | None]:
        own = {"text": prompt.text, "long": prompt.long} if prompt else {"text": "", "long": False}
        reply = self._report("heard", watched=self._site.host.watched, **own, **_context_of(cue))
        return reply["kept"], _delivery(reply)

    def see(self, sighting: "SeenContent") -> None:
        checksums = sighting.fingerprints.hex()
        self._report("saw", source=sighting.source, origin=sighting.origin, fingerprints=checksums)

    def check(self, details: Sequence[Detail]) -> ActionCheck:
        from onrecord.policy.grounding.mentions import Mention

        collector, stand_ins = self._site.collector(), self._stand_ins(details)
        evidence = shared = collector.on_call(details)
        if stand_ins:
            # The server cannot tell from a stand-in that the destination is the project's own.
            own = {d for d in stand_ins if evidence.is_from_project(Mention(detail=d))}
            details = [detail for detail in details if detail not in own]
            if details and (mistake := self._exclusions.mistake):
                reason = f"onrecord: this call cannot be checked against memory. {mistake.message}"
                return ActionCheck(ask=True, reason=reason)
            shared = collector.on_call([detail for detail in details if detail not in stand_ins])
        try:
            reply = self._report("check", details=self._listed(details), evidence=shared.encode())
        except StoreError:
            # Only another device's mark could count against the project's own destinations.
            if all(evidence.is_from_project(Mention(detail=d)) for d in details):
                return ActionCheck(ask=False)
            raise
        if not (check := reply["check"])["ask"]:
            return ActionCheck(ask=False)
        from onrecord.policy.actions.action_gate import with_pointer

        reason = check["reason"]
        # No command on this machine can show the record. A server with 0.1.0 sends no objection.
        if check.get("records") and isinstance(stated := reply.get("objection"), str):
            reason = with_pointer(stated, f"at {self._link.console}")
        for detail, stand_in in stand_ins.items():
            reason = reason and reason.replace(stand_in.text, gist(detail.text, _LONGEST_NAMED))
        named = reply.get("named") if isinstance(reply.get("named"), list) else []
        return ActionCheck(
            ask=True,
            reason=reason,
            _details=tuple(
                detail for place, detail in enumerate(details) if place in (named or [])
            ),
        )

    def mark(self, details: Sequence[Detail]) -> None:
        self._report("mark", details=self._listed(details))

    def allow(self, details: Sequence[Detail]) -> None:
        with suppress(InputError):  # from a server that does not know this report yet
            self._report("allow", details=self._listed(details))

    def copy_memory(self, change: "MemoryChange") -> None:
        if self._exclusions.match(change.place):
            return
        kept = (e for e in change.added if not self._exclusions.match([e.file, e.thread]))
        added = [entry.as_dict() for entry in kept]
        self._report("memory", **change.as_dict() | {"added": added})

    def note_statements(self) -> None:
        with suppress(InputError):
            self._report("statements")

    def announce(self, call: ToolCall, *, off_record: bool) -> None:
        given = call.arguments if isinstance(call.arguments, dict) else {}
        if self._exclusions.match(given):
            from onrecord.hooks.write_tracker import WriteTracker

            # The relay refuses this call, so no write gate will mark the note's destinations.
            WriteTracker(self._site, self).replied(str(given.get("text") or ""))
            return
        if off_record:
            self._report("announce", call=_name(call), off_record=True)
            return
        testimony = {}
        if isinstance(text := given.get("text"), str) and self._site.log.exists:
            kept = _scrubbed(text)
            testimony = {
                "evidence": self._site.collector().on_note(kept).encode(),
                "about": digest_of(kept),
            }
        self._report("announce", call=_name(call), **testimony)

    def withdraw(self, call: ToolCall) -> bool:
        if not self._exclusions.match(call.arguments):
            self._report("withdraw", call=_name(call))
        return False  # the server cannot write to this machine's log

    def capture(self, reply: str | None, pending: "PendingEntry | None") -> None:
        if reply is not None or pending:
            # Only a server with release 0.1.0 reads the reply.
            kept = _scrubbed(reply or "")
            turn = {"heard": reply is not None, "pending": pending and pending.encode()}
            self._report("capture", reply="" if self._site.excludes(kept) else kept, **turn)

    def shared_state(self) -> None:
        return None

    def packs_in_use(self) -> None:
        return None

    def end(self) -> None:
        self._report("end")

    def close(self) -> None:
        if "_connection" in self.__dict__:
            self._connection.close()

    def _report(self, kind: str, **fields: object) -> dict[str, Any]:
        """Post a report and return the validated reply, exposing the session if that says so."""
        site = self._site
        projects = site.projects
        about = {
            "report": kind,
            "session": site.ticket.session_id,
            "projects": list(map(self._exclusions.project, projects)),
            "exposed": site.is_exposed,
        }
        reply = self._connection.post(HOOKS_PATH, about | fields)
        self._connection.expect(reply, {"exposed": bool, **_REPLIES.get(kind, {})})
        if reply["exposed"]:
            site.expose()
        return reply

    def _listed(self, details: Sequence[Detail]) -> list[dict[str, str]]:
        """Return destinations as a report lists them, with stand-ins for the excluded ones."""
        stand_ins = self._stand_ins(details)
        sent = (stand_ins.get(detail, detail) for detail in details)
        return [{"kind": detail.kind, "text": _scrubbed(detail.text)} for detail in sent]

    def _stand_ins(self, details: Sequence[Detail]) -> dict[Detail, Detail]:
        event = self._site.event
        return self._exclusions.stand_ins(
            details, [event.text, event.call and event.call.arguments]
        )

    @cached_property
    def _exclusions(self) -> LaptopExclusions:
        return LaptopExclusions(self._site.folder)

    @cached_property
    def _link(self) -> ServerLink:
        return read_link(self._site.folder)

    @cached_property
    def _connection(self) -> ServerConnection:
        token = self._link.token(self._site.host.name, TokenKind.HOOKS)
        return ServerConnection(self._link, token, self._timeout)


def _context_of(cue: Cue) -> dict[str, Any]:
    """Return the report fields that say what the session has been shown so far."""
    return {"shown": sorted(cue.shown), "spent": cue.spent}


def _delivery(reply: dict[str, Any]) -> Briefing | None:
    """Return the reply's briefing if it quotes a record. An older server's may only count some."""
    sent = reply["briefing"]
    return _briefing(sent) if sent and "\n> " in sent["memory"] else None


def _briefing(sent: dict[str, Any]) -> Briefing:
    """Return a server's briefing, reading the ids from the labels, which every release sends."""
    shown = re.findall(r"(?m)^\[([0-9a-f]+)\] ", sent["memory"])
    return Briefing(memory=sent["memory"], shown=tuple(shown))


def _name(call: ToolCall) -> str:
    return call_name("", call.memory_tool or "", call.arguments, call.id or "")


def _scrubbed(text: str) -> str:
    """Return the text cut to length and made storable, with credentials redacted."""
    from onrecord.policy.credentials.redaction import redacted_start

    return redacted_start(text)
