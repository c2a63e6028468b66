"""The `move` command, which copies a vault between stores."""

import click

from onrecord.cli.options import json_option
from onrecord.cli.output import hint, print_json, say
from onrecord.model.display import counted


@click.command()
@click.argument("target")
@json_option
def move(target: str, as_json: bool) -> None:
    """Copy the whole vault to an empty PostgreSQL database or a new folder.

    TARGET is a postgresql:// URL or an absolute path. Stop the vault's agents first. The copy is
    verified, and the source is left as it is.
    """
    from onrecord.move.vault_move import move as move_vault

    moved = move_vault(click.get_current_context().find_root().params["vault"], target)
    if as_json:
        print_json(moved)
        return
    held = f"{counted(moved.records, 'record')} of {counted(moved.principals, 'principal')}"
    say(f"Copied {held} to {moved.target}, and verified them there.")
    if moved.files_left_on:
        say(f"`forget` will not reach the files made on {', '.join(moved.files_left_on)}.")
    say(f"The source is intact, and `forget` in the copy will not reach it: {moved.source}")
    hint("Point ONRECORD_VAULT at the copy and run `onrecord setup`. Then delete the source.")


COMMANDS: tuple[click.Command, ...] = (move,)
