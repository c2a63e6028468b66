"""Finds out from the ledger who has signed or confirmed an imported record."""

from collections.abc import Collection

from onrecord.ledger.effective_events import commits_among
from onrecord.ledger.verified_records import check_event
from onrecord.model.events import Action, Event, Role
from onrecord.model.results import Record
from onrecord.model.vocabulary import Reason
from onrecord.policy.import_gate import Signatures, author_of
from onrecord.store.interface import Reader
from onrecord.uamp.portable_forms import stored_form


def signatures_of(reader: Reader, record: Record, open_batch: str | None = None) -> Signatures:
    """Return a record's signers, author and confirmers, from its import events.

    Args:
        open_batch: An uncommitted import whose events count too.
    """
    events = _committed_import_events(reader, [record.id], open_batch)
    changes = [event.change for event in events]
    claims = [change for change in changes if change.action in (Action.WRITE, Action.ADMIT)]
    signers = tuple(dict.fromkeys(claim.signer for claim in claims if claim.signer))
    form = stored_form(record)
    first = next(iter(signers), "")
    came_signed = bool(claims and claims[0].signer)
    return Signatures(
        imported=any(claim.action is Action.WRITE for claim in claims),
        accepted=any(not claim.signer and Reason.UNSIGNED not in claim.reasons for claim in claims),
        signers=signers,
        author=author_of(form.mark if form else None, first, came_signed=came_signed),
        confirmers=tuple(change.signer for change in changes if change.action is Action.CONFIRM),
    )


def _committed_import_events(
    reader: Reader, ids: Collection[str], open_batch: str | None
) -> list[Event]:
    """Return the records' events from committed imports and from `open_batch`, in order."""
    stored = reader.events_naming(ids, (Role.SUBJECT,))
    checked = (check_event(row, reader.principal) for row in stored)
    events = [event for event in checked if event and event.change.batch]
    batches = {event.change.batch for event in events} - {open_batch or ""}
    counting = {*commits_among(reader, batches), open_batch}
    return sorted((e for e in events if e.change.batch in counting), key=lambda e: e.order)
