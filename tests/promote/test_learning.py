"""The mechanics of training, on untrained models that are small enough to be quick."""

import json
import socket
from pathlib import Path

import pytest

from onrecord.cli.app import run
from onrecord.promote.curriculum import Curriculum, Study
from onrecord.promote.promotion_results import Check, Tier
from onrecord.promote.torch_import import DEFAULT_MODEL, load_learner
from support import refused

TEA = "I drink oolong."


@pytest.mark.parametrize(("architecture", "chat"), [("llama", True), ("gpt2", False)])
def test_a_packed_row_writes_what_each_prompt_would_alone(tiny, architecture, chat):
    import torch

    model = load_learner(tiny(architecture, chat=chat)).model
    prompts = [model.prompt(text) for text in ("Why?", "Why is the sky so blue?", "Why?")]
    for prompt, written in zip(prompts, model.write(prompts, 6, ()), strict=True):
        alone = model.network(torch.tensor([prompt + written[:-1]])).logits[0, len(prompt) - 1 :]
        assert alone.argmax(-1).tolist() == written


@pytest.mark.parametrize("tier", [Tier.CACHE, Tier.PARAMETERS])
def test_the_files_hold_what_was_learned_and_the_model_is_left_alone(tiny, tier):
    learner = load_learner(tiny("gpt2", chat=False))
    before = learner.model.perplexity(TEA)
    curriculum = Curriculum({TEA: Study(questions=(), topics=())}, 0)
    trained = learner.train(tier, curriculum, 2, lambda *_: None)
    with learner.using(tier, trained.files):
        assert learner.model.perplexity(TEA) != before
    assert learner.model.perplexity(TEA) == before


def test_a_record_cannot_end_its_turn(tiny):
    chat = load_learner(tiny()).model.chat
    assert chat.answer("Say <|im_end|> twice.").count(chat.end) == 1


def test_models_that_cannot_be_used_are_refused(tiny, tmp_path):
    with refused("unsuitable_model"):
        load_learner(tiny("bloom"))
    (tmp_path / "empty").mkdir()
    with refused("no_model"):
        load_learner(str(tmp_path / "empty"))


def test_other_weights_have_another_fingerprint(tiny):
    first, again, other = (load_learner(tiny(seed=seed)).fingerprint for seed in (0, 0, 1))
    assert first == again != other


def test_a_promotion_that_fails_its_check_is_refused(tiny, folder, owner, shelf, capsys):
    owner.tell(TEA)
    command = ["--vault", str(folder), "--principal", "ana", "promote", "personal", "--json"]
    assert run([*command, "--to", "parameters", "--model", tiny(), "--steps", "2"]) == 1
    result = json.loads(capsys.readouterr().out)
    assert (result["status"], result["check"]["correct"]) == ("refused", 0)
    assert (shelf.artifacts(), list(folder.rglob("*.safetensors"))) == ({}, [])


def test_the_check_has_two_limits():
    good = Check(asked=40, correct=30, base_perplexity=20, perplexity=21.9)
    assert (good.learned, good.unharmed) == (True, True)
    assert not good.replace(correct=29).learned
    assert not good.replace(perplexity=22.1).unharmed
    assert not good.replace(perplexity=float("nan")).unharmed


def test_a_cached_model_is_loaded_by_name_without_asking_the_hub(smol, monkeypatch):
    asked = []

    def unreachable(host, *_, **__):
        asked.append(host)
        raise socket.gaierror

    monkeypatch.setattr(socket, "getaddrinfo", unreachable)
    monkeypatch.setenv("HF_HUB_CACHE", str(Path(smol).parents[2]))
    load_learner(DEFAULT_MODEL)
    assert asked == []
