"""Memory for an application's end users, with the calls and result shapes of Mem0."""

from onrecord.memory.arguments import RequestError
from onrecord.memory.async_memory import AsyncMemory
from onrecord.memory.endpoint import ChatEndpoint
from onrecord.memory.sync_memory import Memory

__all__ = ["AsyncMemory", "ChatEndpoint", "Memory", "RequestError"]
