"""Puts onrecord's gates in front of an existing `mem0.Memory`."""

from onrecord.integrations.mem0.memory import GuardedMemory

__all__ = ["GuardedMemory"]
