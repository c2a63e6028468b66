"""The overview page (pending work, growth, rights and health), and its related views."""

from collections.abc import Sequence
from datetime import UTC, datetime

from starlette.responses import Response

from onrecord import InputError
from onrecord.admin import agent_access, browser, ledger_health, review_queue, stale_scan
from onrecord.admin.record_pages import PAGE
from onrecord.admin.timeline import timeline
from onrecord.admin.weekly_activity import weekly_activity
from onrecord.console import drawings
from onrecord.console.page_request import PageRequest, about
from onrecord.model.rights import EVERY
from onrecord.model.value import Value
from onrecord.state.aged_claims import Aged, aged_claims
from onrecord.state.drift_scan import DriftFinding, scan
from onrecord.sync import sync_health
from onrecord.vault.staleness.state_config import find_config, has_shared_state

_STALE_SHOWN = 3
_PACKS_SHOWN = 8


class DriftSummary(Value):
    """The drift and outdated claims found in the workspace's note files.

    Records are not included: one that has drifted is stale, and is listed as such.
    """

    files: int = 0
    findings: tuple[DriftFinding, ...] = ()
    aged: tuple[Aged, ...] = ()
    warnings: tuple[str, ...] = ()


def show(visit: PageRequest, status: int = 200, doubts: Sequence[str] = ()) -> Response:
    """Show the overview page, with any `doubts` about the names in a right that is being set."""
    owner, offset = visit.owner, visit.number("packs")
    facets, growth = browser.facets(owner), timeline(owner)
    rights = owner.rights()
    agents = [*sorted({right.agent for right in rights} - {EVERY}), EVERY]
    packs = [*facets.packs, *sorted({right.pack for right in rights} - {EVERY, *facets.packs})]
    sweep = stale_scan.sweep(owner, most=_STALE_SHOWN)
    return visit.render(
        "overview",
        status,
        summary=owner.summary(),
        week=weekly_activity(owner),
        unit=growth.unit,
        chart=drawings.chart(growth),
        sweep=sweep,
        stale=review_queue.cases(owner, sweep.stale),
        drift=_drift(visit),
        facets=facets,
        agents=agents,
        rules=rights,
        doubts=doubts,
        rights=agent_access.access_table(owner, agents, packs[offset : offset + _PACKS_SHOWN]),
        pack_count=len(packs),
        packs_shown=_PACKS_SHOWN,
        ledger=ledger_health.ledger_health(owner),
        sync=sync_health.status(owner),
    )


def stale(visit: PageRequest) -> Response:
    """Show a page of stale records, with the workspace's drift on the first page."""
    offset = visit.number("offset")
    drift = None if offset else _drift(visit)
    sweep = stale_scan.sweep(visit.owner, offset)
    cases = review_queue.cases(visit.owner, sweep.stale)
    return visit.render("stale", sweep=sweep, stale=cases, drift=drift, size=PAGE)


def set_right(visit: PageRequest) -> Response:
    """Set or remove a right. A new one with a name that is not known is first put to the owner."""
    owner, agent, pack = visit.owner, visit.text("agent"), visit.text("pack")
    seen = visit.form.get("seen")
    is_agreed = seen is not None or visit.text("anyway") == f"{agent} {pack}"
    if not is_agreed and (doubts := agent_access.unknown_names(owner, agent, pack)):
        return show(visit, 422, doubts)
    at = agent_access.change_right(owner, agent, pack, visit.text("access"), seen)
    return visit.go_back("/", done="rights" if at else "same", **about((), at))


def verify(visit: PageRequest) -> Response:
    """Verify the whole vault and show the result, on the local console only.

    Verification covers every principal, so on a server only the operator may run it.
    """
    if not visit.access.local:
        raise InputError("not_found", "Ask whoever runs this server to run `onrecord verify`.")
    return visit.render("verified", result=visit.vault.verify())


def _drift(visit: PageRequest) -> DriftSummary | None:
    """Scan the workspace's notes, or return None without a local shared state to check."""
    if not visit.access.local or visit.access.workspace is None:
        return None
    try:
        config, now = find_config(visit.access.workspace), datetime.now(UTC)
        if not has_shared_state(config.root):
            return None
        found, (aged, _) = scan(config, None, now), aged_claims(config, None, now)
    except InputError as error:
        return DriftSummary(warnings=(error.message,))
    return DriftSummary(
        files=found.files_scanned,
        findings=found.findings,
        aged=tuple(aged),
        warnings=found.warnings,
    )
