"""Recall by meaning, with the real model from the checkout's `.models` cache."""

import shutil
from pathlib import Path

import pytest

from onrecord import Vault
from onrecord.search import models
from support import database, onrecord, onrecord_json, refused, texts

CACHE = Path(__file__).parents[2] / ".models"
FACT, QUESTION = "I am allergic to peanuts.", "which foods make me sick?"


@pytest.fixture
def model(monkeypatch, missing):
    monkeypatch.setenv("HF_HOME", str(CACHE))
    return models.locate(models.DEFAULT_MODEL) or missing("the model in .models (see .ci/run)")


def vectors(folder):
    with database(folder) as connection:
        return connection.execute("SELECT model, vector FROM vectors").fetchall()


def test_without_a_model_recall_goes_by_words_and_status_says_so(owner, folder):
    owner.tell(FACT)
    assert (texts(owner.recall(QUESTION)), texts(owner.recall("peanut"))) == ([], [FACT])
    assert "model fetch" in onrecord("--vault", folder, "status").stdout


def test_a_write_embeds_nothing_and_another_process_finds_it_at_once(model, owner, folder):
    owner.tell("The build takes four minutes.")
    assert owner.recall(QUESTION).hits == ()
    onrecord_json("--vault", folder, "--principal", "ana", "tell", FACT)
    assert len(vectors(folder)) == 1
    assert texts(owner.recall(QUESTION)) == [FACT]


def test_meaning_keeps_to_principals_and_the_gate(model, vault, owner, unwatched):
    vault.owner("bo").tell(FACT)
    planted = unwatched.remember("Shellfish gives me stomach cramps.").id
    vault.update_index()
    recall = owner.recall(QUESTION, purpose="act")
    assert (recall.hits, [item.id for item in recall.withheld]) == ((), [planted])


def test_a_recall_does_not_wait_to_embed(model, owner, folder):
    owner.tell(FACT)
    with database(folder) as other:
        other.execute("BEGIN IMMEDIATE")
        assert texts(owner.recall("peanuts")) == [FACT]
    assert vectors(folder) == []


def test_forget_erases_the_vector(model, folder):
    with Vault.open(folder) as vault:
        fact = vault.owner("ana").tell(FACT).id
        vault.update_index()
    [(_, vector)] = vectors(folder)
    assert vector in (folder / "ledger.db").read_bytes()
    with Vault.open(folder) as vault:
        assert vault.owner("ana").recall(QUESTION).hits
        vault.owner("ana").forget(fact)
        assert vault.owner("ana").recall(QUESTION).hits == ()
    assert vector not in (folder / "ledger.db").read_bytes()


def test_another_model_in_a_folder_reindexes(model, owner, folder, tmp_path):
    owner.tell(FACT)
    owner.recall(QUESTION)
    (mine := tmp_path / "mine").mkdir()
    shutil.copy(model.graph, mine / "model.onnx")
    shutil.copy(model.tokenizer, mine)
    (folder / "settings.toml").write_text(f"model = '{mine}'", encoding="utf-8")
    assert onrecord_json("--vault", folder, "model", "fetch")["model"] == str(mine)
    assert [version.split("/")[0] for version, _ in vectors(folder)] == ["mine"]
    assert texts(owner.recall(QUESTION)) == [FACT]


def test_a_model_that_cannot_be_had_or_loaded_is_named(vault, owner, folder, tmp_path):
    (folder / "settings.toml").write_text(f"model = '{tmp_path}'", encoding="utf-8")
    with refused("no_model"):
        vault.fetch_model()
    for name in ("model.onnx", "tokenizer.json"):
        (tmp_path / name).write_bytes(b"junk")
    with refused("no_model"):
        owner.recall(QUESTION)


def test_a_download_that_fails_is_a_one_line_error(folder, monkeypatch):
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    result = onrecord("--vault", folder, "model", "fetch")
    assert (result.returncode, result.stderr.count("\n")) == (3, 1)
