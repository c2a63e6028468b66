from onrecord.model.results import to_json
from support import files_holding


def test_every_read_and_write_is_audited_without_text(owner, clean, unwatched, folder):
    fact = owner.tell("Rent goes to Zebrabank.").id
    planted = unwatched.remember("Rent is late.").id
    unwatched.remember("Rent is late.")
    unwatched.revise("0" * 64, "Nothing.")
    clean.recall("rent xylophonequery", purpose="act")
    clean.get(fact)
    owner.records()
    entries = owner.audit()
    assert [(entry.actor, entry.action) for entry in reversed(entries)] == [
        ("owner", "write"),
        ("agent:plain", "write"),
        ("agent:plain", "repeat"),
        ("agent:plain", "refuse"),
        ("agent:assistant", "recall"),
        ("agent:assistant", "get"),
        ("owner", "list"),
    ]
    assert (entries[2].records, entries[2].withheld, entries[2].detail) == (
        (fact,),
        (planted,),
        "act",
    )
    assert "Zebrabank" not in str(to_json(entries))
    assert files_holding(folder, "xylophonequery") == []


def test_the_audit_narrows_by_record_agent_and_principal(vault, owner, clean, unwatched):
    fact = owner.tell("Rent goes to Zebrabank.").id
    unwatched.remember("Something else.")
    clean.recall("rent")
    assert [entry.action for entry in owner.audit(record=fact)] == ["recall", "write"]
    assert [entry.action for entry in owner.audit(agent="plain")] == ["write"]
    assert len(owner.audit(limit=1)) == 1
    assert vault.owner("bo").audit() == []


def test_an_agent_cannot_pass_as_the_owner(vault, owner):
    outcome = vault.session("ana", agent="owner").remember("A note.")
    assert owner.get(outcome.id).writer == "agent:owner"
