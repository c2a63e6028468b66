"""Applies the edits that were made to an export. Every new text passes the write gate."""

import time
from collections.abc import Sequence

from onrecord.ledger.transaction import Transaction
from onrecord.ledger.verified_records import load
from onrecord.model.display import short
from onrecord.model.edits import Difference, Edit
from onrecord.model.events import Action, Change
from onrecord.model.imports import IMPORT_AGENT
from onrecord.model.notes import read_note
from onrecord.model.records import agent_actor
from onrecord.model.sessions import Author
from onrecord.model.vocabulary import Basis, Source, Status, Trust
from onrecord.policy.write_screen import Channel, Screened
from onrecord.store.interface import BATCH_GAP_SECONDS, BATCH_RECORDS
from onrecord.vault.context import Context
from onrecord.vault.writes import owner_decisions
from onrecord.vault.writes.citation_builder import inherit_citations
from onrecord.vault.writes.displacement import RivalFinder
from onrecord.vault.writes.gate import Gate
from onrecord.vault.writes.names import refuse_credential
from onrecord.vault.writes.pipeline import screen_all

# Whatever trust a line is to have, it is screened as text that anyone may have written.
_ANY_FILE = Channel(trust=Trust.REPORTED, basis=Basis.IMPORTED)


def apply(context: Context, owner: Author, edits: Sequence[Edit]) -> list[Edit]:
    """Apply the edits in short batches, and return each with its outcome or problem."""
    author = owner.replace(actor=agent_actor(IMPORT_AGENT))
    for pack in {edit.pack for edit in edits}:
        refuse_credential(pack, "pack")
    applied: list[Edit] = []
    for start in range(0, len(edits), BATCH_RECORDS):
        time.sleep(BATCH_GAP_SECONDS if start else 0)
        batch = [(e, _screen(context, author, e)) for e in edits[start : start + BATCH_RECORDS]]
        with context.transaction(author.principal) as transaction:
            applied += [_apply(transaction, author, *pair) for pair in batch]
    return applied


def _screen(context: Context, author: Author, edit: Edit) -> Screened | None:
    """Return an edit's new text, screened for the write gate, or None if it stores no text."""
    line, trust = edit._line, edit.trust
    if not (edit.actionable and edit.new and line and trust):
        return None
    source = Source.USER if trust is Trust.TOLD else Source.AGENT
    note = read_note({"text": line.text, "source": source, "kind": line.kind, "pack": edit.pack})
    if edit.record:
        note = inherit_citations(context, author, note, edit.record).replace(revises=edit.record)
        basis = Basis.EDITED
    else:
        note = note.replace(at=read_note({"text": line.text, "at": line.day}).at)
        basis = Basis.OWN_FILE if trust.vouched else Basis.IMPORTED
    [screened] = screen_all(context, author, [note], lambda: _ANY_FILE)
    return screened.replace(trust=trust, basis=basis)


def _apply(transaction: Transaction, author: Author, edit: Edit, screened: Screened | None) -> Edit:
    """Store an edit's text, confirm its record, or request that its record be forgotten."""
    if not edit.actionable:
        return edit
    record = load(transaction.store, [edit.record]).get(edit.record) if edit.record else None
    if edit.record and not (record and record.status is Status.ACTIVE):
        return edit.replace(problem="Its record has just changed in the vault. Import again.")
    if screened:
        return edit.replace(outcome=Gate(transaction, author).admit(screened))
    if record and edit.difference is Difference.CONFIRMED:
        if RivalFinder(transaction.store).rivals(record):
            command = f"`onrecord confirm {short(record.id)}`"
            return edit.replace(problem=f"It contradicts a pinned fact. {command} replaces that.")
        owner_decisions.confirm(transaction, record)
    elif record:
        # A line may be missing by accident or another program's edit, so only ask the owner.
        transaction.append(
            Change(action=Action.REQUEST_FORGET, actor=author.actor, record=record.id)
        )
    return edit
