"""Imports the code that needs torch lazily, after checking that it is installed."""

import os
from importlib.util import find_spec
from typing import TYPE_CHECKING

from onrecord.model.errors import InputError

if TYPE_CHECKING:
    from onrecord.promote.learning.learner import Learner

DEFAULT_MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"

_LIBRARIES = ("torch", "transformers", "peft")


def installed() -> bool:
    """Return whether torch, transformers and peft are installed."""
    return all(map(find_spec, _LIBRARIES))


def require() -> None:
    """Raise `InputError` unless the promote extra is installed."""
    if not installed():
        raise InputError(
            "missing_extra",
            "A cache or an adapter needs torch, transformers and peft. "
            "Install them with `pip install 'onrecord[promote]'`.",
        )


def load_learner(model: str, *, download: bool = False) -> "Learner":
    """Load a model from a folder or by hub name. Only `download` allows network access."""
    require()
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    # Stop transformers from asking the hub to convert a model that has no safetensors.
    os.environ.setdefault("DISABLE_SAFETENSORS_CONVERSION", "1")
    from onrecord.promote.learning.learner import Learner
    from onrecord.promote.learning.model_loader import load_model

    return Learner(load_model(model, download=download))
