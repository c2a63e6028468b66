"""Turns a hook's event into a cue for delivery, and keeps track of what a session was shown."""

from onrecord.hooks.site import HookSite
from onrecord.model.actions import ToolUse
from onrecord.model.hooks import Briefing, Cue, Occasion, ToolCall


class Cues:
    def __init__(self, site: HookSite) -> None:
        self._site = site

    def at_start(self) -> Cue:
        return Cue(occasion=Occasion.START)

    def for_prompt(self, text: str) -> Cue:
        return Cue(occasion=Occasion.PROMPT, text=text)

    def for_call(self, call: ToolCall, use: ToolUse) -> Cue | None:
        """Return the cue of a tool call, before or after it ran, or None if it gives none."""
        return None

    def answered(self, briefing: Briefing | None) -> Briefing | None:
        """Record what the session is about to be shown, and return it."""
        return briefing

    def end(self) -> None:
        """Drop what is kept for the session."""
