"""Reads and writes the private file that links a folder to a team server.

The folder is what `--vault` names in the hosts' settings, so the guard protects it as a vault.
"""

import ipaddress
import json
import os
from collections.abc import Mapping
from contextlib import suppress
from urllib.parse import urlsplit

from onrecord.files import text_files
from onrecord.files.atomic import replace_file
from onrecord.files.locks import locked
from onrecord.files.os_failures import file_errors
from onrecord.files.permissions import restrict
from onrecord.files.reads import read_settings_file
from onrecord.model.canonical import MALFORMED
from onrecord.model.errors import InputError
from onrecord.model.hooks import LINK_FILE
from onrecord.model.tokens import TokenKind
from onrecord.model.value import Value
from onrecord.store import folder as folders

_FORMAT = "onrecord-link/1"


class ServerLink(Value):
    """A team server's address, and this machine's tokens for it."""

    url: str
    ca_file: str | None = None  # hosts do not pass SSL_CERT_FILE on
    tokens: Mapping[str, Mapping[str, str]]  # by agent, then by kind

    @property
    def console(self) -> str:
        """The URL of the server's web console."""
        return f"{self.url}/console/"

    def token(self, agent: str, kind: TokenKind) -> str:
        """Return an agent's token of this kind, or raise `InputError` if there is none."""
        if not (token := self.tokens.get(agent, {}).get(kind)):
            raise InputError(
                "no_token",
                f"There is no token for {agent}. Run `onrecord setup --server {self.url}`.",
            )
        return token


def is_linked(folder: str) -> bool:
    """Return whether a folder has a link to a team server."""
    return os.path.exists(os.path.join(folder, LINK_FILE))


def linked_folder(location: str | None) -> str | None:
    """Return the location's folder if it is linked to a team server.

    The result is None for a vault, and for an invalid location, which opening it will report.
    """
    with suppress(InputError):
        folder = folders.resolve(location)
        return folder if is_linked(folder) else None
    return None


def read_link(folder: str) -> ServerLink:
    """Read a folder's link. Raise `InputError` if it is damaged or from a newer release."""
    path = os.path.join(folder, LINK_FILE)
    text = text_files.decode(read_settings_file(path), path)
    try:
        fields = json.loads(text)
        if fields["format"] == _FORMAT and isinstance(fields["ca_file"], str | None):
            tokens = {
                agent: {kind: token.strip() for kind, token in kinds.items()}
                for agent, kinds in fields["tokens"].items()
            }
            return ServerLink(
                url=server_url(fields["url"]), ca_file=fields["ca_file"], tokens=tokens
            )
    except MALFORMED:
        pass
    raise InputError(
        "invalid_link",
        f"{path} is damaged, or from a newer onrecord. Run `onrecord setup --server URL`.",
    )


def write_link(folder: str, link: ServerLink) -> None:
    """Write a folder's link atomically, readable only by the user."""
    folders.prepare(folder, LINK_FILE)
    path = os.path.join(folder, LINK_FILE)
    with file_errors(path), locked(folder):
        replace_file(path, json.dumps({"format": _FORMAT, **link.as_dict()}, indent=2))
        restrict(path)


def server_url(written: str) -> str:
    """Validate a server's URL, and return only its scheme, host and port.

    The path is dropped, since people will paste the URL of the console or of `/mcp`.

    Raises:
        InputError: If the URL is invalid, or uses http for a host that is not a loopback address.
    """
    try:
        url = urlsplit(written.strip())
        usable = url.scheme in ("http", "https") and url.port != 0 and url.username is None
    except ValueError:
        usable = False
    if not usable or not url.hostname or not url.netloc.isprintable() or " " in url.netloc:
        raise InputError("invalid_url", "Give the server as https://HOST or https://HOST:PORT.")
    if url.scheme == "http" and not is_loopback(url.hostname):
        raise InputError("needs_tls", "Over http, others could read your memory. Use https.")
    return f"{url.scheme}://{url.netloc.lower()}"


def is_loopback(host: str) -> bool:
    """Return whether a host is `localhost` or a loopback IP address."""
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"
