"""Resolves and validates a vault's location, and prepares its folder."""

import os
import re
import sys
from typing import TYPE_CHECKING

from onrecord.files.folders import make_folder
from onrecord.files.litter import names_in
from onrecord.files.os_failures import file_errors
from onrecord.files.permissions import is_private, make_private, require_private_volume
from onrecord.model.errors import InputError
from onrecord.model.hooks import LINK_FILE

if TYPE_CHECKING:
    from onrecord.store.urls import DatabaseUrl

LOCATION_VARIABLE = "ONRECORD_VAULT"

# SQLite's log needs shared memory and working locks, which none of these guarantee.
_NETWORK_FILE_SYSTEMS = frozenset(
    {"9p", "afpfs", "afs", "beegfs", "ceph", "cifs", "davfs", "davfs2", "gcsfuse", "glusterfs"}
    | {"gpfs", "gvfsd-fuse", "lustre", "ncpfs", "nfs", "nfs4", "rclone", "remote", "s3fs"}
    | {"smb3", "smbfs", "sshfs", "vboxsf", "webdav"}
)
# Matches NUL, invalid UTF-8, and anything like a URL, whose password no message may repeat.
_UNUSABLE = re.compile(r"^(?![/~\\]|.:[/\\])(.*:/|.*:.*@|.*password)|[\0\ud800-\udfff]")


def database_url(location: object) -> "DatabaseUrl | None":
    """Return the vault's PostgreSQL URL, or None if the vault is a folder.

    A `location` of None stands for the value of `ONRECORD_VAULT`.
    """
    written = os.environ.get(LOCATION_VARIABLE) if location is None else location
    if not isinstance(written, str) or not written.startswith(("postgresql://", "postgres://")):
        return None
    from onrecord.store.urls import DatabaseUrl

    return DatabaseUrl(written)


def resolve(location: str | os.PathLike[str] | None) -> str:
    """Return the absolute path of the vault's folder.

    The default never depends on the working directory or on where onrecord is installed.

    Raises:
        InputError: If the location is a URL, a relative path, a symbolic link or malformed.
    """
    if database_url(location):
        raise InputError(
            "needs_folder",
            "This needs a vault in a folder, not in PostgreSQL. Give a folder; `onrecord move` "
            "copies a vault from either to the other.",
        )
    if location is None:
        location = os.environ.get(LOCATION_VARIABLE) or default_folder()
    written = os.fspath(location) if isinstance(location, os.PathLike) else location
    if not isinstance(written, str) or _UNUSABLE.search(written):
        raise InputError(
            "invalid_location",
            "Give the vault as the absolute path of a folder, in UTF-8, or as a postgresql:// URL.",
        )
    path = os.path.expanduser(written)
    if not os.path.isabs(path):
        raise InputError(
            "relative_path",
            f"The vault path {written!r} is relative, so it would change with the working "
            "directory. Give an absolute path.",
        )
    path = os.path.normpath(path)
    if os.path.islink(path):
        raise InputError(
            "symbolic_link",
            f"The vault {path} is a symbolic link, which could be pointed elsewhere. "
            "Give the real folder.",
        )
    return path


def is_default(location: str | None) -> bool:
    """Return whether a command that names no vault would use this one."""
    try:
        return location is None or location == resolve(None)
    except InputError:
        return False


def prepare(folder: str, marker: str, *, create: bool = True) -> None:
    """Create `folder` if needed, check that it is on a local disk, and make it private.

    Args:
        marker: The name of a file that every vault has, to tell one from an unrelated folder.
        create: If false, a missing folder is an error.
    """
    with file_errors(folder):
        if (kind := _file_system(os.path.realpath(folder))) in _NETWORK_FILE_SYSTEMS:
            raise InputError(
                "network_file_system",
                f"The vault {folder} is on a network file system ({kind}), where the database "
                "can be corrupted. Use a local disk.",
            )
        if os.path.isfile(folder):
            raise InputError("not_a_vault", f"{folder} is a file. Give a folder for the vault.")
        if marker != LINK_FILE and os.path.exists(os.path.join(folder, LINK_FILE)):
            raise InputError(
                "linked_folder",
                f"{folder} holds no memory, but links this machine's agents to a team server. "
                "Use the server's console.",
            )
        require_private_volume(folder)
        if create:
            make_folder(folder)
        _make_private(folder, marker)


def _make_private(folder: str, marker: str) -> None:
    """Make the folder private, but refuse an open one that holds unrelated files."""
    foreign = not os.path.lexists(os.path.join(folder, marker)) and names_in(folder)
    if foreign and not is_private(folder):
        raise InputError(
            "not_private",
            f"{folder} holds other files and is open to other users. "
            "Give the vault a new or empty folder.",
        )
    make_private(folder, os.stat(folder).st_mode)


def default_folder() -> str:
    """Return the platform's per-user data folder for onrecord."""
    import platformdirs

    return platformdirs.user_data_dir("onrecord", appauthor=False)


def _file_system(path: str) -> str | None:
    """Return the type of the innermost mount that holds `path`.

    Of two mounts on the same point, the later counts.
    """
    if path.startswith("\\\\"):
        return "remote"
    holding = [
        (len(point), order, kind)
        for order, (point, kind) in enumerate(_mounts())
        if os.path.join(path, "").startswith(os.path.join(point, ""))
    ]
    return max(holding)[2].removeprefix("fuse.") if holding else None


def _mounts() -> list[tuple[str, str]]:
    """Return each mount's point and file system type."""
    if sys.platform == "linux":
        return _linux_mounts()
    import psutil

    return [
        (mount.mountpoint, "remote" if "remote" in mount.opts.split(",") else mount.fstype)
        for mount in psutil.disk_partitions(all=True)
    ]


def _linux_mounts() -> list[tuple[str, str]]:
    """Read the mount table from /proc.

    Importing psutil would double the time that opening a vault takes.
    """
    try:
        with open("/proc/self/mounts", encoding="utf-8", errors="surrogateescape") as table:
            rows = [line.split(" ") for line in table]
    except OSError:
        return []
    return [(re.sub(r"\\([0-7]{3})", lambda m: chr(int(m[1], 8)), row[1]), row[2]) for row in rows]
