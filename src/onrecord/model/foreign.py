"""What is kept about a record so that it can be exchanged under another format's id."""

from onrecord.model.value import Value

FOREIGN_PREFIX = "mem_"


class Link(Value):
    """A relation between two records, by their ids in this vault."""

    source: str
    type: str
    target: str


class Alias(Value):
    """A record's id, hash and signature in another format.

    Each of them could confirm a guess at the text, so all are erasable.
    """

    name: str
    hash: str
    proof: str | None = None  # someone's signature on the hash


class Retry(Value):
    """A request that has been carried out, kept so that a retry does not repeat it."""

    record: str
    digest: str | None  # None once anything that it named has been forgotten
    state: str
