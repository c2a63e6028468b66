"""Real processes share one vault, and some of them are killed."""

import random
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from onrecord import Status, Vault
from onrecord.store.sqlite import database as sqlite
from onrecord.vault.handles import context_of
from support import DEADLINE, database, refused, texts

WRITERS, WRITES = 8, 15


@pytest.fixture
def start(folder, missing):
    if sys.platform != "linux":
        missing("Linux")

    def run(jobs, at_once):
        command = [sys.executable, "-m", "faults.workers", folder, str(at_once), *jobs]
        return subprocess.Popen(command, cwd=Path(__file__).parents[1], stdout=subprocess.PIPE)

    return run


@pytest.fixture
def waits(monkeypatch):
    """An entry for each time that this process finds a lock taken and would wait for it."""
    seen = []
    monkeypatch.setattr(sqlite.BusyTimeout, "__call__", lambda _, tries: bool(seen.append(tries)))
    return seen


def stored_ids(owner):
    return {record.id for record in owner.records(status=tuple(Status), limit=10_000).records}


def assert_one_unbroken_chain(vault, folder):
    assert vault.verify().problems == ()
    with database(folder) as ledger:
        events = ledger.execute("SELECT replica, position FROM events ORDER BY n").fetchall()
    assert events == [(events[0][0], position + 1) for position in range(len(events))]


@pytest.mark.parametrize("held_open", [False, True])
def test_writers_killed_at_seeded_steps_lose_nothing(start, folder, every_step, held_open):
    """While another process has the vault open, nobody recovers the log from its file."""
    steps = range(200) if every_step else random.sample(range(200), 8)
    vault = Vault.open(folder)
    if not held_open:
        vault.close()
    with start([f"die_at:{step}" for step in steps], 4 if held_open else 1) as workers:
        acknowledged = set(workers.communicate(timeout=DEADLINE)[0].decode().split())
    with vault if held_open else Vault.open(folder) as vault:
        stored = stored_ids(vault.owner("ana"))
        assert (workers.returncode, bool(acknowledged)) == (0, True)
        assert acknowledged <= stored
        assert len(stored - acknowledged) <= len(steps)
        assert_one_unbroken_chain(vault, folder)


def test_eight_writers_and_a_checkpointer_make_one_chain(start, vault, owner, folder, waits):
    first, done = owner.tell("I prefer tabs.").id, folder.parent / "done"
    jobs = [f"write:{name}:{WRITES}" for name in range(WRITERS)]
    acknowledged, signed = [first], []
    with start([*jobs, f"checkpoint:{done}"], WRITERS + 1) as workers:
        try:
            while len(acknowledged) <= WRITERS * WRITES and (line := workers.stdout.readline()):
                acknowledged.append(line.decode().strip())
                assert texts(owner.recall("tabs")) == ["I prefer tabs."]
                [checkpoint] = context_of(vault).checkpoints.read_all().values()
                with context_of(vault).store.reading("ana") as reader:
                    assert checkpoint.matches_ledger(reader)
                signed.append(checkpoint.position)
        finally:
            done.touch()
    assert (workers.returncode, waits) == (0, [])
    assert sorted(acknowledged) == sorted(stored_ids(owner))
    assert (signed, signed[-1]) == (sorted(signed), WRITERS * WRITES + 1)
    assert sum(record.subject == "last jar" for record in owner.records(limit=500).records) == 1
    assert_one_unbroken_chain(vault, folder)


def test_no_read_waits_for_the_write_lock(vault, owner, clean, folder, waits):
    """The lock is held until all have returned, so one that waited for it would never end."""
    record_id = owner.tell("Mail goes to ana@acme.example.").id

    def read():
        with Vault.open(folder) as other:
            other.session("ana", watched=True).heard("Where does mail go?")
        clean.check_action("send_email", {"to": "ana@acme.example"})
        clean.handoff(), clean.packs(), clean.load("personal"), clean.get(record_id)
        owner.records(), owner.pending(), owner.audit(), owner.summary(), vault.verify()
        return len(owner.recall("mail").hits), len(clean.recall("mail", purpose="act").hits)

    with database(folder) as reader:
        reader.execute("BEGIN; SELECT count(*) FROM events").fetchall()
        # So each read tries to finish an erasure as well.
        assert owner.forget(owner.tell("Passing.").id).status == "pending"
    with ThreadPoolExecutor(1) as pool, context_of(vault).store.writing("ana"):
        assert (pool.submit(read).result(DEADLINE), waits) == ((1, 1), [])
        with refused("busy"), Vault.open(folder) as other:
            other.owner("ana").tell("A write does wait.")
    assert waits
