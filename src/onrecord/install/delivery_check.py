"""`doctor`'s account of what an agent would be shown."""

import os
from collections.abc import Iterator
from contextlib import suppress

from onrecord.delivery import budget, session_start
from onrecord.delivery.delivery_gate import DeliveryGate
from onrecord.install.checks import DoctorCheck
from onrecord.install.launch import Launch
from onrecord.model.display import counted
from onrecord.model.errors import OnrecordError
from onrecord.model.hooks import DEFAULT_PRINCIPAL, Occasion
from onrecord.model.imports import IMPORT_AGENT
from onrecord.model.records import agent_actor
from onrecord.model.vocabulary import Trust
from onrecord.vault.handles import owner_parts
from onrecord.vault.vault import Vault
from onrecord.vault.workspace.off_switch import OffSwitch

_LINK = "shown"


def check_delivery(launch: Launch) -> Iterator[DoctorCheck]:
    """Yield what a new session in the working folder is shown, as the hooks would choose it.

    A vault that cannot be read is passed over here, since the check of the ledger reports it.
    """
    with suppress(OnrecordError, FileNotFoundError), Vault.open(launch.location) as vault:
        yield _shown(vault, launch, os.getcwd())


def _shown(vault: Vault, launch: Launch, folder: str) -> DoctorCheck:
    context, author = owner_parts(
        vault.owner(launch.principal or DEFAULT_PRINCIPAL, workspace=folder)
    )
    if OffSwitch(context.folder).off_at([folder]):
        return DoctorCheck.passed(_LINK, "An agent that starts here is shown nothing: it is off.")
    author = author.replace(actor=agent_actor("doctor"), session=os.urandom(8).hex())
    allowance = budget.allowance(Occasion.START, 0)
    with context.store.reading(author.principal) as reader:
        gate = DeliveryGate(context, reader, author, frozenset())
        at_start = len(session_start.choose(gate, allowance)) if allowance else 0
        here, showable = reader.count(gate.in_use), reader.count(gate.showable)
        elsewhere = reader.count(gate.in_use.replace(projects=None)) - here
        unvouched = gate.in_use.replace(writer=agent_actor(IMPORT_AGENT), trusts=(Trust.REPORTED,))
        imported = reader.count(unvouched) - (
            0 if gate.strict else reader.count(unvouched.replace(unasked=True))
        )
    parts = [f"An agent that starts here is shown {at_start:,} of {counted(here, 'record')}."]
    if showable > at_start:
        parts.append(f"It may be shown {showable - at_start:,} more when its work calls for them.")
    if here > showable:
        parts.append(f"Only a search finds {here - showable:,} that you have not confirmed.")
    if imported:
        parts.append(f"Of those, {imported:,} came from an import.")
    if elsewhere:
        parts.append(f"Other projects have {elsewhere:,}.")
    if not imported:
        return DoctorCheck.passed(_LINK, " ".join(parts))
    fix = f"Run `{launch.typed('confirm', '--agent', IMPORT_AGENT)}` to read and confirm them."
    return DoctorCheck.noted(_LINK, " ".join(parts), fix)
