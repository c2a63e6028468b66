"""Prints the results of the `state` commands."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import click

from onrecord.cli import views
from onrecord.cli.output import hint, print_fields, print_table, say, styled
from onrecord.model.display import counted, gist, short
from onrecord.model.shared_state import StateConfig

if TYPE_CHECKING:
    from onrecord.state.acceptance import RowOffer
    from onrecord.state.aged_claims import Aged
    from onrecord.state.drift_scan import Scan
    from onrecord.state.row_updates import RowChange

_MOST_BRIEFLY = 10
_MOST_FINDINGS = 100


def warn(warnings: Sequence[str]) -> None:
    """Print each warning to standard error."""
    for warning in warnings:
        click.secho(f"onrecord: WARNING: {gist(warning, 1_000)}", err=True, fg="yellow", bold=True)


def show_change(change: "RowChange") -> None:
    """Print the row that was set, and the outcome of storing it in the vault."""
    if change.row:
        say(change.row)
        hint(f"Set in {change.file}")
    if change.outcome:
        views.show_outcome(change.outcome.replace(text=None))


def show_offers(offers: Sequence["RowOffer"]) -> None:
    """Print the rows that await acceptance, each with the state that it would replace."""
    for offer in offers:
        row = offer.row
        say(styled(row.fact, "bold"), " (offered by an agent)" if offer.held else "")
        was = offer.replaces.state if offer.replaces else None
        print_fields([("State", row.state), ("Was", was), ("Verify", row.verify), ("Key", row.key)])
        say()


def show_accepted(changes: Sequence["RowChange"]) -> None:
    """Print the rows that were refused, and how many were accepted."""
    for refused in (change for change in changes if not change.row):
        show_change(refused)
    accepted = sum(change.row is not None for change in changes)
    say(f"Accepted {counted(accepted, 'row')}." if changes else "Every row is accepted already.")


def show_scan(scan: "Scan", config: StateConfig) -> None:
    """Print a drift scan's findings, its totals and how to resolve them."""
    from onrecord.state.scan_reports import conflict_map, place_of, totals

    for finding in scan.findings[:_MOST_FINDINGS]:
        say(views.id_cell(finding.key), " ", styled(place_of(finding), "bold"))
        row = f"{finding.entity}: {finding.shared_state}"
        print_fields([("  Note", finding.text), ("  Row", row), ("  Verify", finding.verify)])
    if len(scan.findings) > _MOST_FINDINGS:
        say(f"And {len(scan.findings) - _MOST_FINDINGS:,} more, in the conflict map.")
    say(totals(scan))
    if scan.findings:
        hint("Correct the note or the row, or: onrecord state dismiss KEY --reason TEXT")
        hint(f"Conflict map: {conflict_map(config)}")


def show_summary(scan: "Scan", config: StateConfig) -> None:
    """Print a drift scan's findings as one line, or nothing if there are none."""
    from onrecord.state.scan_reports import conflict_map

    if scan.findings:
        facts = ", ".join(sorted({finding.entity for finding in scan.findings}))
        found = f"{len(scan.findings)} suspected drift(s) [{facts}]"
        click.echo(gist(f"memory-governance: {found} {conflict_map(config)}", 10_000))


def show_aged(aged: Sequence["Aged"], *, brief: bool) -> None:
    """Print a table of status claims that are too old, or only the first few if `brief`."""
    if not aged:
        say("No status claim is too old.")
        return
    shown = aged[:_MOST_BRIEFLY] if brief else aged
    rows = [(item.store, _place(item), counted(item.age_days, "day"), item.text) for item in shown]
    print_table(("Store", "Place", "Age", "Claim"), rows)
    if len(shown) < len(aged):
        say(f"And {len(aged) - len(shown):,} more.")
    hint("Check and correct them, then: onrecord state mark-restored STORE, or onrecord confirm ID")


def _place(item: "Aged") -> str:
    more = f" (+{len(item.lines) - 1})" if len(item.lines) > 1 else ""
    return f"{item.file}:{item.lines[0]}{more}" if item.path else short(item.file)
