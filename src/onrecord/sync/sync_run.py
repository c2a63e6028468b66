"""Runs sync once, through some or all of a principal's exchanges."""

from collections.abc import Sequence

from onrecord.sync import exchanges
from onrecord.sync.exchange_journal import Journals
from onrecord.sync.exchange_run import ExchangeRun
from onrecord.sync.recovery import Recovery
from onrecord.sync.start_notice import FAILING, STOPPED
from onrecord.sync.sync_health import SyncHealth, health_of
from onrecord.vault.auto_sync import failing_runs, wanted_run
from onrecord.vault.context import Context
from onrecord.vault.handles import context_of
from onrecord.vault.owner import Owner


class Run(SyncHealth):
    """The result of a sync run: the status afterwards, and what was transferred."""

    received: int  # events
    sent: int  # events
    purged: int  # files
    recovered: int = 0  # events of this device's own, which its vault had lost


def run(
    owner: Owner, place: str | None = None, *, purge: bool = False, only_automatic: bool = False
) -> Run:
    """Sync through one place, or through all places.

    A place that fails does not keep the others from syncing. Its failure is in the result.

    Args:
        purge: Also rewrite this device's batches that hold forgotten text, and delete its strays.
        only_automatic: Skip the places that are not set to sync automatically.
    """
    return _run(owner, place, purge=purge, only_automatic=only_automatic)


def recover(owner: Owner, *, agreed: bool = False) -> Run:
    """Sync through all places, first joining this device's two histories if it has two.

    Args:
        agreed: Go on even if nothing shows that the vault was put back.

    Raises:
        InputError: That agreement is needed (`needs_consent`), or other devices hold both
            histories (`fork`).
    """
    return _run(owner, None, asked=True, agreed=agreed)


def _run(
    owner: Owner,
    place: str | None,
    *,
    purge: bool = False,
    only_automatic: bool = False,
    asked: bool = False,
    agreed: bool = False,
) -> Run:
    context, principal = context_of(owner), owner.principal
    journals = Journals(context, principal)
    with journals.alone():
        chosen = exchanges.chosen(journals, place)
        places = {journal["place"] for journal in chosen}
        others = [j for j in journals.all() if j["place"] not in places] if place else []
        exchanges.refuse_shared_private_files(context, every := chosen + others)
        rounds = [
            ExchangeRun(context, principal, journals, journal, purge=purge)
            for journal in chosen
            if journal["automatic"] or not only_automatic
        ]
        recovery = Recovery(context, principal, every, asked=asked, agreed=agreed)
        try:
            for journal in every:
                journals.note_if_put_back(journal)
            _run_rounds(rounds, recovery)
        finally:
            for journal in every:
                journals.save(journal)
        if not (only_automatic or any(journal["automatic"] for journal in others)):
            wanted_run(context.folder).clear()
        health = health_of(context, principal, chosen)
        _note_failing(context, principal, health, health_of(context, principal, others))
    return Run(
        **health.as_dict(),
        received=sum(each.received for each in rounds),
        sent=sum(each.sent for each in rounds),
        purged=sum(each.purged for each in rounds),
        recovered=recovery.taken,
    )


def _run_rounds(rounds: Sequence[ExchangeRun], recovery: Recovery) -> None:
    """Look at every exchange before acting on any, since any may show that the vault lags."""
    for each in rounds:
        each.discover()
    if recovery.is_needed() and recovery.is_allowed():
        listings = [listing for each in rounds if (listing := each.whole_listing())]
        if listings and recovery.run(listings):
            for each in rounds:
                each.discover_again()
            recovery.is_needed()
    for each in rounds:
        each.finish(recovery)


def _note_failing(context: Context, principal: str, *healths: SyncHealth) -> None:
    """Record for the start hook whether changes get through the automatic exchanges."""
    automatic = (each for health in healths for each in health.exchanges if each.automatic)
    # The worker itself says when it runs again.
    problems = (p for each in automatic for p in each.problems if p.code != "not_running")
    codes = {problem.code for problem in problems if problem.stops_sync}
    file = failing_runs(context.folder, principal)
    if codes:
        file.note(FAILING if codes.isdisjoint(("fork", "put_back")) else STOPPED)
    else:
        file.clear()
