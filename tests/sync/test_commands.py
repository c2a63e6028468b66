"""Sync as a person drives it."""

import json
import os
import subprocess
from contextlib import closing

from click.testing import CliRunner

from onrecord.cli.app import app
from onrecord.sync import exchanges, worker
from onrecord.sync.exchange_journal import Journals
from onrecord.vault import auto_sync
from onrecord.vault.context_factory import open_context
from onrecord.vault.handles import context_of
from onrecord.vault.owner import Owner
from support import DEADLINE, onrecord


def run(vault, *arguments):
    result = CliRunner().invoke(
        app, ["--vault", str(vault), *map(str, arguments)], catch_exceptions=False
    )
    return result.stdout


def test_pairing_takes_four_commands_a_device(tmp_path):
    laptop, desktop, shared = (tmp_path / name for name in ("laptop", "desktop", "shared"))
    assert "not set up" in run(laptop, "sync", "status")
    assert "key show" in run(laptop, "sync", "add", shared)
    for one, other in ((laptop, desktop), (desktop, laptop)):
        (tmp_path / "key").write_text(run(one, "key", "show"))
        run(other, "key", "trust", tmp_path / "key", "--own-device")
    assert json.loads(run(desktop, "sync", "add", shared, "--json"))["encrypted"]
    fact = json.loads(run(laptop, "tell", "The quokka lives upstairs.", "--json"))["id"]
    assert run(laptop, "sync", "run") == "Received 0 changes, and sent 2.\n"
    assert json.loads(run(desktop, "sync", "run", "--json"))["received"] == 2
    assert "upstairs" in run(desktop, "recall", "quokka", "--for", "act")
    assert "1 change behind" in run(desktop, "sync", "status")
    assert "sync purge" in run(laptop, "forget", fact, "--yes")
    assert "remains in 1 batch" in run(laptop, "sync", "run")
    assert "Purged 1 file" in run(laptop, "sync", "purge")
    assert json.loads(run(desktop, "sync", "requeue", "--json"))["ok"]
    assert "upstairs" not in run(desktop, "recall", "quokka")
    run(laptop, "sync", "remove", shared)
    assert json.loads(run(laptop, "sync", "status", "--json"))["exchanges"] == []


def test_exit_statuses(device):
    laptop = device("laptop", encrypted=False)
    command = ("--vault", laptop.folder, "--principal", "ana", "sync", "run")
    laptop.tell("See /home/ana/notes.md.")
    (laptop.shared / "\x1b[2J").write_text("")
    withheld = onrecord(*command)
    assert (withheld.returncode, "\x1b" in withheld.stdout) == (1, False)
    assert onrecord(*command, "elsewhere").returncode == 2
    laptop.shared.rename(laptop.shared.with_name("away"))
    assert onrecord(*command).returncode == 3


def test_automatic_sync_is_opt_in_and_no_save_waits_for_it(laptop, desktop, monkeypatch):
    started = []
    monkeypatch.setattr(auto_sync, "_start_worker", started.append)
    laptop.tell("Not asked for.")
    worker.work(str(laptop.folder))
    assert (started, laptop.batches()) == ([], [])
    exchanges.add(laptop.owner, str(laptop.shared), automatic=True)
    with Journals(context_of(laptop.vault), "ana").alone():
        laptop.tell("One.")
        laptop.tell("Two.")
    assert started == [str(laptop.folder)]
    monkeypatch.setenv(auto_sync.WORKER_VARIABLE, "1")
    worker.work(str(laptop.folder))
    desktop.sync()
    assert len(desktop.texts()) == 3
    exchanges.add(laptop.owner, str(laptop.shared))
    assert not os.path.exists(auto_sync.flag_path(str(laptop.folder)))


def test_a_recall_asks_for_news_and_a_hook_starts_nothing(laptop, monkeypatch):
    started = []
    monkeypatch.setattr(auto_sync, "_start_worker", started.append)
    exchanges.add(laptop.owner, str(laptop.shared), automatic=True)
    context = open_context(laptop.folder, hooked=True)
    with closing(context.store):
        Owner(context, "ana", ()).tell("As a hook saves it.")
    assert started == []
    laptop.owner.recall("hook")
    assert started == [str(laptop.folder)]


def test_a_real_worker_runs_once_and_ends(laptop, desktop, monkeypatch):
    workers, popen = [], subprocess.Popen
    monkeypatch.setattr(
        subprocess, "Popen", lambda *a, **k: workers.append(popen(*a, **k)) or workers[-1]
    )
    monkeypatch.setattr(auto_sync, "DELAY_SECONDS", 0)
    exchanges.add(laptop.owner, str(laptop.shared), automatic=True)
    laptop.tell("Sent by itself.")
    assert [each.wait(DEADLINE) for each in workers] == [0]
    desktop.sync()
    assert desktop.texts() == ["Sent by itself."]


def test_forgetting_another_devices_record_says_that_it_has_to_travel(laptop, desktop):
    told = laptop.owner.tell("The quokka lives upstairs.")
    laptop.sync()
    desktop.sync()
    assert "sync run" in run(desktop.folder, "--principal", "ana", "forget", told.id, "--yes")
    alone = desktop.vault.owner("bo").tell("The kiln is hot.")
    assert "sync" not in run(desktop.folder, "--principal", "bo", "forget", alone.id, "--yes")
