"""What is kept about a record so that it can be exchanged under another format's id."""

from onrecord.model.value import Value

FOREIGN_PREFIX = "mem_"


class Link(Value):
    """A relation between two records, by their ids in this vault."""

    source: str
    type: str
    target: str


class Alias(Value):
    """A record's name outside. Each part could confirm a guess at its text, so all is erasable."""

    name: str
    hash: str
    proof: str | None = None  # someone's signature on the hash


class Retry(Value):
    """A request that has been carried out, so that it is not carried out again."""

    record: str
    digest: str | None  # None once anything that it named has been forgotten
    state: str
