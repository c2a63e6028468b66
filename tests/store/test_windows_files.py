"""Files and locks under stand-ins for the ways in which Windows differs."""

import errno
import fcntl
import io
import os
import sys
import threading
import time
from types import SimpleNamespace

import pytest

from onrecord.cli import app
from onrecord.files import locks, sharing
from onrecord.files.atomic import atomic_write
from onrecord.store.flags import FlagFiles
from onrecord.store.source_log import LogEntryKind, SourceLog
from onrecord.vault.workspace import file_flags

WINDOWS = SimpleNamespace(platform="win32")


@pytest.fixture(autouse=True)
def windows(monkeypatch):
    def locking(descriptor, how, _):
        try:
            fcntl.flock(descriptor, how)
        except BlockingIOError:
            raise PermissionError(errno.EACCES, "locked") from None

    calls = SimpleNamespace(
        locking=locking, LK_NBLCK=fcntl.LOCK_EX | fcntl.LOCK_NB, LK_UNLCK=fcntl.LOCK_UN
    )
    monkeypatch.setitem(sys.modules, "msvcrt", calls)
    monkeypatch.setattr(sharing, "_ON_WINDOWS", True)
    monkeypatch.setattr(locks, "sys", WINDOWS)


def busy(monkeypatch, name, times):
    real, refusals = getattr(os, name), iter(range(times))

    def call(*paths):
        if next(refusals, None) is not None:
            raise PermissionError(errno.EACCES, "in use")
        return real(*paths)

    monkeypatch.setattr(os, name, call)


def together(work):
    threads = [threading.Thread(target=work, args=(number,)) for number in range(4)]
    for step in (threading.Thread.start, threading.Thread.join):
        for thread in threads:
            step(thread)


def test_a_file_that_is_being_read_is_replaced_and_removed_a_moment_later(tmp_path, monkeypatch):
    flags = FlagFiles(str(tmp_path), "kind")
    busy(monkeypatch, "replace", 3)
    flags.put("a", "text")
    busy(monkeypatch, "unlink", 3)
    assert (flags.get("a"), flags.drop("a"), flags.names()) == ("text", True, [])


def test_a_file_that_stays_in_use_is_an_error_and_leaves_nothing(tmp_path, monkeypatch):
    monkeypatch.setattr(sharing, "_PATIENCE_SECONDS", 0.01)
    busy(monkeypatch, "replace", 10**6)
    with pytest.raises(PermissionError):
        atomic_write(str(tmp_path / "a"), b"text")
    assert list(tmp_path.iterdir()) == []


def test_appends_that_seek_first_do_not_overwrite_each_other(tmp_path, monkeypatch):
    def seek_and_write(descriptor, data):
        fcntl.fcntl(descriptor, fcntl.F_SETFL, 0)
        end = os.fstat(descriptor).st_size
        time.sleep(0.005)
        return os.pwrite(descriptor, data, end)

    log = SourceLog(str(tmp_path), "ana", "session")
    log.begin(LogEntryKind.WHOLE)
    monkeypatch.setattr(os, "write", seek_and_write)
    together(lambda number: log.add_bytes(LogEntryKind.READ, bytes([number])))
    assert sorted(bytes(data) for _, data in log.entries()) == [b"", b"\0", b"\1", b"\2", b"\3"]


def test_a_lock_is_waited_for(tmp_path):
    steps = []

    def work(number):
        with locks.locked(str(tmp_path)):
            steps.append(number)
            time.sleep(0.005)
            steps.append(number)

    together(work)
    assert (len(steps), steps[::2]) == (8, steps[1::2])


def test_a_file_that_a_download_overwrote_is_known_by_its_modification(tmp_path, monkeypatch):
    monkeypatch.setattr(file_flags, "sys", WINDOWS)
    (path := tmp_path / "a.md").touch()
    flags, later = file_flags.FileFlags(str(tmp_path), [str(tmp_path)]), time.time() + 1_000
    monkeypatch.setattr(file_flags, "time", SimpleNamespace(time=lambda: later))
    flags.note_download([str(tmp_path)], done=False)
    assert not flags.taint_of(str(path))
    os.utime(path, (later, later))
    assert flags.taint_of(str(path)) is file_flags.Taint.FETCHED


def test_output_to_a_pipe_is_utf_8(owner, folder, monkeypatch):
    monkeypatch.setattr(sharing, "_ON_WINDOWS", False)
    owner.tell("The kiln is in 京都.")
    pipe = io.TextIOWrapper(io.BytesIO(), encoding="cp1252")
    monkeypatch.setattr(sys, "stdout", pipe)
    streams = {"stdin": sys.stdin, "stdout": pipe, "stderr": None}
    monkeypatch.setattr(app, "sys", SimpleNamespace(platform="win32", **streams))
    assert app.run(["--vault", str(folder), "--principal", "ana", "list"]) == 0
    pipe.flush()
    assert "京都" in pipe.buffer.getvalue().decode()
