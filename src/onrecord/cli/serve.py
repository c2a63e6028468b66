"""The `serve` and `token` commands, which run a team server and manage its tokens."""

from typing import Any

import click

from onrecord.cli.options import json_option, open_vault, principal
from onrecord.cli.output import print_json, print_table, say
from onrecord.model.display import counted, day
from onrecord.model.tokens import Token, TokenKind
from onrecord.team.token_service import LONGEST_DAYS, Tokens, principal_of_app

_PEM = click.Path(exists=True, dir_okay=False)
_app_option = click.option("--app", metavar="NAME", help="An application, in place of a person.")


@click.command()
@click.option("--host", default="127.0.0.1", show_default=True, help="The address to listen on.")
@click.option(
    "--port",
    type=click.IntRange(0, 65_535),
    default=8750,
    show_default=True,
    help="0 takes any that is free.",
)
@click.option("--tls-cert", type=_PEM, help="The certificate chain, in PEM.")
@click.option("--tls-key", type=_PEM, help="Its private key, unless that is in the same file.")
@click.option("--behind-proxy", is_flag=True, help="A proxy in front of this server provides TLS.")
@click.option(
    "--rate",
    type=click.IntRange(1, 1_000_000_000),
    default=1_200,
    show_default=True,
    help="Requests a minute for each token, in this process.",
)
def serve(**choices: Any) -> None:
    """Serve this vault to a team over HTTP: MCP, hooks, REST and the console."""
    # The SDK takes a second to import, which no other command should pay.
    from onrecord.server import runner
    from onrecord.vault.background_index import indexing_in_background

    options = runner.ServerOptions(**choices)
    options.check()
    vault = open_vault()
    with indexing_in_background(vault, None):
        runner.serve(vault, options, lambda url: click.echo(f"Serving at {url}"))


@click.group()
def token() -> None:
    """Manage the tokens of `onrecord serve`, for a person or an application."""


@token.command()
@click.option("--agent", metavar="NAME", help="The agent that uses it, as records will name it.")
@click.option("--hooks", is_flag=True, help="For that agent's hooks, and never for the agent.")
@click.option("--owner", is_flag=True, help="For the person: the console, and `setup --server`.")
@click.option(
    "--app", metavar="NAME", help="For an application: the REST routes, on all its users."
)
@click.option(
    "--days",
    type=click.IntRange(1, LONGEST_DAYS),
    default=90,
    show_default=True,
    help="How long it lasts.",
)
@json_option
def create(
    agent: str | None, hooks: bool, owner: bool, app: str | None, days: int, as_json: bool
) -> None:
    """Make a token and show it, this once."""
    if owner + (agent is not None) + (app is not None) != 1 or (hooks and agent is None):
        raise click.UsageError("Give --agent NAME, with or without --hooks, --owner or --app NAME")
    kind = TokenKind.OWNER if owner else TokenKind.HOOKS if hooks else TokenKind.AGENT
    if app is not None:
        kind, agent = TokenKind.APP, app
    tokens = Tokens(open_vault())
    secret, made = tokens.create(_holder(app), kind, agent, days)
    if as_json:
        print_json({"token": secret, **_token_json(tokens, made)})
        return
    click.echo(secret)
    about = f"This {kind} token of {made.principal} has the id {made.id}"
    click.echo(f"{about} and ends on {day(made.expires_at)}. It is not shown again.", err=True)


@token.command("list")
@_app_option
@json_option
def list_tokens(app: str | None, as_json: bool) -> None:
    """List the tokens, without their secrets."""
    tokens = Tokens(open_vault())
    found = tokens.of(_holder(app))
    if as_json:
        print_json({"tokens": [_token_json(tokens, listed) for listed in found]})
    elif found:
        rows = (
            (t.id, t.kind, tokens.state(t), day(t.expires_at), t.issued_by or "", t.agent or "")
            for t in found
        )
        print_table(("ID", "Kind", "State", "Expires", "Issued by", "Agent"), rows)
    else:
        say(f"{_holder(app)} has no tokens.")


@token.command()
@click.argument("ids", metavar="ID...", nargs=-1, required=True)
@_app_option
@json_option
def revoke(ids: tuple[str, ...], app: str | None, as_json: bool) -> None:
    """End tokens at once, and with an owner's token all that it issued."""
    tokens = Tokens(open_vault())
    revoked = tokens.revoke(_holder(app), ids)
    if as_json:
        print_json({"tokens": [_token_json(tokens, listed) for listed in revoked]})
    else:
        say(f"Revoked {counted(len(revoked), 'token')}.")


def _holder(app: str | None) -> str:
    """Return the principal whose tokens are meant."""
    return principal() if app is None else principal_of_app(app)


def _token_json(tokens: Tokens, listed: Token) -> dict[str, object]:
    """Return a token's fields and its current state, for JSON output."""
    return listed.as_dict() | {"state": tokens.state(listed)}


COMMANDS: tuple[click.Command, ...] = (serve, token)
