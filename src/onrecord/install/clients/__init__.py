"""The hosts that setup knows, one to a module."""

from collections.abc import Sequence
from contextlib import suppress

from onrecord.install.clients.claude_code import ClaudeCode
from onrecord.install.clients.claude_desktop import ClaudeDesktop
from onrecord.install.clients.codex import Codex
from onrecord.install.clients.cursor import Cursor
from onrecord.install.clients.gemini import Gemini
from onrecord.install.documents.draft import Draft
from onrecord.install.host import Host
from onrecord.model.errors import InputError

HOSTS = {host.name: host for host in (ClaudeCode(), Codex(), Gemini(), Cursor(), ClaudeDesktop())}


def choose(names: Sequence[str]) -> tuple[Host, ...]:
    """The hosts named, or else those that are installed."""
    hosts = HOSTS.values()
    return tuple(host for host in hosts if (host.name in names if names else host.is_installed()))


def pinned_vault() -> str | None:
    """The vault that the hosts use now, if they agree on one."""
    vaults = set()
    for host in HOSTS.values():
        with suppress(InputError):
            vaults |= {call.launch.vault for call in host.calls(Draft())}
    return vaults.pop() if len(vaults) == 1 else None
