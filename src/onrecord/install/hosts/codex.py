"""Codex CLI."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import ClassVar

from onrecord.install.checks import Check
from onrecord.install.documents.draft import Draft
from onrecord.install.documents.json_syntax import BYTE_ORDER_MARK, COMMENT, TRAILING_COMMA
from onrecord.install.hook_entries import TIMEOUT_SECONDS, Hooks
from onrecord.install.host import Host, Switch
from onrecord.install.hosts import codex_trust
from onrecord.install.hosts.claude_code import EVENTS
from onrecord.install.launch import NAME

_SWITCHES = {
    ("features", "hooks"): "All hooks are",
    ("mcp_servers", NAME, "enabled"): "The server is",
}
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
    chokes_on = (BYTE_ORDER_MARK, COMMENT, TRAILING_COMMA)
    memory_switch = Switch(keys=("features", "memories"), default=False)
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

    def obstacles(self, draft: Draft) -> Iterator[Check]:
        yield from super().obstacles(draft)
        config = draft.settings(self.server_file)
        for keys, what in _SWITCHES.items():
            if config.get(keys) is False:
                yield Check.failed(
                    link="settings",
                    detail=f"{what} turned off.",
                    fix=f"Take {'.'.join(keys)} = false out of {self.server_file}.",
                )
        settings = draft.settings(self.hooks_file)
        ours = filter(None, (_HOOKS.active(settings, event) for event in EVENTS))
        if untrusted := [
            str(k[1]) for k in ours if not codex_trust.is_trusted(config, settings, k)
        ]:
            which = "" if len(untrusted) == len(EVENTS) else f" for {', '.join(untrusted)}"
            yield Check.failed(
                link="hook trust",
                detail=f"The hooks{which} are skipped, without a word, until you trust them.",
                fix="Start Codex, type /hooks, and trust onrecord's hooks.",
            )

    def removal_steps(self, draft: Draft) -> Iterator[str]:
        settings = draft.settings(self.hooks_file)
        for event in EVENTS:
            ours = _HOOKS.ours(settings, event)
            if ours and [*_HOOKS.handlers(settings, event)][-len(ours) :] != ours:
                yield "Codex trusts hooks by position, and yours move up. Review them in /hooks."
                return
