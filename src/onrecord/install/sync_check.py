"""`doctor`'s check of sync."""

from collections.abc import Iterator
from contextlib import suppress

from onrecord.install.checks import DoctorCheck
from onrecord.install.launch import Launch
from onrecord.model.display import counted, minute
from onrecord.model.errors import OnrecordError
from onrecord.model.hooks import DEFAULT_PRINCIPAL
from onrecord.sync.overview import SyncOverview, overview
from onrecord.team.server_link import is_linked
from onrecord.vault.context_factory import open_context
from onrecord.vault.vault import Vault


def check_sync(launch: Launch) -> Iterator[DoctorCheck]:
    """Yield the check of sync, if it is set up. Another reports a vault that does not open."""
    if is_linked(launch.location):
        return
    with suppress(OnrecordError), Vault(open_context(launch.location, create=False)) as vault:
        if found := overview(vault.owner(launch.principal or DEFAULT_PRINCIPAL)):
            yield _judge(found, f"Run `{launch.typed('sync', 'status')}` for the details.")


def _judge(found: SyncOverview, fix: str) -> DoctorCheck:
    if found.faults:
        return DoctorCheck.failed("sync", f"Sync is not working. {found.faults[0]}", fix)
    if not found.paired:
        return DoctorCheck.noted("sync", "No other device is paired, so nothing syncs.", fix)
    if found.last_run is None:
        return DoctorCheck.noted("sync", "Sync has not run yet.", fix)
    if found.silent_devices:
        silent = counted(found.silent_devices, "device")
        return DoctorCheck.noted("sync", f"Nothing has come lately from {silent} of yours.", fix)
    return DoctorCheck.passed("sync", f"It last ran at {minute(found.last_run)}.")
