"""What the owner lets an agent do with a pack."""

from enum import StrEnum

from onrecord.model.value import Value

EVERY = "*"


class Access(StrEnum):
    """Least first. Writing includes reading: the gate's verdicts say what a pack holds."""

    NONE = "none"
    READ = "read"
    WRITE = "write"


class Right(Value):
    agent: str  # or `*`
    pack: str  # or `*`
    access: Access


class PackSet(Value):
    """The named packs or, with `others`, all but those."""

    others: bool
    named: tuple[str, ...] = ()

    def __contains__(self, pack: str) -> bool:
        return (pack in self.named) != self.others


class Reach(Value):
    """The packs that one handle may use. None stands for all of them."""

    readable: PackSet | None = None
    writable: PackSet | None = None

    def may_read(self, pack: str) -> bool:
        return self.readable is None or pack in self.readable

    def may_write(self, pack: str) -> bool:
        return self.writable is None or pack in self.writable


UNLIMITED = Reach()
