"""An undone decision leaves no effect, on this device or another."""

import pytest

from onrecord import Vault
from onrecord.admin.undo import undo
from onrecord.policy import fold
from onrecord.store.sqlite import schema
from support import refused, texts
from sync_support import Devices, pair, settle

ACME, ZORBLAT = "Rent goes to account ZZ11.", "Rent goes to account ZZ99."


@pytest.fixture
def held(owner, unwatched):
    owner.tell(ACME, pinned=True)
    return unwatched.remember(ZORBLAT).id


def test_decisions_are_undone_from_the_last_to_the_first(vault, owner, held):
    before = []
    for decide in (owner.reject, owner.approve, owner.confirm):
        before.append(owner.get(held))
        decide(held)
    for record in reversed(before):
        undo(owner, [held])
        assert owner.get(held) == record
    with refused("not_found"):
        undo(owner, [held])
    assert texts(owner.recall("rent", purpose="act")) == [ACME]
    assert [entry.action for entry in owner.audit(record=held)].count("undo") == 3
    assert vault.verify().ok
    assert vault.verify(repair=True).ok
    assert owner.confirm(held).pinned


def test_a_decision_that_a_later_one_has_built_on_stays(owner, held, unwatched):
    owner.confirm(held)
    later = owner.confirm(unwatched.remember("Rent goes to account ZZ44.").id).id
    with refused("not_found"):
        undo(owner, [held])
    undo(owner, [later])
    undo(owner, [held])
    assert texts(owner.recall("rent", purpose="act")) == [ACME]


def test_an_agent_cannot_keep_a_decision_from_being_undone(owner, held, unwatched):
    owner.confirm(held)
    unwatched.request_forget(held)
    assert undo(owner, [held])[0].trust == "reported"


def test_what_was_derived_on_the_strength_of_it_is_held(owner, held, clean):
    owner.confirm(held)
    derived = clean.remember("So the landlord banks abroad.", derived_from=[held])
    assert derived.trust == "observed"
    undo(owner, [held])
    assert owner.get(derived.id).status == "quarantined"


def test_a_claim_is_old_again_and_a_receipt_stays_as_it_was(owner, unwatched):
    claim = unwatched.remember("The order is still pending.", at="2020-01-01").id
    owner.confirm(claim)
    recall = owner.recall("order", purpose="act")
    receipt = owner.receipt(recall.receipt_id)
    undo(owner, [claim])
    assert owner.get(claim).stale_because
    assert owner.receipt(recall.receipt_id) == receipt


def test_an_undo_travels(tmp_path):
    with Devices(tmp_path) as device:
        laptop, desktop = device("laptop"), device("desktop")
        pair(laptop, desktop)
        laptop.owner.tell(ACME, pinned=True)
        held = laptop.vault.session("ana").remember(ZORBLAT).id
        laptop.owner.confirm(held)
        settle(laptop, desktop)
        undo(desktop.owner, [held])
        settle(desktop, laptop)
        assert [(r.status, r.trust) for r in laptop.owner.pending()] == [("review", "reported")]


def test_a_release_that_knows_no_undo_holds_the_record(owner, held, monkeypatch):
    owner.confirm(held)
    monkeypatch.setattr(fold, "_decision_of", lambda event: event.order)
    assert undo(owner, [held])[0].status == "quarantined"
    assert texts(owner.recall("rent", purpose="act")) == [ACME]


@pytest.mark.sqlite
def test_and_the_upgrade_from_that_release_applies_the_undo(
    vault, folder, owner, held, monkeypatch
):
    owner.confirm(held)
    with monkeypatch.context() as old:
        old.setattr(fold, "_decision_of", lambda event: event.order)
        undo(owner, [held])
    vault.close()
    later = schema.LEDGER.replace(migrations=(*schema.LEDGER.migrations, "SELECT 1;"))
    monkeypatch.setattr(schema, "LEDGER", later)
    with Vault.open(folder) as upgraded:
        assert [(r.status, r.trust) for r in upgraded.owner("ana").pending()] == [
            ("review", "reported")
        ]
        assert upgraded.verify().ok
