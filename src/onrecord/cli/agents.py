"""Commands that agents' hosts run."""

import click

from onrecord.cli.shared import open_vault, principal


@click.command()
@click.option("--agent", default="mcp", show_default=True, help="The name in records and audit.")
def mcp(agent: str) -> None:
    """Serve this memory to an MCP client, over stdio."""
    session = open_vault().session(principal(), agent=agent)
    # The SDK takes a second to import, which no other command should pay.
    from onrecord.mcp.server import serve_stdio

    try:
        serve_stdio(session)
    finally:
        session.end()
