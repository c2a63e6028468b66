"""Chooses the records shown at a session's start, by each record's value for its size."""

import re

from onrecord.delivery.budget import Allowance
from onrecord.delivery.delivery_gate import DeliveryGate
from onrecord.delivery.error_lines import reads_as_error
from onrecord.delivery.journal_filter import latest_on_each_matter
from onrecord.ledger.verified_records import load
from onrecord.model.imports import IMPORT_AGENT
from onrecord.model.queries import Selection
from onrecord.model.recall import Hit
from onrecord.model.records import agent_actor
from onrecord.model.results import Record
from onrecord.model.vocabulary import Kind, Source, Trust
from onrecord.policy.journal.substance import sentences_of, substance
from onrecord.policy.journal.ticket_status import open_tickets

# For each kind: what its newest record is worth if the user said it, and if an agent did; and the
# place in the order of age at which that has halved. Rules last, but only the latest news is news.
_WORTH = {
    Kind.GOAL: (30.0, 30.0, 0.0),
    Kind.CONTINUITY: (14.0, 14.0, 2.5),
    Kind.PREFERENCE: (10.0, 8.0, 100.0),
    Kind.PROCEDURE: (9.0, 7.0, 60.0),
    Kind.DECISION: (9.0, 4.5, 60.0),
    Kind.FACT: (9.0, 3.5, 60.0),
    Kind.POINTER: (7.0, 3.0, 30.0),
    Kind.SUMMARY: (6.0, 6.0, 1.0),
    Kind.EPISODE: (12.0, 12.0, 2.0),
    Kind.EVENT: (6.0, 4.0, 2.0),
    Kind.OBSERVATION: (6.0, 2.0, 10.0),
}
_PINNED = 25.0
_MOST_PINNED = 12
_LOOK_BACK = 4  # in multiples of the place at which a kind's worth has halved
_MOST_LOADED = 80
_MOST_REPORTED = 400  # of one kind, the newest so many are searched for grounded ones
# A host that has the imported file has loaded it already.
_IMPORTED = 0.6
_RELAYED = 1.3  # an agent's note of what the user said
_COMES_LATER = 0.55  # it is shown when its file is touched, or when its failure recurs
_USUAL_CHARACTERS = 120
_FILE_NAME = re.compile(r"\w\.(?:[a-z]{2,4})\b(?![./(])")


def choose(gate: DeliveryGate, allowance: Allowance) -> list[tuple[Record, Hit]]:
    """Return the records for the start, the most valuable first."""
    worth = _worth_by_id(gate)
    likely = [
        i for i in sorted(worth, key=worth.__getitem__, reverse=True) if not gate.was_shown(i)
    ]
    loaded = filter(gate.is_new, latest_on_each_matter(gate.load(likely[:_MOST_LOADED])))
    records = {record.id: record for record in loaded if _is_news(gate, record)}
    # The journal is one series, whatever the trust of each entry.
    entries = sorted((r for r in records.values() if r.kind is Kind.EPISODE), key=lambda r: r.at)
    newest, _, halved_at = _WORTH[Kind.EPISODE]
    for place, entry in enumerate(reversed(entries)):
        worth[entry.id] = _PINNED if entry.pinned else newest / (1 + place / halved_at)
    ranked = sorted(records.values(), key=lambda r: worth[r.id] * _weight(r), reverse=True)
    # An update that is brought in may push the last of the others out.
    fitting = [records[hit.id] for hit in allowance.fit(map(gate.hit, ranked))]
    shown = {record.id: record for record in gate.with_updates(fitting)}
    return [(shown[hit.id], hit) for hit in allowance.fit(map(gate.hit, shown.values()))]


def _is_news(gate: DeliveryGate, record: Record) -> bool:
    """Return whether a record is neither settled nor a journal entry with nothing to say."""
    is_thin = record.kind is Kind.EPISODE and not substance(sentences_of(record.text))
    return not (is_thin and not open_tickets(record.text)) and not gate.is_settled(record)


def _worth_by_id(gate: DeliveryGate) -> dict[str, float]:
    """Return the value of the newest records of each kind and trust, without loading them."""
    worth: dict[str, float] = {}
    for kind, (said, noted, halved_at) in _WORTH.items():
        of_kind = gate.showable.replace(kind=kind)
        most = min(int(_LOOK_BACK * halved_at) + 1, _MOST_LOADED)
        for selection, newest in _selections_by_trust(gate, of_kind, said, noted):
            for place, record_id in enumerate(gate.reader.find(selection, most)):
                aged = newest / (1 + place / halved_at) if place else newest
                worth.setdefault(record_id, aged)
    pinned = gate.reader.find(gate.showable.replace(pinned=True), _MOST_PINNED)
    return worth | dict.fromkeys(pinned, _PINNED)


def _selections_by_trust(
    gate: DeliveryGate, of_kind: Selection, said: float, noted: float
) -> list[tuple[Selection, float]]:
    """Return a selection for each trust level, with the value of its newest record.

    They are separate because the store reads the records of one trust level in order of age.
    """
    told = of_kind.replace(trusts=(Trust.TOLD,))
    sorts = [
        (told.replace(without_writer=agent_actor(IMPORT_AGENT)), said),
        (told, said * _IMPORTED),
        (of_kind.replace(trusts=(Trust.OBSERVED,)), noted),
    ]
    reported = of_kind.replace(trusts=(Trust.REPORTED,))
    return sorts if gate.strict else [*sorts, (_recent(gate, reported), noted)]


def _recent(gate: DeliveryGate, reported: Selection) -> Selection:
    """Return the selection without its oldest records, which the store would read one by one."""
    last = gate.reader.find(reported.replace(unasked=False), 1, _MOST_REPORTED)
    dates = [record.at for record in load(gate.reader, last).values()]
    return reported.replace(since=dates[0]) if dates else reported


def _weight(record: Record) -> float:
    """Return the factor on a record's worth that its text and source give."""
    if record.pinned or record.kind in (Kind.GOAL, Kind.CONTINUITY, Kind.EPISODE):
        return 1.0
    weight: float = min(_USUAL_CHARACTERS / len(record.text or " "), 1) ** 0.4
    if record.trust is Trust.TOLD:
        return weight
    if record.source is Source.USER:
        return weight * _RELAYED
    about_a_file = record.kind is not Kind.PROCEDURE and (
        record.cites or _FILE_NAME.search(record.text)
    )
    return weight * _COMES_LATER if about_a_file or reads_as_error(record.text) else weight
