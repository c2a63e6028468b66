"""On macOS only `F_FULLFSYNC` reaches the disk. That call is stood in for."""

import errno
import fcntl
import os
from pathlib import Path
from types import SimpleNamespace

import pytest

from onrecord.files import folders
from onrecord.files.atomic import replace_file

FULL = 51


@pytest.fixture
def mac(monkeypatch):
    system = SimpleNamespace(calls=[], refusal=None)

    def control(descriptor, command):
        if system.refusal:
            raise OSError(system.refusal, os.strerror(system.refusal))
        system.calls.append(command)

    monkeypatch.setattr(folders, "sys", SimpleNamespace(platform="darwin"))
    monkeypatch.setattr(fcntl, "F_FULLFSYNC", FULL, raising=False)
    monkeypatch.setattr(fcntl, "fcntl", control)
    monkeypatch.setattr(os, "fsync", lambda descriptor: system.calls.append("fsync"))
    return system


@pytest.mark.parametrize(("refusal", "call"), [(None, FULL), (errno.ENOTSUP, "fsync")])
def test_a_file_and_its_folder_get_the_fullest_sync_there_is(mac, tmp_path, refusal, call):
    mac.refusal = refusal
    replace_file(str(tmp_path / "key"), "text")
    assert mac.calls == [call, call]


def test_a_failing_disk_is_not_hidden_by_a_weaker_sync(mac, tmp_path):
    mac.refusal = errno.EIO
    with pytest.raises(OSError, match=os.strerror(errno.EIO)):
        replace_file(str(tmp_path / "key"), "text")
    assert list(tmp_path.iterdir()) == []


def test_nothing_else_calls_fsync():
    sources = Path(folders.__file__).parents[1].rglob("*.py")
    assert [path.name for path in sources if b"os.fsync" in path.read_bytes()] == ["folders.py"]
