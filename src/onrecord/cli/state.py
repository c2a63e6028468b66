"""The `state` commands, which maintain the shared state table and check notes against it.

Each imports its implementation when it runs, so that other commands start quickly.
"""

import json
from collections.abc import Callable, Sequence
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Any

import click

from onrecord import InputError, Owner
from onrecord.cli import state_views
from onrecord.cli.options import (
    Exit,
    agree,
    json_option,
    location,
    open_owner,
    working_folder,
    yes_option,
)
from onrecord.cli.output import hint, print_json, say
from onrecord.model.shared_state import StateConfig
from onrecord.state.vault_lookup import has_vault, names_vault
from onrecord.vault.staleness.state_config import find_config, read_config

if TYPE_CHECKING:
    from onrecord.state.row_records import StateRecords

_CONFIG = "onrecord.state.config"


def _keep_config(context: click.Context, _: click.Parameter, path: str | None) -> None:
    """Save the `--config` value in the click context, where subcommands can read it."""
    if path is not None:
        context.meta[_CONFIG] = path


def _config_option(command: Callable[..., Any]) -> Callable[..., Any]:
    """Add the `--config` option to a command.

    It is accepted before the subcommand, as in memgov, or after it.
    """
    return click.option(
        "--config",
        metavar="FILE",
        expose_value=False,
        callback=_keep_config,
        help="A memgov.toml.  [default: the one beside SHARED_STATE.md, if any]",
    )(command)


_summary_option = click.option(
    "--summary", is_flag=True, help="Be brief, and silent if all is well."
)


@click.group()
@_config_option
def state() -> None:
    """Keep one table of how things stand, and find notes that disagree."""


@state.command()
@click.option(
    "--guides", is_flag=True, help="Add the skill, AGENTS.md section and governance page."
)
@_config_option
@json_option
def init(guides: bool, as_json: bool) -> None:
    """Create SHARED_STATE.md, and the --config file if one is named."""
    from onrecord.state import scaffold

    named = _named_config()
    written = scaffold.create_config(named) if named else {}
    written |= scaffold.scaffold(_config(), guides=guides)
    if as_json:
        print_json([{"path": path, "written": done} for path, done in written.items()])
        return
    for path, done in written.items():
        say("Wrote " if done else "Kept ", path)
    hint("Add a row: onrecord state set FACT STATE --verify HOW --key WORDS")


@state.command("set")
@click.argument("fact")
@click.argument("current", metavar="STATE")
@click.option("--verify", metavar="TEXT", help="How to check it. Shown, and never run.")
@click.option("--key", metavar="PATTERN", help="How notes name it, like 'thesis|dissertation'.")
@_config_option
@json_option
def set_state(fact: str, current: str, verify: str | None, key: str | None, as_json: bool) -> Exit:
    """Overwrite or add one row, dated today."""
    from onrecord.state.row_updates import read_row, set_row

    row, config = read_row(fact, current, verify, key), _config()
    change = set_row(config, open_owner() if names_vault(location()) else _owner(), row)
    (print_json if as_json else state_views.show_change)(change)
    return Exit.FINE if change.row else Exit.FOUND_SOMETHING


@state.command()
@click.argument("facts", metavar="[FACT]...", nargs=-1)
@yes_option
@_config_option
@json_option
def accept(facts: Sequence[str], yes: bool, as_json: bool) -> Exit:
    """Confirm rows that were edited, cloned or offered by an agent."""
    from onrecord.state import acceptance

    config, owner = _config(), open_owner()
    offers = acceptance.offers(config, owner, facts)
    if not as_json:
        state_views.show_offers(offers)
    if offers and not yes:
        agree("Accept, and show to every agent?", as_json=as_json)
    changes = [acceptance.accept(config, owner, offer) for offer in offers]
    (print_json if as_json else state_views.show_accepted)(changes)
    return Exit.FINE if all(change.row for change in changes) else Exit.FOUND_SOMETHING


@state.command()
@_summary_option
@_config_option
@json_option
def scan(summary: bool, as_json: bool) -> Exit:
    """Find notes that a row contradicts. Exits 1 on any, or a warning."""
    from onrecord.state import drift_scan, scan_reports

    config = _config()
    result = drift_scan.scan(config, _records(config), datetime.now(UTC))
    result = scan_reports.record_scan(config, result)
    state_views.warn(result.warnings)
    if as_json:
        print_json(result)
    else:
        (state_views.show_summary if summary else state_views.show_scan)(result, config)
    return Exit.FOUND_SOMETHING if result.findings or result.warnings else Exit.FINE


@state.command()
@click.option("--days", type=click.IntRange(0), help="How old is too old.  [default: 2]")
@_summary_option
@_config_option
@json_option
def fresh(days: int | None, summary: bool, as_json: bool) -> Exit:
    """Find status claims that are too old to go by. Exits 1 on any, or a warning."""
    from onrecord.state.aged_claims import aged_claims

    config = _config() if days is None else _config().replace(stale_days=days)
    aged, warnings = aged_claims(config, _records(config), datetime.now(UTC))
    state_views.warn(warnings)
    if as_json:
        print_json(aged)
    elif aged or not (summary or warnings):
        state_views.show_aged(aged, brief=summary)
    return Exit.FOUND_SOMETHING if aged or warnings else Exit.FINE


@state.command()
@_config_option
@json_option
def context(as_json: bool) -> None:
    """Print the accepted rows and both checks as a SessionStart hook's JSON."""
    from onrecord.state.session_briefing import full_briefing

    config = _config()
    text = full_briefing(config, _records(config), chosen=_named_config() is not None)
    specific = {"hookEventName": "SessionStart", "additionalContext": f"{text}\n"}
    click.echo(json.dumps({"hookSpecificOutput": specific} if text else {}))


@state.command()
@click.argument("key")
@click.option("--reason", required=True, help="Why the note and the row can both stand.")
@_config_option
@json_option
def dismiss(key: str, reason: str, as_json: bool) -> None:
    """Set one finding aside until its note is reworded."""
    from onrecord.state import drift_scan, scan_reports

    config, now = _config(), datetime.now(UTC)
    result = drift_scan.scan(config, _records(config), now)
    finding = scan_reports.dismiss(config, result, key, reason, now)
    if as_json:
        print_json(finding)
    else:
        say(
            "Dismissed the finding on ", finding.entity, " in ", scan_reports.place_of(finding), "."
        )


@state.command("mark-restored")
@click.argument("store")
@_config_option
@json_option
def mark_restored(store: str, as_json: bool) -> None:
    """Say that a store's old claims have been checked, so that fresh skips it for a while."""
    from onrecord.state import note_stores

    config = _config()
    marks = note_stores.mark_restored(config, store, datetime.now(UTC))
    if as_json:
        print_json({"store": store, "files": marks})
    else:
        say("Marked ", store, f" as restored, for {config.suppress_days:g} days.")


def _named_config() -> str | None:
    return click.get_current_context().meta.get(_CONFIG)


def _config() -> StateConfig:
    """Load the `--config` file, or else find the configuration for the current directory."""
    folder, named = working_folder(), _named_config()
    if folder is None:
        raise InputError("not_found", "The working folder has been deleted. Change to another.")
    return find_config(folder) if named is None else read_config(named, folder)


def _owner() -> Owner | None:
    """Return the vault's `Owner`, or None if there is no vault.

    These commands work without a vault, and do not create one unasked.
    """
    return open_owner() if has_vault(location()) else None


def _records(config: StateConfig) -> "StateRecords | None":
    """Return the vault's `StateRecords` for this configuration, or None without a vault."""
    from onrecord.state.row_records import StateRecords

    owner = _owner()
    return StateRecords.of(owner, config) if owner else None


COMMANDS: tuple[click.Command, ...] = (state,)
