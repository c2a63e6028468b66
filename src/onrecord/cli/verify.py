"""The `audit` and `verify` commands, which report on the whole vault."""

from typing import Any

import click

from onrecord import AuditEntry
from onrecord.cli import views
from onrecord.cli.options import Exit, complete_id, json_option, open_owner, open_vault
from onrecord.cli.output import print_json, print_table, say
from onrecord.model.display import minute

_IDS_SHOWN = 3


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
@click.option("--repair", is_flag=True, help="Rebuild the search index first.")
@json_option
def verify(repair: bool, as_json: bool) -> Exit:
    """Check that nothing was changed outside onrecord."""
    result = open_vault().verify(repair=repair)
    (print_json if as_json else views.show_verification)(result)
    return Exit.FINE if result.ok else Exit.FOUND_SOMETHING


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


COMMANDS: tuple[click.Command, ...] = (audit, verify)
