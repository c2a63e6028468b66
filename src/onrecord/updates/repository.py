"""Reads the release repository's address, which only the operator's `updates.toml` sets."""

import os
import re
from urllib.parse import urlsplit

from onrecord.files import text_files
from onrecord.files.reads import read_settings_file
from onrecord.model.errors import InputError
from onrecord.model.nesting import parse_toml
from onrecord.model.value import Value

# Separate from `settings.toml`, so that restoring a backup cannot change the repository.
CONFIGURATION_FILE = "updates.toml"

_HTTPS_PORT = 443
_PRINTABLE = re.compile(r"[!-\[\]-~]+")
# Sequences that a server may interpret as path traversal.
_ESCAPES = re.compile(r"(^|/)(\.|%2e){2}(/|;|$)|%2f|%5c|%25", re.IGNORECASE)


class ReleaseFolder(Value):
    """The host, port and path of an HTTPS address."""

    host: str
    port: int
    path: str

    def holds(self, other: "ReleaseFolder") -> bool:
        """Return whether `other` lies below this folder on the same server."""
        same_server = (self.host, self.port) == (other.host, other.port)
        return same_server and other.path.startswith(self.path.rstrip("/") + "/")


class Repository(Value):
    """The repository's URL, and the folders to which a download may be redirected."""

    url: str
    reach: tuple[ReleaseFolder, ...]

    def allows(self, url: str) -> bool:
        """Return whether the URL is plain HTTPS and lies within an allowed folder."""
        wanted = _parse(url)
        return wanted is not None and any(folder.holds(wanted) for folder in self.reach)


def read_repository(vault_folder: str) -> Repository:
    """Load the repository from the vault's `updates.toml`.

    Raises:
        InputError: The file is invalid or names no repository. There is no default.
    """
    path = os.path.join(vault_folder, CONFIGURATION_FILE)
    data = read_settings_file(path)
    try:
        table = parse_toml(text_files.decode(data, path))
    except ValueError as error:
        raise _mistake(path, f"{error}. Write the address in quotes") from None
    if unknown := sorted(table.keys() - {"repository", "redirects"}):
        raise _mistake(path, f"{unknown[0][:64]!r} is not a setting. Use repository or redirects")
    if "repository" not in table:
        raise InputError(
            "no_repository",
            f'There is no default repository. Write repository = "https://..." in {path}.',
        )
    if not isinstance(redirects := table.get("redirects", []), list):
        raise _mistake(path, "'redirects' is not a list. Write redirects = [\"https://...\"]")
    reach = tuple(_configured(url, path) for url in (table["repository"], *redirects))
    return Repository(url=table["repository"].rstrip("/"), reach=reach)


def _configured(url: object, path: str) -> ReleaseFolder:
    if isinstance(url, str) and not re.search("[?#]", url) and (folder := _parse(url)):
        return folder
    raise _mistake(path, "give each address as https://host/folder, with no password or query")


def _parse(url: str) -> ReleaseFolder | None:
    """Split an HTTPS URL, or return None if it has credentials, odd characters or traversal."""
    try:
        parts = urlsplit(url)
        port = _HTTPS_PORT if parts.port is None else parts.port
    except ValueError:
        return None
    plain = _PRINTABLE.fullmatch(url) and "@" not in parts.netloc
    if parts.scheme != "https" or not parts.hostname or not plain or _ESCAPES.search(parts.path):
        return None
    return ReleaseFolder(host=parts.hostname, port=port, path=parts.path)


def _mistake(path: str, detail: str) -> InputError:
    return InputError("invalid_settings", f"{path}: {detail}.")
