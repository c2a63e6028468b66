"""The `review` and `confirm` commands: held writes, forget requests and unvouched notes."""

from collections.abc import Sequence
from typing import Any

import click

from onrecord import Record
from onrecord.admin import decisions, review_queue, undo
from onrecord.admin.decisions import Decision
from onrecord.cli import decision_views, views
from onrecord.cli.explanation import explain
from onrecord.cli.options import agree, complete_id, json_option, open_owner, yes_option
from onrecord.cli.output import badge, hint, print_fields, print_json, say
from onrecord.model.display import counted, short
from onrecord.model.imports import IMPORT_AGENT

_BRIEF_FIELDS = (
    "Text",
    "Status",
    "Trust",
    "When saved",
    "Written",
    "Source",
    "Subject",
    "Would replace",
    "Clashes with",
)
_keep_both_option = click.option("--keep-both", is_flag=True, help="Replace nothing: both hold.")


@click.group(invoke_without_command=True)
@click.option(
    "--limit", type=click.IntRange(1), default=20, show_default=True, help="Most to show."
)
@json_option
@click.pass_context
def review(context: click.Context, limit: int, as_json: bool) -> None:
    """Decide on notes that were set aside, and requests to forget.

    A note is set aside if it tries to give agents orders, or would replace something more trusted.
    No agent gets it until you decide.
    """
    if context.invoked_subcommand:
        return
    owner = open_owner()
    queue = owner.pending()
    if as_json:
        print_json(queue)
        return
    for case in review_queue.cases(owner, queue[:limit]):
        record = case.record
        fields = [field for field in explain(owner, record) if field[0] in _BRIEF_FIELDS]
        fields += decision_views.effects(case) if record.status.held else []
        print_fields([("ID", views.id_cell(record.id)), *fields])
        say()
    if len(queue) > limit:
        hint(f"{len(queue) - limit:,} more.")
    if any(record.status.held for record in queue):
        hint("No agent gets a note that waits here. For each, choose one:")
        hint("  onrecord review reject ID   it is wrong, or you do not know it")
        hint("  onrecord review approve ID  agents may find it, with the trust that it has")
        hint("  onrecord confirm ID         it is true, and agents may act on it")
    if any(record.forget_requested for record in queue):
        hint("Grant a request with `onrecord forget ID`; `onrecord review reject ID` declines it.")
    if not queue:
        say("Nothing awaits review.")
    if imported := review_queue.unvouched_imports(owner):
        hint(
            f"Agents are not shown {counted(imported, 'imported note')} unless they search. "
            f"Read and confirm with `onrecord confirm --agent {IMPORT_AGENT}`."
        )


@review.command()
@click.argument("id", shell_complete=complete_id)
@_keep_both_option
@json_option
def approve(id: str, keep_both: bool, as_json: bool) -> None:
    """Put a waiting, rejected or replaced record into use.

    If two devices corrected the same record, this chooses between them.
    """
    owner, decision = open_owner(), Decision.APPROVE_BESIDE if keep_both else Decision.APPROVE
    decided = decisions.decide(owner, decision, {id: None})
    _report(record := decided.records[0], as_json)
    if as_json:
        return
    decision_views.show_effects(owner, decided)
    if not record.trust.vouched:
        hint(f"Agents will not act on it unless you run `onrecord confirm {short(record.id)}`.")


@review.command()
@click.argument("id", shell_complete=complete_id)
@json_option
def reject(id: str, as_json: bool) -> None:
    """Turn down a waiting note, or a request to forget."""
    _report(open_owner().reject(id), as_json)


@review.command("undo")
@click.argument("id", shell_complete=complete_id)
@json_option
def undo_decision(id: str, as_json: bool) -> None:
    """Take back your last decision on a record, or your revision."""
    _report(undo.undo(open_owner(), [id])[0], as_json)


@click.command()
@click.argument("ids", metavar="[ID]...", nargs=-1, shell_complete=complete_id)
@click.option(
    "--all", "everything", is_flag=True, help="Every unconfirmed note in use, except outside text."
)
@click.option("--agent", help="Those of this agent.")
@click.option("--pack", help="Those in this pack.")
@click.option("--session", help="Those of this session, with outside text. `show` names it.")
@_keep_both_option
@yes_option
@json_option
def confirm(
    ids: Sequence[str],
    everything: bool,
    keep_both: bool,
    yes: bool,
    as_json: bool,
    **selection: Any,
) -> None:
    """Say that notes are true, so that agents may act on them.

    They then count as your own words. Notes that wait for review or contradict a pinned fact are
    confirmed only by ID, and replace what they clash with. Those from a web page or other outside
    text are confirmed by ID or session.
    """
    if bool(ids) == bool(everything or any(selection.values())):
        raise click.UsageError(
            "Name the records by id, or with --all, --agent, --pack or --session."
        )
    owner = open_owner()
    if ids:
        decision = Decision.CONFIRM_BESIDE if keep_both else Decision.CONFIRM
        decided = decisions.decide(owner, decision, dict.fromkeys(ids))
        _report_confirmed(decided.records, as_json)
        if not as_json:
            decision_views.show_effects(owner, decided)
        return
    page, clashing = review_queue.confirmable(owner, **selection)
    if page.records and not as_json:
        views.show_records(page.records, whole=True)
    shown = {record.id for record in page.records}
    if shown and not yes:
        agree(
            f"Confirm {counted(len(shown), 'note')} as true, for agents to act on?", as_json=as_json
        )
        # While the question waited, a note may have left use, or a fact been pinned against it.
        page, clashing = review_queue.confirmable(owner, **selection)
    agreed = dict.fromkeys(record.id for record in page.records if record.id in shown)
    _report_confirmed(decisions.decide(owner, Decision.CONFIRM_BESIDE, agreed).records, as_json)
    if clashing and not as_json:
        say("Left out, as each contradicts a pinned fact. Confirm one by its id to replace that:")
        views.show_records(clashing)
    if page.omitted and not as_json:
        hint(f"{page.omitted:,} more remain. Run it again.")


def _report_confirmed(records: Sequence[Record], as_json: bool) -> None:
    if as_json:
        print_json(list(records))
    elif records:
        say(f"Confirmed {counted(len(records), 'note')}.")
        hint("What you confirm counts as your own word. `onrecord review undo ID` takes it back.")
    else:
        say("No notes need confirming.")


def _report(record: Record, as_json: bool) -> None:
    if as_json:
        print_json(record)
    else:
        say(views.id_cell(record.id), " is ", badge(record.status), " (", badge(record.trust), ").")


COMMANDS: tuple[click.Command, ...] = (review, confirm)
