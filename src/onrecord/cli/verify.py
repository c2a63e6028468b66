"""The `audit`, `verify` and `status` commands, which report on the whole vault."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import click

from onrecord import AuditEntry, Trust
from onrecord.cli import views
from onrecord.cli.options import Exit, complete_id, json_option, open_owner, open_vault
from onrecord.cli.output import from_home, print_fields, print_json, print_table, say
from onrecord.model.display import counted, minute

if TYPE_CHECKING:
    from onrecord.sync.overview import SyncOverview

_IDS_SHOWN = 3
_CATCH_UP = "found by their words until recalls or `onrecord model fetch` index them"
_WORDS_ONLY = "by words alone; `onrecord model fetch` adds meaning"


@click.command()
@click.option("--record", metavar="ID", shell_complete=complete_id, help="Only this record.")
@click.option("--agent", help="Only this agent.")
@click.option("--limit", type=int, default=50, show_default=True, help="Most entries.")
@json_option
def audit(as_json: bool, **selection: Any) -> None:
    """See who read or wrote what, newest first."""
    entries = open_owner().audit(**selection)
    if as_json:
        print_json(entries)
    elif entries:
        rows = ((minute(e.at), e.actor, e.action, _describe(e)) for e in entries)
        print_table(("When", "Who", "Action", "Records"), rows)
    else:
        say("Nothing has been read or written.")


@click.command()
@click.option("--repair", is_flag=True, help="Rebuild the index from the ledger first.")
@json_option
def verify(repair: bool, as_json: bool) -> Exit:
    """Check that the ledger has not been tampered with."""
    result = open_vault().verify(repair=repair)
    (print_json if as_json else views.show_verification)(result)
    return Exit.FINE if result.ok else Exit.FOUND_SOMETHING


@click.command()
@json_option
def status(as_json: bool) -> None:
    """See where the vault is and what it holds."""
    from onrecord.sync.overview import overview

    owner = open_owner()
    summary, sync = owner.summary(), overview(owner)
    if as_json:
        print_json({**summary.as_dict(), "sync": sync})
        return
    by_trust = {trust.value: summary.by_trust.get(trust, 0) for trust in Trust}
    inactive = {name: count for name, count in summary.by_status.items() if name != "active"}
    waiting = f"{summary.pending:,} waiting; run `onrecord review`"
    print_fields(
        [
            ("Vault", summary.location),
            ("Principal", summary.principal),
            ("In use", f"{summary.records:,}"),
            ("By trust", _tally(by_trust)),
            ("By pack", _tally(summary.by_pack)),
            ("Not in use", _tally(inactive)),
            ("Capture", "on" if summary.capture else "off; `onrecord setup --capture` turns it on"),
            ("Off in", ", ".join(map(from_home, summary.off_in))),
            ("Recall", f"by words and meaning ({summary.model})" if summary.model else _WORDS_ONLY),
            ("To index", f"{summary.unembedded:,}; {_CATCH_UP}" if summary.unembedded else None),
            ("Review", waiting if summary.pending else "nothing waiting"),
            ("Sync", _describe_sync(sync) if sync else None),
            ("Erasure", "pending, on a reader or a file" if summary.erasure_pending else None),
        ]
    )


def _describe_sync(sync: "SyncOverview") -> str:
    if sync.faults:
        return f"not working. {' '.join(sync.faults)}"
    last_run = f"last run {minute(sync.last_run)}" if sync.last_run else "not run yet"
    silent = f"; nothing lately from {counted(sync.silent_devices, 'device')}"
    notes = silent * bool(sync.silent_devices) if sync.paired else "; no other device is enrolled"
    return f"{'automatic' if sync.automatic else 'on request'}, {last_run}{notes}"


def _tally(counts: Mapping[str, int]) -> str:
    return ", ".join(f"{count:,} {name}" for name, count in counts.items() if count)


def _describe(entry: AuditEntry) -> str:
    parts = [views.id_list(entry.records[:_IDS_SHOWN])]
    if len(entry.records) > _IDS_SHOWN:
        parts.append(f"and {len(entry.records) - _IDS_SHOWN:,} more")
    notes = [entry.detail, f"{len(entry.withheld)} withheld" if entry.withheld else None]
    if any(notes):
        parts.append(f"({', '.join(filter(None, notes))})")
    if entry.receipt_id:
        parts.append(f"receipt {entry.receipt_id}")
    return " ".join(filter(None, parts))


COMMANDS: tuple[click.Command, ...] = (audit, verify, status)
