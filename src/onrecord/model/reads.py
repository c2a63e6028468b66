"""What the audit log keeps of a read that has a receipt: ids and verdicts, never text."""

from collections.abc import Iterator

from onrecord.model.recall import Recall
from onrecord.model.results import AuditEntry
from onrecord.model.value import Value
from onrecord.model.vocabulary import Freshness, Reason, Trust


class Shown(Value):
    """A record that a read showed, with its trust and freshness at the time."""

    id: str
    trust: Trust
    freshness: Freshness


class Verdicts(Value):
    """What one read showed, withheld and left out."""

    shown: tuple[Shown, ...]
    withheld: tuple[tuple[str, Reason], ...]
    omitted: int
    withheld_omitted: int
    cut: int = 0  # hits of the read that its reply had no room for


def encode_verdicts(recall: Recall) -> str:
    """Return a recall's counts and verdicts as words, in the order of its audit entry's ids.

    Every recall pays for this, so it is plain words rather than JSON.
    """
    return " ".join(_words(recall))


def decode_verdicts(entry: AuditEntry) -> Verdicts:
    """Pair an audit entry's ids with the words that `encode_verdicts` stored in it."""
    omitted, withheld_omitted, *words = entry._verdicts.split()
    end = 2 * len(entry.records)
    shown = zip(entry.records, words[0:end:2], words[1:end:2], strict=True)
    return Verdicts(
        shown=tuple(Shown(id=i, trust=Trust(t), freshness=Freshness(f)) for i, t, f in shown),
        withheld=tuple(zip(entry.withheld, map(Reason, words[end:]), strict=True)),
        omitted=int(omitted),
        withheld_omitted=int(withheld_omitted),
    )


def _words(recall: Recall) -> Iterator[str]:
    yield f"{recall.omitted} {recall.withheld_omitted}"
    for hit in recall.hits:
        yield hit.trust
        yield hit.freshness
    yield from (item.reason for item in recall.withheld)
