"""Tracks who writes a session's prompts, and whether any prompt was missed by the hooks."""

import re
import time
from collections.abc import Sequence

from onrecord.model.actions import Detail, ToolUse
from onrecord.model.digests import digest_of
from onrecord.model.hooks import HookEvent, ToolCall
from onrecord.model.sessions import TRIAL_PREFIX
from onrecord.store.flags import FlagFiles

_FOLDER = "turns"
_OBJECTIONS, _TRIAL = ".objections", ".trial"
_LAUNCH = "launch"
# A session that starts this soon after an agent's shell launched a client is taken to be that one.
_LAUNCH_SECONDS = 30
# A prompt that follows the end of a turn this closely came from a hook, not from a keyboard.
_RETRY_SECONDS = 1.0
_TURNS_KEPT = 64
_LINES_COMPARED = 200
_MAY_NAME_A_DESTINATION = r"[\w][-.@/:]\w|\d{4}|(?i:install|depend|package|librar|\badd\b|\buse\b)"

# What becomes of a request to go off the record when a turn ends.
_ENDED = "ended"
_AFTER_A_TURN = {"next": "turn", "turn": _ENDED}


class TurnState:
    """The state of one session's turns, kept in flag files between hook processes."""

    def __init__(self, vault_folder: str, session: str) -> None:
        self._flags = FlagFiles(vault_folder, _FOLDER)
        self._named = f"{session}.named"
        self._off_record = f"{session}.off"
        self._objections = session + _OBJECTIONS
        self._trial = session + _TRIAL
        self._reported, self._heard, self._stopped, self._scripted = (
            f"{session}.{fact}" for fact in ("reported", "heard", "stopped", "scripted")
        )

    def begin(self, *, by_agent: bool) -> bool:
        """Record and return whether an agent, rather than the user, started this session."""
        known = self._flags.has(self._reported)
        # A launch that lies far in the future was flagged before the clock was set back.
        if by_agent or (not known and abs(self._flags.age(_LAUNCH)) < _LAUNCH_SECONDS):
            self._flags.put(self._scripted)
            return True
        self._flags.drop(self._scripted)
        return False

    @property
    def was_started_by_agent(self) -> bool:
        """Whether an agent started this session, as `begin` last determined."""
        return self._flags.has(self._scripted)

    def expect_prompts_from(self, use: ToolUse) -> None:
        """Record a call that launches a client or schedules a prompt, to recognise its prompts."""
        if use.launches_client:
            self._flags.put(_LAUNCH)
        for line in _line_names(use.later_prompt or ""):
            self._flags.put(line)

    def is_scripted(self, event: HookEvent) -> bool:
        """Return whether a prompt may have been written by an agent or a hook."""
        stopped = self._flags.get(self._stopped) if event.at else None
        return (
            self._flags.has(self._scripted)
            or any(map(self._flags.has, _line_names(event.text)))
            or bool(stopped and event.at and 0 <= event.at - float(stopped) < _RETRY_SECONDS)
        )

    def note(self, turn: str | None, *, heard: bool) -> None:
        """Record that a turn's prompt was handled.

        Args:
            heard: The user's own words were stored, and are now the session's latest prompt.
        """
        earlier = (self._flags.get(self._reported) or "").split()[-_TURNS_KEPT:]
        self._flags.put(self._reported, " ".join([*earlier, digest_of(turn or "")]))
        if heard:
            self._flags.put(self._heard)
        else:
            self._flags.drop(self._heard)

    @property
    def is_off_the_record(self) -> bool:
        """Whether the current turn must not be stored. This holds until the next turn begins."""
        return self._flags.has(self._off_record)

    def note_request(self, prompt: str, *, by_user: bool) -> None:
        """Record a prompt's request to go off the record, or to come back on it.

        Any prompt can take a turn off the record, but only the user's can put the session back on.
        """
        from onrecord.policy.sessions.off_record import OffRecordRequest, read_request

        asked, held = read_request(prompt), self._flags.get(self._off_record)
        if asked not in (None, OffRecordRequest.RESUME):
            self._flags.put(
                self._off_record, held if held == OffRecordRequest.SESSION else str(asked)
            )
        # A prompt that comes while the turn is running is a part of that turn.
        elif by_user and (held == _ENDED or (held and asked)):
            self._flags.drop(self._off_record)

    def was_missed(self, turn: str | None) -> bool:
        """Return whether no hook reported this turn's prompt, which may then have held a paste."""
        return turn is not None and digest_of(turn) not in (self._flags.get(self._reported) or "")

    def finish(self, at: float | None) -> bool:
        """End the turn, and return whether it began with the user's own words."""
        if at:
            self._flags.put(self._stopped, str(at))
        if after := _AFTER_A_TURN.get(self._flags.get(self._off_record) or ""):
            self._flags.put(self._off_record, after)
        return self._flags.drop(self._heard)

    def flag_possible_destination(self, prompt: str) -> None:
        """Flag a prompt that may name a destination, so that the end of the turn examines it."""
        if re.search(_MAY_NAME_A_DESTINATION, prompt):
            self._flags.put(self._named)

    def has_possible_destination(self) -> bool:
        """Return whether a prompt that may name a destination is still to be examined."""
        return self._flags.has(self._named)

    def clear_possible_destination(self) -> None:
        """Clear the flag that `flag_possible_destination` set."""
        self._flags.drop(self._named)

    def note_asked(self, call: ToolCall, details: Sequence[Detail]) -> None:
        """Record the destinations that the user is asked about before a call."""
        self._flags.put(self._asked_flag(call), " ".join(self._code(call, d) for d in details))

    def take_asked(self, call: ToolCall, details: Sequence[Detail]) -> list[Detail]:
        """Return those of a finished call's destinations that the user was asked about."""
        codes = (self._flags.get(self._asked_flag(call)) or "").split()
        return (
            [d for d in details if self._code(call, d) in codes]
            if self._flags.drop(self._asked_flag(call))
            else []
        )

    def note_objection(self) -> None:
        """Record that a call was stopped for acting as the owner or touching the vault.

        It is kept here and not in the log of reads, so that no database can delay the objection.
        """
        self._flags.append(self._objections, f"{time.time():.6f}\n")

    def objections(self) -> list[float]:
        """Return the times that `note_objection` recorded."""
        return list(
            map(float, re.findall(r"(?m)^\d{10}\.\d{6}$", self._flags.get(self._objections) or ""))
        )

    def note_if_trial(self, session_id: str) -> None:
        """Record that `doctor` plays this session, if its id says so. It then helped nobody."""
        if session_id.startswith(TRIAL_PREFIX):
            self._flags.put(self._trial)

    def _asked_flag(self, call: ToolCall) -> str:
        return digest_of(self._reported, "asked", call.id or "")

    def _code(self, call: ToolCall, detail: Detail) -> str:
        """Return a destination's digest, keyed with the call's id, which is stored nowhere."""
        return digest_of(call.id or "", detail.kind, detail.text)

    def expire(self, seconds: float) -> None:
        """Remove every session's turn flag files that are older than `seconds`."""
        self._flags.expire(seconds)


def objected_sessions(vault_folder: str) -> set[str]:
    """Return the sessions for which `TurnState.note_objection` was called."""
    return _sessions_with(vault_folder, _OBJECTIONS)


def trial_sessions(vault_folder: str) -> set[str]:
    """Return the sessions that `doctor` played."""
    return _sessions_with(vault_folder, _TRIAL)


def _sessions_with(vault_folder: str, suffix: str) -> set[str]:
    names = FlagFiles(vault_folder, _FOLDER).names()
    return {name.removesuffix(suffix) for name in names if name.endswith(suffix)}


def _line_names(prompt: str) -> list[str]:
    """Return a flag file name for each line of a prompt.

    Prompts are compared by line, since a host may wrap a scheduled prompt in lines of its own.
    """
    lines = filter(None, map(str.strip, prompt.splitlines()[:_LINES_COMPARED]))
    return [digest_of("scheduled", line) for line in lines]
