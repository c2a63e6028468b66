import tomllib
from pathlib import Path

import pytest

from onrecord.promote.artifact_store import ArtifactStore
from onrecord.promote.pack_answers import ask

PACKS = tomllib.loads(Path(__file__).with_name("near_misses.toml").read_text("utf-8"))


def test_a_fact_must_hold_the_sort_of_answer_that_is_asked_for(owner, shelf):
    owner.tell("I was born in Porto.")
    assert ask(shelf, "Where was I born?").known
    assert not ask(shelf, "When was I born?").known


@pytest.mark.usefixtures("meaning")
def test_most_near_misses_are_declined(vault, owner):
    right = declined = 0
    for name, pack in PACKS.items():
        for fact, _ in pack["facts"]:
            owner.tell(fact, pack=name)
        vault.update_index()
        shelf = ArtifactStore(owner, name)
        right += sum(ask(shelf, question).text == fact for fact, question in pack["facts"])
        declined += sum(not ask(shelf, question).known for question in pack["unanswerable"])
    assert right >= 20
    assert declined >= 27
