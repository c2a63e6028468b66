"""Our handlers in a host's `hooks` setting."""

from collections.abc import Iterator, Mapping
from typing import Any

from onrecord.install.documents.nested_settings import Keys, NestedSettings
from onrecord.install.launch import hook_call

TIMEOUT_SECONDS = 10


class Hooks:
    """Each event has a list of groups, and each group a list of handlers."""

    start_event = "SessionStart"
    end_event = "SessionEnd"

    def __init__(self, timeouts: Mapping[str, int]) -> None:
        self.timeouts = timeouts  # by event, in the host's unit

    def add(self, settings: NestedSettings, command: str) -> None:
        for event in dict.fromkeys([*self.timeouts, *self._events(settings)]):
            # Ours keeps its place, since Codex records its trust in every hook by position.
            kept = self.active(settings, event) if event in self.timeouts else None
            if kept:
                settings.update(kept, self._handler(event, command))
            for keys in reversed(self.ours(settings, event)):
                if keys != kept:
                    self._drop(settings, keys)
            if event in self.timeouts and not kept:
                settings.append(("hooks", event), self._entry(self._handler(event, command)))

    def remove(self, settings: NestedSettings) -> None:
        for keys in reversed(self.everywhere(settings)):
            self._drop(settings, keys)

    def everywhere(self, settings: NestedSettings) -> list[Keys]:
        return [keys for event in self._events(settings) for keys in self.ours(settings, event)]

    def ours(self, settings: NestedSettings, event: str) -> list[Keys]:
        return [keys for keys in self.handlers(settings, event) if hook_call(settings.get(keys))]

    def active(self, settings: NestedSettings, event: str) -> Keys | None:
        """The first of ours that no matcher narrows."""
        ours = self.ours(settings, event)
        return next((keys for keys in ours if not settings.get((*keys[:3], "matcher"))), None)

    def handlers(self, settings: NestedSettings, event: str) -> Iterator[Keys]:
        for group in range(len(settings.items(("hooks", event)))):
            keys = ("hooks", event, group, "hooks")
            yield from ((*keys, index) for index in range(len(settings.items(keys))))

    def empty_session(self, session: str, folder: str) -> tuple[dict[str, Any], dict[str, Any]]:
        """The payloads that start and end a session."""
        shared = {"session_id": session, "cwd": folder}
        return (
            shared | {"hook_event_name": self.start_event, "source": "startup"},
            shared | {"hook_event_name": self.end_event, "reason": "other"},
        )

    def context(self, reply: dict[str, Any]) -> object:
        """What a hook's reply adds to the model's context."""
        output = reply.get("hookSpecificOutput")
        return output.get("additionalContext") if isinstance(output, dict) else None

    def _handler(self, event: str, command: str) -> dict[str, Any]:
        return {"type": "command", "command": command, "timeout": self.timeouts[event]}

    def _entry(self, handler: dict[str, Any]) -> dict[str, Any]:
        return {"hooks": [handler]}

    def _drop(self, settings: NestedSettings, keys: Keys) -> None:
        settings.remove(keys[:3] if len(settings.items(keys[:-1])) == 1 else keys)

    def _events(self, settings: NestedSettings) -> list[str]:
        hooks = settings.get(("hooks",))
        return list(hooks) if isinstance(hooks, dict) else []
