import random
import re
import string

import pytest

from onrecord import Vault
from onrecord.search.terms import index_terms
from onrecord.store.codes import Codebook
from support import database, files_holding, output_of, python, refused, tamper, texts


def test_earlier_versions_and_all_that_was_derived_go_too(vault, owner, clean, folder):
    first = owner.tell("I applied to Quokkaworks.").id
    note = clean.remember("Draft a letter for Quokkaworks.", derived_from=[first]).id
    deeper = clean.remember("The Quokkaworks letter is short.", derived_from=[note]).id
    current = owner.revise(first, "I interviewed at Quokkaworks.").id
    owner.tell("I like my job.")
    erasure = owner.forget(current)
    assert {item.id: item.relation for item in erasure.records} == {
        current: "target",
        first: "earlier_version",
        note: "derived",
        deeper: "derived",
    }
    assert (erasure.status, erasure.count) == ("erased", 4)
    assert "Quokka" not in repr(erasure)
    assert files_holding(folder, "Quokka") == []
    assert owner.summary().by_status == {"active": 1, "forgotten": 4}
    assert vault.verify().ok


def test_every_field_and_the_session_scratch_are_erased(owner, clean, folder):
    clean.heard("Tomorrow I see Quokkaworks about a job.")
    clean.heard("I prefer tabs.")
    clean.saw("Careers.", source="web", origin="https://quokkaworks.example")
    labels = {
        "subject": "quokka job",
        "thread": "quokka chat",
        "origin": "https://quokkaworks.example",
    }
    outcome = clean.remember("Quokkaworks pays well.", provenance={"task_ref": "quokka"}, **labels)
    assert owner.forget(outcome.id).scratch == 2
    assert files_holding(folder, "quokka") == []
    assert clean.remember("I prefer tabs.").trust == "told"


def test_the_index_keeps_no_trace(owner, folder):
    outcome = owner.tell("Quokkaworks", subject="employer")
    with database(folder) as connection:
        codes = Codebook(connection.execute("SELECT key FROM index_key").get, "ana")
        salt = connection.execute("SELECT salt FROM contents").get
    traces = [
        *codes.terms(index_terms("Quokkaworks")),
        codes.phrase("quokkaworks"),
        codes.phrase("employer"),
        salt,
    ]
    assert all(files_holding(folder, trace) for trace in traces)
    owner.forget(outcome.id)
    assert not any(files_holding(folder, trace) for trace in traces)


@pytest.mark.slow
def test_no_marker_survives_among_many_records(folder):
    rng = random.Random(7)
    markers = ["zq" + "".join(rng.choices(string.ascii_lowercase, k=10)) for _ in range(600)]
    with Vault.open(folder) as vault:
        notes = ({"text": f"{marker} " * rng.choice([1, 5, 40, 900])} for marker in markers)
        outcomes = vault.session("ana").remember_many(notes)
        doomed = rng.sample(range(600), 250)
        for index in doomed:
            vault.owner("ana").forget(outcomes[index].id)
    stored = b"".join(path.read_bytes() for path in folder.rglob("*") if path.is_file())
    found = {marker.decode() for marker in re.findall(rb"zq[a-z]{10}", stored)}
    assert found & set(markers) == set(markers) - {markers[index] for index in doomed}


def test_a_preview_shows_the_texts_and_erases_nothing(owner):
    fact = owner.tell("I applied to Quokkaworks.").id
    preview = owner.forget(fact, preview=True)
    assert (preview.status, preview.records[0].text) == ("preview", "I applied to Quokkaworks.")
    assert owner.get(fact).status == "active"


def test_nothing_goes_that_the_preview_did_not_show(owner, clean):
    fact = owner.tell("I applied to Quokkaworks.").id
    preview = owner.forget(fact, preview=True)
    clean.remember("Draft a letter.", derived_from=[fact])
    with refused("changed"):
        owner.forget(fact, shown=preview)
    assert owner.summary().records == 2


def test_forgetting_a_held_revision_leaves_the_fact(owner, unwatched):
    fact = owner.tell("Rent goes to ZZ11.").id
    assert owner.forget(unwatched.revise(fact, "Rent goes to ZZ99.").id).count == 1
    assert texts(owner.recall("rent")) == ["Rent goes to ZZ11."]


def test_later_versions_and_separate_copies_stay_and_are_named(owner):
    old = owner.tell("Rent goes to ZZ11.", pack="home").id
    copy = owner.tell("Rent goes to ZZ11.", pack="money").id
    new = owner.revise(old, "Rent goes to ZZ22.").id
    erasure = owner.forget(old)
    assert (erasure.count, set(erasure.remaining)) == (1, {copy, new})


def test_a_forgotten_record_is_gone_for_every_purpose_but_the_audit(owner, clean):
    fact = owner.tell("I applied to Quokkaworks.", at="2024-01-01").id
    owner.forget(fact)
    for attempt in (owner.get, owner.forget, owner.confirm, clean.get):
        with refused("not_found"):
            attempt(fact)
    assert owner.recall("Quokkaworks", as_of="2025-01-01").hits == ()
    assert [entry.action for entry in owner.audit(record=fact)] == ["forget", "write"]
    assert owner.tell("I applied to Quokkaworks.").status == "active"


def test_a_damaged_record_can_still_be_erased(owner, folder):
    fact = owner.tell("I applied to Quokkaworks.").id
    tamper(folder, "UPDATE events SET event = 'junk'")
    assert owner.forget(fact).status == "erased"
    assert files_holding(folder, "Quokka") == []


def test_a_reader_makes_it_pending_and_the_next_use_finishes(owner, folder):
    fact = owner.tell("I applied to Quokkaworks.").id
    with database(folder) as reader:
        reader.execute("BEGIN; SELECT count(*) FROM events").fetchall()
        assert owner.forget(fact).status == "pending"
        assert owner.summary().erasure_pending
        assert owner.recall("Quokkaworks").hits == ()
        assert owner.tell("Writers are not held up.").status == "active"
        assert files_holding(folder, "Quokka")
        reader.execute("COMMIT")
    owner.recall("anything")
    assert files_holding(folder, "Quokka") == []
    assert not owner.summary().erasure_pending


_DIE_BEFORE_CHECKPOINT = """
import os, sys
from onrecord import Vault
from onrecord.vault.context import Context
owner = Vault.open(sys.argv[1]).owner("ana")
fact = owner.tell("I applied to Quokkaworks.").id
Context.finish_erasure = lambda _: os._exit(0)
owner.forget(fact)
"""


def test_the_next_open_finishes_after_a_crash(folder):
    output_of(python(_DIE_BEFORE_CHECKPOINT, folder))
    assert files_holding(folder, "Quokka")
    with Vault.open(folder):
        assert files_holding(folder, "Quokka") == []


def test_a_held_revision_is_named_as_staying(owner, unwatched):
    fact = owner.tell("Rent goes to ZZ11.").id
    held = unwatched.revise(fact, "Rent goes to ZZ99.").id
    assert owner.forget(fact).remaining == (held,)


def test_a_source_that_is_named_by_a_repeat_counts_but_cannot_tie_a_better_record(owner, unwatched):
    source = owner.tell("I applied to Quokkaworks.").id
    owner.tell("I like my job.")
    unwatched.remember("Summary: a job hunt.")
    for text in ("Summary: a job hunt.", "I like my job."):
        unwatched.remember(text, derived_from=[source])
    assert owner.forget(source).count == 2
    assert texts(owner.recall("job")) == ["I like my job."]


def test_scratch_with_the_word_inside_another_goes_too(owner, clean, folder):
    clean.heard("Look at quokkaworks_old.example, please.")
    clean.saw("Staff.", source="web", origin="https://www.quokkaworks.example/staff")
    owner.forget(owner.tell("Ana joined Quokkaworks.").id)
    assert files_holding(folder, "quokkaworks") == []
