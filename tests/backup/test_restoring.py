"""What a restored vault has of the old one, and what it must not have."""

import gzip
import json
import shutil
import threading
import zipfile
from pathlib import Path

import pytest

from onrecord import Status, Trust, Vault
from onrecord.backup import backup_restore, chunks
from onrecord.backup.backup_restore import restore
from onrecord.backup.backup_writer import take_backup
from onrecord.uamp import key_documents
from onrecord.vault.handles import context_of
from onrecord.vault.integrity import replication
from onrecord.vault.integrity.bulk_update import BulkUpdate
from support import files_holding, refused, texts
from uamp_support import Signer, accept, bring, bundle, everything, export, record, standings, trust

BO = Signer("bo")
KILN = record("The kiln is fired on Mondays.")
GLAZE = record("The glaze needs two coats.", ("derived_from", KILN))
CODE = "The shed is behind the quince tree."


def recalls(vault, *queries, principal="ana"):
    owner = vault.owner(principal)
    return [
        owner.recall(query, purpose=purpose).replace(receipt_id=None)
        for query in queries
        for purpose in ("answer", "act")
    ]


def unpacked(backup):
    with zipfile.ZipFile(backup) as archive:
        parts = {name: archive.read(name) for name in archive.namelist()}
    return b"".join(
        gzip.decompress(d) if n.endswith(".gz") else d for n, d in parts.items()
    ).decode()


def lose(vault, folder):
    vault.close()
    shutil.rmtree(folder)


def entries(vault):
    with context_of(vault).store.reading("ana") as reader:
        return list(replication.entries(reader))


def told_again(owner, text, tmp_path):
    """Whether an import brings the text in."""
    accept(owner, bundle(tmp_path / "again.ndjson", record(text)))
    return text in [item.text for item in everything(owner)]


def test_all_of_a_memory_comes_back(
    vault, owner, clean, exposed, folder, tmp_path, back_up, restored
):
    jars = [owner.tell(f"Jar {name} holds plums.").id for name in ("aa", "bb", "cc", "dd")]
    owner.revise(jars[0], "Jar aa holds pears.", pinned=True)
    owner.forget(jars[1])
    owner.confirm(exposed.remember("Jar ee holds figs.", pack="pantry").id)
    exposed.revise(jars[2], "Jar cc holds dust.")
    clean.remember("Jar ff is cracked\u2028at the rim.", derived_from=[jars[3]])
    owner.revoke("browser", "pantry")
    trust(owner, BO.document, tmp_path)
    bring(owner, BO.share(tmp_path / "share", KILN, GLAZE))
    vault.owner("ben").tell("Ben's jar is blue.")
    (folder / "settings.toml").write_text("exclude = ['swordfish']\n", encoding="utf-16")

    def state(each):
        ana = each.owner("ana")
        found = recalls(each, "jar", "kiln glaze"), recalls(each, "jar", principal="ben")
        agent = texts(each.session("ana", agent="browser").recall("figs"))
        return found, agent, everything(ana), ana.pending(), ana.rights()

    before, old_key, backup = state(vault), context_of(vault).key.id, back_up()
    lose(vault, folder)
    new, result = restored(backup)
    assert state(new) == before
    assert new.verify().complete
    assert new.verify(repair=True).ok
    assert state(new) == before
    assert (result.principals, result.signed_by) == (("ana", "ben"), old_key)
    assert [caveat.code for caveat in result.caveats] == ["trust_unchecked"]
    ana = new.owner("ana")
    assert {key.key_id: key.own_device for key in key_documents.enrolled(ana)} == {
        BO.id: False,
        old_key: True,
    }
    assert ana.tell("About swordfish.").status is Status.REJECTED
    bring(ana, tmp_path / "share")
    assert everything(ana) == before[2]
    assert BO.proof(GLAZE)["signature"] in export(ana, tmp_path / "out", signed=True).read_text(
        "utf-8"
    )


def test_a_backup_of_the_first_format_restores(restored):
    """Never write this file again: people's backups are as old as it is."""
    owner = restored(Path(__file__).with_name("format-1.backup"))[0].owner("ana")
    assert standings(owner) == {
        "The gate is green.": (Status.SUPERSEDED, Trust.TOLD),
        "The gate is blue.": (Status.ACTIVE, Trust.TOLD),
        KILN["text"]: (Status.ACTIVE, Trust.REPORTED),
        GLAZE["text"]: (Status.ACTIVE, Trust.REPORTED),
    }
    assert [right.agent for right in owner.rights()] == ["browser"]


def test_a_backup_taken_during_writes_restores_to_the_same_recalls(
    vault, owner, back_up, restored, monkeypatch
):
    """Between any two chunks another thread revises, forgets and adds."""
    ids = [owner.tell(f"Crate {n} holds {n * 7} apples.", subject=f"c{n}").id for n in range(12)]
    before, pack, later = recalls(vault, "crate apples", "crate 3"), chunks.pack, []

    def write():
        later.append(owner.revise(ids.pop(), f"That crate holds {len(ids)} pears."))
        owner.forget(ids.pop())
        owner.tell(f"Crate {100 + len(ids)} is new.")

    def pack_slowly(data):
        (thread := threading.Thread(target=write)).start()
        thread.join()
        return pack(data)

    with monkeypatch.context() as patch:
        patch.setattr(chunks, "LINES", 3)
        patch.setattr(chunks, "pack", pack_slowly)
        patch.setattr("onrecord.backup.memory_copy.BATCH_RECORDS", 2)
        patch.setattr("onrecord.backup.memory_copy.in_batches", lambda items: ([i] for i in items))
        backup = back_up()
    assert len(later) == 4
    assert recalls(vault, "crate apples", "crate 3") != before
    monkeypatch.setattr(backup_restore.LaterChanges, "ask_nearby", lambda *_: None)
    assert recalls(restored(backup)[0], "crate apples", "crate 3") == before


def test_a_backup_holds_no_key_no_scratch_no_index_and_nothing_forgotten(
    vault, owner, clean, folder, back_up
):
    owner.tell("The gate is green.")
    owner.forget(owner.tell(CODE).id)
    clean.heard("My neighbour keeps alpacas.")
    with context_of(vault).store.reading("ana") as reader:
        codes = reader.codes(["gate", "green"])
    seed = json.loads((folder / "device-key.json").read_bytes())["seed"]
    content = unpacked(back_up())
    assert "The gate is green." in content
    assert not [each for each in (seed, "quince", "alpacas", *codes) if each in content]


def test_an_import_under_way_is_left_out(owner, tmp_path, back_up, restored, monkeypatch):
    taken, commit = [], BulkUpdate.run
    monkeypatch.setattr(BulkUpdate, "run", lambda *a: (taken.append(back_up()), commit(*a))[1])
    accept(owner, bundle(tmp_path / "bundle", KILN, GLAZE))
    assert "kiln" not in unpacked(taken[0])
    assert everything(restored(taken[0])[0].owner("ana")) == ()


def test_both_vaults_can_be_written_on_and_still_merge(vault, owner, back_up, restored):
    owner.tell("Before the backup.")
    new, result = restored(back_up())
    owner.tell("On the old one.")
    new.owner("ana").tell("On the new one.")
    assert result.key_id == context_of(new).key.id != context_of(vault).key.id
    replication.absorb(context_of(vault), "ana", entries(new))
    replication.absorb(context_of(new), "ana", entries(vault))
    assert len(everything(owner)) == 3
    assert everything(owner) == everything(new.owner("ana"))


def test_a_restored_vault_can_be_backed_up_and_restored(owner, back_up, restored):
    owner.tell("First.")
    second, _ = restored(back_up())
    second.owner("ana").tell("Second.")
    third, _ = restored(back_up(of=second))
    assert everything(third.owner("ana")) == everything(second.owner("ana"))
    assert third.verify().complete


def test_a_copied_vault_is_reported_as_a_fork(folder, tmp_path, restored):
    def take(opened, place):
        return take_backup(context_of(opened), str(place), chunked=True).backup

    def tell_and_back_up(where, text):
        with Vault.open(where) as opened:
            opened.owner("ana").tell(text)
            return take(opened, tmp_path / text)

    tell_and_back_up(folder, "shared")
    shutil.copytree(folder, tmp_path / "copy")
    left, right = tell_and_back_up(folder, "left"), tell_and_back_up(tmp_path / "copy", "right")
    with Vault.open(folder) as opened, refused("other_history"):
        take(opened, right)
    assert [c.code for c in restored(right, trust_from=str(folder))[1].caveats] == ["fork"]
    for backup, text in ((left, "left"), (right, "right")):
        assert texts(restored(backup)[0].owner("ana").recall(text)) == [text]


@pytest.mark.parametrize("moved", [False, True])
def test_what_was_revoked_or_forgotten_since_stays_so(
    vault, owner, unwatched, folder, tmp_path, back_up, restored, moved
):
    trust(owner, BO.document, tmp_path)
    bring(owner, BO.share(tmp_path / "share", KILN))
    unwatched.remember("Mondays are hot in the studio.", derived_from=[everything(owner)[0].id])
    owner.forget(owner.tell(early := "The key is under the third flowerpot.").id)
    unwatched.remember("Quinces hide the shed.", derived_from=[secret := owner.tell(CODE).id])
    backup = back_up()
    key_documents.revoke(owner, BO.id)
    owner.forget(secret)
    expected = [(item.id, item.status) for item in everything(owner)]
    vault.close()
    old = folder.rename(tmp_path / "moved") if moved else folder
    new, result = restored(backup, trust_from=str(old) if moved else None)
    ana = new.owner("ana")
    assert [(item.id, item.status) for item in everything(ana)] == expected
    assert (result.revoked, result.quarantined, result.forgotten) == ((BO.id,), 2, 2)
    assert (result.checked_against, result.caveats) == ((str(old),), ())
    assert files_holding(result.vault, "quince") == []
    assert not told_again(ana, CODE, tmp_path)
    assert not told_again(ana, early, tmp_path)
    assert told_again(ana, "Something else entirely.", tmp_path)
    with refused("key_revoked"):
        trust(ana, BO.document, tmp_path)


def test_a_key_can_be_revoked_after_the_old_vault_is_gone(owner, tmp_path, back_up, restored):
    trust(owner, BO.document, tmp_path)
    bring(owner, BO.share(tmp_path / "share", KILN))
    new, _ = restored(back_up())
    assert key_documents.revoke(new.owner("ana"), BO.id).withdrawn == 1
    assert new.verify().ok
    again, result = restored(back_up(of=new))
    assert [item.status for item in everything(again.owner("ana"))] == [Status.QUARANTINED]
    assert result.revoked == ()


def test_another_device_judges_the_key_that_signed_the_backup(owner, tmp_path, back_up, restored):
    owner.tell(CODE)
    backup, place = back_up(), str(tmp_path / "desktop")

    def standing():
        [item] = everything(restored(backup, trust_from=place)[0].owner("ana"))
        return item.status, item.trust

    with refused("not_found"):
        standing()
    with Vault.open(place) as desktop:
        with refused("unknown_signer"):
            standing()
        key = trust(desktop.owner("ana"), key_documents.own_document(owner), tmp_path)
        assert standing() == (Status.ACTIVE, Trust.REPORTED)
        trust(desktop.owner("ana"), key_documents.own_document(owner), tmp_path, own_device=True)
        assert standing() == (Status.ACTIVE, Trust.TOLD)
        key_documents.revoke(desktop.owner("ana"), key.key_id)
        assert standing() == (Status.QUARANTINED, Trust.REPORTED)


def test_a_damaged_old_vault_is_named_and_left_alone(
    vault, owner, folder, tmp_path, back_up, restored
):
    owner.forget(owner.tell(CODE).id)
    backup = back_up()
    vault.close()
    (folder / "ledger.db").write_bytes(b"rubbish" * 999)
    with refused("vault_exists"):
        restore(str(folder), backup)
    with refused("damaged"):
        restored(backup, trust_from=str(folder))
    new, result = restored(backup)
    assert [caveat.code for caveat in result.caveats] == ["unreadable", "trust_unchecked"]
    assert not told_again(new.owner("ana"), CODE, tmp_path)
    assert (folder / "ledger.db").read_bytes() == b"rubbish" * 999


def test_a_restore_never_overwrites_or_takes_the_old_key(vault, owner, folder, tmp_path, back_up):
    owner.tell(CODE)
    backup, new = back_up(), tmp_path / "new"
    with refused("vault_exists"):
        restore(str(folder), backup)
    new.mkdir(0o700)
    shutil.copy(folder / "device-key.json", new)
    with refused("old_key"):
        restore(str(new), backup)
    (new / "device-key.json").unlink()
    assert restore(str(new), backup).records == 1
    with refused("vault_exists"):
        restore(str(new), backup)


def test_an_interrupted_restore_goes_on(vault, tmp_path, back_up, monkeypatch):
    for name in ("ana", "ben"):
        vault.owner(name).tell(f"This is {name}.")
    backup, new, write = back_up(), str(tmp_path / "new"), backup_restore.write_items

    def fail_at_ben(transaction, *rest):
        write(transaction, *rest)
        if transaction.store.principal == "ben":
            raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):  # noqa: PT012
        patch.setattr(backup_restore, "write_items", fail_at_ben)
        restore(new, backup)
    assert restore(new, backup).principals == ("ben",)
    with Vault.open(new) as opened:
        assert (opened.verify().ok, opened.verify().records) == (True, 2)


def test_citations_are_still_checked(vault, tmp_path, back_up, restored):
    (tmp_path / "work").mkdir()
    (cited := tmp_path / "work" / "ports.md").write_text("The port is 81.\n", encoding="utf-8")
    vault.owner("ana", workspace=cited.parent).tell("The port is 81.", cites=["ports.md"])
    new, _ = restored(back_up())
    assert texts(new.owner("ana").recall("port", purpose="act")) == ["The port is 81."]
    cited.write_text("The port is 82.\n", encoding="utf-8")
    assert texts(new.owner("ana").recall("port", purpose="act")) == []


def test_forget_names_the_backups_that_hold_the_record(owner, tmp_path, back_up, restored):
    def named(who, record_id):
        return [(file.path, file.outcome) for file in who.forget(record_id).files]

    gate, first = owner.tell("The gate is green.").id, back_up()
    code, second = owner.tell(CODE).id, back_up()
    (disk := tmp_path / "disk").mkdir()
    unplugged = back_up(disk / "a.backup")
    Path(unplugged).unlink()
    assert named(restored(second)[0].owner("ana"), code) == [(second, "kept")]
    assert named(owner, owner.tell("Written since.").id) == []
    assert named(owner, code) == [(second, "kept"), (unplugged, "kept")]
    assert CODE in unpacked(second)
    Path(first).unlink()
    assert named(owner, gate) == [(first, "missing"), (second, "kept"), (unplugged, "kept")]


def test_the_register_does_not_grow_with_the_records_in_a_backup(vault, owner, back_up):
    for n in range(5):
        owner.tell(f"Jar {n} holds plums.")
    backup = back_up()
    with context_of(vault).store.reading("ana") as reader:
        assert len(reader.records_in_file(backup)) == 2
