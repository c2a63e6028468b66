"""Finds the later records that change what shown records state, whether or not they matched."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence

from onrecord.ledger.verified_records import load
from onrecord.model.canonical import timestamp
from onrecord.model.events import Role
from onrecord.model.queries import Candidate, Selection
from onrecord.model.results import Record
from onrecord.model.vocabulary import Status, Trust
from onrecord.policy.updates.comparison import (
    Probe,
    Updates,
    correction_of,
    disputes,
    facts_at_stake,
    in_corrections,
    keys_sought,
    keys_stated,
    probes,
    update_of,
)
from onrecord.policy.updates.facts import StatedFact
from onrecord.policy.updates.restatements import read_restatable, restates
from onrecord.store.interface import Reader
from onrecord.vault.staleness.record_age import affirmed_at

# Returns the records that may state something on any of these facts.
Lookup = Callable[[Sequence[StatedFact]], Iterable[Candidate]]

_LATEST_READ = 100


def updates_of(
    reader: Reader, shown: Sequence[Candidate], asked: Collection[str] | None, lookup: Lookup
) -> Updates:
    """Return, by the id of each outdated record, the record that changes it.

    A shown record that would change a more trusted one is itself listed, with that one. An update
    that is outdated in another of its facts is listed with None, as nobody asked about that fact.

    Args:
        asked: The query's terms, or None if there is no query.
    """
    updates = _direct_updates(reader, shown, asked, lookup)
    ids = {each.id for each in shown}
    brought = {each.id: each for each in updates.values() if each.id not in ids}
    return {**dict.fromkeys(_direct_updates(reader, [*brought.values()], asked, lookup)), **updates}


def corrections_of(
    reader: Reader, shown: Iterable[Candidate], among: Callable[[Record], bool]
) -> dict[str, Candidate]:
    """Return, by id, the user's later statement that restates each record with another value.

    Args:
        among: Tells whether a record may be the correction.
    """
    lookup = StoreLookup(reader, Selection(statuses=(Status.ACTIVE,), trusts=(Trust.TOLD,)))
    corrections = {}
    for older in shown:
        records = [record for record in lookup.restating(older) if among(record)]
        # A repeat is stored as an event, and not as a record with a later date.
        dated = {
            r.id: Candidate.of(r).replace(at=timestamp(affirmed_at(reader, r))) for r in records
        }
        if correction := correction_of(dated.get(older.id, older), dated.values()):
            corrections[older.id] = correction
    return corrections


def _direct_updates(
    reader: Reader, shown: Sequence[Candidate], asked: Collection[str] | None, lookup: Lookup
) -> dict[str, Candidate]:
    stating = [(each, facts) for each in shown if (facts := facts_at_stake(each.text, asked))]
    found = lookup([fact for _, facts in stating for fact in facts]) if stating else ()
    restated = in_corrections(shown) if len(shown) > 1 else []
    if not (known := {each.id: each for each in (*found, *restated)}):
        return {}
    with_facts = {each.id for each, _ in stating}
    stating += [(each, []) for each in restated if each.id not in with_facts]
    bearing = list(known)
    known = {each.id: each for each, _ in stating} | known
    updates = _compared(stating, known, bearing)
    # A repeat is stored as an event, and not as a record with a later date.
    repeated = reader.records_naming(bearing, (Role.REPEATED,)) if len(bearing) > 1 else []
    if again := [*updates, *repeated]:
        for record in load(reader, again).values():
            if record.id in known and (said := affirmed_at(reader, record)) > record.at:
                known[record.id] = known[record.id].replace(at=timestamp(said))
        updates = _compared(stating, known, bearing)
    for trusted, facts in stating:
        doubted = (each for each in shown if each.id in bearing and trusted.id not in updates)
        updates |= {each.id: trusted for each in doubted if disputes(trusted, facts, each)}
    return updates


def _compared(
    stating: Sequence[tuple[Candidate, list[StatedFact]]],
    known: Mapping[str, Candidate],
    bearing: list[str],
) -> dict[str, Candidate]:
    others = [known[record_id] for record_id in bearing]
    pairs = ((each.id, update_of(known[each.id], facts, others)) for each, facts in stating)
    return {older: update for older, update in pairs if update}


class StoreLookup:
    """A `Lookup` of checked records for a process without an index, such as a hook.

    It reads the latest records that have a word of the fact, and each such list once.
    """

    def __init__(self, reader: Reader, selection: Selection) -> None:
        self._reader, self._selection = reader, selection
        self._texts: dict[tuple[str, ...], dict[str, str]] = {}

    def __call__(self, facts: Sequence[StatedFact]) -> list[Candidate]:
        ids: dict[str, None] = {}
        for fact in facts:
            keys = keys_sought(fact)
            for probe in probes(fact):
                texts = self._having(probe[-1]).items()
                likely = ((i, text) for i, text in texts if _may_match(text, probe))
                ids |= dict.fromkeys(
                    i for i, text in likely if keys_stated(text, probe).intersection(keys)
                )
        # The catalog only suggests ids, so trust is taken from the checked records.
        records = [r for r in load(self._reader, ids).values() if r.status is Status.ACTIVE]
        return [Candidate.of(record) for record in records if self._selection.covers(record.pack)]

    def restating(self, older: Candidate) -> list[Record]:
        """Return the records with a record's words or another value in them, if any has another."""
        if not (old := read_restatable(older.text)):
            return []
        texts = self._having((old.topic,)).items()
        read = {i: new for i, text in texts if (new := read_restatable(text))}
        if not (others := [i for i, new in read.items() if restates(old, new)]):
            return []
        same = [i for i, new in read.items() if new.plain == old.plain]
        records = load(self._reader, {*others, *same}).values()
        return [record for record in records if record.status is Status.ACTIVE]

    def _having(self, terms: tuple[str, ...]) -> dict[str, str]:
        if terms not in self._texts:
            ids = self._reader.about_files(terms, (), self._selection, _LATEST_READ)
            if len(ids) == _LATEST_READ:
                # However much the agents have noted since, the user's own words are read.
                told = self._selection.replace(trusts=(Trust.TOLD,))
                ids = list({*ids, *self._reader.about_files(terms, (), told, _LATEST_READ)})
            rows = self._reader.records(ids).items()
            self._texts[terms] = {i: row.content.text for i, row in rows if row.content}
        return self._texts[terms]


def _may_match(text: str, probe: Probe) -> bool:
    """Return whether a text seems to have a term of each group. A stem may end unlike its word."""
    lower = text.lower()
    return (
        all(any(term[:-1] in lower for term in group) for group in probe[:-1]) or not text.isascii()
    )
