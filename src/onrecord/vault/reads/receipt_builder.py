"""Builds a receipt on demand, from the logged verdicts and what the ledger still holds."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any

from onrecord.ledger.verified_records import content_of, grounding_of, history, load
from onrecord.model import inputs
from onrecord.model.canonical import MALFORMED
from onrecord.model.citations import read_citations
from onrecord.model.errors import InputError, StoreError
from onrecord.model.events import Action, Event
from onrecord.model.grounding import Grounding
from onrecord.model.reads import Shown, decode_verdicts
from onrecord.model.results import Record
from onrecord.model.vocabulary import Reason, Trust
from onrecord.policy.receipt_content import WITHHELD_LISTED, RecordEvidence, compose
from onrecord.vault.context import Context


def issue_receipt(context: Context, principal: str, receipt_id: object) -> dict[str, Any]:
    """Return the receipt for a logged read.

    Args:
        receipt_id: `r-<hex>`, or `r-<hex>-<n>` for a result that was cut to its first n hits.

    Raises:
        InputError: If no logged read has this id.
        StoreError: If the read's log entry has been altered.
    """
    wanted = inputs.storable(inputs.string(receipt_id, "receipt id")).strip().lower()
    logged, _, kept = wanted.removeprefix("r-").partition("-")
    read = context.store.activity.read(principal, f"r-{logged}")
    if read is None or (kept and kept not in map(str, range(len(read.records)))):
        raise InputError(
            "not_found",
            "No read of this memory has that receipt id, or it is older than `read_log_days`. "
            "`onrecord audit` lists them.",
        )
    try:
        verdicts = decode_verdicts(read)
    except MALFORMED:
        raise StoreError("damaged", "The log of that read has been altered. Read again.") from None
    if kept:
        read = read.replace(receipt_id=f"r-{logged}-{kept}")
        cut = len(verdicts.shown) - int(kept)
        verdicts = verdicts.replace(shown=verdicts.shown[: int(kept)], cut=cut)
    unvouched = [
        i for i, reason in verdicts.withheld[:WITHHELD_LISTED] if reason is Reason.LOW_TRUST
    ]
    ids = [*read.records, *unvouched]
    with context.store.reading(principal) as reader:
        records = load(reader, ids)
        events = history(reader, ids) if ids else []
    own: dict[str | None, list[Event]] = {}
    for event in events:
        own.setdefault(event.change.record, []).append(event)
    evidence = [
        _evidence(shown, records.get(shown.id), own.get(shown.id, []), read.at)
        for shown in verdicts.shown
    ]
    unvouched += [shown.id for shown in verdicts.shown if not shown.trust.vouched]
    groundings = {i: _grounding(records[i], own[i]) for i in unvouched if i in records}
    forgotten = {i for i in unvouched if _was_forgotten(own.get(i, []))}
    return compose(read, verdicts, evidence, groundings, forgotten)


def _grounding(record: Record, own: Sequence[Event]) -> Grounding | None:
    """Return the verdict on a record that was unvouched when read, even if it is confirmed now."""
    write = next(event.change for event in own if event.change.action is Action.WRITE)
    trust = Trust.RESEARCHED if write.trust is Trust.RESEARCHED else Trust.REPORTED
    return record.grounding or grounding_of(content_of(record), trust, write)


def _was_forgotten(own: Sequence[Event]) -> bool:
    return any(event.change.action is Action.FORGET for event in own)


def _evidence(
    shown: Shown, record: Record | None, own: Sequence[Event], at: datetime
) -> RecordEvidence:
    """Return the evidence on one shown record, as of the read at `at`.

    Later confirmations are left out, so that the receipt does not change with them.
    """
    grants = [event for event in own if _grants(event, shown.trust)]
    by_then = [event for event in grants if event.at <= at] or grants[:1]
    confirmed = next((e.change.cited for e in reversed(by_then) if e.change.cited), ())
    return RecordEvidence(
        shown=shown,
        text=record.text if record else None,
        forgotten=_was_forgotten(own),
        entry=by_then[-1] if by_then else None,
        citations=read_citations(record._attachments, confirmed) if record else (),
    )


def _grants(event: Event, trust: Trust) -> bool:
    """Return whether this event gave its record this trust."""
    if event.change.action is Action.CONFIRM:
        return trust is Trust.TOLD
    return event.change.action is Action.WRITE and event.change.trust is trust
