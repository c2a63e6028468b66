"""A process's first recall has pgvector find the nearest vectors, and later ones load them."""

from pathlib import Path

from onrecord import Vault
from onrecord.search import model_files
from onrecord.vault.handles import context_of
from onrecord.vault.index import stored_vectors
from onrecord.vault.index.stored_vectors import StoredVectors
from support import texts

FACTS = ["I am allergic to peanuts.", "The build takes four minutes.", "Shellfish gives me cramps."]


def test_both_ways_give_the_same_hits(postgres, monkeypatch, missing):
    monkeypatch.setenv("HF_HOME", str(Path(__file__).parents[2] / ".models"))
    model_files.locate(model_files.DEFAULT_MODEL) or missing("the model in .models (see .ci/run)")
    monkeypatch.setattr(stored_vectors, "FEWEST_LEFT_STORED", 1)
    url = postgres.emptied_database()
    with Vault.open(url) as vault:
        for fact in FACTS:
            vault.owner("ana").tell(fact)
        vault.owner("ana").tell(f"{'The fence needs a coat of paint this spring. ' * 6}{FACTS[2]}")
        vault.owner("bo").tell("Gluten makes me ill.")
        vault.session("ana").remember("Eggs make me sick, and so do other foods.")
    with Vault.open(url) as vault:
        found = []
        for in_database in (True, False):
            found.append(texts(vault.owner("ana").recall("what can't I eat?", purpose="act")))
            index = context_of(vault).indexes._kept["ana"]
            assert isinstance(index.vectors, StoredVectors) == in_database
    assert found[0] == found[1]
    assert found[0][0] == FACTS[0]
