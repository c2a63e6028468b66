"""Merges duplicates. Each merge is a write like any other, and passes the same gate."""

from onrecord.model.notes import Note
from onrecord.model.queries import Selection
from onrecord.model.records import OWNER
from onrecord.model.results import Consolidation, Merge, Record
from onrecord.model.sessions import Author
from onrecord.model.vocabulary import Basis, Status
from onrecord.policy.duplicates import duplicate_groups
from onrecord.policy.screening import Channel, Screened
from onrecord.policy.write_gate import Surroundings, Verdict, decide
from onrecord.vault.checking import content_of, load, load_all
from onrecord.vault.context import Context
from onrecord.vault.gate import Gate
from onrecord.vault.writing import screen_all

_CONSOLIDATION = "consolidation"


def consolidate(context: Context, principal: str, *, preview: bool) -> Consolidation:
    with context.store.reading(principal) as reader:
        active = reader.find(Selection(statuses=(Status.ACTIVE,)))
        groups = duplicate_groups(load_all(reader, active))
    author = Author(principal=principal, actor=_CONSOLIDATION)
    merges = [merge for group in groups if (merge := _merge(context, author, group, preview))]
    context.audit_read(principal, OWNER, "consolidate", (i for m in merges for i in m.inputs))
    return Consolidation(merges=tuple(merges), applied=not preview)


def _merge(context: Context, author: Author, group: list[Record], preview: bool) -> Merge | None:
    screened, around, verdict = _judge(context, author, group)
    if verdict.status is not Status.ACTIVE:
        # The inputs are in use, and a held copy of them would only be noise in the queue.
        return None
    inputs = tuple(record.id for record in group)
    merge = Merge(id=None, text=screened.note.content.text, trust=verdict.trust, inputs=inputs)
    if preview:
        return merge
    with context.transaction(author.principal) as transaction:
        # The groups were found without the lock, and a newer save must win over tidying.
        if list(load(transaction.store, inputs).values()) != group:
            return None
        outcome = Gate(transaction, author).record(screened, around, verdict)
    return merge.replace(id=outcome.id)


def _judge(
    context: Context, author: Author, group: list[Record]
) -> tuple[Screened, Surroundings, Verdict]:
    newest = group[-1]
    content = content_of(newest)
    note = Note(
        content=content, source=newest.source, kind=newest.kind, pack=newest.pack, at=newest.at
    )
    channel = Channel(trust=newest.trust, basis=Basis.MERGED)
    [screened] = screen_all(context, author, [note], lambda: channel)
    around = Surroundings(parents=tuple(group), revised=tuple(group))
    return screened, around, decide(screened, around)
