"""Stores an agent's summary of some records, as a merge that the owner must approve."""

from collections.abc import Callable, Sequence

from onrecord.language.words import wording
from onrecord.ledger.verified_records import load, load_selected, resolve
from onrecord.model.errors import InputError
from onrecord.model.notes import Note
from onrecord.model.queries import Selection
from onrecord.model.results import Outcome, Record
from onrecord.model.rights import Reach
from onrecord.model.sessions import Author, SessionState
from onrecord.model.vocabulary import Basis, Kind, Reason, Status
from onrecord.policy.write_gate import RelatedRecords, Verdict, decide
from onrecord.policy.write_screen import Screened, session_channel
from onrecord.store.interface import Reader
from onrecord.vault import rights
from onrecord.vault.context import Context
from onrecord.vault.writes.gate import Gate
from onrecord.vault.writes.pipeline import screen_all


def propose(
    context: Context, author: Author, note: Note, state: Callable[[], SessionState]
) -> Outcome:
    """Submit a note for review, as a summary that would replace its `derived_from` records.

    Raises:
        InputError: If it names fewer than two records.
    """
    if len(note.derived_from) < 2:
        raise InputError("missing_field", "Name at least two records that the summary replaces.")
    # Screened as an episode, which is never swapped for one sentence of the user's.
    notes = [note.replace(kind=Kind.EPISODE)]
    [screened] = screen_all(
        context, author, notes, lambda: session_channel(state(), author.principal)
    )
    with context.transaction(author.principal) as transaction:
        reach = rights.reach(transaction.store, author)
        around = _related_records(transaction.store, screened.note, reach)
        pack = around.parents[0].pack if around.parents else None
        screened = screened.replace(note=screened.note.replace(kind=Kind.SUMMARY, pack=pack))
        return Gate(transaction, author).record(screened, around, _judge(screened, around))


def _related_records(reader: Reader, note: Note, reach: Reach) -> RelatedRecords:
    """Return the summary's inputs, and the other records that the write gate needs."""
    ids = {resolve(reader, given, within=reach.readable) or "" for given in note.derived_from}
    inputs = tuple(load(reader, sorted(ids)).values())
    if len(inputs) < len(ids):
        return RelatedRecords(unknown=True)
    # Copies in use are left out: the summary may well be worded as one of its inputs is.
    judged = (Status.QUARANTINED, Status.REVIEW, Status.REJECTED)
    copies = Selection(statuses=judged, pack=inputs[0].pack, wording=wording(note.content.text))
    pins = Selection(statuses=(Status.ACTIVE,), pinned=True, readable=reach.readable)
    return RelatedRecords(
        denied=not all(reach.may_write(r.pack) and r.kind is not Kind.MANIFEST for r in inputs),
        parents=inputs,
        revised=inputs,
        same_text=load_selected(reader, copies),
        pinned=load_selected(reader, pins),
    )


def _judge(screened: Screened, around: RelatedRecords) -> Verdict:
    """Return the gate's verdict on a summary, rejecting it if its inputs are not alike."""
    # Held from the start, so that the gate treats a repeated proposal as it does any held repeat.
    verdict = decide(screened, around.replace(proposal=True))
    if verdict.status is not Status.REJECTED and not _alike(around.parents):
        return Verdict(
            status=Status.REJECTED,
            trust=verdict.trust,
            basis=verdict.basis,
            reasons=(Reason.UNLIKE_INPUTS,),
        )
    # The basis is what frees the other inputs when one is forgotten.
    return verdict.replace(basis=Basis.MERGED)


def _alike(inputs: Sequence[Record]) -> bool:
    """Return whether all the inputs are in use, and share one trust and one pack."""
    in_use = all(record.status is Status.ACTIVE for record in inputs)
    return in_use and len({(record.trust, record.pack) for record in inputs}) == 1
