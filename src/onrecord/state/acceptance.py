"""The owner's acceptance of rows: those edited by hand, cloned, or offered by an agent."""

from collections.abc import Sequence

from onrecord.model.errors import InputError
from onrecord.model.shared_state import Row, StateConfig
from onrecord.model.value import Value
from onrecord.policy.staleness.state_table import name_of
from onrecord.state.row_records import RowStanding, StateRecords, is_same_row
from onrecord.state.row_updates import RowChange, set_row
from onrecord.vault.owner import Owner
from onrecord.vault.staleness.state_files import read_state


class RowOffer(Value):
    row: Row
    held: str | None = None  # the record that awaits review
    replaces: Row | None = None  # what the file has now, if that is something else


def offers(config: StateConfig, owner: Owner, facts: Sequence[str]) -> list[RowOffer]:
    """The rows that are not accepted as they stand, of these facts or of all."""
    state, wanted = read_state(config), set(map(name_of, facts))
    if state.warnings and not state.rows:
        raise InputError("invalid_table", state.warnings[0])
    if wanted - {name_of(row.fact) for row in state.rows}:
        raise InputError("not_found", f"There is no such fact in {config.state_file}.")
    rows = tuple(row for row in state.rows if not wanted or name_of(row.fact) in wanted)
    return list(filter(None, map(_offer, StateRecords.of(owner, config).standings(rows))))


def accept(config: StateConfig, owner: Owner, offer: RowOffer) -> RowChange:
    if offer.held:
        owner.confirm(offer.held)
    return set_row(config, owner, offer.row)


def _offer(standing: RowStanding) -> RowOffer | None:
    row, newer = standing.row, standing.newer
    if newer:
        whole = newer.replace(verify=newer.verify or row.verify, key=newer.key or row.key)
        return RowOffer(row=whole, held=standing.held, replaces=row)
    return None if standing.accepted and is_same_row(standing.accepted, row) else RowOffer(row=row)
