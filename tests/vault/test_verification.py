import hashlib
import json
import shutil

import apsw
import pytest

from onrecord import Vault
from onrecord.ledger.checkpoints import Checkpoint
from onrecord.ledger.transaction import Transaction
from onrecord.model.events import Action, Change
from onrecord.vault.handles import context_of
from support import database, refused, tamper, texts


@pytest.fixture
def ids(owner):
    return [owner.tell(f"Jar {word} holds plums.").id for word in ("aa", "bb", "cc", "dd", "ee")]


def first_problem(vault):
    result = vault.verify()
    assert not result.ok
    return result.problems[0].code, result.problems[0].position


def checkpoint_file(folder):
    [path] = (folder / "checkpoints").iterdir()
    return path


def test_an_untouched_vault_verifies(vault, ids):
    result = vault.verify()
    assert (result.ok, result.complete, result.events, result.records) == (True, True, 5, 5)


def test_a_records_id_is_the_hash_of_an_envelope_without_its_text(folder, ids):
    with database(folder) as connection:
        envelope = connection.execute("SELECT envelope FROM records WHERE id = ?", (ids[0],)).get
    assert hashlib.sha256(envelope.encode()).hexdigest() == ids[0]
    assert "plums" not in envelope


@pytest.mark.parametrize(
    "sql",
    [
        "UPDATE events SET hash = 'x'",
        "DELETE FROM events",
        "INSERT OR REPLACE INTO events SELECT * FROM events",
        "UPDATE records SET envelope = 'x'",
        "DELETE FROM records",
        "INSERT OR REPLACE INTO records SELECT * FROM records",
        "UPDATE contents SET text = 'x'",
    ],
)
def test_triggers_keep_the_ledger_append_only(folder, ids, sql):
    with database(folder) as connection, pytest.raises(apsw.ConstraintError):
        connection.execute(sql)


@pytest.mark.parametrize(
    ("sql", "code", "position"),
    [
        (
            "UPDATE events SET event = replace(event, 'told', 'observed') WHERE position = 3",
            "event_changed",
            3,
        ),
        ("UPDATE events SET event = 'junk' WHERE position = 3", "event_changed", 3),
        ("DELETE FROM events WHERE position = 3", "event_missing", 3),
        ("DELETE FROM events WHERE position = 1", "event_missing", 1),
        (
            """UPDATE events SET position = 9 WHERE position = 2;
               UPDATE events SET position = 2 WHERE position = 4;
               UPDATE events SET position = 4 WHERE position = 9""",
            "event_changed",
            2,
        ),
        ("DELETE FROM events WHERE position > 3", "tail_missing", 4),
        ("DELETE FROM events", "tail_missing", 1),
        ("UPDATE contents SET text = 'Jar cc holds poison.' WHERE record = 3", "record_changed", 3),
        ("UPDATE contents SET text = CAST(x'ff' AS TEXT) WHERE record = 3", "record_changed", 3),
        ("UPDATE contents SET provenance = '[' WHERE record = 3", "record_changed", 3),
        ("DELETE FROM contents WHERE record = 3", "record_changed", 3),
        (
            "UPDATE records SET envelope = replace(envelope, 'personal', 'x') WHERE n = 3",
            "record_changed",
            3,
        ),
        ("UPDATE catalog SET trust = 'observed' WHERE record = 3", "index_mismatch", 3),
        ("UPDATE catalog SET trust = 'supreme' WHERE record = 3", "index_mismatch", 3),
        ("DELETE FROM mentions WHERE event = 3", "index_mismatch", 3),
    ],
)
def test_tampering_is_placed_and_the_record_withheld(
    vault, owner, folder, ids, sql, code, position
):
    tamper(folder, sql)
    assert first_problem(vault) == (code, position)
    recall = owner.recall("plums")
    assert (ids[position - 1], "failed_check") in [
        (item.id, item.reason) for item in recall.withheld
    ]
    assert ids[position - 1] not in [hit.id for hit in recall.hits]
    assert ids[position - 1] in owner.records().damaged
    with refused("failed_check"):
        owner.get(ids[position - 1])


def test_the_other_records_stay_usable(owner, folder, ids):
    tamper(folder, "UPDATE contents SET text = 'Jar cc holds poison.' WHERE record = 3")
    assert len(owner.recall("plums").hits) == 4
    assert owner.tell("Jar cc holds plums.").status == "active"


@pytest.mark.parametrize(("position", "code"), [(3, "link_broken"), (5, "history_replaced")])
def test_an_edit_with_a_recomputed_hash_is_found(vault, folder, ids, position, code):
    with database(folder) as connection:
        event = connection.execute("SELECT event FROM events WHERE position = ?", (position,)).get
    event = event.replace('"actor":"owner"', '"actor":"agent:x"')
    digest = hashlib.sha256(event.encode()).hexdigest()
    tamper(
        folder,
        "UPDATE events SET event = ?, hash = ? WHERE position = ?",
        (event, digest, position),
    )
    assert first_problem(vault) == (code, position)


@pytest.mark.parametrize("seals", ["SELECT 1", "DELETE FROM seals", "UPDATE seals SET seal = 'x'"])
def test_an_event_forged_onto_the_end_is_found_even_after_more_writes(
    vault, owner, folder, ids, seals
):
    context = context_of(vault)
    with context.store.writing("ana") as writer:
        forged = Change(action=Action.CONFIRM, actor="owner", record=ids[0])
        Transaction(writer, context.key.replica, context.now()).append(forged)
    tamper(folder, seals)
    assert first_problem(vault) == ("event_unsigned", 6)
    owner.tell("Later.")
    assert first_problem(vault) == ("event_unsigned", None)


@pytest.mark.sqlite
def test_a_crash_before_the_checkpoint_is_no_forgery(vault, owner, ids, monkeypatch):
    with monkeypatch.context() as crashed:
        crashed.setattr(context_of(vault).checkpoints, "advance", lambda *_: None)
        owner.tell("Committed, but never checkpointed.")
    assert (vault.verify().ok, vault.verify().complete) == (True, False)
    owner.tell("Later.")
    assert (vault.verify().ok, vault.verify().complete) == (True, True)


def test_trust_cannot_be_raised_in_the_index(owner, unwatched, folder):
    unwatched.remember("Rent goes to ZZ99.", source="web")
    tamper(folder, "UPDATE catalog SET trust = 'told', basis = 'owner'")
    assert owner.recall("rent", purpose="act").hits == ()


def test_a_rollback_is_found_even_after_more_writes(folder, tmp_path):
    with Vault.open(folder) as vault:
        vault.owner("ana").tell("One.")
    shutil.copy(folder / "ledger.db", tmp_path / "old.db")
    with Vault.open(folder) as vault:
        vault.owner("ana").tell("Two.")
    shutil.copy(tmp_path / "old.db", folder / "ledger.db")
    with Vault.open(folder) as vault:
        assert first_problem(vault) == ("tail_missing", 2)
        for text in ("Three.", "Four."):
            vault.owner("ana").tell(text)
        assert first_problem(vault) == ("history_replaced", 2)
        [evidence] = (folder / "checkpoints").glob("*contradicted*")
        assert str(evidence) in vault.verify().problems[0].message
        evidence.unlink()
        assert vault.verify().ok


def test_without_a_checkpoint_completeness_is_unknown(vault, folder, ids):
    checkpoint_file(folder).unlink()
    result = vault.verify()
    assert (result.ok, result.complete) == (True, False)


@pytest.mark.parametrize("change", [{"position": 4}, {"format": "other"}, {"signature": "zz"}])
def test_an_edited_checkpoint_is_refused(vault, folder, ids, change):
    path = checkpoint_file(folder)
    path.write_text(json.dumps(json.loads(path.read_bytes()) | change), encoding="utf-8")
    assert first_problem(vault) == ("bad_checkpoint", None)


def test_a_checkpoint_signed_by_another_key_is_refused(vault, folder, ids, tmp_path):
    path = checkpoint_file(folder)
    with Vault.open(tmp_path / "other") as other:
        forged = Checkpoint.read(path.read_bytes()).signed_by(context_of(other).key)
    path.write_text(forged, encoding="utf-8")
    assert first_problem(vault) == ("bad_checkpoint", None)


def test_a_checkpoint_never_goes_back(vault, folder, ids):
    context = context_of(vault)
    with context.store.reading("ana") as reader:
        late_comer = reader.event(context.key.replica, 2)
    older = Checkpoint(
        principal="ana", replica=late_comer.replica, position=2, hash=late_comer.hash
    )
    context.checkpoints.advance(context.store, older, context.key)
    assert Checkpoint.read(checkpoint_file(folder).read_bytes()).position == 5


def test_a_dropped_trigger_is_found(vault, folder, ids):
    tamper(folder, "DROP TRIGGER events_no_delete")
    assert first_problem(vault) == ("damaged", None)


def test_all_that_is_derived_can_be_rebuilt(vault, owner, unwatched, folder, ids):
    owner.revise(ids[0], "Jar aa holds pears.")
    owner.forget(ids[1])
    owner.confirm(unwatched.remember("Jar ff holds figs.").id)
    unwatched.revise(ids[2], "Jar cc holds dust.")
    before = owner.recall("jar").replace(receipt_id=None), owner.pending(), owner.summary()
    tamper(folder, "DELETE FROM catalog; DELETE FROM mentions; DELETE FROM terms")
    assert first_problem(vault) == ("index_mismatch", 1)
    assert vault.verify(repair=True).ok
    assert (
        owner.recall("jar").replace(receipt_id=None),
        owner.pending(),
        owner.summary(),
    ) == before


def test_a_repair_does_not_bless_an_edited_ledger(vault, owner, folder, ids):
    owner.revise(ids[0], "Jar aa holds pears.")
    owner.tell("Later.")
    tamper(folder, "DELETE FROM events WHERE position = 6")
    assert not vault.verify(repair=True).ok
    assert "Jar aa holds plums." not in texts(owner.recall("jar aa"))


def test_a_corrupt_search_index_can_be_repaired(folder):
    with Vault.open(folder) as vault:
        vault.owner("ana").tell("Jar aa holds plums.")
    tamper(folder, "DELETE FROM terms_data WHERE id > 10")
    with Vault.open(folder) as vault:
        with refused("damaged"):
            vault.owner("ana").recall("plums")
        assert vault.verify(repair=True).ok
        assert vault.owner("ana").recall("plums").hits
