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
_HANDED_DOWN = win32security.OBJECT_INHERIT_ACE | win32security.CONTAINER_INHERIT_ACE
_LIST = win32security.DACL_SECURITY_INFORMATION
_OWNER = win32security.OWNER_SECURITY_INFORMATION


def require_private_volume(path: str) -> None:
    """Elsewhere an access list is ignored, or is another machine's to enforce."""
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
    """What is made inside a private folder is private from the start."""
    require_private_volume(path)
    if is_private(path):
        return
    with _failing_closed(path):
        user, _ = _identity()
        entries = win32security.ACL()
        inheritance = _HANDED_DOWN if os.path.isdir(path) else 0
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
    """The user, and whoever owns what the user creates: when elevated, the administrators."""
    token = win32security.OpenProcessToken(win32api.GetCurrentProcess(), win32security.TOKEN_QUERY)
    try:
        user = win32security.GetTokenInformation(token, win32security.TokenUser)[0]
        return user, win32security.GetTokenInformation(token, win32security.TokenOwner)
    finally:
        token.Close()


@contextmanager
def _failing_closed(path: str) -> Iterator[None]:
    try:
        yield
    except pywintypes.error as error:
        raise _not_private(path, str(error.strerror).rstrip(".")) from error


def _not_private(path: str, cause: str) -> StoreError:
    return StoreError("not_private", f"{path} cannot be made private: {cause}. Use another place.")
