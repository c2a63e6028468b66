"""The hosts that setup knows, one to a module."""

import os
from collections.abc import Sequence
from contextlib import suppress

from onrecord.install.documents.draft import PendingFiles
from onrecord.install.host import HostInstaller
from onrecord.install.hosts.claude_code import ClaudeCode
from onrecord.install.hosts.claude_desktop import ClaudeDesktop
from onrecord.install.hosts.codex import Codex
from onrecord.install.hosts.cursor import Cursor
from onrecord.install.hosts.gemini import Gemini
from onrecord.install.launch import Launch, launch_for
from onrecord.model.errors import InputError
from onrecord.model.hooks import DEFAULT_PRINCIPAL
from onrecord.store.folder import LOCATION_VARIABLE

HOSTS = {host.name: host for host in (ClaudeCode(), Codex(), Gemini(), Cursor(), ClaudeDesktop())}


def choose(names: Sequence[str]) -> tuple[HostInstaller, ...]:
    """The hosts named, or else those that are installed."""
    hosts = HOSTS.values()
    return tuple(host for host in hosts if (host.name in names if names else host.is_installed()))


def launch_in_use(vault: str | None, principal: str | None) -> Launch:
    """What the user does not name stays as the hosts have it, if they agree.

    Running setup again must not move the agents to an empty memory.
    """
    pinned = set()
    for host in HOSTS.values():
        with suppress(InputError):
            pinned |= {
                (call.launch.vault, call.launch.principal) for call in host.calls(PendingFiles())
            }
    if len(pinned) == 1 and vault is None and not os.environ.get(LOCATION_VARIABLE):
        vault, pinned_principal = pinned.pop()
        principal = principal or pinned_principal
    return launch_for(vault, None if principal == DEFAULT_PRINCIPAL else principal)
