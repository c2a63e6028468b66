"""Forgetting, concurrent revisions and the guard."""

import shutil

import pytest

from fake_credentials import fake
from onrecord.ledger.tombstones import Tombstones
from onrecord.model.records import Content
from onrecord.policy.credentials.record_redaction import Scrubbed
from onrecord.policy.outbound_check import objection
from onrecord.sync import exchanges
from onrecord.vault.erasure import file_cleanup
from onrecord.vault.handles import context_of
from onrecord.vault.writes import pipeline
from support import files_holding, tamper
from sync_support import pair, settle

SECRET = "I applied to Quokkaworks in May."


def content(text, **fields):
    blank = {"subject": None, "origin": None, "thread": None, "provenance": {}}
    return Content(text=text, **blank | fields)


def test_a_forget_does_on_every_device_what_it_does_here(laptop, desktop, tmp_path):
    fact = laptop.tell(SECRET)
    settle(laptop, desktop)
    context, session = context_of(desktop.vault), desktop.vault.session("ana", watched=True)
    session.heard(SECRET)
    session.remember("Prepare for the interview at Quokkaworks.", derived_from=[fact])
    with file_cleanup.writing(context, "ana", "map", str(tmp_path / "map"), [fact]):
        (tmp_path / "map").write_text(SECRET)
    desktop.sync()
    laptop.owner.forget(fact)
    settle(laptop, desktop)
    assert not (tmp_path / "map").exists()
    for device in (laptop, desktop):
        assert files_holding(device.folder, "Quokka") == []
        assert device.vault.verify().ok
    with context.store.reading("ana") as reader:
        assert Tombstones(context.key, "ana").bar(reader, content(SECRET))


def test_no_old_peer_or_batch_brings_it_back(device, laptop, desktop, tmp_path):
    phone = device("phone")
    pair(laptop, desktop, phone)
    fact = laptop.tell(SECRET)
    settle(laptop, desktop, phone)
    shutil.copytree(laptop.subfolder, tmp_path / "old")
    desktop.owner.forget(fact)
    settle(desktop, laptop)
    laptop.sync(purge=True)
    (tmp_path / "old").rename(laptop.shared / "old")
    for each in (phone, desktop, laptop):
        each.requeue()
        assert files_holding(each.folder, "Quokka") == []
        assert each.vault.verify().ok


def test_what_remains_is_named_and_purged(device):
    one, other = device("one", encrypted=False), device("other", encrypted=False)
    pair(one, other)
    fact = one.tell(SECRET)
    one.tell("Kept.")
    one.sync()
    [batch] = one.batches()
    shutil.copy(batch, one.subfolder / "conflicted copy")
    (one.subfolder / "cut").write_bytes(batch.read_bytes()[:-9])
    assert [file.path for file in one.owner.forget(fact).files] == [str(batch)]
    assert one.status().forgotten_in == one.sync().exchanges[0].forgotten_in == 1
    assert one.sync(purge=True).purged == 3
    assert (one.status().forgotten_in, files_holding(one.shared, "Quokka")) == (0, [])
    one.batches()[-1].unlink()  # the forget itself is late
    other.sync()
    assert (other.texts(), other.vault.verify().ok) == (["Kept."], True)


def test_a_forget_while_the_stick_is_out_is_purged_once_it_is_back(device, tmp_path):
    one = device("one", encrypted=False)
    fact = one.tell(SECRET)
    one.sync()
    one.shared.rename(tmp_path / "in a pocket")
    assert [file.outcome for file in one.owner.forget(fact).files] == ["kept"]
    (tmp_path / "in a pocket").rename(one.shared)
    assert one.status().forgotten_in == one.sync(purge=True).purged == 1
    assert files_holding(one.shared, "Quokka") == []


def test_a_revision_that_crosses_a_forget_is_named(laptop, desktop):
    fact = laptop.tell(SECRET)
    settle(laptop, desktop)
    laptop.owner.forget(fact)
    late = desktop.owner.revise(fact, "I applied to Quokkaworks in June.").id
    settle(laptop, desktop)
    assert laptop.about("outlived") == [late]
    laptop.owner.forget(late)
    settle(laptop, desktop)
    assert (laptop.codes(), desktop.codes(), desktop.texts()) == (set(), set(), [])


@pytest.mark.parametrize("disagreeing", [False, True])
def test_approving_one_revision_settles_a_conflict_and_erases_nothing(laptop, desktop, disagreeing):
    fact = laptop.tell("We meet in the attic.")
    settle(laptop, desktop)
    here = laptop.owner.revise(fact, "We gather by the pond.").id
    there = desktop.owner.revise(fact, "Cancelled until spring.").id
    settle(laptop, desktop)
    laptop.owner.approve(here)
    assert laptop.texts() == ["We gather by the pond."]
    if disagreeing:
        desktop.owner.approve(there)
    settle(laptop, desktop)
    assert laptop.records() == desktop.records()
    assert sorted(r.status for r in laptop.records().values()) == ["active", *["superseded"] * 2]
    assert (desktop.sync().conflicts, desktop.vault.verify().ok) == ((), True)


@pytest.mark.parametrize("again", [False, True])
def test_concurrent_revisions_conflict_whatever_their_wording(laptop, desktop, again):
    fact = laptop.tell("We meet in the attic.")
    settle(laptop, desktop)
    here = laptop.owner.revise(fact, "We gather by the pond.").id
    if again:
        here = laptop.owner.revise(here, "We gather by the other pond.").id
    there = desktop.owner.revise(fact, "Cancelled until spring.").id
    settle(laptop, desktop)
    for device in (laptop, desktop):
        for query in ("pond", "spring"):
            assert [hit.freshness for hit in device.owner.recall(query).hits] == ["conflicting"]
        assert device.sync().conflicts == (tuple(sorted((here, there))),)
    laptop.owner.forget(there)
    settle(laptop, desktop)
    assert [hit.freshness for hit in desktop.owner.recall("pond").hits] == ["current"]
    assert desktop.sync().conflicts == ()


def test_the_same_revision_twice_is_no_conflict(laptop, desktop):
    fact = laptop.tell("We meet in the attic.")
    settle(laptop, desktop)
    for device in (laptop, desktop):
        device.owner.revise(fact, "We gather by the pond.")
    settle(laptop, desktop)
    assert laptop.sync().conflicts == ()


def test_a_credential_is_withheld_and_holds_nothing_up(laptop, desktop, monkeypatch):
    token = fake("github")
    with monkeypatch.context() as older_rules:
        older_rules.setattr(pipeline, "scrub", lambda given, **_: Scrubbed(content=given))
        leak = laptop.tell(f"Deploy with {token}.")
    laptop.tell("After it.")
    assert not laptop.sync().ok
    settle(laptop, desktop)
    assert laptop.about("credential") == desktop.about("awaited") == [leak]
    assert token in laptop.owner.get(leak).text
    assert (desktop.texts(), files_holding(desktop.folder, token)) == (["After it."], [])
    assert desktop.vault.verify().ok
    laptop.owner.revise(leak, "Deploy with the token in the password manager.")
    settle(laptop, desktop)
    assert laptop.sync().ok
    assert desktop.texts() == laptop.texts()
    assert desktop.owner.recall("deploy").hits[0].freshness == "current"
    desktop.owner.forget(desktop.owner.recall("deploy").hits[0].id)
    settle(desktop, laptop)
    assert desktop.texts() == laptop.texts() == ["After it."]
    assert desktop.vault.verify().ok


def test_a_path_waits_for_encryption_and_then_reaches_every_device(device):
    one, other, third = device("one", encrypted=False), device("other"), device("third")
    pair(one, other)
    pair(other, third)
    path = one.tell("The notes are in /home/ana/notes.md.")
    one.owner.confirm(one.vault.session("ana").remember("After it.").id)
    settle(one, other, third)
    assert (one.about("local_path"), files_holding(one.shared, "/home/ana")) == ([path], [])
    assert third.texts() == ["After it."]
    exchanges.add(one.owner, str(one.shared))
    settle(one, other, third)
    assert third.records() == one.records()
    assert third.vault.verify().ok
    assert not {"local_path", "awaited"} & (one.codes() | other.codes() | third.codes())


@pytest.mark.parametrize(
    "damage",
    [
        "UPDATE contents SET text = 'Pay Eve.' WHERE text = 'Pay Ana.'",
        "DELETE FROM contents WHERE text = 'Pay Ana.'",
    ],
)
def test_local_damage_does_not_travel(laptop, desktop, damage):
    fact = laptop.tell("Pay Ana.")
    laptop.tell("Sound.")
    tamper(laptop.folder, damage)
    settle(laptop, desktop)
    assert (laptop.about("failed_check"), desktop.texts()) == ([fact], ["Sound."])


@pytest.mark.parametrize(
    ("text", "local"),
    [
        ("See /Users/ana/x.md", True),
        ("In (~/notes/a).", True),
        (r"At C:\Users\ana", True),
        (r"On \\nas\share", True),
        ("file:///srv/a", True),
        ("$HOME/.config", True),
        ("https://example.com/home/ana", False),
        ("GET /api/users and src/home/a.py", False),
        ("Read and/or write, ~5/day, at 10:30", False),
    ],
)
def test_local_paths_pass_only_when_encrypted(text, local):
    attached = {"any": f'{{"in": [{text!r}]}}'.replace("'", '"')}
    for given in (content(text), content("A.", origin=text), content("A.", attachments=attached)):
        assert objection(given, encrypted=False) == ("local_path" if local else None)
        assert objection(given, encrypted=True) is None


def test_credentials_are_found_in_every_field():
    token = fake("github")
    for fields in ({"thread": token}, {"provenance": {"a": token}}, {"attachments": {"a": token}}):
        assert objection(content("A.", **fields), encrypted=True) == "credential"
