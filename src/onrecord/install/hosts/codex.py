"""Describes Codex CLI's settings to `setup` and `doctor`."""

import hashlib
import json
import os
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, ClassVar

from onrecord.install.checks import DoctorCheck
from onrecord.install.documents.draft import PendingFiles
from onrecord.install.documents.json_syntax import BYTE_ORDER_MARK, COMMENT, TRAILING_COMMA
from onrecord.install.documents.nested_settings import Keys, NestedSettings
from onrecord.install.hook_entries import TIMEOUT_SECONDS, Hooks
from onrecord.install.host import HostInstaller, MemorySetting
from onrecord.install.hosts.claude_code import EVENTS
from onrecord.install.launch import NAME

_SWITCHES = {
    ("features", "hooks"): "All hooks are",
    ("mcp_servers", NAME, "enabled"): "The server is",
}
_LONGEST_SESSION_END = 3
_HOOKS = Hooks(dict.fromkeys(EVENTS, TIMEOUT_SECONDS) | {"SessionEnd": _LONGEST_SESSION_END})
_CACHE_VARIABLES = ("HF_HOME", "HF_HUB_CACHE", "HUGGINGFACE_HUB_CACHE", "XDG_CACHE_HOME")
_HASHED_FIELDS = {"type", "command", "timeout"}


class Codex(HostInstaller):
    """The `HostInstaller` for Codex CLI, whose overrides are documented there."""

    name = "codex"
    title = "Codex"
    programs = ("codex",)
    server_keys = ("mcp_servers", NAME)
    # Codex silently leaves out a slow server unless it is required. It needs no approval setting,
    # since our tools declare that they neither destroy anything nor reach outside.
    server_options: ClassVar[Mapping[str, object]] = {"required": True}
    hooks = _HOOKS
    rejected_syntax = (BYTE_ORDER_MARK, COMMENT, TRAILING_COMMA)
    memory_switch = MemorySetting(keys=("features", "memories"), default=False)
    has_unhooked_tools = True

    @property
    def server_file(self) -> Path:
        return self.folder / "config.toml"

    @property
    def hooks_file(self) -> Path:
        return self.folder / "hooks.json"

    @property
    def instructions_file(self) -> Path:
        return self.folder / "AGENTS.md"

    def pass_environment(self, draft: PendingFiles) -> None:
        config, keys = draft.settings(self.server_file), (*self.server_keys, "env_vars")
        listed = config.items(keys)
        if more := [n for n in _CACHE_VARIABLES if os.environ.get(n) and n not in listed]:
            config.set(keys, [*listed, *more])

    def obstacles(self, draft: PendingFiles) -> Iterator[DoctorCheck]:
        yield from super().obstacles(draft)
        config = draft.settings(self.server_file)
        for keys, what in _SWITCHES.items():
            if config.get(keys) is False:
                yield DoctorCheck.failed(
                    link="settings",
                    detail=f"{what} turned off.",
                    fix=f"Take {'.'.join(keys)} = false out of {self.server_file}.",
                )
        settings = draft.settings(self.hooks_file)
        ours = filter(None, (_HOOKS.active(settings, event) for event in EVENTS))
        if untrusted := [str(k[1]) for k in ours if not is_trusted(config, settings, k)]:
            which = "" if len(untrusted) == len(EVENTS) else f" for {', '.join(untrusted)}"
            yield DoctorCheck.failed(
                link="hook trust",
                detail=f"The hooks{which} are skipped, without a word, until you trust them.",
                fix="Start Codex, type /hooks, and trust onrecord's hooks.",
            )

    def removal_steps(self, draft: PendingFiles) -> Iterator[str]:
        settings = draft.settings(self.hooks_file)
        for event in EVENTS:
            ours = _HOOKS.ours(settings, event)
            if ours and [*_HOOKS.handlers(settings, event)][-len(ours) :] != ours:
                yield "Codex trusts hooks by position, and yours move up. Review them in /hooks."
                return


def is_trusted(config: NestedSettings, hooks: NestedSettings, keys: Keys) -> bool:
    """Return whether Codex's config marks the hook at `keys` as trusted and enabled."""
    _, event, group, _, index = keys
    label = re.sub(r"\B([A-Z])", r"_\1", str(event)).lower()
    path = hooks.file.path
    for spelling in (path.parent.resolve() / path.name, path):
        state = ("hooks", "state", f"{spelling}:{label}:{group}:{index}")
        if trusted := config.get((*state, "trusted_hash")):
            enabled = config.get((*state, "enabled")) is not False
            return enabled and _is_current(trusted, label, hooks.get(keys))
    return False


def _is_current(trusted: object, event: str, handler: dict[str, Any]) -> bool:
    """Return whether the hash that Codex trusts matches the handler as it is now.

    Trust lapses when a hook changes. If the handler's fields are not exactly those that setup
    writes, its hash cannot be computed here and it is assumed to match.
    """
    if handler.keys() != _HASHED_FIELDS:
        return True
    identity = {"event_name": event, "hooks": [handler | {"async": False}]}
    written = json.dumps(identity, sort_keys=True, separators=(",", ":"), ensure_ascii=False)
    return trusted == f"sha256:{hashlib.sha256(written.encode(errors='replace')).hexdigest()}"
