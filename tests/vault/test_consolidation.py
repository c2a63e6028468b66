import pytest

from onrecord.vault.packs import consolidation
from support import texts


@pytest.fixture
def twins(unwatched):
    notes = ("The deploy script needs a clean tree.", "Deploy script needs clean tree")
    return [unwatched.remember(text).id for text in notes]


def test_duplicates_merge_into_one_record_of_the_same_trust(vault, owner, twins):
    [merge] = owner.consolidate().merges
    merged = owner.get(merge.id)
    assert (merged.trust, set(merged.derived_from)) == ("reported", set(twins))
    assert [hit.id for hit in owner.recall("deploy script").hits] == [merge.id]
    assert owner.recall("deploy script", purpose="act").hits == ()
    assert owner.consolidate().merges == ()
    assert vault.verify().ok


def test_a_preview_changes_nothing(owner, twins):
    assert owner.consolidate(preview=True).merges[0].inputs == tuple(twins)
    assert owner.summary().records == 2


def test_trust_levels_and_principals_are_never_merged(vault, owner, unwatched):
    owner.tell("The deploy script needs a clean tree.")
    unwatched.remember("Deploy script needs clean tree")
    vault.owner("bo").tell("Deploy script needs a clean tree")
    assert owner.consolidate().merges == ()


@pytest.mark.parametrize(
    "pair",
    [
        ("Bo pays Cy.", "Cy pays Bo."),
        ("We chose plan A today.", "We chose plan today."),
        ("The limit is > 5.", "The limit is < 5."),
        ("The offset is -5.", "The offset is 5."),
        ("The gate is open.", "The gate is not open."),
        ("Bo works here.", "Bo worked here."),
        ("We use C++.", "We use C."),
        ("Take vitamin a daily", "Take vitamin daily"),
        ("Don't, stop the job", "Don't stop the job"),
    ],
)
def test_different_facts_stay_apart(owner, pair):
    assert [owner.tell(text).status for text in pair] == ["active", "active"]
    assert owner.consolidate().merges == ()


def test_a_save_during_tidying_wins(owner, twins, monkeypatch):
    judge = consolidation._judge

    def save_meanwhile(*arguments):
        owner.revise(twins[1], "Deploy script needs a signed tag.")
        return judge(*arguments)

    monkeypatch.setattr(consolidation, "_judge", save_meanwhile)
    assert owner.consolidate().merges == ()
    assert "Deploy script needs a signed tag." in texts(owner.recall("deploy"))


def test_forgetting_one_input_frees_the_others(owner, twins):
    [merge] = owner.consolidate().merges
    erasure = owner.forget(twins[0])
    assert ({item.id for item in erasure.records}, erasure.reactivated) == (
        {twins[0], merge.id},
        (twins[1],),
    )
    assert [hit.id for hit in owner.recall("deploy").hits] == [twins[1]]


def test_forgetting_the_merge_takes_its_inputs(owner, twins):
    [merge] = owner.consolidate().merges
    assert owner.forget(merge.id).count == 3
    assert owner.recall("deploy").hits == ()
