"""Takes records out of use and into history, with nothing in their place."""

from collections.abc import Iterable

from onrecord.ledger.transaction import Transaction
from onrecord.ledger.verified_records import load
from onrecord.model.events import Action, Change
from onrecord.model.results import Record
from onrecord.model.vocabulary import Status


def retire(transaction: Transaction, actor: str, records: Iterable[Record]) -> None:
    """Retire these records, each with its earlier versions.

    The earlier versions would otherwise come back into use.
    """
    doomed = list(records)
    seen = {record.id for record in doomed}
    while doomed:
        for record in doomed:
            transaction.append(Change(action=Action.RETIRE, actor=actor, record=record.id))
        earlier = {i for record in doomed for i in record.replaces} - seen
        seen |= earlier
        freed = load(transaction.store, earlier).values()
        doomed = [r for r in freed if r.status is Status.ACTIVE and not r.pinned]
