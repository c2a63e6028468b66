"""The `review` and `confirm` commands: held writes, forget requests and unvouched notes."""

from collections.abc import Sequence
from typing import Any

import click

from onrecord import Record
from onrecord.admin import review_queue
from onrecord.cli import views
from onrecord.cli.explanation import explain
from onrecord.cli.options import agree, complete_id, json_option, open_owner, yes_option
from onrecord.cli.output import badge, hint, print_fields, print_json, say
from onrecord.model.display import counted, short

_BRIEF_FIELDS = (
    "Text",
    "Status",
    "Trust",
    "Gate",
    "Written",
    "Source",
    "Would replace",
    "Clashes with",
)


@click.group(invoke_without_command=True)
@click.option(
    "--limit", type=click.IntRange(1), default=20, show_default=True, help="Most to show."
)
@json_option
@click.pass_context
def review(context: click.Context, limit: int, as_json: bool) -> None:
    """See held writes and requests to forget, and decide on them."""
    if context.invoked_subcommand:
        return
    owner = open_owner()
    queue = owner.pending()
    if as_json:
        print_json(queue)
        return
    for record in queue[:limit]:
        fields = [field for field in explain(owner, record) if field[0] in _BRIEF_FIELDS]
        print_fields([("ID", views.id_cell(record.id)), *fields])
        say()
    if len(queue) > limit:
        hint(f"{len(queue) - limit:,} more.")
    if any(record.status.held for record in queue):
        hint("Decide with `onrecord review approve ID` or `onrecord review reject ID`.")
    if any(record.forget_requested for record in queue):
        hint("Grant a request with `onrecord forget ID`; `onrecord review reject ID` declines it.")
    if not queue:
        say("Nothing awaits review.")


@review.command()
@click.argument("id", shell_complete=complete_id)
@json_option
def approve(id: str, as_json: bool) -> None:
    """Put a held, rejected or replaced record into use, or settle a sync conflict for it."""
    record = open_owner().approve(id)
    _report(record, as_json)
    if not as_json and not record.trust.vouched:
        hint(f"Agents will not act on it unless you run `onrecord confirm {short(record.id)}`.")


@review.command()
@click.argument("id", shell_complete=complete_id)
@json_option
def reject(id: str, as_json: bool) -> None:
    """Turn down a held write, or a request to forget."""
    _report(open_owner().reject(id), as_json)


@click.command()
@click.argument("ids", metavar="[ID]...", nargs=-1, shell_complete=complete_id)
@click.option("--all", "everything", is_flag=True, help="Every reported note that is in use.")
@click.option("--agent", help="The reported notes of this agent.")
@click.option("--pack", help="The reported notes in this pack.")
@click.option("--session", help="The unvouched notes of this session, as a host's notice names it.")
@yes_option
@json_option
def confirm(
    ids: Sequence[str],
    everything: bool,
    yes: bool,
    as_json: bool,
    **selection: Any,
) -> None:
    """Vouch for notes, so that agents may act on them.

    Held notes are confirmed only by id, and researched ones by id or session.
    """
    if bool(ids) == bool(everything or any(selection.values())):
        raise click.UsageError(
            "Name the records by id, or with --all, --agent, --pack or --session."
        )
    owner = open_owner()
    omitted = 0
    if not ids:
        page = review_queue.confirmable(owner, **selection)
        ids, omitted = [record.id for record in page.records], page.omitted
        if ids and not as_json:
            views.show_records(page.records, whole=True)
        if ids and not yes:
            agree(f"Vouch for {counted(len(ids), 'note')}?", as_json=as_json)
    confirmed = owner.confirm_many(ids)
    if as_json:
        print_json(confirmed)
        return
    say(f"Confirmed {counted(len(confirmed), 'note')}." if ids else "No notes need confirming.")
    if omitted:
        hint(f"{omitted:,} more remain. Run it again.")


def _report(record: Record, as_json: bool) -> None:
    if as_json:
        print_json(record)
    else:
        say(views.id_cell(record.id), " is ", badge(record.status), " (", badge(record.trust), ").")


COMMANDS: tuple[click.Command, ...] = (review, confirm)
