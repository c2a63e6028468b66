"""Runs one hook. It always exits with status 0, within a deadline, with at most one reply."""

import _thread
import json
import os
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from importlib import import_module
from typing import TYPE_CHECKING, NoReturn, Protocol, cast

from onrecord.hooks.backend import HookBackend
from onrecord.hooks.event_handler import HookEventHandler
from onrecord.hooks.site import HookSite
from onrecord.hosts.payload_outline import outlines, read_payload
from onrecord.hosts.payloads import Payload, Reply, decoded
from onrecord.model.actions import ActionCheck
from onrecord.model.errors import InputError, OnrecordError
from onrecord.model.hooks import DEFAULT_PRINCIPAL, Briefing, HookEvent, Moment
from onrecord.model.hosts import HOSTS

if TYPE_CHECKING:
    from onrecord.hooks.plugin_share import PluginShare

DEADLINE_SECONDS = 4.0

_LONGEST_NOTICE = 300
_LONG_CALL = 8_192
_TOO_LONG = "onrecord: this call is too long to check in time. Split it, or let the user decide."
_TOO_LARGE = "onrecord: this call is too large to check. Split it, or let the user decide."


class HostAdapter(Protocol):
    """The functions that each host's module provides."""

    def read(self, payload: Payload) -> HookEvent | None:
        """Parse a payload into an event, or return None if it is to be ignored."""

    def inform(self, event: HookEvent, context: str | None, notice: str | None) -> Reply:
        """Return the reply that gives `context` to the model and `notice` to the user."""

    def stop_call(self, event: HookEvent, reason: str) -> Reply:
        """Return the reply that refuses a tool call, or asks the user about it."""


class Hook:
    """One run of a hook, from the host's payload to the reply. A plugin's has a `share`."""

    def __init__(
        self, host: str, location: str | None, principal: str, share: "PluginShare | None" = None
    ) -> None:
        self._share = share
        self._host = cast(HostAdapter, import_module(f"onrecord.hosts.{host.replace('-', '_')}"))
        self._name, self._memory = host, (location, principal)
        self._event: HookEvent | None = None
        self._session: HookEventHandler | None = None
        self._data = b""

    def answer(self, read_input: Callable[[], bytes]) -> Reply:
        """Read the payload and return the reply. An error goes to `give_up` and is not raised."""
        try:
            self._data = read_input()
            payload = decoded(self._data.decode("utf-8-sig", errors="replace"))
            return self._answer(payload) if isinstance(payload, dict) else self._answer_unread()
        except OnrecordError as error:
            reply = self.give_up(error.message)
            return (error.code == "too_large" and self._stop_call(_TOO_LARGE)) or reply
        except (RecursionError, MemoryError):
            reply = self.give_up("What the host sent is too large to read.")
            return self._stop_call(_TOO_LARGE) or reply
        except Exception as error:  # noqa: BLE001  (no fault of ours may block the user's work)
            return self.give_up(f"The hook failed ({type(error).__name__}). Run `onrecord doctor`.")

    def give_up(self, why: str) -> Reply:
        """Return the reply for a hook that failed, and expose the session.

        What went unrecorded may have been outside content. At the end of a turn or of the session
        nothing
        new has arrived, so the session is not exposed then.
        """
        event = self._event
        if self._session and event and event.moment not in (Moment.STOP, Moment.END):
            with suppress(OnrecordError):
                self._session.lose_track()
        # The user is told once a session, and whenever an action goes unchecked.
        if event is None or event.moment not in (Moment.START, Moment.BEFORE_TOOL):
            return {}
        lost = "memory is off" if event.moment is Moment.START else "this call was not checked"
        return self._host.inform(event, None, f"onrecord: {lost}. {why}"[:_LONGEST_NOTICE])

    def time_out(self) -> Reply:
        """Return the reply for a hook that missed its deadline, which stops a long tool call.

        The call's length may be what took the time, and padding must not get a call past the guard.
        """
        with suppress(OnrecordError):
            self._event = self._event or self._outlined_event()
        reply = self.give_up("It took too long. Run `onrecord doctor`.")
        return (len(self._data) > _LONG_CALL and self._stop_call(_TOO_LONG)) or reply

    def encode(self, reply: Reply) -> bytes:
        """Return what to print for a reply. An empty one is nothing, except under Cursor.

        Cursor takes no output for a failed hook, and some versions then block the call. It also
        runs the hooks that were set up for Claude Code.
        """
        under_cursor = "CURSOR_VERSION" in os.environ or b'"cursor_version"' in self._data
        speaks = reply or self._name == "cursor" or under_cursor
        return json.dumps(reply).encode() if speaks else b""

    def close(self) -> None:
        """Release the session's connection, if a session was created."""
        if self._session:
            self._session.close()

    def _stop_call(self, reason: str) -> Reply:
        """Return the reply that stops the event's tool call, or an empty one if none is waiting."""
        event = self._event
        waiting = event and event.moment is Moment.BEFORE_TOOL
        return self._host.stop_call(event, reason) if event and waiting else {}

    def _answer_unread(self) -> Reply:
        """Fail for a payload that cannot be parsed, knowing from its outline what is at stake."""
        event = self._event = self._outlined_event()
        if event is None or not (site := HookSite(*self._memory, self._name, event)).has_vault:
            raise InputError("strange_payload", "The host did not send a JSON object.")
        self._session = HookEventHandler(site, _backend_for(site))
        raise InputError("too_large", "What the host sent is too large to read.")

    def _outlined_event(self) -> HookEvent | None:
        """Return the event that the payload's outline gives. In doubt, a call is waiting."""
        events = filter(None, map(self._host.read, outlines(self._data)))
        return min(events, key=lambda event: event.moment is not Moment.BEFORE_TOOL, default=None)

    def _answer(self, payload: Payload) -> Reply:
        event = self._event = self._host.read(payload)
        if event is None:
            return {}
        site = HookSite(*self._memory, self._name, event)
        try:
            return self._handle(site) if self._share is None or self._share.takes(site) else {}
        finally:
            if self._share:
                self._share.keep(site)  # last, as a start may have to make the vault

    def _handle(self, site: HookSite) -> Reply:
        event = site.event
        session = self._session = HookEventHandler(site, _backend_for(site))
        answer: Briefing | ActionCheck | None
        if site.is_off:
            answer = session.handle_while_off()
        else:
            answer = _start(session, site) if event.moment is Moment.START else session.handle()
        if answer is None:
            return {}
        from onrecord.hosts.briefings import for_this_vault, render_briefing

        if isinstance(answer, Briefing):
            if self._share and event.moment is Moment.START and (more := self._share.notice(site)):
                answer = answer.replace(warning=f"{answer.warning or ''} {more}".lstrip())
            return self._host.inform(event, *render_briefing(answer, *self._memory))
        return self._host.stop_call(event, for_this_vault(answer.reason or "", *self._memory))


def run(
    arguments: list[str],
    location: str | None,
    principal: str | None,
    share: "PluginShare | None" = None,
) -> NoReturn:
    """Run a hook on standard input, print its reply, and end the process with status 0."""
    if len(arguments) != 1 or arguments[0] not in HOSTS:
        # Exit with 0 even here: to most hosts, status 2 means "block the user's prompt".
        print(f"onrecord: Name the host as one of: {', '.join(HOSTS)}.", file=sys.stderr)
        sys.exit(0)
    hook = Hook(arguments[0], location, principal or DEFAULT_PRINCIPAL, share)
    replying = _thread.allocate_lock()

    def finish(reply: Reply) -> NoReturn:
        replying.acquire()
        with suppress(OSError):
            os.write(1, hook.encode(reply))
        # Nothing is left to save, and a tidy shutdown would only keep the host waiting.
        os._exit(0)

    def watch_the_clock() -> None:
        time.sleep(DEADLINE_SECONDS)
        finish(hook.time_out())

    # A thread, since a signal handler would wait for SQLite or a hung disk.
    _thread.start_new_thread(watch_the_clock, ())
    finish(hook.answer(lambda: read_payload(sys.stdin.buffer)))


def _start(session: HookEventHandler, site: HookSite) -> Briefing:
    """Start the session, and add the workspace's shared state and stalled sync to its briefing."""
    from onrecord.sync.start_notice import stalled_sync_notice

    briefing = session.start()
    if stalled := stalled_sync_notice(site.folder, site.principal):
        briefing = briefing.replace(warning=f"{briefing.warning or ''} {stalled}".lstrip())
    if place := session.shared_state():
        from onrecord.state.session_briefing import start_hook_briefing

        text, notice = start_hook_briefing(*place)
        return briefing.replace(shared_state=text, state_notice=notice)
    return briefing


def _backend_for(site: HookSite) -> HookBackend:
    if site.is_linked:
        from onrecord.team.hook_backend import TeamBackend

        return TeamBackend(site)
    from onrecord.hooks.local_backend import LocalBackend

    return LocalBackend(site)
