"""The `model` commands, which fetch the models that recall uses."""

import sys

import click

from onrecord import StoreError, Vault
from onrecord.cli.options import json_option, open_vault, principal
from onrecord.cli.output import print_json, say
from onrecord.vault.index.model_choice import installed_model, runtime_fault


@click.group()
def model() -> None:
    """Manage the models that find records by meaning."""


@model.command()
@json_option
def fetch(as_json: bool) -> None:
    """Download the models if need be, and index every record."""
    vault = open_vault()
    _fetch_and_index(vault)
    summary = vault.owner(principal()).summary()
    if as_json:
        print_json(summary)
    else:
        say(f"Recall now goes by words and by meaning, with {summary.model}.")


def offer_models(folder: str, *, wanted: bool | None, ask: bool, quiet: bool) -> None:
    """Download the models and index the vault if the user wants, as `setup`'s last step.

    A store failure is printed instead of raised, since `setup` has done its work by then.

    Args:
        folder: The vault's location.
        wanted: The choice made on the command line, or None if none was made.
        ask: Whether the user may be prompted for a missing choice.
        quiet: Whether to omit the hint about `onrecord model fetch`.
    """
    if wanted is None and (fault := runtime_fault()):
        if not quiet:
            click.echo(fault, err=True)
    elif wanted is None and not installed_model(folder):
        if ask:
            question = "Download the models that find records by meaning (110 MB, Hugging Face)?"
            wanted = click.confirm(question, default=True)
        if not (wanted or quiet):
            click.echo("To find records by meaning too, run `onrecord model fetch`.", err=True)
    if wanted:
        try:
            with Vault.open(folder) as vault:
                _fetch_and_index(vault)
        except StoreError as error:
            click.echo(f"{error.message} Then run `onrecord model fetch`.", err=True)


def _fetch_and_index(vault: Vault) -> None:
    vault.fetch_model()
    index_all(vault)


def index_all(vault: Vault) -> None:
    """Bring the vault's index up to date, with a progress bar on a terminal."""
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    silent = not sys.stderr.isatty()
    with Progress(*columns, console=Console(stderr=True), transient=True, disable=silent) as bar:
        task = bar.add_task("Indexing", total=None)
        vault.update_index(lambda done, total: bar.update(task, completed=done, total=total))


COMMANDS: tuple[click.Command, ...] = (model,)
