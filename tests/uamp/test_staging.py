"""An import is visible all at once or not at all, while others go on reading and writing."""

import signal
from contextlib import contextmanager, suppress
from itertools import count

import pytest

from onrecord import StoreError
from onrecord.uamp import key_documents, staged_import
from onrecord.uamp.bundle_reader import CheckedFile
from onrecord.vault.handles import context_of
from support import DEADLINE, files_holding, python, refused, texts
from uamp_support import Signer, accept, ask, bring, bundle, everything, record, standings, trust

OLD = record("The kiln is fired on Mondays.")
NEW = record("Firing has moved to the weekend.", ("supersedes", OLD))
POTS = [record(f"Pot {number} is glazed in quokkablue.") for number in range(7)]

_KILLED = """
import os, signal, sys
from onrecord import Vault
from onrecord.uamp.bundle_import import import_bundle
from onrecord.uamp import staged_import

staged_import._ImportCommit.apply = lambda *_: os.kill(os.getpid(), signal.SIGKILL)
import_bundle(Vault.open(sys.argv[1]).owner("ana"), sys.argv[2], accept_unsigned=True)
"""


@pytest.fixture
def midway(monkeypatch):
    """Call it with what to do once, after some records have been staged and committed to disk."""
    monkeypatch.setattr(staged_import, "_BATCH_LOOKUPS", 2)
    arrivals = CheckedFile.arrivals

    def interrupt(action):
        def interrupted(self):
            monkeypatch.setattr(CheckedFile, "arrivals", arrivals)
            for number, arrival in enumerate(arrivals(self)):
                if number == 5:
                    action()
                yield arrival

        monkeypatch.setattr(CheckedFile, "arrivals", interrupted)

    return interrupt


def assert_only_the_old_fact_shows(vault, owner):
    assert texts(owner.recall("kiln firing pot")) == [OLD["text"]]
    assert owner.recall("pot").withheld == ()
    assert owner.summary().by_status == {"active": len(everything(owner))} == {"active": 1}
    assert ask(vault, "get", memory_id=POTS[0]["memory_id"]) == "not_found"
    assert ask(vault, "status")["records"] == 1
    with refused("not_found"):
        owner.get(POTS[0]["memory_id"])
    assert vault.verify().ok


def test_readers_see_nothing_midway_and_writers_get_their_turn(vault, owner, file, midway):
    accept(owner, bundle(file(), OLD))
    cursors = []

    def meanwhile():
        assert_only_the_old_fact_shows(vault, owner)
        owner.tell("Likes tea.")
        cursors.append(ask(vault, "changes")["cursor"])
        with pytest.MonkeyPatch.context() as patch, refused("busy"):
            patch.setattr(staged_import.import_batches, "_WAIT_SECONDS", 0)
            accept(owner, bundle(file(), OLD))

    midway(meanwhile)
    accept(owner, bundle(file(), NEW, *POTS))
    assert owner.summary().by_status == {"active": 9, "superseded": 1}
    assert texts(owner.recall("kiln firing")) == [NEW["text"]]
    later = {item["text"] for item in ask(vault, "changes", after=cursors[0])["records"]}
    assert later >= {"Likes tea.", *(item["text"] for item in POTS)}
    assert vault.verify().ok


def test_an_interrupted_import_leaves_no_text(vault, owner, folder, file, midway):
    accept(owner, bundle(file(), OLD))

    def interrupt():
        raise KeyboardInterrupt

    midway(interrupt)
    with pytest.raises(KeyboardInterrupt):
        accept(owner, path := bundle(file(), NEW, *POTS))
    assert_only_the_old_fact_shows(vault, owner)
    assert files_holding(folder, "quokkablue") == []
    assert vault.verify(repair=True).ok
    assert accept(owner, path).records_added == 8


@pytest.mark.parametrize("then", ["import", "forget"])
def test_a_killed_import_shows_nothing_and_is_cleared_away(vault, owner, folder, file, then):
    accept(owner, bundle(file(), OLD))
    path = bundle(file(), NEW, *POTS)
    with python(_KILLED, folder, path) as process:
        assert process.wait(DEADLINE) == -signal.SIGKILL
    assert_only_the_old_fact_shows(vault, owner)
    told = owner.tell("Likes tea.")
    assert "Likes tea." in [item["text"] for item in ask(vault, "changes")["records"]]
    if then == "import":
        assert accept(owner, path).records_added == 8
    else:
        assert files_holding(folder, "quokkablue")
        owner.forget(told.id)
        assert files_holding(folder, "quokkablue") == []
    assert vault.verify().ok


@pytest.mark.parametrize("lasting", [False, True])
def test_a_failure_of_any_transaction_leaves_the_state_before_or_after(
    vault, owner, file, monkeypatch, lasting
):
    accept(owner, bundle(file(), OLD))
    store = context_of(vault).store
    path, writing = bundle(file(), NEW, *POTS), store.writing
    monkeypatch.setattr(staged_import, "_BATCH_LOOKUPS", 4)
    for doomed in count():
        numbers = count()

        @contextmanager
        def failing(*arguments, numbers=numbers, doomed=doomed, **options):
            with writing(*arguments, **options) as writer:
                yield writer
                if (number := next(numbers)) == doomed or (lasting and number > doomed):
                    raise StoreError("disk_full", "The disk is full.")

        with monkeypatch.context() as patch, suppress(StoreError):
            patch.setattr(store, "writing", failing)
            assert accept(owner, path).records_added == 8
            break
        assert_only_the_old_fact_shows(vault, owner)
    assert doomed >= 5
    assert owner.summary().by_status == {"active": 8, "superseded": 1}
    assert vault.verify().ok


def test_a_file_that_changes_between_the_two_readings_is_refused(owner, file, midway):
    filler = record("word " * 4_000)
    path = bundle(file(), *POTS[:6], filler, POTS[6])
    midway(lambda: path.write_bytes(path.read_bytes().replace(b"Pot 6", b"Pot 9")))
    with refused("changed"):
        accept(owner, path)
    assert everything(owner) == ()


def test_a_key_revoked_midway_admits_nothing(vault, owner, tmp_path, file, midway):
    bo = Signer("bo")
    trust(owner, bo.document, tmp_path)
    midway(lambda: key_documents.revoke(owner, bo.id))
    bring(owner, bo.share(file(), *POTS))
    assert owner.summary().by_status == {"quarantined": 7}
    assert vault.verify().ok


def test_a_decision_made_while_the_commit_is_prepared_is_kept(vault, owner, file, monkeypatch):
    accept(owner, bundle(file(), OLD))
    prepare = staged_import._ImportCommit.prepare

    def overtaken(self, *arguments):
        prepare(self, *arguments)
        owner.forget(OLD["memory_id"])

    monkeypatch.setattr(staged_import._ImportCommit, "prepare", overtaken)
    accept(owner, bundle(file(), NEW))
    assert list(standings(owner)) == [NEW["text"]]
    assert vault.verify().ok
