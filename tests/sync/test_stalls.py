"""Automatic sync that has stopped working is said to have."""

import json
import os
import sys
import threading
import time

import pytest
from click.testing import CliRunner

from host_support import HostSession
from onrecord.cli.app import app
from onrecord.install.doctor import diagnose
from onrecord.install.launch import Launch
from onrecord.sync import background_starter, exchanges, worker
from onrecord.vault import auto_sync
from onrecord.vault.context_factory import open_context
from onrecord.vault.owner import Owner
from support import DEADLINE
from sync_support import settle, snapshot

_DAY = 86_400


@pytest.fixture
def started(monkeypatch):
    """The folders for which a worker was started. None of the workers does anything."""
    folders = []
    monkeypatch.setattr(auto_sync, "_start_worker", folders.append)
    return folders


@pytest.fixture
def automatic(laptop, desktop, started):
    settle(laptop, desktop)
    exchanges.add(laptop.owner, str(laptop.shared), automatic=True)
    return laptop


def let_pass(device, seconds):
    for path in (*device.folder.glob("sync/*"), *device.folder.glob("marks/notices/*")):
        os.utime(path, (time.time(), max(path.stat().st_mtime - seconds, 0)))


def status(device, *options):
    arguments = ["--vault", str(device.folder), "--principal", "ana", "status", *options]
    return " ".join(CliRunner().invoke(app, arguments).stdout.split())


def doctor(device):
    checks = diagnose(Launch(program=(), vault=str(device.folder), principal="ana"), ()).checks
    return next(check for check in checks if check.link == "sync")


def start_notice(device):
    reply = HostSession("claude-code", device.folder, device.folder.parent).start()
    return reply.get("systemMessage", "")


def _never_ends(device):
    device.tell("One.")
    let_pass(device, 1_000)


def _lose_the_folder(device):
    device.shared.rename(device.shared.with_name("away"))
    worker.work(str(device.folder))


def _damage_the_journal(device):
    [journal] = device.folder.glob("sync/*/*.json")
    journal.write_text("{", "utf-8")
    worker.work(str(device.folder))


def _make_it_unsafe(device):
    device.shared.rename(device.shared.with_name("away"))
    device.shared.symlink_to(device.folder.parent)
    worker.work(str(device.folder))


@pytest.mark.parametrize(
    ("kill", "cause"),
    [
        (_never_ends, "is overdue"),
        (_lose_the_folder, "is not there"),
        (_damage_the_journal, "is damaged"),
        (_make_it_unsafe, "one inside the other"),
    ],
)
def test_status_and_doctor_say_so_at_once_and_the_start_hook_after_a_day(automatic, kill, cause):
    kill(automatic)
    assert cause in status(automatic).partition("not working")[2]
    assert (doctor(automatic).status, cause in doctor(automatic).detail) == ("failed", True)
    assert start_notice(automatic) == ""
    let_pass(automatic, _DAY)
    notice = start_notice(automatic)
    assert "Automatic sync has not worked for 1 day" in notice
    assert f"--vault {automatic.folder}" in notice
    assert start_notice(automatic) == ""
    let_pass(automatic, _DAY)
    assert "2 days" in start_notice(automatic)


def test_a_device_that_was_switched_off_or_has_recovered_is_not_said_to_fail(automatic):
    _lose_the_folder(automatic)
    automatic.shared.with_name("away").rename(automatic.shared)
    automatic.tell("One.")
    worker.work(str(automatic.folder))
    let_pass(automatic, 9 * _DAY)
    assert (start_notice(automatic), doctor(automatic).status) == ("", "ok")
    assert json.loads(status(automatic, "--json"))["sync"]["faults"] == []


def test_a_stop_that_waits_for_the_owner_is_announced_at_once(automatic):
    put_back = snapshot(automatic)
    for text in ("Before the rollback.", "After it."):
        put_back()
        automatic.tell(text)
        worker.work(str(automatic.folder))
    assert "has stopped" in start_notice(automatic)
    assert "sync recover" in doctor(automatic).detail


def test_a_missing_folder_or_switch_shows_before_any_run(automatic):
    automatic.shared.rename(automatic.shared.with_name("away"))
    os.unlink(auto_sync.flag_path(str(automatic.folder)))
    assert automatic.codes() == {"unavailable", "switched_off"}


def test_onrecord_alone_leads_to_the_broken_sync(automatic):
    os.unlink(auto_sync.flag_path(str(automatic.folder)))
    shown = CliRunner().invoke(app, ["--vault", str(automatic.folder), "--principal", "ana"]).stdout
    assert "not working" in shown
    assert f"Next: onrecord --vault {automatic.folder} --principal ana sync status" in shown


def test_a_stick_that_is_away_is_no_fault(laptop, desktop):
    settle(laptop, desktop, laptop)
    laptop.shared.rename(laptop.shared.with_name("away"))
    assert (laptop.sync().ok, doctor(laptop).status) == (False, "ok")


def test_a_worker_that_cannot_start_is_reported(laptop, monkeypatch):
    exchanges.add(laptop.owner, str(laptop.shared), automatic=True)
    monkeypatch.setattr(sys, "executable", str(laptop.folder / "no-python"))
    laptop.tell("One.")
    assert "cannot be started" in doctor(laptop).detail
    assert laptop.sync().ok


def test_a_worker_makes_no_vault_where_one_was(automatic):
    automatic.folder.rename(automatic.folder.with_name("away"))
    automatic.folder.mkdir()
    worker.work(str(automatic.folder))
    assert list(automatic.folder.iterdir()) == []


def test_a_running_server_sends_what_a_hook_has_saved(automatic, monkeypatch):
    context = open_context(automatic.folder, hooked=True)
    Owner(context, "ana", ()).tell("As a hook saves it.")
    context.store.close()
    started = threading.Event()
    monkeypatch.setattr(auto_sync, "_start_worker", lambda _: started.set())
    monkeypatch.setattr(background_starter, "_PAUSE_SECONDS", 0.01)
    with background_starter.starting_wanted_sync(str(automatic.folder)):
        assert started.wait(DEADLINE)
