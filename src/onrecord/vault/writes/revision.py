"""Replaces a record with the owner's new version of it."""

from onrecord.ledger.verified_records import require
from onrecord.model import inputs
from onrecord.model.notes import read_note
from onrecord.model.results import Outcome
from onrecord.model.sessions import Author
from onrecord.model.vocabulary import Source
from onrecord.policy.write_screen import OWNER_CHANNEL
from onrecord.vault.context import Context
from onrecord.vault.writes import owner_decisions
from onrecord.vault.writes.citation_builder import inherit_citations
from onrecord.vault.writes.displacement import RivalFinder
from onrecord.vault.writes.gate import Gate
from onrecord.vault.writes.pipeline import screen_all


def revise(
    context: Context,
    author: Author,
    id: str,
    text: str,
    pinned: bool | None = None,
    expires: object = None,
    check: owner_decisions.Step = lambda transaction, record: None,
) -> Outcome:
    """Carry out `Owner.revise`.

    Args:
        check: Called with the old version under the write lock. It may raise to change nothing.
    """
    note = read_note({"text": text, "source": Source.USER, "expires": expires})
    note = note.replace(pinned=None if pinned is None else inputs.flag(pinned, "pinned"))
    note = inherit_citations(context, author, note, id)
    [screened] = screen_all(context, author, [note], lambda: OWNER_CHANNEL)
    with context.transaction(author.principal) as transaction:
        target = require(transaction.store, id)
        check(transaction, target)
        screened = screened.replace(note=screened.note.replace(revises=target.id))
        outcome = Gate(transaction, author).admit(screened)
        if not (target.status.held and outcome.id):
            return outcome
        owner_decisions.reject(transaction, target)
        # The gate holds none of the owner's writes against a pin, but this one settles a clash.
        finder, new = RivalFinder(transaction.store), require(transaction.store, outcome.id)
        held_against = {rival.id for rival in finder.rivals(target)}
        if pins := [pin for pin in finder.contradicted_pins(new) if pin.id in held_against]:
            owner_decisions.replace(transaction, new, pins, pin=pinned is None)
        return outcome.replace(replaces=(*outcome.replaces, *(pin.id for pin in pins)))
