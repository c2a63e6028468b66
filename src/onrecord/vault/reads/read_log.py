"""Logs a read and attaches its receipt: the last step of every read that returns records."""

import os
from functools import partial
from typing import TYPE_CHECKING, Any

from onrecord.model.reads import encode_verdicts
from onrecord.model.recall import Recall
from onrecord.model.results import AuditEntry
from onrecord.model.sessions import Author
from onrecord.vault.context import Context

if TYPE_CHECKING:
    from onrecord.store.urls import DatabaseUrl

_ID_BYTES = 6


def log_read_and_attach_receipt(
    context: Context, author: Author, action: str, recall: Recall, detail: str | None = None
) -> Recall:
    """Log a read, and return `recall` with its receipt id.

    If the owner's read cannot be logged because of a disk fault, it is returned without a receipt.
    """
    receipt_id = f"r-{os.urandom(_ID_BYTES).hex()}"
    entry = AuditEntry(
        at=context.now(),
        actor=author.actor,
        action=action,
        records=tuple(hit.id for hit in recall.hits),
        withheld=tuple(item.id for item in recall.withheld),
        detail=detail,
        receipt_id=receipt_id,
        _verdicts=encode_verdicts(recall),
        _session=author.session,
    )
    if not context.log_read(author.principal, entry):
        return recall
    issue = partial(_issue, context.location, author.principal)
    return recall.replace(receipt_id=receipt_id, _issue=issue)


def _issue(location: "str | DatabaseUrl", principal: str, receipt_id: str) -> dict[str, Any]:
    """Build the receipt for a logged read.

    This opens the vault anew, so that a `Recall` can be pickled and can outlive its handle.
    """
    from onrecord.vault.context_factory import open_context
    from onrecord.vault.reads.receipt_builder import issue_receipt

    context = open_context(location, create=False)
    try:
        return issue_receipt(context, principal, receipt_id)
    finally:
        context.store.close()
