"""Adds, finds and removes onrecord's handlers in a host's `hooks` setting."""

from collections.abc import Iterator, Mapping
from typing import Any

from onrecord.install.documents.nested_settings import Keys, NestedSettings
from onrecord.install.launch import hook_call

TIMEOUT_SECONDS = 10


class Hooks:
    """An editor for a `hooks` setting in which each event has groups of handlers."""

    start_event = "SessionStart"
    end_event = "SessionEnd"

    def __init__(self, timeouts: Mapping[str, int]) -> None:
        self.timeouts = timeouts  # by event, in the host's unit

    def add(self, settings: NestedSettings, command: str) -> None:
        """Make `command` our only handler for each wanted event, and drop our others."""
        for event in dict.fromkeys([*self.timeouts, *self._events(settings)]):
            # Update our handler in place, since Codex records which hooks it trusts by position.
            kept = self.active(settings, event) if event in self.timeouts else None
            if kept:
                settings.update(kept, self._handler(event, command))
            for keys in reversed(self.ours(settings, event)):
                if keys != kept:
                    self._drop(settings, keys)
            if event in self.timeouts and not kept:
                settings.append(("hooks", event), self._entry(self._handler(event, command)))

    def remove(self, settings: NestedSettings) -> None:
        """Remove all of onrecord's handlers."""
        for keys in reversed(self.everywhere(settings)):
            self._drop(settings, keys)

    def everywhere(self, settings: NestedSettings) -> list[Keys]:
        """Return the key paths of onrecord's handlers for all events."""
        return [keys for event in self._events(settings) for keys in self.ours(settings, event)]

    def ours(self, settings: NestedSettings, event: str) -> list[Keys]:
        """Return the key paths of onrecord's handlers for one event."""
        return [keys for keys in self.handlers(settings, event) if hook_call(settings.get(keys))]

    def active(self, settings: NestedSettings, event: str) -> Keys | None:
        """Return the key path of our first handler for `event` that has no matcher."""
        ours = self.ours(settings, event)
        return next((keys for keys in ours if not settings.get((*keys[:3], "matcher"))), None)

    def handlers(self, settings: NestedSettings, event: str) -> Iterator[Keys]:
        """Yield the key path of every handler for `event`, the user's included."""
        for group in range(len(settings.items(("hooks", event)))):
            keys = ("hooks", event, group, "hooks")
            yield from ((*keys, index) for index in range(len(settings.items(keys))))

    def empty_session(self, session: str, folder: str) -> tuple[dict[str, Any], dict[str, Any]]:
        """Return the hook payloads that start and end a session."""
        shared = {"session_id": session, "cwd": folder}
        return (
            shared | {"hook_event_name": self.start_event, "source": "startup"},
            shared | {"hook_event_name": self.end_event, "reason": "other"},
        )

    def context(self, reply: dict[str, Any]) -> object:
        """Return what a hook's reply adds to the model's context, or None."""
        output = reply.get("hookSpecificOutput")
        return output.get("additionalContext") if isinstance(output, dict) else None

    def _handler(self, event: str, command: str) -> dict[str, Any]:
        return {"type": "command", "command": command, "timeout": self.timeouts[event]}

    def _entry(self, handler: dict[str, Any]) -> dict[str, Any]:
        """Wrap a handler as an item of an event's list."""
        return {"hooks": [handler]}

    def _drop(self, settings: NestedSettings, keys: Keys) -> None:
        """Remove a handler, along with its group if it is the only one there."""
        settings.remove(keys[:3] if len(settings.items(keys[:-1])) == 1 else keys)

    def _events(self, settings: NestedSettings) -> list[str]:
        hooks = settings.get(("hooks",))
        return list(hooks) if isinstance(hooks, dict) else []


class FlatHooks(Hooks):
    """`Hooks` for a file that states its `version`, and has a flat list of handlers for each event.

    The overrides are documented on `Hooks`.
    """

    def add(self, settings: NestedSettings, command: str) -> None:
        if settings.get(("version",)) is None:
            settings.set(("version",), 1)
        super().add(settings, command)

    def remove(self, settings: NestedSettings) -> None:
        had_ours = bool(self.everywhere(settings))
        super().remove(settings)
        if had_ours and settings.data == {"version": 1}:
            settings.remove(("version",))

    def handlers(self, settings: NestedSettings, event: str) -> Iterator[Keys]:
        return (("hooks", event, index) for index in range(len(settings.items(("hooks", event)))))

    def _entry(self, handler: dict[str, Any]) -> dict[str, Any]:
        return handler
