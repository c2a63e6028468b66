"""Mirrors an exchange through rclone. It only lists and copies, so it deletes nothing there."""

import json
import os
import re
from collections.abc import Mapping, Sequence
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from onrecord.files.os_failures import file_errors
from onrecord.files.real_paths import real_path
from onrecord.model.canonical import MALFORMED
from onrecord.model.errors import InputError, StoreError
from onrecord.sync.exchange_folder import TOMBSTONES
from onrecord.sync.rclone_config import check_remote
from onrecord.sync.rclone_program import RcloneProgram, digest_of
from onrecord.vault.staleness.cited_files import is_within

BYTES_PER_RUN = 2 << 30

_HEAD = "head"
# A sender's folder and a file in it. Cloud clients name their conflicted copies freely.
_NAME = re.compile(
    rf"[0-9a-f]{{1,64}}/(\w|{re.escape(TOMBSTONES)})[\w .,()'+@#~-]{{0,120}}(?<![ .])", re.ASCII
)
# Some backends keep no times, and rclone would take a file of the same size for the same file.
_COPY = ("--ignore-times", "--no-traverse")


class _Stamp(NamedTuple):
    size: int
    microseconds: int


def configure(remote: str, binary: str, config: str) -> dict[str, str]:
    """Validate a remote, binary and config, and return the secret-free settings for `Rclone`."""
    if not os.path.dirname(binary) or "\0" in binary + config:
        raise InputError(
            "invalid_rclone", "rclone is never looked for. Give its path, as in /usr/bin/rclone."
        )
    binary = os.path.abspath(os.path.expanduser(binary))
    config = os.path.abspath(os.path.expanduser(config))
    _refuse_sharing(check_remote(remote, config), config)
    return {"remote": remote, "binary": binary, "sha256": digest_of(binary), "config": config}


class Rclone:
    """An rclone remote that is copied to and from a local mirror folder."""

    def __init__(self, settings: Mapping[str, str]) -> None:
        self._remote, self._config = settings["remote"], settings["config"]
        self._program = RcloneProgram(settings["binary"], settings["sha256"], self._config)

    def download(self, folder: str, own: str = "") -> None:
        """Make `folder` match the remote, apart from the batches in a subfolder `own`."""
        self._check(folder)
        remote = self._listing(own)
        with file_errors(folder):
            local = _stamps_in(folder, own)
            for name in local.keys() - remote.keys():
                os.unlink(os.path.join(folder, name))
        # Heads are always fetched: one can change twice within a server's time resolution.
        changed = [n for n in remote if remote[n] != local.get(n) or n.endswith(f"/{_HEAD}")]
        if wanted := _within_budget(changed, remote):
            limit = f"--max-transfer={2 * BYTES_PER_RUN}B"
            self._program.run("copy", *_COPY, limit, self._remote, folder, names=wanted)
            _set_mtimes(folder, {name: remote[name] for name in wanted})

    def upload(self, folder: str, names: Sequence[str]) -> None:
        """Copy the named files from `folder` to the remote."""
        self._check(folder)
        # rclone would pass over a missing file in silence.
        with file_errors(folder):
            for name in names:
                os.stat(os.path.join(folder, name))
        if names:
            self._program.run("copy", *_COPY, folder, self._remote, names=names)

    def _check(self, folder: str) -> None:
        """Validate the configuration. This runs at every use, since the owner may edit it."""
        _refuse_sharing(check_remote(self._remote, self._config), self._config, folder)

    def _listing(self, own: str) -> dict[str, _Stamp]:
        """Return the stamps of the remote's well-named files, except this device's batches."""
        flags = ("--recursive", "--max-depth=2", "--files-only", "--no-mimetype")
        printed = self._program.run("lsjson", *flags, self._remote)
        try:
            stamps = {each["Path"]: _stamp_of(each) for each in json.loads(printed or b"[]")}
            named = filter(_NAME.fullmatch, stamps)
            return {n: stamps[n] for n in named if n == f"{own}/{_HEAD}" or not _is_in(own, n)}
        except MALFORMED:
            raise StoreError(
                "invalid_rclone", "That program does not answer as rclone does. Check its path."
            ) from None


def _stamp_of(listed: Mapping[str, str]) -> _Stamp:
    seconds = datetime.fromisoformat(listed["ModTime"]).timestamp() if listed["ModTime"] else 0
    return _Stamp(int(listed["Size"]), max(round(seconds * 1e6), 0))


def _stamps_in(folder: str, own: str) -> dict[str, _Stamp]:
    """Return the stamps of the mirror's files, except those in the subfolder `own`."""
    found = {f"{path.parent.name}/{path.name}": path.stat() for path in Path(folder).glob("*/*")}
    return {
        name: _Stamp(status.st_size, status.st_mtime_ns // 1_000)
        for name, status in found.items()
        if not _is_in(own, name)
    }


def _set_mtimes(folder: str, stamps: Mapping[str, _Stamp]) -> None:
    """Give each file its listed time, by which the next run sees that it is unchanged."""
    with file_errors(folder):
        for name, stamp in stamps.items():
            if os.path.isfile(path := os.path.join(folder, name)):
                os.utime(path, ns=(stamp.microseconds * 1_000,) * 2)


def _within_budget(names: list[str], stamps: Mapping[str, _Stamp]) -> list[str]:
    """Return the names that fit one run's budget. The rest wait for the next run.

    The smallest go first, so that one huge file holds up no other.
    """
    chosen, left = [], BYTES_PER_RUN
    for name in sorted(names, key=stamps.__getitem__):
        if (left := left - max(stamps[name].size, 0)) >= 0:
            chosen.append(name)
    return chosen


def _is_in(subfolder: str, name: str) -> bool:
    return name.startswith(f"{subfolder}/")


def _refuse_sharing(shared: str | None, *private: str) -> None:
    """Raise `InputError` if a private path lies inside a local remote's folder."""
    for path in private if shared else ():
        if is_within(real_path(shared or ""), real_path(path)):
            raise InputError(
                "unsafe_folder",
                f"{path} lies inside the remote, which would share it. Choose a separate folder.",
            )
