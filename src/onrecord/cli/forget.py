"""The `forget` command, which erases records."""

import click

from onrecord import InputError, Owner
from onrecord.admin import aftermath, record_removal
from onrecord.admin.record_removal import Removal, SourceKind
from onrecord.cli import decision_views, views
from onrecord.cli.options import (
    Exit,
    agree,
    complete_id,
    json_option,
    open_owner,
    record_id,
    yes_option,
)
from onrecord.cli.output import hint, print_json
from onrecord.model.packs import named_pack
from onrecord.vault.handles import owner_parts


@click.command()
@click.argument("id", required=False, shell_complete=complete_id, callback=record_id)
@click.option("--origin", help="All that came from this page, file or tool.")
@click.option("--site", metavar="HOST", help="All that came from this site and its subdomains.")
@click.option("--session", help="All that this session wrote.")
@click.option("--agent", help="All that this agent wrote.")
@click.option("--pack", help="All in this pack. `project` is the one that you are in.")
@click.option("--dry-run", is_flag=True, help="Only show what would go.")
@yes_option
@json_option
def forget(id: str | None, dry_run: bool, yes: bool, as_json: bool, **sources: str | None) -> Exit:
    """Erase a record, or all from one source, for good.

    `onrecord recall WORDS` finds its ID. You see what would go, and are asked first. Notes that
    rest on it go too, and so do its earlier versions and the copies made from your sessions.
    """
    removal, owner = _removal(id, sources), open_owner()
    erasure = record_removal.preview(owner, removal)
    if not erasure.count:
        raise InputError("not_found", "No record came from there. `onrecord show ID` names one.")
    if not as_json:
        views.show_preview(erasure, record_removal.surviving_records(owner, erasure))
        decision_views.show_left_out_of_use(aftermath.left_out_of_use(owner, erasure))
    if not dry_run:
        if not yes:
            agree("Erase?", as_json=as_json)
        erasure = record_removal.forget(owner, removal, erasure)
    if as_json:
        print_json(erasure)
    elif not dry_run:
        views.show_erasure(erasure)
        # The advice printed for a sync batch already mentions the other devices.
        if all(file.kind != "sync_batch" for file in erasure.files) and _has_sync(owner):
            hint("Your other devices keep their copy until `onrecord sync run`, here and there.")
    return Exit.FOUND_SOMETHING if any(file.problem for file in erasure.files) else Exit.FINE


def _has_sync(owner: Owner) -> bool:
    from onrecord.sync import exchanges

    return exchanges.is_set_up(owner)


def _removal(id: str | None, sources: dict[str, str | None]) -> Removal:
    """Build a `Removal` from the id or the single source option given to `forget`."""
    named = [
        Removal(by=SourceKind(by), source=name) for by, name in sources.items() if name is not None
    ]
    named += [] if id is None else [Removal(ids=[id])]
    if len(named) != 1:
        raise click.UsageError(
            "Give an ID, which `onrecord recall WORDS` finds, or one of --origin, --site, "
            "--session, --agent and --pack."
        )
    if named[0].by is SourceKind.PACK:
        pack = named_pack(named[0].source, owner_parts(open_owner())[1].projects)
        return named[0].replace(source=pack)
    return named[0]


COMMANDS: tuple[click.Command, ...] = (forget,)
