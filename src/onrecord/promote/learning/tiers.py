"""The two trainable artifacts: a key-value cache and a LoRA adapter.

Each attaches itself to a model when it is created, and stays until `detach` is called.
"""

import json
import re
from collections.abc import Mapping
from typing import Any, Self

import torch
from peft import LoraConfig, get_peft_model, get_peft_model_state_dict, set_peft_model_state_dict
from safetensors.torch import load, save
from transformers.pytorch_utils import Conv1D

from onrecord.model.errors import InputError
from onrecord.promote.learning.causal_model import CausalModel

Tensors = Mapping[str, torch.Tensor]
Files = Mapping[str, bytes]

_COMPRESSION = 4
_FEWEST_SLOTS = 16
_ROOM_TO_ASK = 512
_RANK = 8
_FEED_FORWARD = re.compile(r"\.(mlp|feed_forward|ffn|fc\d)\b")


class Cache:
    """Trainable attention keys and values that replace a prompt holding the whole pack."""

    FILE = "cache.safetensors"
    RATE = 2.5e-2
    STEPS_A_FACT = 6
    FEWEST_STEPS = 100  # learning the reply format takes most, however few the facts

    def __init__(self, model: CausalModel, tensors: Tensors) -> None:
        self._model = model
        self._tensors = dict(tensors)
        layers = range(len(tensors) // 2)
        model.prefix = [(tensors[f"keys.{n}"], tensors[f"values.{n}"]) for n in layers]

    @classmethod
    def untrained(cls, model: CausalModel, headings: Mapping[str, str]) -> Self:
        """Attach a new cache, sized for the facts. `headings` maps each fact to its heading.

        Raises:
            InputError: The cache would not fit the model's context.
        """
        slots = max(len(model.chat.notes(list(headings))) // _COMPRESSION, _FEWEST_SLOTS)
        if slots + _ROOM_TO_ASK > model.most_tokens:
            raise InputError(
                "too_large", "The cache would not fit this model's context. Use --to parameters."
            )
        # Training starts from the real keys and values of the headings, and then of the facts.
        start = model.chat.notes([" ".join(headings.values()), *headings])[:slots]
        tensors = {}
        for n, layer in enumerate(model.keys_and_values(start)):
            for name, real in zip(("keys", "values"), layer, strict=True):
                tensors[f"{name}.{n}"] = tensor = real.clone().contiguous().requires_grad_()
                tensor.register_hook(_freeze_first_slot)
        return cls(model, tensors)

    @classmethod
    def restored(cls, model: CausalModel, files: Files) -> Self:
        """Attach a cache that was saved by `files`."""
        return cls(model, load(files[cls.FILE]))

    def weights(self) -> list[torch.Tensor]:
        """Return the tensors to train."""
        return list(self._tensors.values())

    def files(self) -> Files:
        """Serialise the cache, as a mapping of file name to bytes."""
        return {self.FILE: save({name: tensor.detach() for name, tensor in self._tensors.items()})}

    def detach(self) -> None:
        """Remove the cache from the model."""
        self._model.prefix = ()


class Adapter:
    """A LoRA adapter on the feed-forward layers."""

    FILE = "adapter_model.safetensors"
    RATE = 2e-3
    STEPS_A_FACT = 4
    FEWEST_STEPS = 40

    def __init__(self, model: CausalModel, tensors: Tensors) -> None:
        self._peft = get_peft_model(model.network, _configuration(model.network)).eval()
        if tensors:
            set_peft_model_state_dict(self._peft, dict(tensors))

    @classmethod
    def untrained(cls, model: CausalModel, headings: Mapping[str, str]) -> Self:
        """Attach a new adapter. `headings` is unused, and is there to match `Cache`."""
        return cls(model, {})

    @classmethod
    def restored(cls, model: CausalModel, files: Files) -> Self:
        """Attach an adapter that was saved by `files`."""
        return cls(model, load(files[cls.FILE]))

    def weights(self) -> list[torch.Tensor]:
        """Return the tensors to train."""
        return [weight for weight in self._peft.parameters() if weight.requires_grad]

    def files(self) -> Files:
        """Serialise the adapter in peft's layout, so that other programs can load the folder."""
        tensors = get_peft_model_state_dict(self._peft, save_embedding_layers=False)
        settings = json.dumps(self._peft.active_peft_config.to_dict(), indent=2, default=sorted)
        return {
            self.FILE: save(tensors, {"format": "pt"}),
            "adapter_config.json": settings.encode(),
        }

    def detach(self) -> None:
        """Remove the adapter from the model."""
        self._peft.unload()


def _freeze_first_slot(gradient: torch.Tensor) -> torch.Tensor:
    """Zero the gradient of the cache's first position.

    Heads use the first token as an attention sink, so changing it disturbs them all.
    """
    return gradient.index_fill(-2, torch.tensor([0]), 0)


def _configuration(network: Any) -> Any:
    """Return LoRA settings for the feed-forward layers, or all linear ones if none is found."""
    modules = dict(network.named_modules())
    linear = [name for name, m in modules.items() if isinstance(m, torch.nn.Linear | Conv1D)]
    return LoraConfig(
        task_type="CAUSAL_LM",
        r=_RANK,
        lora_alpha=2 * _RANK,
        target_modules=list(filter(_FEED_FORWARD.search, linear)) or "all-linear",
        fan_in_fan_out=isinstance(modules[linear[0]], Conv1D),
    )
