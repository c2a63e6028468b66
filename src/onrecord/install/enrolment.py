"""Ties this machine's hosts to a team server, in place of a vault of their own."""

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
    """The link has a folder to itself, so a vault that is already here stays as it is."""
    if not named and not is_linked(in_use.location):
        return launch_for(platformdirs.user_data_dir(f"{NAME}-team", appauthor=False), None)
    if vault_checks.exists(in_use.location):
        raise InputError(
            "not_a_link", "That folder holds a vault. Leave out --vault, or name a new folder."
        )
    return launch_for(in_use.vault, None)


def enrol(folder: str, url: str, owner_token: str, agents: Sequence[str]) -> None:
    """The owner's token is only shown to the server. Agents could find it if it were kept."""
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
    """A vault has none, and a damaged link must not stand in the way of removal."""
    with suppress(InputError):
        if is_linked(folder):
            link = read_link(folder)
            kept = {agent: kinds for agent, kinds in link.tokens.items() if agent not in agents}
            write_link(folder, link.replace(tokens=kept))


def require_tokens(folder: str, agents: Sequence[str]) -> None:
    link = read_link(folder)
    for agent in agents:
        link.token(agent, TokenKind.AGENT)


def console_note(url: str) -> str:
    return (
        f"Add, review and forget records at {url}/console/. Commands such as `tell` and `forget` "
        "reach only a vault on this machine."
    )


def http_entry(url: str) -> dict[str, object]:
    headers = {"Authorization": "Bearer ${ONRECORD_TOKEN}"}
    return {"type": "http", "url": f"{url}{MCP_PATH}", "headers": headers}


def _earlier_link(folder: str, url: str) -> ServerLink:
    """Hosts that are left out keep their tokens, but no token goes to another server."""
    try:
        link = read_link(folder)
    except InputError:
        return ServerLink(url=url, tokens={})
    return link if link.url == url else ServerLink(url=url, tokens={})
