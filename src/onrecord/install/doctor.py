"""Runs all of `doctor`'s checks, from each host's settings to the ledger."""

from collections.abc import Iterator, Sequence

from onrecord.install import plugin_checks
from onrecord.install.checks import Diagnosis, DoctorCheck
from onrecord.install.documents.draft import PendingFiles
from onrecord.install.host import HostInstaller
from onrecord.install.host_checks import check_host
from onrecord.install.hosts import choose
from onrecord.install.launch import Launch
from onrecord.install.plugins import installed_plugin
from onrecord.install.sync_check import check_sync
from onrecord.install.vault_checks import check_vault
from onrecord.model.errors import InputError


def diagnose(launch: Launch, names: Sequence[str]) -> Diagnosis:
    """Check the vault and the named hosts, or all installed hosts if none is named."""
    checks = [*check_vault(launch), *check_sync(launch)]
    hosts = choose(names)
    # Whoever has set up some hosts may have left the others out on purpose.
    expected = bool(names) or not any(_is_set_up(h) or installed_plugin(h) for h in hosts)
    for host in hosts:
        checks += (c.replace(host=host.name) for c in _check(host, launch, expected=expected))
    if not hosts:
        fix = (
            f"When you install one, run `{launch.typed('setup')}`. "
            "It also prints the settings for any other MCP client."
        )
        checks.append(DoctorCheck.noted("hosts", "No agent that onrecord knows is installed.", fix))
    return Diagnosis(ok=all(check.status != "failed" for check in checks), checks=tuple(checks))


def _check(host: HostInstaller, launch: Launch, *, expected: bool) -> Iterator[DoctorCheck]:
    """Yield the checks of whatever connects a host: `setup`'s entries, a plugin, or both."""
    plugin = installed_plugin(host)
    if plugin and not _is_set_up(host):
        yield from plugin_checks.check_alone(host, plugin, launch)
        return
    yield from check_host(host, launch, expected=expected)
    if plugin:
        yield from plugin_checks.check_beside_setup(plugin)


def _is_set_up(host: HostInstaller) -> bool:
    try:
        return bool(host.calls(PendingFiles()))
    except InputError:
        return False
