"""Whatever happens to the folder's files, nothing is lost and nothing is taken back."""

import json
import os
import shutil
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest

from onrecord import StoreError
from onrecord.ledger.checkpoints import Checkpoint
from onrecord.model.canonical import canonical
from onrecord.sync import decisions, exchange_folder, file_discovery, signed_manifests, wire_format
from onrecord.sync.exchange_folder import ExchangeFolder
from onrecord.vault.context import Context
from support import files_holding
from sync_support import pair, settle

FACTS = [f"Fact {number}." for number in range(5)]


@pytest.fixture
def published(laptop, desktop, small_batches):
    for fact in FACTS:
        laptop.tell(fact)
    laptop.sync()
    return laptop.batches()


def name_of(path):
    return f"{path.parent.name}/{path.name}"


def flip(path):
    data = bytearray(path.read_bytes())
    data[-20] ^= 1
    path.write_bytes(data)


def later(monkeypatch, days):
    now = Context.now
    monkeypatch.setattr(Context, "now", lambda self: now(self) + timedelta(days=days))


@pytest.mark.parametrize("files", range(4))
def test_publishing_can_stop_after_any_file(laptop, desktop, small_batches, monkeypatch, files):
    settle(laptop, desktop)
    for fact in FACTS:
        laptop.tell(fact)
    write, allowed = ExchangeFolder.write, iter(range(files))

    def failing(*arguments):
        if next(allowed, None) is None:
            raise StoreError("disk_full", "Free some space.")
        write(*arguments)

    with monkeypatch.context() as patch:
        patch.setattr(ExchangeFolder, "write", failing)
        assert not laptop.sync().ok
    desktop.sync()
    assert (desktop.texts(), desktop.codes()) == (FACTS[: 2 * files], set())
    settle(laptop, desktop)
    assert (desktop.texts(), laptop.codes()) == (FACTS, set())


@pytest.mark.parametrize(
    ("which", "harm"), [(0, "remove"), (2, "remove"), (1, "shorten"), (0, "empty"), (2, "alter")]
)
def test_a_harmed_batch_is_named_and_mended(laptop, desktop, published, which, harm):
    path = published[which]
    {
        "remove": path.unlink,
        "shorten": lambda: os.truncate(path, path.stat().st_size // 2),
        "empty": lambda: os.truncate(path, 0),
        "alter": lambda: flip(path),
    }[harm]()
    assert desktop.sync().ok
    assert desktop.texts() == FACTS[: max(2 * which - 1, 0)]
    assert desktop.about("damaged") == [name_of(path)] * (harm != "remove")
    waiting = list(map(name_of, published[which + 1 :]))
    assert desktop.about("missing_dependency") == (waiting or [laptop.key.id])
    settle(laptop, desktop)
    assert (desktop.texts(), desktop.codes()) == (FACTS, set())


def test_a_harmed_head_is_named_and_holds_nothing_up(laptop, desktop, published):
    flip(laptop.subfolder / "head")
    desktop.sync()
    assert (desktop.texts(), desktop.about("damaged")) == (FACTS, [f"{laptop.subfolder.name}/head"])
    settle(laptop, desktop)
    assert desktop.codes() == laptop.codes() == set()


def test_names_copies_links_and_litter_mean_nothing(laptop, desktop, published, tmp_path):
    shared = laptop.shared
    (laptop.subfolder / "head").unlink()
    shutil.copy(published[0], shared / "head")
    shutil.copy(published[1], laptop.subfolder / "x (Ana's conflicted copy 2026-01-01).batch")
    published[2].rename(shared / "\x1b[2Jrenamed")
    (shared / ".DS_Store").write_text("litter")
    (shared / "notes.txt").write_text("[" * 100_000)
    (shared / "loop").symlink_to(shared)
    (shared / "key").symlink_to(laptop.folder / "device-key.json")
    os.mkfifo(shared / "pipe")
    assert desktop.sync().ok
    assert desktop.texts() == FACTS
    assert [problem.about for problem in desktop.status().problems] == ["notes.txt"]


def test_an_unencrypted_batch_cannot_be_edited(device):
    one, other = device("one", encrypted=False), device("other")
    pair(one, other)
    one.tell("Pay Ana.")
    one.sync()
    [path] = one.batches()
    original = path.read_bytes()
    line, _, body = original.replace(b"Pay Ana", b"Pay Eve").partition(b"\n")
    fitted = canonical(json.loads(line) | {"digest": signed_manifests.digest_of(body)}).encode()
    for manifest, code in ((line, "damaged"), (fitted, "bad_signature")):
        path.write_bytes(manifest + b"\n" + body)
        other.sync()
        assert (other.texts(), other.about(code)) == ([], [name_of(path)])


def test_an_oversized_batch_is_blocked_until_requeued(laptop, desktop):
    for number in range(20):
        laptop.tell(f"Chapter {number}" + " " * 56_000 + "ends.")
    laptop.sync()
    assert not desktop.requeue(budget_mb=1).ok
    assert (desktop.texts(), desktop.about("over_budget")) == ([], [name_of(laptop.batches()[0])])
    assert desktop.requeue(budget_mb=2).ok
    assert len(desktop.texts()) == 20


def test_discovery_is_bounded_and_strangers_cannot_crowd_it(desktop, published, monkeypatch):
    for number in range(30):
        (desktop.shared / f"{number}").write_text("junk")
    monkeypatch.setattr(exchange_folder, "MOST_ENTRIES", 10)
    monkeypatch.setattr(file_discovery, "BYTES_PER_RUN", 8_000)
    desktop.sync()
    assert {"too_many_files", "unfinished"} <= desktop.codes()
    settle(desktop)
    assert desktop.texts() == FACTS
    assert len(desktop.about("damaged")) <= 10


def test_an_older_head_is_noticed_after_a_restart_and_after_expiry(laptop, desktop, monkeypatch):
    settle(laptop, desktop)
    head = laptop.subfolder / "head"
    old = head.read_bytes()
    laptop.tell("Newer.")
    settle(laptop, desktop)
    trusted = desktop.status().peers[0].last_seen
    (laptop.subfolder / "head (conflicted copy)").write_bytes(old)
    desktop.sync()
    assert desktop.codes() == set()
    head.write_bytes(old)
    for days in (0, 30):
        later(monkeypatch, days)
        desktop.close()
        desktop.open()
        desktop.sync()
        assert (desktop.texts(), desktop.about("older_head")) == (["Newer."], [laptop.key.id])
        assert desktop.status().peers[0].last_seen == trusted


def test_a_device_that_stops_is_stale_and_its_batches_still_count(laptop, desktop, monkeypatch):
    settle(laptop, desktop)
    trusted = desktop.status().peers[0].last_seen
    laptop.tell("Left in a drawer.")
    laptop.sync()
    later(monkeypatch, 15)
    desktop.sync()
    [peer] = desktop.status().peers
    assert (peer.stale, peer.last_seen, desktop.codes()) == (True, trusted, {"expired_head"})
    assert desktop.texts() == ["Left in a drawer."]
    laptop.sync()
    desktop.sync()
    assert not desktop.status().peers[0].stale


@pytest.mark.parametrize("more", [0, 2])
def test_a_copied_vault_is_a_fork_and_both_heads_are_kept(device, laptop, desktop, tmp_path, more):
    settle(laptop, desktop)
    laptop.close()
    shutil.copytree(laptop.folder, tmp_path / "copy", ignore=shutil.ignore_patterns("sync"))
    laptop.open()
    copy = device("copy", "elsewhere")
    laptop.tell("Two.")
    settle(laptop, desktop)
    for text in ["Deux.", *FACTS[:more]]:
        copy.tell(text)
    copy.sync()
    shutil.copytree(copy.subfolder, laptop.shared / "conflicted")
    for stopped in (desktop, laptop):
        assert not stopped.sync().ok
        [fork] = stopped.status().forks
        theirs, ours = (Checkpoint.read(head.encode()) for head in fork.heads)
        assert (fork.key_id, stopped.texts()) == (laptop.key.id, ["Two."])
        assert theirs.replica == ours.replica
        assert theirs.hash != ours.hash
    shutil.rmtree(laptop.shared / "conflicted")
    laptop.tell("Three.")
    assert laptop.sync().sent == 0
    assert laptop.requeue().ok
    assert desktop.sync().received == 0
    assert desktop.requeue().ok
    assert desktop.texts() == ["Three.", "Two."]


def test_racing_runs_never_move_anything_back(laptop, desktop):
    def work(number):
        laptop.tell(FACTS[number])
        laptop.sync()
        desktop.sync()
        return desktop.codes()

    with ThreadPoolExecutor(3) as pool:
        assert all(codes <= {"missing_dependency"} for codes in pool.map(work, range(5)))
    assert desktop.texts() == FACTS
    assert desktop.vault.verify().complete


def test_the_folder_grows_with_the_events_and_not_with_the_runs(device, monkeypatch):
    monkeypatch.setattr(decisions, "MERGED_AT", (9, 3))
    one, late = device("one", encrypted=False), device("late")
    pair(one, late)
    facts, names = [], set()
    for number in range(20):
        facts.append(one.tell(f"Fact {number:02}."))
        assert one.sync().exchanges[0].pending == 0
        assert names <= (names := set(one.batches()))
    assert len(names) <= 7
    one.owner.forget(facts[-2])
    one.sync(purge=True)
    assert files_holding(one.shared, "Fact 18") == []
    late.sync()
    assert (len(late.texts()), late.codes()) == (19, set())


def test_a_lost_journal_costs_only_rereading(laptop, desktop, device):
    laptop.tell("One.")
    settle(laptop, desktop)
    laptop.close()
    shutil.rmtree(laptop.folder / "sync")
    again = device("laptop")
    again.tell("Two.")
    settle(again, desktop)
    assert (desktop.texts(), desktop.codes(), again.codes()) == (["One.", "Two."], set(), set())


def test_another_principals_files_are_refused(device, laptop, desktop):
    other = device("laptop", principal="bo")
    other.trust(desktop)
    other.tell("Bo's.")
    other.sync()
    desktop.sync()
    assert (desktop.texts(), desktop.codes()) == ([], {"other_principal"})
    laptop.tell("Ana's.")
    settle(laptop, other, desktop)
    assert desktop.texts() == ["Ana's."]
    assert len(laptop.batches()) == len(other.batches()) == 1


@pytest.mark.parametrize("purpose", ["onrecord-checkpoint/1", signed_manifests.HEAD_FORMAT])
def test_a_signature_is_good_for_one_purpose(laptop, desktop, published, purpose):
    batch, body = laptop.read(published[0])
    fields = json.loads(signed_manifests.signed(batch, laptop.key))
    del fields["signature"]
    fields["signature"] = laptop.key.sign(purpose, canonical(fields)).hex()
    published[0].write_bytes(canonical(fields).encode() + b"\n" + body)
    desktop.sync()
    assert (desktop.texts(), desktop.about("bad_signature")) == ([], [name_of(published[0])])


def test_a_relay_cannot_write_in_another_devices_name(device, laptop, desktop):
    phone = device("phone")
    pair(laptop, desktop, phone)
    phone.tell("Never signed.")
    phone.sync()
    [path] = phone.batches()
    batch, body = desktop.read(path)
    shutil.rmtree(phone.subfolder)
    elsewhere = Checkpoint(principal="bo", replica=batch.replica, position=3, hash=batch.hash)
    for proofs in ((), (elsewhere.signed_by(phone.key),), (elsewhere.signed_by(desktop.key),)):
        relayed = batch.replace(sender=desktop.key.public_key.hex(), proofs=proofs)
        (laptop.shared / "relayed").write_bytes(desktop.link().wrapper.wrap(relayed, body))
        laptop.sync()
        assert (laptop.texts(), laptop.about("unproven")) == ([], ["relayed"])


def test_a_signed_batch_must_be_the_run_that_it_claims(laptop, desktop, published):
    batch, body = laptop.read(published[0])
    first, second = (wire_format.encode(entry) for _, entry in wire_format.decode(batch, body))
    for lie in (first, second + first, body.replace(b"Fact", b"Fake"), b'{"event":1}\n[]\n'):
        manifest = batch.replace(digest=signed_manifests.digest_of(lie))
        published[0].write_bytes(laptop.link().wrapper.wrap(manifest, lie))
        assert desktop.sync().received == 0
        assert desktop.about("damaged") == [name_of(published[0])]
