"""Finds copies of a record in the journal, in a host's memory, and among retired imports."""

from collections.abc import Collection

from onrecord.language.sentences import split_sentences
from onrecord.language.words import content_words, is_value, wording
from onrecord.ledger.verified_records import content_of, load, load_all
from onrecord.model.host_memory import HOST_MEMORY
from onrecord.model.imports import IMPORT_AGENT, without_headings
from onrecord.model.packs import PROJECT_PREFIX
from onrecord.model.queries import Selection
from onrecord.model.records import agent_actor
from onrecord.model.results import Record
from onrecord.model.vocabulary import Kind, Status
from onrecord.search.terms import read_query
from onrecord.store.interface import Reader

_SHARED_IN_ITS_TURN = 2  # words, or else one value
# Outside its turn, one sentence must have this share of the record's words, and all its values.
_SHARE_ELSEWHERE, _FEWEST_WORDS_ELSEWHERE = 0.8, 3
_MOST_MATCHES = 200
_PRESENT = Selection(
    statuses=tuple(s for s in Status if s not in (Status.FORGOTTEN, Status.STAGED))
)


def captured_copies(reader: Reader, ids: Collection[str]) -> list[str]:
    """Return the records that capture made, or an import retired, and that repeat one of these."""
    copies: dict[str, None] = {}
    for record in load(reader, ids).values():
        found = reader.search(read_query(record.text).terms, _PRESENT, _MOST_MATCHES)
        likely = [*(candidate.id for candidate in found), *_ids_nearby(reader, record)]
        others = load_all(reader, [i for i in dict.fromkeys(likely) if i not in ids])
        copies |= dict.fromkeys(
            o.id for o in others if (_is_captured(o) and _repeats(o, record)) or _had(o, record)
        )
    return list(copies)


def notes_of_the_same_turn(reader: Reader, ids: Collection[str]) -> list[str]:
    """Return what an agent noted, in other words, in the turn that a captured record is from."""
    return [
        other.id
        for record in load(reader, ids).values()
        if record.session and record.thread == record.session
        for other in load_all(reader, reader.find(_until_stored(record).replace(since=record.at)))
        if _is_of_turn(other, record) and _overlaps(other, record)
    ]


def _ids_nearby(reader: Reader, record: Record) -> list[str]:
    """Return the journal of a record's session, its latest records, and those just before this.

    A program's session may hold a whole vault, so not all of it is read.
    """
    if not record.session:
        return []
    session = _PRESENT.replace(session=record.session)
    return [
        *reader.find(session.replace(kind=Kind.EPISODE)),
        *reader.find(session, _MOST_MATCHES),
        *reader.find(_until_stored(record), _MOST_MATCHES),
    ]


def _until_stored(record: Record) -> Selection:
    """Return the selection of a record's session, up to when the record was stored."""
    return _PRESENT.replace(session=record.session, until=record.recorded_at)


def _is_captured(record: Record) -> bool:
    """Return whether a record is a journal entry or comes from a host's memory."""
    is_entry = record.kind is Kind.EPISODE and record.session and record.thread == record.session
    return bool(is_entry) or HOST_MEMORY in record._attachments


def _had(retired: Record, record: Record) -> bool:
    """Return whether an earlier import of a record's file holds the same line, out of use.

    Nothing links the two if the line was deleted and came back, or was once part of a longer one.
    """
    is_import = retired.writer == record.writer == agent_actor(IMPORT_AGENT)
    if not (is_import and retired.status is Status.SUPERSEDED and retired.origin == record.origin):
        return False
    body = wording(without_headings(content_of(record)))
    is_telling = len(content_words(body)) >= _FEWEST_WORDS_ELSEWHERE
    return (body if is_telling else wording(record.text)) in wording(retired.text)


def _is_of_turn(record: Record, captured: Record) -> bool:
    """Return whether `record` was written during the turn that `captured` describes.

    A captured record is dated when its turn began, and stored when the turn ended.
    """
    return record.session == captured.session and captured.at <= record.at <= captured.recorded_at


def _overlaps(one: Record, other: Record) -> bool:
    """Return whether two records share enough content words, or one value."""
    shared = content_words(one.text) & content_words(other.text)
    return len(shared) >= _SHARED_IN_ITS_TURN or any(map(is_value, shared))


def _repeats(copy: Record, record: Record) -> bool:
    """Return whether `copy` restates `record`. Within one turn, a looser match is enough."""
    same_turn = _is_of_turn(record, copy) or _is_of_turn(copy, record)
    if same_turn and record.kind is not Kind.EPISODE:
        return _overlaps(copy, record)
    words = content_words(record.text)
    elsewhere = record.pack.startswith(PROJECT_PREFIX) and copy.pack != record.pack
    if elsewhere or len(words) < _FEWEST_WORDS_ELSEWHERE:
        return False
    missing = (words - content_words(sentence) for sentence in split_sentences(copy.text))
    return any(
        len(lacks) <= round((1 - _SHARE_ELSEWHERE) * len(words), 2)
        and not any(map(is_value, lacks))
        for lacks in missing
    )
