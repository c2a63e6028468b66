"""Whose prompts a hosted session gets, and whether any of them went unreported."""

import re
from collections.abc import Sequence

from onrecord.model.actions import Detail, ToolUse
from onrecord.model.digests import name_for
from onrecord.model.hooks import HookEvent, ToolCall
from onrecord.store.flags import FlagFiles

_LAUNCH = "launch"
# A session that starts this soon after an agent's shell launched a client is taken to be that one.
_LAUNCH_SECONDS = 30
# A prompt that follows the end of a turn this closely came from a hook, not from a keyboard.
_RETRY_SECONDS = 1.0
_TURNS_KEPT = 64
_LINES_COMPARED = 200
_MAY_NAME = r"[\w][-.@/:]\w|\d{4}|(?i:install|depend|package|librar|\badd\b|\buse\b)"

# What becomes of a request to go off the record when a turn ends.
_ENDED = "ended"
_AFTER_A_TURN = {"next": "turn", "turn": _ENDED}


class TurnState:
    def __init__(self, vault_folder: str, session: str) -> None:
        self._marks = FlagFiles(vault_folder, "turns")
        self._named = f"{session}.named"
        self._off_record = f"{session}.off"
        self._reported, self._heard, self._stopped, self._scripted = (
            f"{session}.{fact}" for fact in ("reported", "heard", "stopped", "scripted")
        )

    def begin(self, *, by_agent: bool) -> bool:
        """Whether an agent, and not the user, started this session."""
        known = self._marks.has(self._reported)
        # A launch that lies far in the future was marked before the clock was set back.
        if by_agent or (not known and abs(self._marks.age(_LAUNCH)) < _LAUNCH_SECONDS):
            self._marks.put(self._scripted)
            return True
        self._marks.drop(self._scripted)
        return False

    @property
    def was_started_by_agent(self) -> bool:
        """What `begin` last found."""
        return self._marks.has(self._scripted)

    def expect_prompts_from(self, use: ToolUse) -> None:
        if use.launches_client:
            self._marks.put(_LAUNCH)
        for line in _line_names(use.later_prompt or ""):
            self._marks.put(line)

    def is_scripted(self, event: HookEvent) -> bool:
        """Whether a prompt may have been written by an agent or a hook."""
        stopped = self._marks.get(self._stopped) if event.at else None
        return (
            self._marks.has(self._scripted)
            or any(map(self._marks.has, _line_names(event.text)))
            or bool(stopped and event.at and 0 <= event.at - float(stopped) < _RETRY_SECONDS)
        )

    def note(self, turn: str | None, *, heard: bool) -> None:
        """Record that a prompt has been dealt with, and whether it is the latest one in scratch."""
        earlier = (self._marks.get(self._reported) or "").split()[-_TURNS_KEPT:]
        self._marks.put(self._reported, " ".join([*earlier, name_for(turn or "")]))
        if heard:
            self._marks.put(self._heard)
        else:
            self._marks.drop(self._heard)

    @property
    def is_off_the_record(self) -> bool:
        """Whether nothing of the current turn may be stored. It holds until the next turn."""
        return self._marks.has(self._off_record)

    def note_request(self, prompt: str, *, by_user: bool) -> None:
        """Record whether a prompt takes its turn off the record. Only the user's puts one back."""
        from onrecord.policy.sessions.off_record import OffRecordRequest, read_request

        asked, held = read_request(prompt), self._marks.get(self._off_record)
        if asked not in (None, OffRecordRequest.RESUME):
            self._marks.put(
                self._off_record, held if held == OffRecordRequest.SESSION else str(asked)
            )
        # A prompt that comes while the turn is running is a part of that turn.
        elif by_user and (held == _ENDED or (held and asked)):
            self._marks.drop(self._off_record)

    def was_missed(self, turn: str | None) -> bool:
        """A prompt that no hook reported may have held a paste."""
        return turn is not None and name_for(turn) not in (self._marks.get(self._reported) or "")

    def finish(self, at: float | None) -> bool:
        """Whether the turn that has ended began with the user's own words."""
        if at:
            self._marks.put(self._stopped, str(at))
        if after := _AFTER_A_TURN.get(self._marks.get(self._off_record) or ""):
            self._marks.put(self._off_record, after)
        return self._marks.drop(self._heard)

    def note_names(self, prompt: str) -> None:
        """Record that a prompt may give a destination, for the end of the turn to look into."""
        if re.search(_MAY_NAME, prompt):
            self._marks.put(self._named)

    def has_names(self) -> bool:
        return self._marks.has(self._named)

    def drop_names(self) -> None:
        self._marks.drop(self._named)

    def note_asked(self, call: ToolCall, details: Sequence[Detail]) -> None:
        """Record the destinations that the user is asked about before a call."""
        self._marks.put(self._asked(call), " ".join(self._code(call, d) for d in details))

    def take_asked(self, call: ToolCall, details: Sequence[Detail]) -> list[Detail]:
        """Return those of a finished call's destinations that the user was asked about."""
        codes = (self._marks.get(self._asked(call)) or "").split()
        return (
            [d for d in details if self._code(call, d) in codes]
            if self._marks.drop(self._asked(call))
            else []
        )

    def _asked(self, call: ToolCall) -> str:
        return name_for(self._reported, "asked", call.id or "")

    def _code(self, call: ToolCall, detail: Detail) -> str:
        """Keyed with the call's id, which is stored nowhere."""
        return name_for(call.id or "", detail.kind, detail.text)

    def expire(self, seconds: float) -> None:
        self._marks.expire(seconds)


def _line_names(prompt: str) -> list[str]:
    """By line, since a host may wrap a scheduled prompt in lines of its own."""
    lines = filter(None, map(str.strip, prompt.splitlines()[:_LINES_COMPARED]))
    return [name_for("scheduled", line) for line in lines]
