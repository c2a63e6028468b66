"""Redirects a host's built-in memory to onrecord, and undoes that.

Redirecting turns the built-in memory off and adds a marked block to the host's instructions file.
The block has a line for each host that reads it, which records the earlier value of that host's
memory setting. Undoing therefore needs no state elsewhere, and works without the vault.
"""

import re
from collections.abc import Mapping

from onrecord.install.documents.draft import PendingFiles
from onrecord.install.documents.instructions import Instructions, may_have_block
from onrecord.install.host import HostInstaller

_ADVICE = (
    "Long-term memory is kept in onrecord, which all of the user's agents share. Save lasting\n"
    "facts, preferences and decisions with its `remember` tool instead of writing memory files,\n"
    "and look them up with its `recall` tool."
)
_HOST_LINE = re.compile(r"<!-- onrecord: ([a-z-]+), own memory was (on|off|unset) -->")
_SETTING_WORDS = {True: "on", False: "off", None: "unset"}


def is_redirected(host: HostInstaller, draft: PendingFiles) -> bool:
    """Return whether the host's instructions file has a redirect line for this host."""
    path = host.instructions_file
    return path is not None and host.name in _earlier_settings(draft.instructions(path))


def redirect(host: HostInstaller, draft: PendingFiles) -> None:
    """Turn the host's built-in memory off, and tell its model to use onrecord instead."""
    if host.instructions_file is None or (switch := host.memory_switch) is None:
        return
    instructions = draft.instructions(host.instructions_file)
    settings = draft.settings(host.memory_switch_file)
    value = settings.get(switch.keys)
    position = None if value is None else bool(value)
    is_on = switch.default if position is None else position
    positions = _earlier_settings(instructions)
    if is_on or host.name not in positions:
        positions[host.name] = _SETTING_WORDS[position]
    _write(instructions, positions)
    if is_on:
        settings.set(switch.keys, False)


def restore(host: HostInstaller, draft: PendingFiles) -> None:
    """Undo `redirect`, leaving the memory setting alone if the user has since changed it."""
    if host.instructions_file is None or (switch := host.memory_switch) is None:
        return
    if not may_have_block(host.instructions_file):
        return
    instructions = draft.instructions(host.instructions_file)
    positions = _earlier_settings(instructions)
    was = positions.pop(host.name, None)
    if was or not positions:
        _write(instructions, positions)
    settings = draft.settings(host.memory_switch_file)
    if settings.get(switch.keys) is not False:
        return
    if was == "on":
        settings.set(switch.keys, True)
    elif was == "unset" and switch.default:
        settings.remove(switch.keys)


def _earlier_settings(instructions: Instructions) -> dict[str, str]:
    """Return each redirected host's earlier memory setting: "on", "off" or "unset"."""
    return dict(_HOST_LINE.findall(instructions.block or ""))


def _write(instructions: Instructions, positions: Mapping[str, str]) -> None:
    """Write the marked block for these hosts, or remove it if there are none."""
    lines = [f"<!-- onrecord: {h}, own memory was {positions[h]} -->" for h in sorted(positions)]
    if lines:
        instructions.set_block("\n".join([_ADVICE, *lines]))
    else:
        instructions.remove_block()
