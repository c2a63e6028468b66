"""The decisions of `files/windows.py`, against a stand-in for Win32. This is no test of Windows."""

import sys
from types import SimpleNamespace

import pytest

from onrecord import Vault, files
from onrecord.files import permissions
from support import refused

ME, EVERYONE, FIXED, REMOTE, PROTECTED, HANDED_DOWN = "me", "everyone", 3, 4, 1 << 31, 3


class Win32Error(Exception):
    strerror = "Access is denied."


class AccessList(list):
    GetAce = list.__getitem__
    GetAceCount = list.__len__

    def AddAccessAllowedAceEx(self, _, inheritance, mask, holder):  # noqa: N802
        self.append(((0, inheritance), mask, holder))


class Windows:
    def __init__(self):
        self.drive, self.file_system, self.owner = FIXED, "NTFS", ME
        self.lists, self.default = {}, AccessList([((0, 0), 1, EVERYONE)])
        self.honours_lists, self.denies = True, False

    def get_security(self, path, *_):
        return SimpleNamespace(
            GetSecurityDescriptorOwner=lambda: self.owner,
            GetSecurityDescriptorDacl=lambda: self.lists.get(path, self.default),
        )

    def set_security(self, path, _, parts, owner, group, entries, audit):
        if self.denies:
            raise Win32Error
        if self.honours_lists:
            inherited = [] if parts & PROTECTED else self.default
            self.lists[path] = AccessList([*entries, *inherited])

    def modules(self):
        return {
            "ntsecuritycon": {"FILE_ALL_ACCESS": 0x1F01FF},
            "pywintypes": {"error": Win32Error},
            "win32api": {
                "GetCurrentProcess": lambda: -1,
                "GetVolumeInformation": lambda _: ("", 0, 255, 0, self.file_system),
            },
            "win32file": {
                **{"DRIVE_REMOVABLE": 2, "DRIVE_FIXED": FIXED},
                **{"GetVolumePathName": lambda _: "C:\\", "GetDriveType": lambda _: self.drive},
            },
            "win32security": {
                **{"OBJECT_INHERIT_ACE": 1, "CONTAINER_INHERIT_ACE": 2, "ACL_REVISION": 2},
                **{"OWNER_SECURITY_INFORMATION": 1, "DACL_SECURITY_INFORMATION": 4},
                **{"PROTECTED_DACL_SECURITY_INFORMATION": PROTECTED, "SE_FILE_OBJECT": 1},
                **{"TOKEN_QUERY": 8, "TokenUser": 1, "TokenOwner": 4, "ACL": AccessList},
                "OpenProcessToken": lambda *_: SimpleNamespace(Close=lambda: None),
                "GetTokenInformation": lambda _, what: (ME, 0) if what == 1 else ME,
                "GetNamedSecurityInfo": self.get_security,
                "SetNamedSecurityInfo": self.set_security,
            },
        }


@pytest.fixture
def windows(monkeypatch):
    system = Windows()
    for name, members in system.modules().items():
        monkeypatch.setitem(sys.modules, name, SimpleNamespace(**members))
    monkeypatch.setattr(permissions, "ON_WINDOWS", True)
    yield system
    del sys.modules["onrecord.files.windows"], files.windows


@pytest.mark.parametrize("default", [AccessList([((0, 0), 1, EVERYONE)]), None])
def test_the_vault_and_its_key_are_the_owners_alone(windows, folder, default):
    windows.default = default
    with Vault.open(folder) as vault:
        vault.owner("ana").tell("Likes tea.")
    assert windows.lists[str(folder)] == [((0, HANDED_DOWN), 0x1F01FF, ME)]
    for name in ("ledger.db", "activity.db", "device-key.json"):
        assert windows.lists[str(folder / name)] == [((0, 0), 0x1F01FF, ME)]


@pytest.mark.parametrize(
    "fault",
    [
        {"drive": REMOTE},
        {"file_system": "exFAT"},
        {"owner": "someone"},
        {"honours_lists": False},
        {"denies": True},
    ],
    ids=str,
)
def test_it_fails_closed(windows, folder, fault):
    vars(windows).update(fault)
    with refused("not_private"):
        Vault.open(folder)
    assert list(folder.glob("*")) == []


def test_an_open_folder_with_other_files_is_not_locked_up(windows, tmp_path):
    (tmp_path / "letter.txt").touch()
    with refused("not_private"):
        Vault.open(tmp_path)
    assert windows.lists == {}
