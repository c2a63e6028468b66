"""Finds what capture has stored of a record besides: journal entries and a host's memory."""

from collections.abc import Collection

from onrecord.language.words import content_words
from onrecord.model.host_memory import HOST_MEMORY
from onrecord.model.queries import Selection
from onrecord.model.results import Record
from onrecord.model.vocabulary import Kind, Status
from onrecord.search.terms import read_query
from onrecord.store.interface import Reader
from onrecord.vault.ledger.checking import load, load_all

# The share of a record's words that makes a copy: in its own session, and in one line elsewhere.
_SHARE_IN_ITS_SESSION, _SHARE_ELSEWHERE = 0.6, 0.8
_FEWEST_WORDS_ELSEWHERE = 3
_MOST_MATCHES = 200
_PRESENT = Selection(
    statuses=tuple(s for s in Status if s not in (Status.FORGOTTEN, Status.STAGED))
)


def captured_copies(reader: Reader, ids: Collection[str]) -> list[str]:
    """Return the records that capture made and that repeat one of these."""
    copies: dict[str, None] = {}
    for record in load(reader, ids).values():
        found = reader.search(read_query(record.text).terms, _PRESENT, _MOST_MATCHES)
        likely = [candidate.id for candidate in found]
        if record.session:
            likely += reader.find(_PRESENT.replace(session=record.session, kind=Kind.EPISODE))
        others = load_all(reader, [i for i in dict.fromkeys(likely) if i not in ids])
        copies |= dict.fromkeys(o.id for o in others if _is_captured(o) and _repeats(o, record))
    return list(copies)


def _is_captured(record: Record) -> bool:
    is_entry = record.kind is Kind.EPISODE and record.session and record.thread == record.session
    return bool(is_entry) or HOST_MEMORY in record._attachments


def _repeats(copy: Record, record: Record) -> bool:
    words = content_words(record.text)
    if copy.session == record.session and record.kind is not Kind.EPISODE:
        parts, share = [copy.text], _SHARE_IN_ITS_SESSION
    elif len(words) >= _FEWEST_WORDS_ELSEWHERE:
        parts, share = copy.text.splitlines(), _SHARE_ELSEWHERE
    else:
        return False
    return bool(words) and any(len(words & content_words(p)) >= share * len(words) for p in parts)
