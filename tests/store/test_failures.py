"""A disk that fails gives a one-line error, and loses nothing that was acknowledged."""

import json
import shutil
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from onrecord import Vault
from onrecord.vault.context_factory import open_context
from support import DEADLINE, database, output_of, python, refused, texts

_ON_A_SMALL_DISK = """
import json, os, subprocess, sys
from onrecord import StoreError, Vault
disk, fault = sys.argv[1:]
subprocess.run(["mount", "-t", "tmpfs", "-o", "size=2m", "none", disk], check=True)
remount = lambda option: subprocess.run(["mount", "-o", "remount," + option, disk], check=True)
with Vault.open(disk + "/v") as vault:
    saved = [vault.owner("ana").tell("The first fact.").id]
if fault == "read_only":
    remount("ro")
try:
    with Vault.open(disk + "/v") as vault:
        for n in range(200):
            saved.append(vault.owner("ana").tell(f"Fact {n}: " + "word " * 5000).id)
except StoreError as error:
    failure = [error.code, str(error)]
remount("rw,size=64m")
with Vault.open(disk + "/v") as vault:
    stored = [record.id for record in vault.owner("ana").records(limit=500).records]
    print(json.dumps([failure, sorted(saved) == sorted(stored), vault.verify().ok]))
"""


_ON_A_FULL_DISK = """
import contextlib, itertools, json, pathlib, subprocess, sys
from onrecord import StoreError, Vault
from onrecord.uamp.bundle_export import export_bundle
disk, filled_by = pathlib.Path(sys.argv[1]), sys.argv[2]
subprocess.run(["mount", "-t", "tmpfs", "-o", "size=4m", "none", disk], check=True)

def fill():
    with contextlib.suppress(OSError), open(disk / "other", "ab", buffering=0) as file:
        while True:
            file.write(bytes(4096))

def refusal(work):
    try:
        work()
    except StoreError as error:
        return error.code

with Vault.open(disk / "v") as vault:
    owner = vault.owner("ana")
    ids = [owner.tell(f"Locker {n} holds the quokkaportrait.").id for n in range(3)]
    if filled_by == "the vault":
        refusal(lambda: [owner.tell(f"Jar j{n} holds plums.") for n in itertools.count()])
rounds = []
for record_id in ids:
    fill()
    with Vault.open(disk / "v") as vault:
        owner = vault.owner("ana")
        fill()
        rounds.append([
            len(owner.recall("quokkaportrait").hits),
            bool(owner.get(record_id) and owner.records().records and vault.verify().ok),
            refusal(lambda: export_bundle(owner, str(pathlib.Path.home() / record_id))),
            fill() or refusal(lambda: vault.session("ana").recall("quokkaportrait")),
            refusal(lambda: owner.tell("More. " * 9000)),
            owner.forget(record_id, shown=owner.forget(record_id, preview=True)).status,
        ])
left = [p.name for p in disk.rglob("*") if p.is_file() and b"quokka" in p.read_bytes()]
print(json.dumps([rounds, left]))
"""


@pytest.fixture
def with_a_mount(tmp_path, missing):
    isolated = ["unshare", "--map-root-user", "--mount"]
    if not shutil.which("unshare") or subprocess.run([*isolated, "true"], check=False).returncode:
        missing("a mount namespace")

    def run(script, argument):
        command = [*isolated, sys.executable, "-c", script, tmp_path, argument]
        return json.loads(subprocess.check_output(command, timeout=DEADLINE))

    return run


@pytest.mark.parametrize("fault", ["disk_full", "read_only"])
def test_a_full_or_read_only_disk(with_a_mount, fault):
    (code, message), nothing_lost_or_added, verifies = with_a_mount(_ON_A_SMALL_DISK, fault)
    assert (code, nothing_lost_or_added, verifies) == (fault, True, True)
    assert "\n" not in message


@pytest.mark.parametrize("filled_by", ["another program", "the vault"])
def test_on_a_full_disk_the_owner_can_still_read_and_forget(with_a_mount, filled_by):
    rounds, files_with_the_text = with_a_mount(_ON_A_FULL_DISK, filled_by)
    assert rounds == [[n, True, None, "disk_full", "disk_full", "erased"] for n in (3, 2, 1)]
    assert files_with_the_text == []


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: b"",
        lambda data: b"not a database" * 500,
        lambda data: data[: len(data) // 2],
        lambda data: data[:4096] + b"\xff" * (len(data) - 4096),
    ],
)
def test_a_damaged_file_is_reported_and_left_as_it_is(folder, damage):
    with Vault.open(folder) as vault:
        vault.owner("ana").tell("I prefer tabs.")
    ledger = folder / "ledger.db"
    damaged = damage(ledger.read_bytes())
    ledger.write_bytes(damaged)
    with refused("damaged"), Vault.open(folder) as vault:
        vault.owner("ana").recall("tabs")
    assert ledger.read_bytes() == damaged


def test_a_damaged_key_stops_writes_but_not_reads(folder):
    with Vault.open(folder) as vault:
        vault.owner("ana").tell("I prefer tabs.")
    (folder / "device-key.json").write_text("{", encoding="utf-8")
    with Vault.open(folder) as vault:
        assert vault.owner("ana").recall("tabs").hits
        with refused("damaged"):
            vault.owner("ana").tell("More.")


def test_reads_and_scratch_do_not_wait_for_the_write_lock(vault, owner, folder):
    owner.tell("I prefer tabs.")
    with database(folder) as other:
        other.execute("BEGIN IMMEDIATE")
        with Vault(open_context(str(folder), timeout=0)) as again:
            session = again.session("ana", watched=True)
            session.heard("Hello.")
            session.saw("A page.", source="web")
            assert texts(session.recall("tabs")) == ["I prefer tabs."]
            with refused("busy"):
                session.remember("This one has to wait.")


def test_threads_may_share_a_vault(vault, owner, clean):
    def work(n):
        return clean.remember(f"Jar j{n} holds plums.").id in [
            h.id for h in clean.recall(f"j{n}").hits
        ]

    with ThreadPoolExecutor(8) as pool:
        assert all(pool.map(work, range(80)))
    assert (owner.summary().records, vault.verify().complete) == (80, True)


_WRITE_FOR_EVER = """
import itertools, sys
from onrecord import Vault
owner = Vault.open(sys.argv[1]).owner("ana")
for n in itertools.count():
    print(owner.tell(f"Fact {sys.argv[2]}-{n}.").id, flush=True)
"""


def test_a_killed_writer_loses_nothing_that_it_acknowledged(folder):
    acknowledged = []
    for run, writes in enumerate((1, 7, 23)):
        with python(_WRITE_FOR_EVER, folder, run) as writer:
            acknowledged += [writer.stdout.readline().strip() for _ in range(writes)]
            writer.send_signal(signal.SIGKILL)
    with Vault.open(folder) as vault:
        assert all(vault.owner("ana").get(record_id) for record_id in acknowledged)
        assert vault.verify().ok


def test_processes_may_create_one_vault_at_once(folder):
    script = "import sys, onrecord; onrecord.Vault.open(sys.argv[1]).owner('ana').tell('One fact.')"
    for process in [python(script, folder) for _ in range(6)]:
        output_of(process)
    with Vault.open(folder) as vault:
        result = vault.verify()
    assert (result.ok, result.complete, result.events, result.records) == (True, True, 6, 1)
