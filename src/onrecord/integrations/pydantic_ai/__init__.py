"""A Pydantic AI capability that gives an agent memory, and watches and guards it."""

from importlib.util import find_spec

if not find_spec("pydantic_ai"):
    raise ImportError("This integration needs `pip install 'onrecord[pydantic-ai]'`.")

from onrecord.integrations.pydantic_ai.capability import VaultCapability

__all__ = ["VaultCapability"]
