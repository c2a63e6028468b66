"""Tells the user, at the start of a session, that automatic sync has stopped working."""

import time
from contextlib import suppress

from onrecord.model.digests import digest_of
from onrecord.model.display import counted
from onrecord.model.errors import StoreError
from onrecord.store.flags import FlagFiles
from onrecord.vault.auto_sync import failing_runs, wanted_run

# The reasons in `failing_runs`. What has stopped waits for the owner, however long.
FAILING, STOPPED = "failing", "stopped"

_DAY_SECONDS = 86_400


def stalled_sync_notice(vault_folder: str, principal: str) -> str | None:
    """Return a notice if automatic sync has stopped, or has failed for a day. Once a day at most.

    The time counts from the first run that was wanted, so a device that was switched off is not
    taken for one that fails.
    """
    files = wanted_run(vault_folder), failing_runs(vault_folder, principal)
    troubles = [trouble for file in files if (trouble := file.read())]
    days = max((int(time.time() - each.since) // _DAY_SECONDS for each in troubles), default=0)
    given, name = FlagFiles(vault_folder, "notices"), digest_of(principal, "sync")
    stopped = any(trouble.reason == STOPPED for trouble in troubles)
    if (days < 1 and not stopped) or 0 <= given.age(name) < _DAY_SECONDS:
        return None
    # On a full disk, a repeated notice is better than a failed start.
    with suppress(StoreError):
        given.put(name)
    if stopped:
        return "Automatic sync has stopped, and needs you. Run `onrecord sync status`."
    return f"Automatic sync has not worked for {counted(days, 'day')}. Run `onrecord sync run`."
