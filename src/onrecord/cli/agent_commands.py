"""The `mcp` and `hook` commands, which agent hosts run."""

import sys
from collections.abc import Callable

import click

from onrecord.cli.options import location, open_vault, principal, working_folder
from onrecord.model.hosts import HOSTS
from onrecord.team.server_link import linked_folder
from onrecord.vault.handles import context_of
from onrecord.vault.workspace.off_switch import OffSwitch, is_session_off

_plugin_option = click.option(
    "--plugin", is_flag=True, help="For an agent's plugin: give way to what `setup` has written."
)


@click.command()
@click.option("--agent", default="mcp", show_default=True, help="The name in records and audit.")
@click.option(
    "--unsafe-count-as-observed",
    "watched",
    is_flag=True,
    help="For a client without hooks: let agents act on its notes, whatever it has read.",
)
@_plugin_option
def mcp(agent: str, watched: bool, plugin: bool) -> None:
    """Serve this memory to an MCP client, over stdio."""
    if plugin:
        from onrecord.install.plugin_start import has_setup_server, setup_hooks

        if has_setup_server(agent):
            _idle()
            return
        # The server must open the memory in which the hooks leave their tickets.
        options, written = click.get_current_context().find_root().params, setup_hooks(agent)
        options["vault"] = written.vault or options["vault"]
        options["principal"] = written.principal or options["principal"]
    if folder := linked_folder(location()):
        _relay(folder, agent, watched=watched)
        return
    vault = open_vault()
    session = vault.session(principal(), agent=agent, watched=watched, workspace=working_folder())
    # The SDK takes a second to import, which no other command should pay.
    from onrecord.delivery.listener import answering_hooks
    from onrecord.mcp.server import create_server, serve_stdio
    from onrecord.sync.background_starter import starting_wanted_sync
    from onrecord.vault.background_index import indexing_in_background

    try:
        with (
            starting_wanted_sync(folder := context_of(vault).folder),
            indexing_in_background(vault, principal()),
            answering_hooks(vault, principal()),
        ):
            serve_stdio(create_server(session, _off_checker(folder)))
    finally:
        session.end()


def _idle() -> None:
    """Serve MCP over stdio, with no tools."""
    from onrecord.mcp.idle_server import replies

    for reply in replies(sys.stdin.buffer):
        click.echo(reply)


def _relay(folder: str, agent: str, *, watched: bool) -> None:
    """Serve MCP over stdio, forwarding each call to the linked team server."""
    if watched:
        raise click.UsageError("A team server does not allow --unsafe-count-as-observed")
    from onrecord.mcp.relay import create_relay
    from onrecord.mcp.server import serve_stdio

    serve_stdio(create_relay(folder, agent, _off_checker(folder)))


def _off_checker(vault_folder: str) -> Callable[[], bool]:
    """Return a function that says whether onrecord is switched off here.

    It checks anew on each call, because the switch can change while a server runs.
    """
    switch, folders = OffSwitch(vault_folder), [working_folder()]
    return lambda: is_session_off() or switch.off_at(folders) is not None


@click.command()
@click.argument("host", type=click.Choice(tuple(HOSTS)))
@_plugin_option
def hook(host: str, plugin: bool) -> None:
    """Handle one event of an agent, such as a prompt or a tool call.

    `onrecord setup` has agents run this. The payload is read from standard input, and the exit
    status is always 0.
    """
    from onrecord.hosts.hook import run
    from onrecord.install.plugin_start import run_hook

    if plugin:
        run_hook(host, location(), principal())
    run([host], location(), principal())


COMMANDS: tuple[click.Command, ...] = (mcp, hook)
