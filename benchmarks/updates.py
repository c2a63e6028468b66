"""Measures how recall treats a later statement that changes a fact, and one that does not.

A pair passes if the later text comes first and the earlier is marked, for an answer and for an
action. A mark on either text of a pair in which both hold is a false mark. With `--longmemeval`
the same is counted on that set's knowledge updates, and marks on the evidence of its other
questions are counted as false. It also gives the time that marking adds to a recall.
"""

import argparse
import json
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any, NamedTuple
from unittest.mock import patch

from onrecord import Freshness, Hit, Session, Vault
from onrecord.vault.reads.finder import Finder

DATA = Path(__file__).with_name("updates_data")
LONGEST_TEXT = 16_000


class UpdatePair(NamedTuple):
    """Two texts in the order in which they were said, and a query that finds the first."""

    changes: bool
    earlier: str
    later: str
    query: str


def read_pairs(path: Path) -> list[UpdatePair]:
    lines = path.read_text(encoding="utf-8").splitlines()
    rows = (line.split(" | ") for line in lines if not line.startswith("#"))
    return [UpdatePair(sign == "+", *texts) for sign, *texts in rows]


def is_marked(hit: Hit) -> bool:
    return hit.freshness is Freshness.CONFLICTING


def is_right(vault: Vault, principal: str, pair: UpdatePair) -> bool:
    """Return whether recalls of both purposes treat a pair as its label says."""
    owner, now = vault.owner(principal), datetime.now(UTC)
    earlier = owner.tell(pair.earlier, at=now - timedelta(hours=2)).id
    later = owner.tell(pair.later, at=now - timedelta(hours=1)).id
    # The earlier text itself is sure to find it for an action, which takes no weak match.
    recalls = [owner.recall(pair.query).hits, owner.recall(pair.earlier, purpose="act").hits]
    if not pair.changes:
        return not any(is_marked(hit) for hits in recalls for hit in hits)
    return all(
        hits and hits[0].id == later and all(is_marked(hit) for hit in hits if hit.id == earlier)
        for hits in recalls
    )


def measure_pairs(vault: Vault, path: Path, *, verbose: bool) -> str:
    counts: Counter[tuple[bool, bool]] = Counter()
    for number, pair in enumerate(read_pairs(path)):
        right = is_right(vault, f"{path.stem}-{number}", pair)
        counts[pair.changes, right] += 1
        if verbose and not right:
            print("  missed:" if pair.changes else "  false mark:", pair.earlier, "|", pair.later)
    changing, holding = (counts[label, True] + counts[label, False] for label in (True, False))
    return (
        f"{path.stem}: {counts[True, True]} of {changing} updates, "
        f"{counts[False, False]} false marks in {holding}"
    )


def timed_recall(session: Session, item: dict[str, Any], spent: Counter[str]) -> list[Hit]:
    """Return a question's hits, and count the CPU time of the recall and of marking within it."""
    mark = Finder._with_updates

    def timed(*arguments: Any) -> Any:
        start, marked = time.thread_time_ns(), mark(*arguments)
        spent["marking"] += time.thread_time_ns() - start
        return marked

    with patch.object(Finder, "_with_updates", timed):
        start = time.thread_time_ns()
        hits = session.recall(item["question"], k=10, as_of=item.get("asked_at")).hits
        spent.update(recall=time.thread_time_ns() - start, recalls=1)
    return list(hits)


def asked(
    vault: Vault, path: Path, first: Counter[str], warm: Counter[str]
) -> Iterator[tuple[str, list[str], list[Hit]]]:
    """Yield each question's type, its evidence from the earliest to the latest, and its hits.

    Args:
        first: Takes the times of the first round of questions, in which texts are still unread.
        warm: Takes those of a second round.
    """
    for haystack in map(json.loads, path.read_text(encoding="utf-8").split("\n")[:-1]):
        session = vault.session(f"longmemeval-{haystack['id']}", agent="check", watched=True)
        records = {record["id"]: record for record in haystack["records"]}
        outcomes = session.remember_many(map(_note, records.values()))
        ids = {name: outcome.id or "" for name, outcome in zip(records, outcomes, strict=True)}
        vault.update_index()
        items = [q for q in haystack["questions"] if q["evidence"] and not q.get("abstain")]
        for query in ("load the index", "load its vectors"):
            session.recall(query)
        for item in items:
            evidence = sorted(item["evidence"], key=lambda name: records[name]["at"])
            yield item["type"], [ids[name] for name in evidence], timed_recall(session, item, first)
        for item in items:
            timed_recall(session, item, warm)


def _note(record: dict[str, Any]) -> dict[str, Any]:
    text = f"{record['speaker']}: {record['text']}"[:LONGEST_TEXT]
    return {"text": text, "at": record["at"], "thread": record["thread"]}


def measure_longmemeval(vault: Vault, path: Path) -> Iterator[str]:
    """Yield the figures. The knowledge updates are dealt in turn into two halves."""
    halves: list[Counter[str]] = [Counter(), Counter()]
    others: Counter[str] = Counter()
    times: dict[str, Counter[str]] = {"first round": Counter(), "warm": Counter()}
    shares, updates = [], 0
    for kind, evidence, hits in asked(vault, path, *times.values()):
        shown = [hit for hit in hits if hit.id in evidence]
        shares.append(len(shown) / len(evidence))
        if kind != "knowledge-update":
            others.update(shown=len(shown), marked=sum(map(is_marked, shown)))
            continue
        halves[updates % 2].update(
            {
                "questions": 1,
                "newest evidence first": bool(shown) and shown[0].id == evidence[-1],
                "older marked": any(is_marked(hit) for hit in shown if hit.id != evidence[-1]),
                "newest marked": any(is_marked(hit) for hit in shown if hit.id == evidence[-1]),
            }
        )
        updates += 1
    for name, half in zip(("development", "held out"), halves, strict=True):
        yield f"knowledge updates, {name}: {dict(half)}"
    yield f"other questions: {others['marked']} of {others['shown']} evidence hits marked"
    yield f"recall at 10: {sum(shares) / len(shares):.3f}"
    for name, spent in times.items():
        marking, rest = spent["marking"], spent["recall"] - spent["marking"]
        each = marking / spent["recalls"] / 1e6
        yield f"{name}: marking adds {marking / rest:.0%}, {each:.2f} ms"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--longmemeval", type=Path, help="a file of haystacks")
    parser.add_argument("--vault", type=Path, help="keep the haystacks here, to embed them once")
    parser.add_argument("--verbose", action="store_true", help="print each pair that fails")
    parser.add_argument("--baseline", action="store_true", help="look for no updates")
    args = parser.parse_args()
    if args.baseline:
        patch.object(Finder, "_with_updates", lambda _self, ranked, *_: ranked).start()
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch).resolve()
        with Vault.open(folder / "pairs") as vault:
            for path in sorted(DATA.glob("*.txt")):
                print(measure_pairs(vault, path, verbose=args.verbose))
        if args.longmemeval:
            with Vault.open(args.vault or folder / "haystacks") as vault:
                print(*measure_longmemeval(vault, args.longmemeval), sep="\n")


if __name__ == "__main__":
    main()
