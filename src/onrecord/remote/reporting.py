"""A hosted session whose memory is on a team server. `vault/team/reports.py` is the other side.

Whatever concerns this machine is settled here, as for a local vault: the workspace, the project,
whose turn it is, and exposure. A hook whose report fails exposes the session, and each later
report says so. Credentials, pasted blocks and the text of outside content are never sent.
"""

from collections.abc import Callable, Sequence
from functools import cached_property
from types import NoneType
from typing import Any

from onrecord.model import inputs
from onrecord.model.actions import ActionCheck, Detail
from onrecord.model.hooks import Briefing, ToolCall
from onrecord.model.limits import TEXT_BYTES
from onrecord.model.tokens import TokenKind
from onrecord.remote.connection import HOOKS_PATH, Connection
from onrecord.remote.link import Link, read_link
from onrecord.vault.places.projects import project_packs
from onrecord.vault.sessions.hosted import MONTH_SECONDS, HostedSession
from onrecord.vault.sessions.tickets import call_name
from onrecord.vault.settings import read_settings

# Within the hook's own deadline, so that it can say what went wrong.
_PATIENCE_SECONDS = 3.0
_BACKLOG = {"pending": int, "announce": bool, "session": str | None, "notes": int}
_REPLIES: dict[str, dict[str, object]] = {
    "open": {"new": bool},
    "start": {"briefing": {"memory": str, "backlog": _BACKLOG}},
    "heard": {"kept": bool, "briefing": ({"memory": str}, NoneType)},
    "check": {"check": {"ask": bool, "reason": str | None}},
}


class ReportingSession(HostedSession):
    def shared_state(self) -> None:
        return None

    def close(self) -> None:
        if "_connection" in self.__dict__:
            self._connection.close()

    def _open(self) -> None:
        self._exposure.expire(MONTH_SECONDS)
        reply = self._report("open", watched=self._event.watched, fresh=self._event.fresh)
        if reply["new"] and not reply["exposed"]:
            self._exposure.begin(self._principal, self._name)

    def _brief(self) -> Briefing:
        from onrecord.model.results import Backlog

        briefing = self._report("start")["briefing"]
        backlog = Backlog(**briefing["backlog"])
        return Briefing(memory=briefing["memory"], backlog=backlog, console=self._link.console)

    def _hear(self, text: str) -> tuple[Briefing | None, bool]:
        from onrecord.vault.sessions.watching import read_heard

        prompt = read_heard(text, self._excludes, self.expose)
        own = {"text": prompt.text, "long": prompt.long} if prompt else {"text": "", "long": False}
        reply = self._report("heard", watched=self._event.watched, **own)
        return reply["briefing"] and Briefing(memory=reply["briefing"]["memory"]), reply["kept"]

    def _see(self, content: str, source: str, origin: str | None) -> None:
        from onrecord.vault.sessions.watching import read_sighting

        seen = read_sighting(content, source, origin, self._excludes)
        checksums = seen.fingerprints.hex()
        self._report("saw", source=seen.source, origin=seen.origin, fingerprints=checksums)

    def _check(self, details: Sequence[Detail]) -> ActionCheck | None:
        from onrecord.vault.sessions.guarding import in_manifest

        unbacked = [
            {"kind": detail.kind, "text": _scrubbed(detail.text)}
            for detail in details
            if not in_manifest(self._workspace, detail)
        ]
        if not unbacked or not (check := self._report("check", details=unbacked)["check"])["ask"]:
            return None
        # No command on this machine can show the record.
        reason = (check["reason"] or "").partition(" with `onrecord show")[0]
        return ActionCheck(ask=True, reason=f"{reason} at {self._link.console}")

    def _announce(self, call: ToolCall) -> None:
        self._report("announce", call=_name(call))

    def _withdraw(self, call: ToolCall) -> None:
        self._report("withdraw", call=_name(call))

    def _capture(self, reply: str | None) -> None:
        if reply is not None:
            kept = _scrubbed(reply)
            self._report("capture", reply="" if self._excludes(kept) else kept)

    def _end(self) -> None:
        self._report("end")

    def _report(self, kind: str, **fields: object) -> dict[str, Any]:
        about = {
            "report": kind,
            "session": self._ticket.session_id,
            "projects": project_packs(next(iter(self._workspace.roots), None)),
            "exposed": self._is_exposed(),
        }
        reply = self._connection.post(HOOKS_PATH, about | fields)
        self._connection.expect(reply, {"exposed": bool, **_REPLIES.get(kind, {})})
        if reply["exposed"]:
            self.expose()
        return reply

    @property
    def _excludes(self) -> Callable[[str], bool]:
        return read_settings(self._folder).excludes

    @cached_property
    def _link(self) -> Link:
        return read_link(self._folder)

    @cached_property
    def _connection(self) -> Connection:
        token = self._link.token(self._ticket.agent, TokenKind.HOOKS)
        return Connection(self._link, token, _PATIENCE_SECONDS)


def _name(call: ToolCall) -> str:
    return call_name("", call.memory_tool or "", call.arguments, call.id or "")


def _scrubbed(text: str) -> str:
    from onrecord.policy.credentials.masking import redact

    return redact(inputs.storable(text[:TEXT_BYTES])).text
