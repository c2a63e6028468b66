"""Finds the one unvouched note that an action needs, so that the user can be asked about it.

Nothing here is logged as a read: the note goes to the user, and not to the agent.
"""

from collections.abc import Sequence

from onrecord.language.words import content_words
from onrecord.ledger.verified_records import load
from onrecord.model.manifests import read_manifest
from onrecord.model.queries import Candidate, Selection
from onrecord.model.results import Record
from onrecord.model.sessions import Author
from onrecord.model.vocabulary import Kind, Purpose, Status
from onrecord.policy.recall_gate import mark_conflicts
from onrecord.search.prompt_terms import really_matches
from onrecord.search.requests import Finds, Search
from onrecord.search.terms import Query, read_query
from onrecord.store.interface import Reader
from onrecord.vault import rights
from onrecord.vault.context import Context
from onrecord.vault.packs import loader
from onrecord.vault.packs.archive import archived
from onrecord.vault.packs.manifest_records import manifest_records
from onrecord.vault.reads import recall_query
from onrecord.vault.reads.searches import run_search
from onrecord.vault.staleness.judge import Staleness

_BEST_HITS = 3
# A note that lists many topics matches half of almost any short query, but is about none of them.
_LEAST_SHARE_OF_NOTE = 0.1
_SAME_MEANING = 0.5  # on a scale from 0, for unrelated texts, to 1


def for_recall(
    context: Context, author: Author, request: recall_query.RecallRequest
) -> Record | None:
    """Return the note that would best answer a recall for an action, if only it were vouched."""
    if request.gate.purpose is not Purpose.ACT or request.gate.as_of or request.offset:
        return None
    return _best_answer(context, author, request.query, request.scope, request.k)


def for_load(
    context: Context, author: Author, request: loader.LoadRequest, task: str | None
) -> Record | None:
    """Return the note that would best answer a load for an action, if only it were vouched.

    The task or topic serves as the query. With neither, nothing says which of several notes is
    needed, so the note must be the pack's only one.
    """
    if request.gate.purpose is not Purpose.ACT or request.offset:
        return None
    scope, wanted = Selection(pack=request.pack), task or request.topic
    note = _best_answer(context, author, read_query(wanted), scope, request.k) if wanted else None
    with context.store.reading(author.principal) as reader:
        scope = rights.readable(reader, author, scope)
        if not wanted and len(ids := loader.ids_by_priority(reader, scope)) == 1:
            note = load(reader, ids).get(ids[0])
        if note is None or not _lacks_only_trust(note, scope, Staleness(context, reader, author)):
            return None
        described = manifest_records(reader, scope).get(request.pack)
        manifest = read_manifest(described.text) if described else None
        topic = loader.topic_of(note, manifest, archived(reader, request.pack))
    return note if topic == request.topic else None


def _best_answer(
    context: Context, author: Author, query: Query, scope: Selection, k: int
) -> Record | None:
    """Return the best unvouched hit that answers the query.

    Returns None if a vouched hit answers it first, or if a vouched hit contradicts the note.
    """

    def choose(reader: Reader, finder: Finds) -> Record | None:
        active = rights.readable(reader, author, scope).replace(statuses=(Status.ACTIVE,))
        ranked = finder.best(active, _BEST_HITS).ranked
        records = load(reader, [candidate.id for candidate in ranked])
        staleness = Staleness(context, reader, author)
        for candidate in ranked[: min(k, _BEST_HITS)]:
            if (record := records.get(candidate.id)) is None or staleness.why(record):
                continue
            if record.trust.vouched:
                if candidate.close or really_matches(record.text, query):
                    return None
            elif _lacks_only_trust(record, active, staleness) and _is_about(record, query, finder):
                vouched = [r for r in records.values() if r.trust.vouched and not staleness.why(r)]
                return None if _contradicts(record, vouched) else record
        return None

    search = Search(query=query, today=context.now().astimezone().date())
    return run_search(context, author.principal, search, choose)


def _lacks_only_trust(record: Record, scope: Selection, staleness: Staleness) -> bool:
    """Return whether low trust is the only thing that keeps a record from backing an action."""
    return (
        not record.trust.vouched
        and record.status is Status.ACTIVE
        and record.kind not in (Kind.MANIFEST, Kind.STATE)
        and scope.covers(record.pack)
        and not (record.forget_requested or staleness.why(record) or staleness.is_contested(record))
    )


def _is_about(record: Record, query: Query, finder: Finds) -> bool:
    """Return whether a record's text matches the query, by its words or its meaning.

    Only the text counts. The index also matches labels, which the writer was free to pick.
    """
    words = content_words(record.text)
    share = len(words.intersection(query.terms)) / max(len(words), 1)
    if share >= _LEAST_SHARE_OF_NOTE and really_matches(record.text, query):
        return True
    return finder.similarity(record.text) >= _SAME_MEANING


def _contradicts(note: Record, others: Sequence[Record]) -> bool:
    """Return whether the note conflicts with any of the other records.

    Such a note is not offered: a prompt that shows one side is no place to settle a disagreement.
    """
    pairs = ([Candidate.of(note), Candidate.of(other)] for other in others)
    return any(each.conflicting for pair in pairs for each in mark_conflicts(pair, ""))
