"""A LangGraph store on the vault, and middleware that watches a LangChain agent."""

from importlib.util import find_spec

if not (find_spec("langgraph") and find_spec("langchain")):
    raise ImportError("This integration needs `pip install 'onrecord[langgraph]'`.")

from onrecord.integrations.langgraph.middleware import VaultMiddleware
from onrecord.integrations.langgraph.store import VaultStore

__all__ = ["VaultMiddleware", "VaultStore"]
