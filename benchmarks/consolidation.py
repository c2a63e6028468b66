"""Consolidates a simulated year of repetitive notes, and checks that no distinct fact is lost.

Each note is generated from a known fact. Facts differ in as little as one word, and some wordings
are beyond what consolidation merges, as they would be in real notes. `YEARS` has four ways of
keeping notes, since the gain depends on that.
"""

import argparse
import random
import tempfile
import time
from collections.abc import Iterable, Iterator
from datetime import date, timedelta
from functools import partial
from itertools import permutations, product
from pathlib import Path
from typing import NamedTuple

from onrecord import Owner, Vault

PACK = "work"
WHOLE = 1 << 30
PEOPLE = ("Bo", "Cy", "Dana", "Eli")
SERVICES = ("importer", "scheduler", "billing service", "search index")
# A paragraph for each fact, and a line for each wording of it.
PARAPHRASES = Path(__file__).with_name("consolidation_paraphrases.txt")
# The wordings of each sort of fact, and the values that make one fact of it.
LASTING = (
    (
        (
            "{0} owns the {1}.",
            "The {1} is owned by {0}.",
            "Note: {0} owns the {1}",
            "{0} is in charge of the {1}.",
        ),
        list(zip(PEOPLE, SERVICES, strict=True)),
    ),
    (
        (
            "{0} reviews {1}'s work.",
            "{1}'s work is reviewed by {0}.",
            "FYI, {0} reviews {1}'s work",
        ),
        list(permutations(PEOPLE[:3], 2)),
    ),
    (
        (
            "{0} logs are kept {1} days.",
            "{0} logs are retained for {1} days.",
            "Reminder: {0} logs are kept for {1} days.",
            "{0} logs get deleted after {1} days.",
        ),
        [("Access", 30), ("Audit", 365), ("Build", 14), ("Mail", 30)],
    ),
    (
        (
            "The user's {0} is {1}.",
            "{1} is the user's {0}.",
            "The user uses {1} as their {0}.",
            "User uses {1}.",
            "The user's {0} of choice: {1}.",
        ),
        [("editor", "Helix"), ("shell", "fish"), ("package manager", "pnpm"), ("linter", "Ruff")],
    ),
    (
        (
            "The {0} is deployed on {1}s.",
            "The {0} is deployed every {1}.",
            "On {1}s, the {0} is deployed.",
            "{1} is deployment day for the {0}.",
        ),
        list(zip(SERVICES, ("Monday", "Tuesday", "Tuesday", "Thursday"), strict=True)),
    ),
    (
        (
            "The {0} needs {1}.",
            "The {0} requires {1}.",
            "Remember that the {0} needs {1}.",
            "The {0} also needs {1}",
        ),
        list(product(SERVICES, ("a database", "two reviews"))),
    ),
    (
        ("The {0} does not support {1}.", "The {0} doesn't support {1}.", "No {1} in the {0}."),
        list(product(SERVICES[:2], ("IPv6", "Unicode names"))),
    ),
)


class Note(NamedTuple):
    fact: str  # equal for the notes that say the same
    text: str
    day: date
    kind: str = "fact"


class Result(NamedTuple):
    notes: int
    facts: int
    before: int  # the bytes that loading the pack renders
    merged: int  # after consolidation, with the archive counted as if it were loaded
    after: int
    with_rules: int  # after approving the proposed rules too
    lost: list[str]
    seconds: float


def days() -> list[date]:
    return [date.today() - timedelta(days=back) for back in range(364, -1, -1)]  # noqa: DTZ011


def from_templates(seed: int) -> Iterator[Note]:
    chance = random.Random(seed)
    facts = [(wordings, values) for wordings, options in LASTING for values in options]
    for day in days():
        for wordings, values in chance.sample(facts, 2 if day.weekday() < 5 else 0):
            yield Note(wordings[0].format(*values), chance.choice(wordings).format(*values), day)
        if day.weekday() == 0:
            yield Note(f"backup {day}", f"Checked the backups on {day}.", day)
        if day.day == 1:
            yield Note(f"invoices {day}", f"{day}: sent the invoices.", day)
        if chance.random() < 0.25:
            what = f"ticket {day.toordinal() % 1000} in the {chance.choice(SERVICES)}"
            yield Note(what, f"{chance.choice(PEOPLE)} closed {what}.", day, "event")


def paraphrased(seed: int, *, diary: bool = False, stamp: str = "") -> Iterator[Note]:
    chance = random.Random(seed)
    facts = [fact.splitlines() for fact in PARAPHRASES.read_text("utf-8").split("\n\n")]
    for number, day in enumerate(days()):
        wordings = chance.choice(facts)
        yield Note(wordings[0], stamp.format(day) + chance.choice(wordings), day)
        reviews = (
            f"Weekly review done on {day.day} {day:%B}.",
            f"{day}: weekly review, nothing new",
            f"Did the weekly review today ({day}).",
        )
        events = (
            f"Lunch with client {number} at the harbour on {day}.",
            f"Fixed bug #{number} in the parser.",
            f"Bought part {number}x for the boiler today.",
        )
        if diary and day.weekday() == 4:
            yield Note(f"review {day}", chance.choice(reviews), day)
        if diary and chance.random() < 0.2:
            yield Note(f"event {day}", chance.choice(events), day)


YEARS = {
    "templates": from_templates,
    "paraphrases": paraphrased,
    "with a diary": partial(paraphrased, diary=True),
    "all dated": partial(paraphrased, diary=True, stamp="{}: "),
}


def measure(folder: Path, year: Iterable[Note]) -> Result:
    notes = list(year)
    with Vault.open(folder) as vault:
        owner, session = vault.owner("me"), vault.session("me", watched=True)
        outcomes = session.remember_many(
            {"text": note.text, "at": note.day, "kind": note.kind, "pack": PACK} for note in notes
        )
        facts = {outcome.id: note.fact for outcome, note in zip(outcomes, notes, strict=True)}
        before, started = size(owner), time.process_time()
        result = owner.consolidate()
        seconds = time.process_time() - started
        after, merged = size(owner), size(owner) + size(owner, "archive")
        lost = lost_facts(owner, notes)
        loadable = (
            hit for topic in (None, "archive") for hit in owner.load(PACK, topic=topic).hits
        )
        fact_of = {note.text: note.fact for note in notes}
        lost += {*fact_of.values()} - {fact_of.get(hit.text) for hit in loadable}
        lost += (
            merge.text for merge in result.merges if len(set(map(facts.get, merge.inputs))) > 1
        )
        for rule in result.rules:
            owner.approve(rule.id)
        distinct = len({note.fact for note in notes})
        return Result(len(notes), distinct, before, merged, after, size(owner), lost, seconds)


def size(owner: Owner, topic: str | None = None) -> int:
    return len(owner.load(PACK, topic=topic).render(WHOLE).encode())


def lost_facts(owner: Owner, notes: list[Note]) -> list[str]:
    """Those that a recall in their own words no longer finds, in any of their wordings."""
    fact_of = {note.text: note.fact for note in notes}
    queries = {note.fact: note.text for note in notes}
    return [
        fact
        for fact, query in queries.items()
        if fact not in (fact_of.get(hit.text) for hit in owner.recall(query).hits)
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--years", type=int, default=3, help="of each sort, with other seeds")
    print("year          notes  facts  bytes before  merged  and archived  and rules  lost  CPU s")
    for name, seed in product(YEARS, range(parser.parse_args().years)):
        with tempfile.TemporaryDirectory() as folder:
            r = measure(Path(folder) / "vault", YEARS[name](seed))
        merged, after, ruled = (size / r.before for size in (r.merged, r.after, r.with_rules))
        print(
            f"{name:12}  {r.notes:5}  {r.facts:5}  {r.before:12,}  {merged:6.0%}  {after:12.0%}  "
            f"{ruled:9.0%}  {len(r.lost):4}  {r.seconds:5.2f}"
        )


if __name__ == "__main__":
    main()
