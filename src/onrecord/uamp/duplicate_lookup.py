"""Finds the record that an arriving one is another copy of.

Its name will not do. That changes when a secret is removed, when a target is forgotten or left out
of an export, and it is erased along with any record that it was computed from.
"""

from onrecord.ledger.effective_events import Supposing
from onrecord.ledger.verified_records import load
from onrecord.model.portable import Portable
from onrecord.model.results import Record
from onrecord.model.value import Value
from onrecord.policy.import_gate import Sender, Signatures
from onrecord.store.interface import Reader
from onrecord.uamp import portable_forms
from onrecord.uamp.signers import signatures_of


class Twin(Value):
    record: Record
    signatures: Signatures
    exact: bool  # only then does a signature on the one say anything about the other


def find_twin(
    reader: Reader, portable: Portable, sender: Sender, supposing: Supposing
) -> Twin | None:
    """`portable` has its relations by id."""
    if portable.mark:
        ours = load(reader, [portable.mark.id]).get(portable.mark.id)
        if ours and ours.text == portable.content.text:
            return Twin(record=ours, signatures=Signatures(), exact=False)
    near = None
    for record in load(
        reader, reader.foreign.alike(portable_forms.likeness(portable)), supposing
    ).values():
        held = _without_erased_targets(reader, record)
        signatures = signatures_of(reader, record, supposing.batch)
        twin = Twin(record=record, signatures=signatures, exact=held == portable)
        if twin.exact:
            return twin
        cut = held is not None and set(portable.relations) <= set(held.relations)
        # A look-alike that got here first must not keep a better copy out.
        if (portable.mark or cut) and not _outranks(sender, signatures):
            near = near or twin
    return near


def _without_erased_targets(reader: Reader, record: Record) -> Portable | None:
    held = portable_forms.stored_form(record)
    if held is None or not held.relations:
        return held
    rows = reader.records(held.targets())
    return held.retargeted(lambda i: i if i in rows and rows[i].content else None)


def _outranks(sender: Sender, held: Signatures) -> bool:
    return sender.adds_to(held) and (sender.own_device or not held.signers)
