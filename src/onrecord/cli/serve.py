"""The `serve` and `token` commands, which run a team server and manage its tokens."""

from typing import Any

import click

from onrecord.cli.options import json_option, open_vault, principal
from onrecord.cli.output import print_json, print_table, say
from onrecord.model.display import counted, day
from onrecord.model.tokens import Token, TokenKind
from onrecord.team.token_service import LONGEST_DAYS, Tokens

_PEM = click.Path(exists=True, dir_okay=False)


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
    """Serve this vault to a team over HTTP: MCP, hooks and the console."""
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
    """Manage the tokens of `onrecord serve`, for the principal named before the verb."""


@token.command()
@click.option("--agent", metavar="NAME", help="The agent that uses it, as records will name it.")
@click.option("--hooks", is_flag=True, help="For that agent's hooks, and never for the agent.")
@click.option("--owner", is_flag=True, help="For the person: the console, and `setup --server`.")
@click.option(
    "--days",
    type=click.IntRange(1, LONGEST_DAYS),
    default=90,
    show_default=True,
    help="How long it lasts.",
)
@json_option
def create(agent: str | None, hooks: bool, owner: bool, days: int, as_json: bool) -> None:
    """Make a token and show it, this once."""
    if owner == (agent is not None) or (owner and hooks):
        raise click.UsageError("Give --agent NAME, with or without --hooks, or else --owner")
    kind = TokenKind.OWNER if owner else TokenKind.HOOKS if hooks else TokenKind.AGENT
    tokens = Tokens(open_vault())
    secret, made = tokens.create(principal(), kind, agent, days)
    if as_json:
        print_json({"token": secret, **_token_json(tokens, made)})
        return
    click.echo(secret)
    about = f"This {kind} token of {made.principal} has the id {made.id}"
    click.echo(f"{about} and ends on {day(made.expires_at)}. It is not shown again.", err=True)


@token.command("list")
@json_option
def list_tokens(as_json: bool) -> None:
    """List the tokens, without their secrets."""
    tokens = Tokens(open_vault())
    found = tokens.of(principal())
    if as_json:
        print_json({"tokens": [_token_json(tokens, listed) for listed in found]})
    elif found:
        rows = (
            (t.id, t.kind, tokens.state(t), day(t.expires_at), t.issued_by or "", t.agent or "")
            for t in found
        )
        print_table(("ID", "Kind", "State", "Expires", "Issued by", "Agent"), rows)
    else:
        say(f"{principal()} has no tokens.")


@token.command()
@click.argument("ids", metavar="ID...", nargs=-1, required=True)
@json_option
def revoke(ids: tuple[str, ...], as_json: bool) -> None:
    """End tokens at once, and with an owner's token all that it issued."""
    tokens = Tokens(open_vault())
    revoked = tokens.revoke(principal(), ids)
    if as_json:
        print_json({"tokens": [_token_json(tokens, listed) for listed in revoked]})
    else:
        say(f"Revoked {counted(len(revoked), 'token')}.")


def _token_json(tokens: Tokens, listed: Token) -> dict[str, object]:
    """Return a token's fields and its current state, for JSON output."""
    return listed.as_dict() | {"state": tokens.state(listed)}


COMMANDS: tuple[click.Command, ...] = (serve, token)
