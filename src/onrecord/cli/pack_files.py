"""The `pack export`, `import` and `unregister` commands, for editing packs as Markdown."""

from collections.abc import Sequence

import click

from onrecord import Status
from onrecord.cli import views
from onrecord.cli.options import Exit, agree, json_option, open_owner, yes_option
from onrecord.cli.output import Cell, badge, hint, print_json, say, styled
from onrecord.model.display import counted, short
from onrecord.model.edits import Difference, Edit

_HEADLINES = {
    Difference.ADDED: "new",
    Difference.REVISED: "edited",
    Difference.DELETED: "line deleted, to be offered as a forget",
    Difference.CONFIRMED: "to be confirmed",
}


@click.command("export")
@click.argument("folder", metavar="DIR", type=click.Path())
@click.option("--pack", "packs", metavar="PACK", multiple=True, help="Only these packs.")
@click.option("--agent", help="Only the packs that this agent may read.")
@click.option("--overwrite", is_flag=True, help="Even if edits that were not imported are lost.")
@json_option
def export_command(
    folder: str, packs: tuple[str, ...], agent: str | None, overwrite: bool, as_json: bool
) -> Exit:
    """Write an index and the packs as Markdown, for people and for any agent."""
    from onrecord.pack_files.pack_export import export_packs

    owner = open_owner()
    export = export_packs(owner, folder, packs=packs, agent=agent, overwrite=overwrite)
    if as_json:
        print_json(export)
    else:
        records, named = sum(export.packs.values()), counted(len(export.packs), "pack")
        say(f"Wrote {counted(records, 'record')} in {named} to ", export.folder, ".")
        if export.unvouched:
            hint(f"Tagged unvouched: {counted(export.unvouched, 'unconfirmed record')}.")
        if agent is None and owner.rights():
            hint("Rights do not bind a file's readers. --agent leaves out what one may not read.")
        if export.damaged:
            say(f"Left out {views.id_list(export.damaged)}: damaged. Run `onrecord verify`.")
    return Exit.FOUND_SOMETHING if export.damaged else Exit.FINE


@click.command("import")
@click.argument("folder", metavar="DIR", type=click.Path())
@click.option(
    "--mine",
    is_flag=True,
    help="Accept each line's trust tag. A line without one counts as your own word.",
)
@click.option("--dry-run", is_flag=True, help="Only show the edits.")
@yes_option
@json_option
def import_command(folder: str, mine: bool, dry_run: bool, yes: bool, as_json: bool) -> Exit:
    """Show the edits made to exported packs, and apply them.

    An edited line keeps its trust, and a new one is unconfirmed. A deleted line erases nothing: it
    becomes a request to forget, in `onrecord review`.
    """
    from onrecord.pack_files.pack_import import apply_edits, read_edits

    owner = open_owner()
    edits = read_edits(owner, folder, mine=mine)
    if not as_json:
        _show_edits(edits)
    applies = not dry_run and any(edit.actionable for edit in edits)
    if applies:
        if not yes:
            agree("Apply?", as_json=as_json)
        edits = apply_edits(owner, folder, edits)
    if as_json:
        print_json({"applied": applies, "edits": edits})
    elif applies:
        _show_applied(edits, mine=mine)
    return Exit.FOUND_SOMETHING if any(map(_is_lost, edits)) else Exit.FINE


@click.command("unregister")
@click.argument("folder", metavar="DIR", type=click.Path(readable=False))
@json_option
def unregister_command(folder: str, as_json: bool) -> None:
    """Have `forget` stop looking for an export that is gone for good."""
    from onrecord.pack_files.pack_export import unregister_export

    path = unregister_export(open_owner(), folder)
    if as_json:
        print_json({"folder": path})
    else:
        say("`forget` no longer clears ", path, ".")


def _show_edits(edits: Sequence[Edit]) -> None:
    if not edits:
        say("There are no edits.")
    for edit in edits:
        trust: list[Cell] = [" as ", badge(edit.trust)] if edit.trust and edit.actionable else []
        headline = _HEADLINES.get(edit.difference, "not applied")
        say(styled(edit.place or edit.pack, "bold"), f": {headline}", *trust)
        changed = edit.difference in (Difference.REVISED, Difference.DELETED)
        _show_text(*(("-", "red") if changed else (" ", "")), edit.old)
        _show_text("+", "green", edit.new)
        if edit.problem:
            say("  ", styled(edit.problem, "yellow"))


def _show_text(sign: str, style: str, text: str | None) -> None:
    """Print a text as diff lines, each starting with `sign`.

    The text is never shortened, since the user is about to vouch for it.
    """
    for line in (text or "").splitlines():
        say(styled(f"  {sign} {line}", style))


def _show_applied(edits: Sequence[Edit], *, mine: bool) -> None:
    for edit in (edit for edit in edits if edit.difference in _HEADLINES):
        record = short(edit.record or "")
        if edit.problem:
            say(f"{edit.place or edit.pack}: ", styled(edit.problem, "yellow"))
        elif edit.outcome and (edit.outcome.status is not Status.ACTIVE or edit.outcome.reasons):
            say(styled(edit.place or "", "bold"))
            views.show_outcome(edit.outcome)
        elif edit.difference is Difference.DELETED:
            say(f"{record} is still stored. Erase it with `onrecord forget {record}`.")
    stored = [e.outcome for e in edits if e.outcome and e.outcome.status is Status.ACTIVE]
    confirmed = sum(e.difference is Difference.CONFIRMED and e.actionable for e in edits)
    say(
        f"Stored {counted(len(stored), 'edit')}",
        f" and confirmed {confirmed:,}." if confirmed else ".",
    )
    if not mine and not all(outcome.trust.vouched for outcome in stored):
        hint("If you wrote the unconfirmed lines, import again with --mine.")


def _is_lost(edit: Edit) -> bool:
    """Return whether an edit was rejected, or is unsaved and cannot be applied."""
    refused = edit.outcome is not None and edit.outcome.status is Status.REJECTED
    return refused or (edit.unsaved and not edit.actionable)
