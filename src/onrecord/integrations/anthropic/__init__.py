"""A backend for Anthropic's memory tool, which also watches and guards the tool runner."""

from importlib.util import find_spec

if not find_spec("anthropic"):
    raise ImportError("This integration needs `pip install 'onrecord[anthropic]'`.")

from onrecord.integrations.anthropic.memory_tool import AsyncVaultMemoryTool, VaultMemoryTool

__all__ = ["AsyncVaultMemoryTool", "VaultMemoryTool"]
