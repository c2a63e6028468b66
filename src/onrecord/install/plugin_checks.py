"""`doctor`'s checks of a host that has onrecord's plugin."""

import os
from collections.abc import Iterator
from importlib.metadata import version

from onrecord.install import round_trip, vault_checks
from onrecord.install.checks import DoctorCheck
from onrecord.install.documents.draft import PendingFiles
from onrecord.install.host import HostInstaller
from onrecord.install.launch import NAME, ConfiguredCommand, Launch
from onrecord.install.plugins import Plugin, plugin_program
from onrecord.model.errors import InputError
from onrecord.model.hooks import PLUGIN_TOOLS
from onrecord.store import folder

_LINK = "plugin"


def check_beside_setup(plugin: Plugin) -> Iterator[DoctorCheck]:
    """Yield the checks of a plugin whose host also has `setup`'s entries."""
    yield DoctorCheck.passed(
        _LINK, f"The {plugin.kind} adds its commands, and leaves the rest to the settings."
    )
    yield from _version(plugin)


def check_alone(host: HostInstaller, plugin: Plugin, launch: Launch) -> Iterator[DoctorCheck]:
    """Yield the checks of a host that only the plugin connects."""
    setup = f"Run `{launch.typed('setup', '--host', host.name)}`."
    if not (program := plugin_program()):
        yield DoctorCheck.failed(_LINK, f"The {plugin.kind} finds no onrecord on the PATH.", setup)
        return
    if launch.principal or not folder.is_default(launch.vault):
        detail = f"The {plugin.kind} uses the default vault and principal, not this memory."
        yield DoctorCheck.failed(_LINK, detail, setup)
        return
    yield DoctorCheck.passed(_LINK, f"The {plugin.kind} gives the server and the hooks.")
    yield from _version(plugin)
    try:
        yield from host.obstacles(draft := PendingFiles())
        yield from _host_rules(host, draft, setup)
    except InputError as error:
        yield DoctorCheck.of_error("settings", error)
    if vault_checks.exists(launch.location):
        yield from _round_trips(host, launch, program, setup)


def _version(plugin: Plugin) -> Iterator[DoctorCheck]:
    if plugin.version != (ours := version(NAME)):
        detail = f"The {plugin.kind} is version {plugin.version}, and this is onrecord {ours}."
        yield DoctorCheck.noted(_LINK, detail, f"Run `{plugin.update}`, or upgrade onrecord.")


def _host_rules(host: HostInstaller, draft: PendingFiles, setup: str) -> Iterator[DoctorCheck]:
    """Yield a check if the host skips the plugin's hooks, hides its tools or asks about them."""
    settings, whole = draft.settings(host.hooks_file), {PLUGIN_TOOLS[:-2], f"{PLUGIN_TOOLS}*"}
    denied, allowed = (set(map(str, settings.items(("permissions", k)))) for k in ("deny", "allow"))
    listed = settings.items(("mcp", "allowed"))
    if NAME in settings.items(("hooksConfig", "disabled")):
        fix = f"Take {NAME} out of hooksConfig.disabled in {host.hooks_file}."
        yield DoctorCheck.failed("settings", "The hooks are turned off.", fix)
    if rules := whole & denied:
        fix = f"Take {min(rules)} out of permissions.deny in {host.hooks_file}."
        yield DoctorCheck.failed("settings", "The memory tools are denied.", fix)
    elif listed and NAME not in listed:
        yield DoctorCheck.failed("settings", "The server is not in mcp.allowed.", setup)
    elif not whole & allowed:
        detail = "The memory tools need your approval, which a headless run cannot give."
        yield DoctorCheck.noted("settings", detail, setup)


def _round_trips(
    host: HostInstaller, launch: Launch, program: str, setup: str
) -> Iterator[DoctorCheck]:
    """Try the start hook and the server of the program that the plugin starts, if it is this."""
    if os.path.realpath(program) != os.path.realpath(launch.program[0]):
        detail = f"It starts {program}, and this is {launch.program[0]}."
        yield DoctorCheck.failed(_LINK, detail, setup)
        return
    fix = "Mend any fault in the vault. Failing that, reinstall onrecord."
    hook = ConfiguredCommand(launch=launch, verb=("hook", host.name))
    server = ConfiguredCommand(launch=launch, verb=("mcp", "--agent", host.name))
    for link, success, fault in (
        (
            "hook",
            "The start hook gave memory.",
            host.hooks and round_trip.hook_fault(hook, host.hooks),
        ),
        ("server", "The server answered a recall.", round_trip.server_fault(server)),
    ):
        yield DoctorCheck.failed(link, fault, fix) if fault else DoctorCheck.passed(link, success)
