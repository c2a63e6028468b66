"""The `move` and `settings` commands.

`move` copies a vault between stores. `settings` reads and replaces a vault's settings, which in a
database have no file to edit.
"""

import sys

import click

from onrecord.cli.options import json_option, open_vault
from onrecord.cli.output import hint, print_json, say
from onrecord.model.display import counted, printable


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


@click.command()
@click.argument("file", required=False)
@json_option
def settings(file: str | None, as_json: bool) -> None:
    """Print the vault's settings, or replace them with a TOML file's."""
    from onrecord.admin.settings_file import current_settings, replace_settings

    vault = open_vault()
    if file is not None:
        replace_settings(vault, file)
    text = current_settings(vault)
    if as_json:
        print_json({"settings": text})
    elif file is not None:
        say("Saved. The next write follows these settings.")
    else:
        click.echo(printable(text) if sys.stdout.isatty() else text, nl=False)


COMMANDS: tuple[click.Command, ...] = (move, settings)
