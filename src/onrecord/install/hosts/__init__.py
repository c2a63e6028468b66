"""The hosts that `setup` supports, each in its own module."""

import os
from collections.abc import Sequence
from contextlib import suppress

from onrecord.install.documents.draft import PendingFiles
from onrecord.install.host import HostInstaller
from onrecord.install.hosts.claude_code import ClaudeCode
from onrecord.install.hosts.claude_desktop import ClaudeDesktop
from onrecord.install.hosts.codex import Codex
from onrecord.install.hosts.copilot import Copilot
from onrecord.install.hosts.cursor import Cursor
from onrecord.install.hosts.gemini import Gemini
from onrecord.install.hosts.opencode import OpenCode
from onrecord.install.launch import Launch, launch_for
from onrecord.model.errors import InputError
from onrecord.model.hooks import DEFAULT_PRINCIPAL
from onrecord.store.folder import LOCATION_VARIABLE

HOSTS = {
    host.name: host
    for host in (ClaudeCode(), Codex(), Gemini(), OpenCode(), Copilot(), Cursor(), ClaudeDesktop())
}


def choose(names: Sequence[str]) -> tuple[HostInstaller, ...]:
    """Return the named hosts, or all installed hosts if `names` is empty."""
    hosts = HOSTS.values()
    return tuple(host for host in hosts if (host.name in names if names else host.is_installed()))


def launch_in_use(vault: str | None, principal: str | None) -> Launch:
    """Return the `Launch` for a vault and principal, defaulting to what the hosts use.

    If no vault is named, here or in the environment, and all hosts agree, their vault is kept, and
    so is their principal unless one is named. Running setup again must not move the agents to an
    empty memory.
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
