"""Sums sync up for `status` and `doctor`: whether changes get through, and if not, why."""

from datetime import datetime

from onrecord.model.errors import OnrecordError
from onrecord.model.value import Value
from onrecord.sync import exchanges
from onrecord.sync.problems import SyncState
from onrecord.vault.owner import Owner


class SyncOverview(Value):
    """The state of all of a principal's exchanges together."""

    automatic: bool
    last_run: datetime | None
    faults: tuple[str, ...]  # why changes do not get through, each with what to do
    silent_devices: int  # enrolled ones that no exchange has seen lately, or at all
    paired: bool  # whether any other device is enrolled


def overview(owner: Owner) -> SyncOverview | None:
    """Return the overview, or None if sync is not set up.

    That a folder was away at the last run is no fault if it is synced only on request.
    """
    if not exchanges.is_set_up(owner):
        return None
    # Imported late: it loads the ciphers.
    from onrecord.sync.sync_health import status

    try:
        listed = status(owner).exchanges
    except OnrecordError as error:
        return SyncOverview(
            automatic=False, last_run=None, faults=(str(error),), silent_devices=0, paired=True
        )
    faults = (
        problem.message
        for each in listed
        for problem in each.problems
        if problem.stops_sync and (each.automatic or problem.state is not SyncState.FAILED)
    )
    peers = [peer for each in listed for peer in each.peers]
    heard = {peer.key_id for peer in peers if peer.last_seen and not peer.stale}
    return SyncOverview(
        automatic=any(each.automatic for each in listed),
        last_run=max((each.last_run for each in listed if each.last_run), default=None),
        faults=tuple(dict.fromkeys(faults)),
        silent_devices=len({peer.key_id for peer in peers} - heard),
        paired=bool(peers),
    )
