"""Shared parts of the commands: opening the vault, options, prompts and exit statuses."""

import os
import re
import sys
from contextlib import suppress
from enum import IntEnum, StrEnum
from typing import TYPE_CHECKING

import click

import onrecord
from onrecord import InputError, OnrecordError, Status
from onrecord.files import text_files
from onrecord.files.reads import read_bounded
from onrecord.model.display import gist, short
from onrecord.model.foreign import FOREIGN_PREFIX
from onrecord.model.hooks import DEFAULT_PRINCIPAL
from onrecord.model.inputs import id_prefix
from onrecord.model.limits import TEXT_BYTES

if TYPE_CHECKING:
    from click.shell_completion import CompletionItem

_RECORDS_OFFERED = 200


class Exit(IntEnum):
    """The exit statuses of the command line."""

    FINE = 0
    FOUND_SOMETHING = 1
    BAD_INPUT = 2
    STORE_FAILED = 3
    INTERRUPTED = 130


json_option = click.option("--json", "as_json", is_flag=True, help="Print the result as JSON.")
yes_option = click.option("--yes", is_flag=True, help="Do not ask first.")
# A text or query may begin with a dash.
TAKES_FREE_TEXT = {"ignore_unknown_options": True}


def one_of(words: type[StrEnum]) -> click.Choice[str]:
    """Return a click parameter type that accepts the values of an enum."""
    return click.Choice([word.value for word in words])


def principal() -> str:
    """Return the value of the global `--principal` option."""
    return str(click.get_current_context().find_root().params["principal"])


def location() -> str | None:
    """Return the value of the global `--vault` option, or None if it was not given."""
    named: str | None = click.get_current_context().find_root().params["vault"]
    return named


def open_vault() -> "onrecord.Vault":
    """Open the selected vault, which is closed when the command ends."""
    return click.get_current_context().with_resource(onrecord.Vault.open(location()))


def working_folder() -> str | None:
    """Return the current directory, or None if it has been deleted."""
    with suppress(OSError):
        return os.getcwd()
    return None


def open_owner() -> "onrecord.Owner":
    """Open the selected vault, and return its `Owner` for the current directory."""
    return open_vault().owner(principal(), workspace=working_folder())


def free_text(argument: str) -> str:
    """Return a free-text argument, refusing one that looks like a mistyped option."""
    if re.fullmatch(r"--[a-z-]+", argument):
        raise click.NoSuchOption(argument, ctx=click.get_current_context())
    return argument


def read_text(argument: str) -> str:
    """Return a text argument, or the standard input if the argument is `-`.

    Standard input keeps a text out of the shell's history.
    """
    if free_text(argument) != "-":
        return argument
    # Enough for the longest text in the widest encoding; more than that is too long in any.
    most = 4 * TEXT_BYTES + 16
    data = read_bounded(
        sys.stdin.buffer, most, f"The text is over {TEXT_BYTES:,} bytes. Shorten it."
    )
    return text_files.decode(data, "standard input").strip()


def agree(question: str, *, as_json: bool) -> None:
    """Ask a yes/no question, and return only if the answer is yes.

    Any other answer ends the command with status 1.

    Raises:
        InputError: If nobody can answer, because the output is JSON or the input has ended.
    """
    answer = None
    if not as_json:
        click.echo(f"{question} [y/N] ", nl=False)
        answer = sys.stdin.readline()
        if not sys.stdin.isatty():
            click.echo()
    if not answer:
        raise InputError("needs_consent", "Nothing was changed. Add --yes to go ahead unasked.")
    if answer.strip().lower() not in ("y", "yes"):
        click.echo("Nothing was changed.")
        click.get_current_context().exit(Exit.FOUND_SOMETHING)


def record_id(context: click.Context, _: click.Parameter, given: str | None) -> str | None:
    """Return an ID argument, or say how to find one if it is a record's words instead."""
    is_id = given is None or id_prefix(given) or given.startswith(FOREIGN_PREFIX)
    if not (is_id or context.resilient_parsing):
        raise InputError(
            "not_found",
            "That is not an ID. Find the record with `onrecord recall WORDS`, and give at least "
            "the first six characters of its ID.",
        )
    return given


def complete_id(context: click.Context, _: click.Parameter, typed: str) -> list["CompletionItem"]:
    """Return shell completions: the recent records whose id starts with `typed`."""
    from click.shell_completion import CompletionItem

    options = context.find_root().params
    with suppress(OnrecordError), onrecord.Vault.open(options["vault"]) as vault:
        owner = vault.owner(options["principal"] or DEFAULT_PRINCIPAL)
        recent = owner.records(status=tuple(Status), limit=_RECORDS_OFFERED).records
        matches = (record for record in recent if record.id.startswith(typed))
        return [CompletionItem(short(record.id), help=gist(record.text, 50)) for record in matches]
    return []
