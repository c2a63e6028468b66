"""The `consolidate` command, which keeps packs small."""

from collections.abc import Sequence

import click

from onrecord import Consolidation, Contradiction, Merge
from onrecord.cli.options import complete_id, json_option, open_owner
from onrecord.cli.output import badge, hint, print_json, print_table, say, styled
from onrecord.cli.views import GIST_WIDTH, id_cell, id_list
from onrecord.model.display import counted, gist

_INPUTS_NAMED = 3


@click.command()
@click.argument("id", required=False, shell_complete=complete_id)
@click.option("--pack", help="Only this pack.")
@click.option("--dry-run", is_flag=True, help="Only show what would be done.")
@click.option("--undo", is_flag=True, help="Undo the latest consolidation, or the merge ID.")
@json_option
def consolidate(id: str | None, pack: str | None, dry_run: bool, undo: bool, as_json: bool) -> None:
    """Merge records that say the same, propose rules, and archive old detail.

    It also lists contradictions. Nothing is erased, and trust never rises.
    """
    if undo and (pack or dry_run):
        raise click.UsageError("--undo takes neither --pack nor --dry-run")
    if id and not undo:
        raise click.UsageError("An ID goes with --undo. For one pack, use --pack")
    owner = open_owner()
    result = owner.undo_consolidation(id) if undo else owner.consolidate(dry_run, pack=pack)
    (print_json if as_json else _show_undone if undo else _show)(result)


def _show(result: Consolidation) -> None:
    _show_merges("Merged text", result.merges)
    _show_merges("Proposed rule", result.rules)
    for contradiction in result.contradictions:
        _show_contradiction(contradiction)
    merges, rules, records = _counts(result)
    if not (result.merges or result.rules or result.archived):
        say("There is nothing to merge or archive.")
    elif result.applied:
        say(f"Made {merges}, proposed {rules} and archived {records}.")
        hint("`onrecord consolidate --undo` reverses this.")
    else:
        say(f"Without --dry-run, this makes {merges}, proposes {rules} and archives {records}.")
    if result.rules and result.applied:
        hint("A rule takes the place of its records once you approve it in `onrecord review`.")
    if result.contradictions:
        hint("Contradictions are left as they are. Revise or forget whichever is wrong.")
    if result.skipped:
        hint(f"Skipped {counted(result.skipped, 'merge')}: set aside, or changed meanwhile.")


def _show_undone(result: Consolidation) -> None:
    merges, rules, records = _counts(result)
    say(f"Undid {merges}, withdrew {rules} and brought {records} back from the archive.")
    if result.skipped:
        hint(f"Left {counted(result.skipped, 'merge')} that had been replaced since.")


def _counts(result: Consolidation) -> tuple[str, str, str]:
    """Return the numbers of merges, rules and archived records, each as a phrase."""
    return (
        counted(len(result.merges), "merge"),
        counted(len(result.rules), "rule"),
        counted(len(result.archived), "record"),
    )


def _show_merges(heading: str, merges: Sequence[Merge]) -> None:
    if merges:
        rows = (
            (id_cell(m.id or ""), badge(m.trust), _inputs(m), gist(m.text, GIST_WIDTH))
            for m in merges
        )
        print_table(("ID", "Trust", "From", heading), rows)
        say()


def _inputs(merge: Merge) -> str:
    """Return the short ids of a merge's input records, or their count if there are many."""
    few = len(merge.inputs) <= _INPUTS_NAMED
    return (
        id_list(merge.inputs).replace(", ", "\n") if few else counted(len(merge.inputs), "record")
    )


def _show_contradiction(group: Contradiction) -> None:
    say(styled("These seem to disagree, newest first:", "yellow"))
    for record_id, trust, text in zip(group.records, group.trusts, group.texts, strict=True):
        say("  ", id_cell(record_id), " ", badge(trust), " ", gist(text, GIST_WIDTH))
    say()


COMMANDS: tuple[click.Command, ...] = (consolidate,)
