"""Recall by meaning, with the real model from the checkout's `.models` cache."""

import os
import pty
import shutil
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import pytest

from onrecord import Vault
from onrecord.search import inference, model_files
from onrecord.vault.background_index import indexing_in_background
from support import DEADLINE, database, onrecord, onrecord_json, refused, texts

FACT, QUESTION = "I am allergic to peanuts.", "which foods make me sick?"


@pytest.fixture
def reranker(model, missing):
    return model_files.locate(model_files.DEFAULT_RERANKER) or missing("the reranker in .models")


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


def test_another_model_in_a_folder_reindexes(model, reranker, owner, folder, tmp_path):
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
        vault.fetch_model()
    owner.tell(FACT)
    assert (texts(owner.recall("peanuts")), owner.summary().model) == ([FACT], None)


def test_a_model_of_the_wrong_kind_is_refused(model, vault, folder):
    (folder / "settings.toml").write_text(
        f"reranker = '{model_files.DEFAULT_MODEL}'", encoding="utf-8"
    )
    with refused("no_model"):
        vault.fetch_model()


def test_vectors_that_were_dropped_or_damaged_are_made_again(model, vault, owner, folder):
    owner.tell(FACT)
    vault.update_index()
    before = vectors(folder)
    for damage in ("DELETE FROM vectors", "UPDATE vectors SET vector = x'00'"):
        with database(folder) as connection:
            connection.execute(damage)
        with Vault.open(folder) as other:
            (vault if "DELETE" in damage else other).update_index()
        assert vectors(folder) == before


def test_a_time_word_in_passing_does_not_bury_the_answer(model, vault, owner, clean):
    owner.tell(FACT, at="2020-01-01")
    clean.remember_many({"text": f"Merged branch fix-{n}."} for n in range(15))
    vault.update_index()
    assert texts(owner.recall("which foods would make me sick today?"))[0] == FACT
    assert texts(owner.recall("will it rain in Lima today?")) == []


def test_a_name_is_found_even_in_a_note_on_other_things(model, owner):
    note = "The migration slipped because the vendor's schema changed twice; Gupta has the details."
    owner.tell(note)
    assert texts(owner.recall("Gupta phone number")) == [note]


def test_the_reranker_reads_an_answer_with_its_question(model, reranker, owner, clean, monkeypatch):
    turns = ["Hi! Which colour is the shed?", "A deep teal."]
    clean.remember_many({"text": text, "thread": "chat"} for text in turns)
    read, relevance = [], inference.OnnxModel.relevance
    monkeypatch.setattr(
        inference.OnnxModel, "relevance", lambda *given: read.append(given[2]) or relevance(*given)
    )
    assert len(owner.recall("shed colour", rerank=True).hits) == 2
    assert "Which colour is the shed? A deep teal." in read


def test_a_download_that_fails_is_a_one_line_error(folder, monkeypatch):
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    result = onrecord("--vault", folder, "model", "fetch")
    assert (result.returncode, result.stderr.count("\n")) == (3, 1)


def test_a_stray_word_in_common_is_no_match(model, owner):
    owner.tell("The staging server runs in the blue cluster.")
    assert all(
        hit.weak for hit in owner.recall("why do violin strings look blue under lamps?").hits
    )


def test_the_english_model_is_not_asked_about_other_scripts(model, owner):
    owner.tell("Резервная копия делается ночью.")
    assert texts(owner.recall("Какая завтра погода?")) == []
    assert len(owner.recall("копия").hits) == 1


def test_unvouched_records_cannot_fill_the_nearest_vectors(model, vault, owner, unwatched):
    owner.tell(FACT)
    unwatched.remember_many({"text": f"Food {n} makes me sick."} for n in range(130))
    vault.update_index()
    assert texts(owner.recall(QUESTION, purpose="act")) == [FACT]
    assert FACT in texts(owner.recall(QUESTION))


def test_the_newest_record_is_embedded_first_and_status_counts_the_rest(model, vault, owner, clean):
    clean.remember_many({"text": f"Shelf {n} holds screws."} for n in range(40))
    owner.tell(FACT)
    assert texts(owner.recall(QUESTION)) == [FACT]
    assert 0 < (waiting := owner.summary().unembedded) < 41
    reports = []
    vault.update_index(lambda *report: reports.append(report))
    assert (reports[-1], owner.summary().unembedded) == ((waiting, waiting), 0)


def test_a_server_embeds_in_the_background(model, vault, owner):
    owner.tell(FACT)
    deadline = time.monotonic() + DEADLINE
    with indexing_in_background(vault, "ana"):
        while owner.summary().unembedded and time.monotonic() < deadline:
            time.sleep(0.02)
    assert owner.summary().unembedded == 0


def test_reranking_reads_what_words_and_vectors_miss(model, reranker, owner, folder):
    answer = "Berlin had 3,520,031 registered inhabitants at the last count."
    owner.tell(answer)
    owner.tell("Many people live well in Berlin.")
    query = "How many people live in Berlin?"
    relevance = inference.loaded(reranker).relevance
    assert relevance(query, answer) > relevance(query, "Berlin is known for museums.") + 5
    shown = onrecord_json("--vault", folder, "--principal", "ana", "recall", query, "--rerank")
    assert [hit["text"] for hit in shown["hits"]] == texts(owner.recall(query, rerank=True))


def test_reranking_without_its_model_says_how_to_get_it(owner):
    with refused("no_model"):
        owner.recall("anything", rerank=True)


def test_safetensors_in_a_folder_are_converted(model, reranker, folder, tmp_path, monkeypatch):
    embedder, mine = map(
        model_files.folder_of, (model_files.DEFAULT_MODEL, model_files.DEFAULT_RERANKER)
    )
    monkeypatch.setenv("HF_HOME", str(tmp_path / "empty"))
    with Vault.open(folder) as vault:
        (folder / "settings.toml").write_text(f"model = '{embedder}'\nreranker = '{mine}'", "utf-8")
        vault.fetch_model()
        vault.owner("ana").tell(FACT)
        assert texts(vault.owner("ana").recall(QUESTION, rerank=True)) == [FACT]
    assert Path(model_files.locate(mine).graph).read_bytes() == Path(reranker.graph).read_bytes()


def test_indexing_shows_a_progress_bar_at_a_terminal(model, reranker, clean, folder):
    clean.remember_many({"text": f"Shelf {n} holds screws."} for n in range(70))
    screen, terminal = pty.openpty()
    command = [sys.executable, "-m", "onrecord", "--vault", folder, "setup", "--fetch-model"]
    with subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=terminal, stderr=terminal):
        os.close(terminal)
        shown = b""
        with open(screen, "rb", buffering=0) as lines, suppress(OSError):
            while chunk := lines.read(4096):
                shown += chunk
    assert b"70/70" in shown


def test_setup_downloads_only_when_asked_and_survives_a_failure(folder, monkeypatch):
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    unasked = onrecord("--vault", folder, "setup", "--yes")
    asked = onrecord("--vault", folder, "setup", "--yes", "--fetch-model")
    assert (unasked.returncode, "Cannot download" in unasked.stderr) == (0, False)
    assert (asked.returncode, "Cannot download" in asked.stderr) == (0, True)


def test_an_import_is_embedded_before_the_next_session(model, owner, folder, tmp_path):
    lines = [f"- Shelf {number} holds {number * 7} jars." for number in range(20)]
    (rules := tmp_path / "rules.md").write_text("\n".join(lines), encoding="utf-8")
    onrecord_json("--vault", folder, "--principal", "ana", "import", rules, "--mine")
    assert len(vectors(folder)) == 20
