"""The `tell` and `revise` commands, which store and correct records."""

from typing import Any

import click

from onrecord import Kind
from onrecord.cli import views
from onrecord.cli.options import (
    TAKES_FREE_TEXT,
    Exit,
    complete_id,
    json_option,
    open_owner,
    read_text,
    record_id,
)

_expires_option = click.option(
    "--expires",
    metavar="DATE",
    help='Its last day, or never.  [default: what its words say, as in "until Friday"]',
)


@click.command(context_settings=TAKES_FREE_TEXT)
@click.argument("text")
@click.option(
    "--pack",
    help="The topic to file it under. With `project`, only agents in this project get it.  "
    "[default: personal]",
)
@click.option("--subject", help="A short key. It replaces the record with the same key.")
@click.option("--pin", "pinned", is_flag=True, help="Let no agent replace it.")
@click.option("--at", metavar="DATE", help="When it happened, if not now.")
@_expires_option
@click.option(
    "--kind",
    type=click.Choice([kind.value for kind in Kind if kind is not Kind.MANIFEST]),
    metavar="KIND",
    default=Kind.FACT.value,
    help="Such as preference, procedure or decision.  [default: fact]",
)
@click.option(
    "--derived-from",
    metavar="ID",
    multiple=True,
    shell_complete=complete_id,
    help="A record that it rests on, and is forgotten with.",
)
@click.option(
    "--cite",
    "cites",
    metavar="FILE[:FIRST-LAST]",
    multiple=True,
    help="A file or lines that it rests on. It counts as out of date when they change.",
)
@click.option("--secret", is_flag=True, help="It holds a credential, which must be removed.")
@json_option
def tell(text: str, as_json: bool, **details: Any) -> Exit:
    """Store a fact in your own words.

    Put TEXT in quotes. With - as TEXT, it is read from standard input.
    """
    return views.report_outcome(open_owner().tell(read_text(text), **details), as_json)


@click.command(context_settings=TAKES_FREE_TEXT)
@click.argument("id", shell_complete=complete_id, callback=record_id)
@click.argument("text")
@click.option("--pin/--unpin", "pinned", default=None, help="Change whether it is pinned.")
@_expires_option
@json_option
def revise(id: str, text: str, as_json: bool, **details: Any) -> Exit:
    """Correct a record. The old version stays in history.

    `onrecord recall WORDS` finds its ID. TEXT is the whole new text, in quotes.
    """
    return views.report_outcome(open_owner().revise(id, read_text(text), **details), as_json)


COMMANDS: tuple[click.Command, ...] = (tell, revise)
