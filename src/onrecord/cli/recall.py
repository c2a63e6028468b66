"""The `recall`, `list` and `show` commands, which search, list and explain records."""

import os
from typing import Any

import click

from onrecord import Owner, Purpose, Status, Trust
from onrecord.admin import browser
from onrecord.cli import views
from onrecord.cli.explanation import explain
from onrecord.cli.options import (
    TAKES_FREE_TEXT,
    complete_id,
    free_text,
    json_option,
    one_of,
    open_owner,
)
from onrecord.cli.output import hint, print_fields, print_json, say
from onrecord.model.display import counted
from onrecord.model.limits import HITS

_NEVER_LISTED = (Status.DUPLICATE, Status.FORGOTTEN, Status.STAGED)
_LISTED = [status.value for status in Status if status not in _NEVER_LISTED]
_offset_option = click.option("--offset", type=int, default=0, help="How many to skip.")


@click.command(context_settings=TAKES_FREE_TEXT)
@click.argument("words", metavar="QUERY", nargs=-1, required=True)
@click.option(
    "--for",
    "purpose",
    type=one_of(Purpose),
    default=Purpose.ANSWER.value,
    help="With act, show only what an agent may act on.",
)
@click.option("--pack", help="Search only this pack.")
@click.option("--rerank", is_flag=True, help="Slower, and better at finding the best hit.")
@click.option("--as-of", metavar="DATE", help="Show what held then.")
@click.option(
    "--limit", "k", type=click.IntRange(1, HITS), default=10, show_default=True, help="Most hits."
)
@_offset_option
@json_option
def recall(words: tuple[str, ...], as_json: bool, **request: Any) -> None:
    """Search your memory, as an agent would."""
    # numpy would start a thread for each core. They spin while the model loads, and get no work.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    first, *others = words
    owner = open_owner()
    result = owner.recall(" ".join([first, *map(free_text, others)]), **request)
    if as_json:
        print_json(result)
        return
    fitted = result.within()
    views.show_recall(fitted)
    views.show_more(fitted.omitted, request["offset"] + len(fitted.hits))
    if not request["pack"]:
        _show_scope(owner)
    if not fitted.receipt_id:
        hint("This read has no receipt, as the disk is full or failing. Free some space.")
    elif fitted.hits or fitted.withheld:
        hint(f"Receipt: {fitted.receipt_id}")


def _show_scope(owner: Owner) -> None:
    """Say which packs were searched, if that differs from what an agent in this folder gets."""
    if not browser.own_project(owner) and (others := browser.other_projects(owner)):
        hint(
            f"This folder is in no project, so this also searched {counted(len(others), 'project')}"
            ". An agent here gets only your personal packs."
        )


@click.command("list")
@click.option(
    "--status",
    type=click.Choice([*_LISTED, "all"]),
    default=Status.ACTIVE.value,
    show_default=True,
    help="Which records.",
)
@click.option("--trust", type=one_of(Trust), help="Only records of this trust.")
@click.option("--pack", help="Only this pack.")
@click.option("--agent", help="Only what this agent wrote.")
@click.option("--since", metavar="DATE", help="Only records dated then or later.")
@click.option("--until", metavar="DATE", help="Only records dated then or earlier.")
@click.option("--limit", type=int, default=50, show_default=True, help="Most records.")
@_offset_option
@json_option
def list_records(status: str, as_json: bool, **selection: Any) -> None:
    """List records, newest first."""
    statuses = _LISTED if status == "all" else status
    page = open_owner().records(status=statuses, **selection)
    if as_json:
        print_json(page)
        return
    if page.records:
        views.show_records(page.records)
    elif not page.damaged:
        say('No records. Store one with: onrecord tell "I prefer tabs."')
    if page.damaged:
        say(f"Not shown, as they fail their check: {views.id_list(page.damaged)}.")
        hint("Run `onrecord verify`.")
    views.show_more(page.omitted, selection["offset"] + selection["limit"])


@click.command()
@click.argument("id", shell_complete=complete_id)
@json_option
def show(id: str, as_json: bool) -> None:
    """Explain a record: its writer, sources, trust and history."""
    owner = open_owner()
    record = owner.get(id)
    if as_json:
        print_json(record)
    else:
        print_fields(explain(owner, record))


COMMANDS: tuple[click.Command, ...] = (recall, list_records, show)
