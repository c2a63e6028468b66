"""Commands for the embedding model."""

import click

from onrecord.cli.output import print_json, say
from onrecord.cli.shared import json_option, open_vault, principal


@click.group()
def model() -> None:
    """Manage the model that finds records by meaning."""


@model.command()
@json_option
def fetch(as_json: bool) -> None:
    """Download the model if need be, and index every record with it."""
    vault = open_vault()
    vault.fetch_model()
    if not as_json:
        say("Indexing…")
    vault.update_index()
    summary = vault.owner(principal()).summary()
    if as_json:
        print_json(summary)
    else:
        say(f"Recall now goes by words and by meaning, with {summary.model}.")
