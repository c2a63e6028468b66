from onrecord import Vault
from onrecord.ledger import declarations
from onrecord.vault.handles import context_of
from onrecord.vault.integrity import replication


def declare(vault, *declaration):
    with context_of(vault).transaction("ana") as transaction:
        declarations.declare(transaction, *declaration)


def in_force(vault, topic, principal="ana"):
    with context_of(vault).store.reading(principal) as reader:
        return {name: e.change.value for name, e in declarations.declared(reader, topic).items()}


def test_the_latest_holds_and_survives_a_rebuild(vault):
    for name, value in (("a", "1"), ("b", "1"), ("a", "2"), ("b", "")):
        declare(vault, "colour", name, value)
    declare(vault, "size", "a", "3")
    assert vault.verify().ok
    assert vault.verify(repair=True).ok
    assert in_force(vault, "colour") == {"a": "2"}
    assert in_force(vault, "colour", "bo") == {}


def test_the_audit_of_a_record_shows_what_concerns_it(vault, owner):
    tea = owner.tell("I drink oolong.")
    declare(vault, "artifact", "personal", "cache", [tea.id])
    entry = owner.audit(record=tea.id)[0]
    assert (entry.action, entry.records) == ("declare", (tea.id,))
    assert entry.detail == "artifact, personal, cache"


def test_replicas_agree(vault, tmp_path):
    with Vault.open(tmp_path / "other") as other:
        declare(vault, "colour", "a", "1")
        declare(other, "colour", "a", "2")
        for sender, receiver in ((vault, other), (other, vault)):
            with context_of(sender).store.reading("ana") as reader:
                entries = list(replication.entries(reader))
            replication.absorb(context_of(receiver), "ana", entries)
        assert in_force(vault, "colour") == in_force(other, "colour") != {}
