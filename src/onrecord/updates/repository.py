"""The one place that releases may come from. Only the operator's `updates.toml` names it."""

import os
import re
from urllib.parse import urlsplit

from onrecord.files import text_files
from onrecord.files.reads import read_settings_file
from onrecord.model.errors import InputError
from onrecord.model.nesting import parse_toml
from onrecord.model.value import Value

# Apart from `settings.toml`, which a restore brings along.
CONFIGURATION_FILE = "updates.toml"

_HTTPS_PORT = 443
_PRINTABLE = re.compile(r"[!-\[\]-~]+")
# What a server may read as a step out of the folder.
_ESCAPES = re.compile(r"(^|/)(\.|%2e){2}(/|;|$)|%2f|%5c|%25", re.IGNORECASE)


class ReleaseFolder(Value):
    host: str
    port: int
    path: str

    def holds(self, other: "ReleaseFolder") -> bool:
        same_server = (self.host, self.port) == (other.host, other.port)
        return same_server and other.path.startswith(self.path.rstrip("/") + "/")


class Repository(Value):
    url: str
    reach: tuple[ReleaseFolder, ...]

    def allows(self, url: str) -> bool:
        wanted = _parse(url)
        return wanted is not None and any(folder.holds(wanted) for folder in self.reach)


def read_repository(vault_folder: str) -> Repository:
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
