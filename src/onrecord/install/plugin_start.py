"""Starts a plugin's hook or server, so that it does only what `setup`'s entries do not.

Those entries come first, since they name a vault and a principal. Every hook of a plugin runs this
module, so the installers are imported only if the host's settings seem to hold such an entry.
"""

import json
import os
import re
import sys
from contextlib import suppress
from typing import TYPE_CHECKING, NoReturn

from onrecord.hooks.plugin_share import PluginShare
from onrecord.hooks.site import HookSite
from onrecord.hooks.splices import host_folder, read_file
from onrecord.hosts import hook
from onrecord.hosts.payloads import decoded
from onrecord.model.errors import OnrecordError
from onrecord.model.hooks import DEFAULT_PRINCIPAL, PLUGIN_HOSTS
from onrecord.model.hosts import HOSTS
from onrecord.model.value import Value
from onrecord.store import folder
from onrecord.store.flags import FlagFiles

if TYPE_CHECKING:
    from onrecord.install.launch import ConfiguredCommand

_WELCOMED = "plugin-welcomed"
_SET_BY_CLAUDE_CODE = ("CLAUDE_CODE_SESSION_ID", "CLAUDE_CODE_ENTRYPOINT")
_OTHER_HOST = "onrecord: this plugin is for Claude Code. Remove it here, and run `onrecord setup`."


class SetupHooks(Value):
    """The memory that `setup`'s hooks in a host use, and the events for which they can run."""

    vault: str | None = None
    principal: str | None = None
    events: tuple[str, ...] = ()


def run_hook(host: str, location: str | None, principal: str | None) -> NoReturn:
    """Run a plugin's hook on standard input, and end the process with status 0."""
    if host == "claude-code" and not any(map(os.environ.get, _SET_BY_CLAUDE_CODE)):
        _decline()
    written = setup_hooks(host)
    if not (written.vault or location or os.environ.get(folder.LOCATION_VARIABLE)):
        # A start hook makes a vault only in a folder that exists, as a disk may be unmounted.
        with suppress(OSError):
            os.makedirs(os.path.dirname(folder.default_folder()), exist_ok=True)
    share = PluginShare(
        left_to_setup=written.events,
        fixed_at_start=host == "gemini",
        notice=lambda site: None if written.vault else _notice(site),
    )
    hook.run([host], written.vault or location, written.principal or principal, share)


def setup_hooks(host: str) -> SetupHooks:
    """Return what `setup` has written for a host's hooks. Unreadable settings hold nothing."""
    if host not in PLUGIN_HOSTS:
        return SetupHooks()
    settings = read_file(os.path.join(host_folder(host), "settings.json")) or ""
    if not re.search(rf"\bhook\W+{host}", settings):
        return SetupHooks()
    calls = _hook_calls(host)
    if not calls:
        return SetupHooks()
    launch = next(iter(calls.values())).launch
    events = tuple(event for event, call in calls.items() if _can_run(call))
    return SetupHooks(vault=launch.vault, principal=launch.principal, events=events)


def has_setup_server(host: str) -> bool:
    """Return whether the host's settings start a server named onrecord, beside the plugin's.

    Gemini CLI merges two servers of one name, so there a plugin's server that runs is the only one.
    """
    from onrecord.install.documents.draft import PendingFiles
    from onrecord.install.hosts import HOSTS as INSTALLERS
    from onrecord.install.launch import server_call

    with suppress(OnrecordError):
        if host == "claude-code" and (entry := INSTALLERS[host].server_entry(PendingFiles())):
            return (call := server_call(entry)) is None or _can_run(call)
    return False


def _decline() -> NoReturn:
    """End a hook that another host runs, as several can install Claude Code's plugins.

    Their sessions must not be vouched for as Claude Code's are, whose every tool fires a hook.
    """
    payload = decoded(sys.stdin.buffer.read().decode("utf-8-sig", errors="replace"))
    event = payload.get("hook_event_name") if isinstance(payload, dict) else None
    if event == "SessionStart" and "CURSOR_VERSION" not in os.environ:  # it loads them unasked
        print(json.dumps({"systemMessage": _OTHER_HOST}))
    sys.exit(0)


def _hook_calls(host: str) -> "dict[str, ConfiguredCommand]":
    """Return the command of each event for which the host's settings have a hook of ours."""
    from onrecord.install.documents.draft import PendingFiles
    from onrecord.install.hosts import HOSTS as INSTALLERS
    from onrecord.install.launch import hook_call

    with suppress(OnrecordError):
        if hooks := INSTALLERS[host].hooks:
            settings = PendingFiles().settings(INSTALLERS[host].hooks_file)
            active = {event: hooks.active(settings, event) for event in hooks.timeouts}
            calls = {
                event: keys and hook_call(settings.get(keys)) for event, keys in active.items()
            }
            return {event: call for event, call in calls.items() if call}
    return {}


def _can_run(call: "ConfiguredCommand") -> bool:
    import shutil

    return shutil.which(call.words[0]) is not None


def _notice(site: HookSite) -> str | None:
    """Return what to tell a user who has only the plugin in this host, if anything."""
    others = {
        (call.launch.vault or str(site.location), call.launch.principal or DEFAULT_PRINCIPAL)
        for host in HOSTS
        for call in _hook_calls(host).values()
    }
    if others and (str(site.location), site.principal) not in others:
        return "Your other agents use another memory. `onrecord setup` gives this one the same."
    with suppress(OnrecordError):
        if not (welcomed := FlagFiles(site.folder, _WELCOMED)).has(site.host.name):
            welcomed.put(site.host.name)
            return (
                "Memory is on. Run `onrecord setup` in a terminal to let its tools run without "
                "asking, and to choose whether your rules are kept automatically."
            )
    return None
