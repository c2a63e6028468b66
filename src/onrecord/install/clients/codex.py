"""Codex CLI."""

import os
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import ClassVar

from onrecord.install.clients.claude_code import EVENTS
from onrecord.install.documents.draft import Draft
from onrecord.install.documents.settings import Keys
from onrecord.install.hook_entries import TIMEOUT_SECONDS, Hooks
from onrecord.install.host import Host, Obstacle, Switch, folder_from, never_vouched_for
from onrecord.install.launch import NAME

_LONGEST_SESSION_END = 3
_HOOKS = Hooks(dict.fromkeys(EVENTS, TIMEOUT_SECONDS) | {"SessionEnd": _LONGEST_SESSION_END})


class Codex(Host):
    name = "codex"
    title = "Codex"
    programs = ("codex",)
    server_keys = ("mcp_servers", NAME)
    # Codex silently leaves out a slow server unless it is required. It needs no approval setting,
    # since our tools declare that they neither destroy anything nor reach outside.
    server_options: ClassVar[Mapping[str, object]] = {"required": True}
    hooks = _HOOKS
    memory_switch = Switch(keys=("features", "memories"), default=False)
    notes = (never_vouched_for(title),)

    @property
    def folder(self) -> Path:
        return folder_from("CODEX_HOME", Path.home() / ".codex")

    @property
    def server_file(self) -> Path:
        return self.folder / "config.toml"

    @property
    def hooks_file(self) -> Path:
        return self.folder / "hooks.json"

    @property
    def instructions_file(self) -> Path:
        return self.folder / "AGENTS.md"

    def obstacles(self, draft: Draft) -> Iterator[Obstacle]:
        config = draft.settings(self.server_file)
        for keys, what in ((("features", "hooks"), "All hooks are"), (_ENABLED, "The server is")):
            if config.get(keys) is False:
                yield Obstacle(
                    link="settings",
                    detail=f"{what} turned off.",
                    fix=f"Take {'.'.join(keys)} = false out of {self.server_file}.",
                )
        if untrusted := [event for event in EVENTS if self._awaits_trust(draft, event)]:
            which = "" if len(untrusted) == len(EVENTS) else f" for {', '.join(untrusted)}"
            yield Obstacle(
                link="hook trust",
                detail=f"The hooks{which} are skipped, without a word, until you trust them.",
                fix="Start Codex, type /hooks, and trust onrecord's hooks.",
            )

    def removal_notes(self, draft: Draft) -> Iterator[str]:
        settings = draft.settings(self.hooks_file)
        for event in EVENTS:
            ours = _HOOKS.ours(settings, event)
            if ours and [*_HOOKS.handlers(settings, event)][-len(ours) :] != ours:
                yield "Codex trusts hooks by position, and yours move up. Review them in /hooks."
                return

    def _awaits_trust(self, draft: Draft, event: str) -> bool:
        keys = _HOOKS.active(draft.settings(self.hooks_file), event)
        if keys is None:
            return False
        config = draft.settings(self.server_file)
        for path in (self.hooks_file, self.folder.resolve() / "hooks.json"):
            state = ("hooks", "state", _trust_key(path, keys))
            if config.get((*state, "trusted_hash")):
                return config.get((*state, "enabled")) is False
        return True


_ENABLED = ("mcp_servers", NAME, "enabled")


def _trust_key(path: Path, keys: Keys) -> str:
    _, event, group, _, handler = keys
    return f"{os.fspath(path)}:{_snake_case(str(event))}:{group}:{handler}"


def _snake_case(event: str) -> str:
    return re.sub(r"\B([A-Z])", r"_\1", event).lower()
