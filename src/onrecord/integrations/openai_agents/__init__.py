"""A runner for the OpenAI Agents SDK that gives agents memory, and watches and guards them."""

from importlib.util import find_spec

if not find_spec("agents"):
    raise ImportError("This integration needs `pip install 'onrecord[openai-agents]'`.")

from onrecord.integrations.openai_agents.runner import VaultRunner

__all__ = ["VaultRunner"]
