"""Finds the later record that settles a claim such as "PR 12 awaits review"."""

from onrecord.language.sentences import split_sentences
from onrecord.ledger.verified_records import load
from onrecord.model.queries import Selection
from onrecord.model.results import Record
from onrecord.model.vocabulary import Kind, Status
from onrecord.policy.journal.substance import substance
from onrecord.policy.journal.ticket_status import finished_tickets, open_tickets
from onrecord.store.interface import Reader

_MOST_TICKETS = 4
_MOST_LATER = 24
_FEW_WORDS = 2
_NEWS = (Kind.CONTINUITY, Kind.EPISODE)
# A rule or a row that mentions a ticket goes on holding.
_LASTING = (Kind.PREFERENCE, Kind.PROCEDURE, Kind.DECISION, Kind.STATE, Kind.MANIFEST)


def why_settled(reader: Reader, record: Record) -> str | None:
    """Return why a record is out of date, if every ticket that it waits for is finished.

    Only a later record in the same pack counts, and never a less trusted one, except that one
    journal entry may settle another. The answer has none of either record's words.
    """
    waiting = [] if record.pinned or record.kind in _LASTING else open_tickets(record.text)
    if waiting and record.kind not in _NEWS and _says_more(record.text):
        return None
    numbers = list(dict.fromkeys(ticket.number for ticket in waiting))
    if not 0 < len(numbers) <= _MOST_TICKETS:
        return None
    later = Selection(statuses=(Status.ACTIVE,), pack=record.pack, since=record.at, unasked=True)
    ids = [found.id for number in numbers for found in reader.search([number], later, _MOST_LATER)]
    finished = [
        ticket
        for other in load(reader, list(dict.fromkeys(ids))).values()
        for ticket in finished_tickets(_counted_text(other, record))
    ]
    if all(any(map(ticket.is_same, finished)) for ticket in waiting):
        return f"a later record says that {waiting[0].name} was merged or closed"
    return None


def _says_more(text: str) -> bool:
    """Return whether a text has a sentence that would go on holding."""
    others = (sentence for sentence in split_sentences(text) if not open_tickets(sentence))
    return any(len(substance(sentence)) > _FEW_WORDS for sentence in others)


def _counted_text(other: Record, record: Record) -> str:
    """Return as much of `other` as may settle `record`."""
    is_later = (other.at, other.recorded_at) > (record.at, record.recorded_at)
    outranked = record.trust.outranks(other.trust) and record.kind is not Kind.EPISODE
    if not is_later or outranked or other.status is not Status.ACTIVE:
        return ""
    if other.trust.vouched:
        return other.text
    return other.grounding.shown_text(other.text) if other.grounding else ""
