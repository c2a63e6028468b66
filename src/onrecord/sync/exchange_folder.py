"""Reads and writes the shared folder, whose file names, sizes and links are untrusted."""

import os
import stat
from collections.abc import Collection, Iterator
from contextlib import suppress
from itertools import islice

from onrecord.files.atomic import atomic_write
from onrecord.files.folders import FOLDER_MODE, sync_folder
from onrecord.files.litter import is_litter
from onrecord.files.os_failures import file_errors
from onrecord.files.permissions import FILE_MODE
from onrecord.files.real_paths import real_path
from onrecord.model.digests import digest_of
from onrecord.model.errors import InputError, StoreError
from onrecord.sync.problems import UnusableError

MOST_ENTRIES = 100_000
HEAD = "head"
TOMBSTONES = ".tombstones-"  # and a number

_REPLICA_DIGITS = 16
_PRINCIPAL_DIGITS = 8
_PARTIAL = ".partial"
# Opening a pipe must not hang, and a link must not lead out of the folder.
_SAFE_OPEN_FLAGS = sum(getattr(os, flag, 0) for flag in ("O_NOFOLLOW", "O_NONBLOCK", "O_BINARY"))


def subfolder(principal: str, replica: str) -> str:
    """Return the name of the subfolder that a replica writes to.

    It depends on the principal too, since two principals of one vault may use the same folder.
    """
    return replica[:_REPLICA_DIGITS] + digest_of(principal)[:_PRINCIPAL_DIGITS]


def refuse_overlap(folder: str, private: str, what: str) -> None:
    """Raise `InputError` if either of the shared folder and a private path contains the other.

    Args:
        what: How the message refers to the private path.
    """
    one, other = (os.path.join(os.path.normcase(real_path(p)), "") for p in (folder, private))
    if one.startswith(other) or other.startswith(one):
        raise InputError(
            "unsafe_folder",
            f"{what} and the shared folder {folder} lie one inside the other, which would share "
            "keys and settings. Choose a separate folder.",
        )


def absent_error(path: str) -> StoreError:
    """Return the error for a shared folder that is not there."""
    return StoreError("unavailable", f"{path} is not there. Connect it, and run again.")


class ExchangeFolder:
    """A shared folder, whose files are named by relative paths with forward slashes.

    Args:
        own: The subfolder that this device writes to.
        private: Whether new files are readable by this user only.
    """

    def __init__(self, path: str, own: str, *, private: bool) -> None:
        if not os.path.isdir(path):
            raise absent_error(path)
        self.root = path
        self.own = own
        # A NAS or a sync service may read the folder as another user.
        self._folder_mode, self._file_mode = (FOLDER_MODE, FILE_MODE) if private else (0o777, 0o666)

    def path(self, name: str) -> str:
        """Return the full path for a relative name."""
        return os.path.join(self.root, *name.split("/"))

    def batch_name(self, number: int) -> str:
        """Return the name of one of this device's batches."""
        return f"{self.own}/{number:06}.batch"

    def listing(self, first: Collection[str]) -> tuple[dict[str, str], bool]:
        """Return each file's stamp by name, two levels deep, and whether the list is complete.

        The subfolders in `first` are listed first, so that strangers' files cannot crowd them out.
        """
        with file_errors(self.root):
            entries = list(islice(self._entries(first), MOST_ENTRIES + 1))
        # Names are only a hint at what is worth reading first.
        ordered = sorted(entries[:MOST_ENTRIES], key=lambda entry: _read_order(entry[0], first))
        stamps = {name: stamp for name, stamp in ordered if stamp}
        return stamps, len(entries) <= MOST_ENTRIES

    def stamp(self, name: str) -> str:
        """Return the file's size and times as a string, or "" if it is not a regular file.

        The stamp changes whenever the file does.
        """
        return _stamp(self.path(name))

    def read(self, name: str, most_bytes: int) -> bytes:
        """Return a regular file's bytes, or raise `UnusableError` if unreadable or too large."""
        try:
            with open(os.open(self.path(name), os.O_RDONLY | _SAFE_OPEN_FLAGS), "rb") as file:
                status = os.fstat(file.fileno())
                if not stat.S_ISREG(status.st_mode):
                    raise UnusableError("unreadable")
                if status.st_size > most_bytes:
                    raise UnusableError("over_budget")
                return file.read(status.st_size)
        except OSError:
            raise UnusableError("unreadable") from None

    def write(self, name: str, data: bytes) -> None:
        """Write a file atomically, and flush it so that no later file refers to a lost one."""
        path, own = self.path(name), self.path(self.own)
        partial = os.path.join(own, _PARTIAL)
        with file_errors(path):
            if os.path.islink(own):
                raise InputError("symbolic_link", f"{own} is a symbolic link. Delete it.")
            os.makedirs(own, self._folder_mode, exist_ok=True)
            atomic_write(path, data, temporary=partial, mode=self._file_mode)
            # Some network and FUSE file systems cannot sync a folder.
            with suppress(OSError):
                sync_folder(own)

    def delete(self, name: str) -> None:
        """Delete a file if it exists."""
        with file_errors(self.path(name)), suppress(FileNotFoundError):
            os.unlink(self.path(name))

    def _entries(self, first: Collection[str]) -> Iterator[tuple[str, str]]:
        for name in sorted(first):
            yield from self._inside(name)
        with os.scandir(self.root) as entries:
            for entry in entries:
                yield entry.name, _visible_stamp(entry)
                if entry.name not in first and not entry.name.startswith("."):
                    yield from self._inside(entry.name)

    def _inside(self, folder: str) -> Iterator[tuple[str, str]]:
        if not os.path.islink(self.path(folder)):
            with suppress(OSError), os.scandir(self.path(folder)) as entries:
                yield from ((f"{folder}/{entry.name}", _visible_stamp(entry)) for entry in entries)


def _visible_stamp(entry: os.DirEntry[str]) -> str:
    """Return the entry's stamp, or "" for hidden files and those that desktops leave behind."""
    hidden = entry.name.startswith(".") or is_litter(entry.name)
    return "" if hidden else _stamp(entry.path)


def _stamp(path: str) -> str:
    try:
        status = os.lstat(path)
    except OSError:
        return ""
    plain = stat.S_ISREG(status.st_mode)
    return f"{status.st_size}:{status.st_mtime_ns}:{status.st_ctime_ns}" if plain else ""


def _read_order(name: str, first: Collection[str]) -> tuple[bool, bool, str]:
    """Return a sort key that puts the subfolders in `first` first, and heads before batches."""
    folder, _, base = name.partition("/")
    return folder not in first, base != HEAD, name
