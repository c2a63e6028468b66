"""Puts onrecord's gates in front of an existing `mem0.Memory`.

Mem0 still extracts, stores and ranks. A row names its record, and is gated by that id however Mem0
has reworded it. A row with the wording of a forgotten record is withheld. If Mem0 skips a vouched
message because an unvouched row says the same, the message is added as it is.
"""

from onrecord.integrations.mem0.memory import GuardedMemory

__all__ = ["GuardedMemory"]
