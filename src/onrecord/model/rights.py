"""What the owner lets an agent do with a pack."""

from enum import StrEnum

from onrecord.model.value import Value

EVERY = "*"


class Access(StrEnum):
    """What an agent may do with a pack, from least to most.

    Writing includes reading, because the write gate's verdicts reveal what a pack holds.
    """

    NONE = "none"
    READ = "read"
    WRITE = "write"


class Right(Value):
    """The access that the owner has given an agent to a pack.

    Attributes:
        agent: The agent's name, or `*` for every agent.
        pack: The pack's name, or `*` for every pack.
        access: What the agent may do with the pack.
    """

    agent: str
    pack: str
    access: Access


class PackSet(Value):
    """A set of packs: those in `named` or, if `others` is true, all except those."""

    others: bool
    named: tuple[str, ...] = ()

    def __contains__(self, pack: str) -> bool:
        return (pack in self.named) != self.others


class Reach(Value):
    """The packs that one handle may use. None stands for all of them."""

    readable: PackSet | None = None
    writable: PackSet | None = None

    def may_read(self, pack: str) -> bool:
        """Return whether the handle may read this pack."""
        return self.readable is None or pack in self.readable

    def may_write(self, pack: str) -> bool:
        """Return whether the handle may write to this pack."""
        return self.writable is None or pack in self.writable


UNLIMITED = Reach()
