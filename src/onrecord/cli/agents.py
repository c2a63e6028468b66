"""Commands that agents' hosts run."""

import click

from onrecord.cli.shared import open_vault, principal, working_folder
from onrecord.model.hooks import HOSTS


@click.command()
@click.option("--agent", default="mcp", show_default=True, help="The name in records and audit.")
@click.option(
    "--unsafe-count-as-observed",
    "watched",
    is_flag=True,
    help="For a client without hooks: let agents act on its notes, whatever it has read.",
)
def mcp(agent: str, watched: bool) -> None:
    """Serve this memory to an MCP client, over stdio."""
    vault = open_vault()
    session = vault.session(principal(), agent=agent, watched=watched, workspace=working_folder())
    # The SDK takes a second to import, which no other command should pay.
    from onrecord.mcp.server import serve_stdio
    from onrecord.vault.reads.catching_up import catching_up

    try:
        with catching_up(vault, principal()):
            serve_stdio(session)
    finally:
        session.end()


@click.command()
@click.argument("host", type=click.Choice(HOSTS))
@click.pass_context
def hook(context: click.Context, host: str) -> None:
    """Handle one event of an agent host.

    `onrecord setup` has hosts run this. The payload is read from standard input, and the exit
    status is always 0.
    """
    from onrecord.hosts.hook import run

    run([host], context.find_root().params["vault"], principal())
