"""Private storage on Windows: an access list with the owner alone on it, on a local NTFS volume.

UNTESTED ON WINDOWS. The tests check its decisions against a stand-in for the Win32 calls.
"""

import os
from collections.abc import Iterator
from contextlib import contextmanager

import ntsecuritycon
import pywintypes
import win32api
import win32file
import win32security

from onrecord.model.errors import InputError, StoreError

_PRIVATE_FILE_SYSTEM = "NTFS"
_LOCAL_DRIVES = (win32file.DRIVE_FIXED, win32file.DRIVE_REMOVABLE)
_INHERITED = win32security.OBJECT_INHERIT_ACE | win32security.CONTAINER_INHERIT_ACE
_LIST = win32security.DACL_SECURITY_INFORMATION
_OWNER = win32security.OWNER_SECURITY_INFORMATION


def require_private_volume(path: str) -> None:
    """Raise `InputError` unless the path is on a local NTFS volume.

    Elsewhere an access list is ignored, or is left to another machine to enforce.
    """
    with _failing_closed(path):
        volume = win32file.GetVolumePathName(os.path.realpath(path))
        local = win32file.GetDriveType(volume) in _LOCAL_DRIVES
        if not local or win32api.GetVolumeInformation(volume)[4] != _PRIVATE_FILE_SYSTEM:
            raise InputError(
                "not_private",
                f"{path} is not on a local NTFS volume, so it cannot be kept from other users. "
                "Choose another place.",
            )


def is_private(path: str) -> bool:
    """Return whether the user owns a path and is alone on its access list."""
    with _failing_closed(path):
        user, default_owner = _identity()
        security = win32security.GetNamedSecurityInfo(
            path, win32security.SE_FILE_OBJECT, _OWNER | _LIST
        )
        # An owner can always rewrite the list, and no list at all lets everyone in.
        entries = security.GetSecurityDescriptorDacl()
        if security.GetSecurityDescriptorOwner() not in (user, default_owner) or entries is None:
            return False
        holders = [entries.GetAce(number)[-1] for number in range(entries.GetAceCount())]
        return bool(holders) and all(holder == user for holder in holders)


def make_private(path: str) -> None:
    """Replace a path's access list with one for the user alone.

    A folder's list is inherited, so files created inside are private from the start.
    """
    require_private_volume(path)
    if is_private(path):
        return
    with _failing_closed(path):
        user, _ = _identity()
        entries = win32security.ACL()
        inheritance = _INHERITED if os.path.isdir(path) else 0
        entries.AddAccessAllowedAceEx(
            win32security.ACL_REVISION, inheritance, ntsecuritycon.FILE_ALL_ACCESS, user
        )
        protected = _LIST | win32security.PROTECTED_DACL_SECURITY_INFORMATION
        win32security.SetNamedSecurityInfo(
            path, win32security.SE_FILE_OBJECT, protected, None, None, entries, None
        )
    if not is_private(path):
        raise _not_private(path, "it belongs to someone else, or its access list did not hold")


def _identity() -> tuple[object, object]:
    """Return the SIDs of the user and of new files' owner (the administrators, if elevated)."""
    token = win32security.OpenProcessToken(win32api.GetCurrentProcess(), win32security.TOKEN_QUERY)
    try:
        user = win32security.GetTokenInformation(token, win32security.TokenUser)[0]
        return user, win32security.GetTokenInformation(token, win32security.TokenOwner)
    finally:
        token.Close()


@contextmanager
def _failing_closed(path: str) -> Iterator[None]:
    """Turn a Win32 error into a `not_private` error."""
    try:
        yield
    except pywintypes.error as error:
        raise _not_private(path, str(error.strerror).rstrip(".")) from error


def _not_private(path: str, cause: str) -> StoreError:
    return StoreError("not_private", f"{path} cannot be made private: {cause}. Use another place.")
