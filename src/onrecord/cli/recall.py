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
    record_id,
    working_folder,
)
from onrecord.cli.output import hint, print_fields, print_json, say
from onrecord.model.display import counted
from onrecord.model.limits import HITS

_NEVER_LISTED = (Status.DUPLICATE, Status.FORGOTTEN, Status.STAGED)
_LISTED = [status.value for status in Status if status not in _NEVER_LISTED]
_NEXT = "With an ID: `onrecord show` explains, `revise` corrects and `forget` erases."
_offset_option = click.option("--offset", type=int, default=0, help="How many to skip.")


@click.command(context_settings=TAKES_FREE_TEXT)
@click.argument("words", metavar="QUERY", nargs=-1, required=True)
@click.option(
    "--for",
    "purpose",
    type=one_of(Purpose),
    default=Purpose.ANSWER.value,
    help="With act, only what an agent may rely on to send or change something.",
)
@click.option(
    "--pack", help="Search only this pack: a topic, or `project` for the one that you are in."
)
@click.option("--rerank", is_flag=True, help="Slower, and better at finding the best hit.")
@click.option("--as-of", metavar="DATE", help="Show what was true then.")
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
    views.explain_trust(hit.trust for hit in fitted.hits)
    if fitted.hits:
        hint(_NEXT)
    if not request["pack"]:
        _show_scope(owner, found=bool(fitted.hits))
    if not fitted.receipt_id:
        hint("This read has no receipt, as the disk is full or failing. Free some space.")
    elif fitted.hits or fitted.withheld:
        # Scripts take the id from the end of the output.
        hint("To prove later what this search found, give its receipt to `onrecord receipt show`.")
        hint(f"Receipt: {fitted.receipt_id}")


def _show_scope(owner: Owner, *, found: bool) -> None:
    """Say which packs were searched, if an agent here gets fewer, or if nothing was found."""
    others = browser.other_projects(owner)
    if others and not browser.own_project(owner):
        hint(
            f"This folder is in no project, so this also searched {counted(len(others), 'project')}"
            ". An agent here gets only what belongs to no project."
        )
    elif others and not found:
        hint("Other projects were not searched. `onrecord list` has their records too.")


@click.command("list")
@click.option(
    "--status",
    type=click.Choice([*_LISTED, "all"]),
    default=Status.ACTIVE.value,
    show_default=True,
    help="Which records: active are in use, quarantined and review wait for you, and "
    "superseded have been replaced.",
)
@click.option(
    "--trust",
    type=one_of(Trust),
    help="Only what you said (told), an agent noted with nothing from outside in view "
    "(observed) or otherwise (reported), or outside text (researched).",
)
@click.option("--pack", help="Only this pack: a topic, or `project` for the one that you are in.")
@click.option("--agent", help="Only what this agent wrote.")
@click.option("--since", metavar="DATE", help="Only records dated then or later.")
@click.option("--until", metavar="DATE", help="Only records dated then or earlier.")
@click.option("--limit", type=int, default=50, show_default=True, help="Most records.")
@_offset_option
@json_option
def list_records(status: str, as_json: bool, **selection: Any) -> None:
    """List records, newest first."""
    owner, statuses = open_owner(), _LISTED if status == "all" else status
    page = owner.records(status=statuses, **selection)
    if as_json:
        print_json(page)
        return
    if page.records:
        views.show_records(page.records)
        views.explain_trust(record.trust for record in page.records)
        hint(_NEXT)
    elif not page.damaged:
        say('No records. Store one with: onrecord tell "I prefer tabs."')
    if status == Status.ACTIVE and (waiting := browser.held_count(owner)):
        hint(f"Not listed: {counted(waiting, 'record')} that `onrecord review` asks you about.")
    if page.damaged:
        say(f"Not shown, as they were changed outside onrecord: {views.id_list(page.damaged)}.")
        hint("Run `onrecord verify`.")
    views.show_more(page.omitted, selection["offset"] + selection["limit"])


@click.command()
@click.argument("id", shell_complete=complete_id, callback=record_id)
@json_option
def show(id: str, as_json: bool) -> None:
    """See where a record came from, and why agents get it or not.

    `onrecord recall WORDS` finds its ID.
    """
    owner = open_owner()
    record = owner.get(id)
    if as_json:
        print_json(record)
        return
    # Imported late: `list` and `recall` have no use for the hooks' rules.
    from onrecord.admin.visibility import visibility
    from onrecord.cli.visibility_views import describe

    print_fields(explain(owner, record))
    say()
    print_fields(describe(record, visibility(owner, record, working_folder())))


COMMANDS: tuple[click.Command, ...] = (recall, list_records, show)
