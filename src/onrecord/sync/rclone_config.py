"""Checks the owner's rclone configuration: that it is private, and names its own credentials."""

import configparser
import os
import re
import tomllib
from collections.abc import Mapping
from functools import cache
from importlib import resources
from pathlib import Path
from typing import Any

from onrecord.files import text_files
from onrecord.files.os_failures import input_file_errors
from onrecord.files.permissions import is_private
from onrecord.files.reads import read_bounded
from onrecord.model.errors import InputError

# Not a connection string, whose options would bypass the file, and not a Windows drive.
_REMOTE = re.compile(r"(\w[\w.+@ -]*):([^\0\n]*)")
_CONFIG_BYTES = 1 << 20
_MOST_WRAPPERS = 8
_UNSET = ("", "false")


def check_remote(remote: str, config: str) -> str | None:
    """Validate a remote's configuration, and return its folder if it is local, or else None.

    Wrapper remotes, such as `alias` and `crypt`, are followed to the remote that they wrap.
    """
    sections = _read(config)
    for _ in range(_MOST_WRAPPERS):
        if not (match := _REMOTE.fullmatch(remote)) or match[1] not in sections:
            raise _mistake(config, "has no such remote. Give one of its remotes as NAME:PATH")
        options, path = sections[match[1]], match[2]
        _check_options(options, config)
        if options["type"] not in _backends()["wrappers"]:
            return _absolute(path, config) if options["type"] == "local" else None
        inner = options.get("remote", "")
        if os.path.isabs(inner):
            return os.path.join(inner, path.lstrip("/"))
        remote = f"{inner}/{path}" if not inner.endswith(":") else inner + path
    raise _mistake(config, "has remotes that lead in a circle. Correct it")


def _check_options(options: Mapping[str, str], config: str) -> None:
    """Require a supported type with its own credential, and no option that reaches outside."""
    table, kind = _backends(), options.get("type", "")
    if kind not in (known := sorted([*table["credentials"], *table["wrappers"]])):
        named = f"the type {kind[:64]!r}" if kind else "no type"
        raise _mistake(config, f"gives the remote {named}. Use {', '.join(known)}")
    given = {name for name, value in options.items() if value.lower() not in _UNSET}
    # rclone writes these two itself, and they run on the server.
    for name in sorted(given - {"md5sum_command", "sha1sum_command"}):
        if re.fullmatch(table["refused"], name):
            raise _mistake(config, f"sets {name[:64]}, which reaches outside the file. Take it out")
    if (needed := table["credentials"].get(kind)) and given.isdisjoint(needed):
        raise _mistake(config, f"gives the remote no credential. Set {' or '.join(needed)}")


def _read(config: str) -> dict[str, Mapping[str, str]]:
    """Parse a private, unencrypted configuration file into its options by remote."""
    too_large = f"{config} is too large for rclone's settings. Check the path."
    with input_file_errors(Path(config)):
        if not is_private(config) or not os.path.isfile(config):
            raise _mistake(config, "is not a file that only you can read. Run `chmod 600` on it")
        with open(config, "rb") as file:
            data = read_bounded(file, _CONFIG_BYTES, too_large, "invalid_rclone_config")
    text = text_files.decode(data, config)
    if "RCLONE_ENCRYPT_V" in text:
        raise _mistake(config, "is encrypted, and sync asks for no password. Give a plain one")
    # rclone reads an indented line as an option of its own, and [DEFAULT] as one more remote.
    parser = configparser.ConfigParser(interpolation=None, default_section="")
    try:
        parser.read_file(line.strip() for line in text.split("\n"))
    except configparser.Error:
        raise _mistake(config, "is malformed. Write it with `rclone config`") from None
    options = (option for name in parser.sections() for option in parser[name])
    if not all(re.fullmatch(r"[\w.]+", each) for each in options):
        raise _mistake(config, "is malformed. Write it with `rclone config`")
    return {name: parser[name] for name in parser.sections()}


def _absolute(path: str, config: str) -> str:
    if not os.path.isabs(path):
        raise _mistake(config, "makes that a local remote. Give it an absolute path")
    return path


@cache
def _backends() -> dict[str, Any]:
    data = resources.files("onrecord.sync").joinpath("rclone_backends.toml")
    return tomllib.loads(data.read_text(encoding="utf-8"))


def _mistake(config: str, detail: str) -> InputError:
    return InputError("invalid_rclone_config", f"{config} {detail}.")
