"""Connects this machine's hosts to a team server, in place of a local vault."""

import os
from collections.abc import Sequence
from contextlib import closing, suppress

import platformdirs

from onrecord.install import vault_checks
from onrecord.install.launch import NAME, Launch, launch_for
from onrecord.model.errors import InputError, StoreError
from onrecord.model.shapes import fits
from onrecord.model.tokens import TokenKind
from onrecord.team.server_connection import MCP_PATH, TOKENS_PATH, ServerConnection
from onrecord.team.server_link import ServerLink, is_linked, read_link, write_link

_TIMEOUT_SECONDS = 30.0


def launch_for_server(in_use: Launch, *, named: bool) -> Launch:
    """Return the `Launch` for the folder that will hold the link to a team server.

    The link gets a folder of its own, so an existing local vault stays as it is.

    Args:
        in_use: The launch that would apply without a server.
        named: Whether the user gave `--vault`.

    Raises:
        InputError: If the named folder holds a vault.
    """
    if not named and not is_linked(in_use.location):
        return launch_for(platformdirs.user_data_dir(f"{NAME}-team", appauthor=False), None)
    if vault_checks.exists(in_use.location):
        raise InputError(
            "not_a_link", "That folder holds a vault. Leave out --vault, or name a new folder."
        )
    return launch_for(in_use.vault, None)


def enrol(folder: str, url: str, owner_token: str, agents: Sequence[str]) -> None:
    """Get tokens for these agents from the server, and save them in the link in `folder`.

    The owner's token is sent to the server but never saved, since agents could find it.
    """
    known = _earlier_link(folder, url)
    ca_file = os.environ.get("SSL_CERT_FILE") or known.ca_file
    link = known.replace(ca_file=ca_file and os.path.abspath(ca_file))
    with closing(ServerConnection(link, owner_token, _TIMEOUT_SECONDS)) as server:
        replies = {agent: server.post(TOKENS_PATH, {"agent": agent}) for agent in agents}
    if not all(fits(reply, {"tokens": dict[str, str]}) for reply in replies.values()):
        raise StoreError("server_failed", f"{url} is no onrecord server. Check it.")
    issued = {agent: reply["tokens"] for agent, reply in replies.items()}
    write_link(folder, link.replace(tokens={**link.tokens, **issued}))


def drop_tokens(folder: str, agents: Sequence[str]) -> None:
    """Remove these agents' tokens from the server link in `folder`, if there is one.

    A damaged link is ignored, so that it cannot block `setup --remove`.
    """
    with suppress(InputError):
        if is_linked(folder):
            link = read_link(folder)
            kept = {agent: kinds for agent, kinds in link.tokens.items() if agent not in agents}
            write_link(folder, link.replace(tokens=kept))


def require_tokens(folder: str, agents: Sequence[str]) -> None:
    """Raise an error unless the server link in `folder` has a token for each agent."""
    link = read_link(folder)
    for agent in agents:
        link.token(agent, TokenKind.AGENT)


def console_note(url: str) -> str:
    """Return the note that tells the user to manage records in the server's console."""
    return (
        f"Add, review and forget records at {url}/console/. Commands such as `tell` and `forget` "
        "reach only a vault on this machine."
    )


def http_entry(url: str) -> dict[str, object]:
    """Return the settings entry with which any MCP client reaches the server over HTTP."""
    headers = {"Authorization": "Bearer ${ONRECORD_TOKEN}"}
    return {"type": "http", "url": f"{url}{MCP_PATH}", "headers": headers}


def _earlier_link(folder: str, url: str) -> ServerLink:
    """Return the saved link if it is to `url`, or else a new link with no tokens.

    Hosts left out of this setup thus keep their tokens, but no token goes to another server.
    """
    try:
        link = read_link(folder)
    except InputError:
        return ServerLink(url=url, tokens={})
    return link if link.url == url else ServerLink(url=url, tokens={})
