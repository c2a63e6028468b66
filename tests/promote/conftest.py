from pathlib import Path

import pytest

from onrecord.promote import torch_import
from onrecord.promote.artifact_store import ArtifactStore
from onrecord.search import model_files

CACHE = Path(__file__).parents[2] / ".models"


@pytest.fixture
def shelf(owner):
    return ArtifactStore(owner, "personal")


@pytest.fixture
def meaning(monkeypatch, missing):
    monkeypatch.setenv("HF_HOME", str(CACHE))
    return model_files.locate(model_files.DEFAULT_MODEL) or missing(
        "the model in .models (see .ci/run)"
    )


@pytest.fixture
def smol(missing):
    """The folder of the default language model."""
    if not torch_import.installed():
        missing("the promote extra")
    repository = CACHE / "hub" / f"models--{torch_import.DEFAULT_MODEL.replace('/', '--')}"
    weights = next(repository.glob("snapshots/*/model.safetensors"), None)
    if weights is None:
        missing("the language model in .models (see .ci/run)")
    import torch

    torch.set_num_threads(1)
    return str(weights.parent)


@pytest.fixture
def tiny(smol, tmp_path):
    """Saves an untrained model of an architecture, and gives its folder."""
    import torch
    from transformers import AutoConfig, AutoModelForCausalLM, AutoTokenizer

    def save(architecture="llama", *, chat=True, seed=0):
        folder, tokenizer = tmp_path / architecture, AutoTokenizer.from_pretrained(smol)
        tokenizer.chat_template = tokenizer.chat_template if chat else None
        config = AutoConfig.for_model(
            architecture,
            vocab_size=len(tokenizer),
            hidden_size=16,
            intermediate_size=32,
            num_hidden_layers=2,
            num_attention_heads=2,
            num_key_value_heads=2,
            initializer_range=0.3,
            bos_token_id=1,
            eos_token_id=2,
        )
        torch.manual_seed(seed)
        AutoModelForCausalLM.from_config(config).save_pretrained(folder)
        tokenizer.save_pretrained(folder)
        return str(folder)

    return save
