"""Lets the owner accept rows that were edited by hand, cloned, or proposed by an agent."""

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
    """A row that awaits the owner's acceptance."""

    row: Row
    held: str | None = None  # the record that awaits review
    replaces: Row | None = None  # what the file has now, if that is something else


def offers(config: StateConfig, owner: Owner, facts: Sequence[str]) -> list[RowOffer]:
    """Return the rows that await acceptance, for these facts or, if none is given, for all.

    Raises:
        InputError: The table is unreadable, or one of the facts is not in it.
    """
    state, wanted = read_state(config), set(map(name_of, facts))
    if state.warnings and not state.rows:
        raise InputError("invalid_table", state.warnings[0])
    if wanted - {name_of(row.fact) for row in state.rows}:
        raise InputError("not_found", f"There is no such fact in {config.state_file}.")
    rows = tuple(row for row in state.rows if not wanted or name_of(row.fact) in wanted)
    return list(filter(None, map(_offer, StateRecords.of(owner, config).standings(rows))))


def accept(config: StateConfig, owner: Owner, offer: RowOffer) -> RowChange:
    """Confirm an offer's held record, if it has one, and set the row as the owner."""
    if offer.held:
        owner.confirm(offer.held)
    return set_row(config, owner, offer.row)


def _offer(standing: RowStanding) -> RowOffer | None:
    """Return a row's newer version, or the row itself if it is unaccepted, or else None."""
    row, newer = standing.row, standing.newer
    if newer:
        whole = newer.replace(verify=newer.verify or row.verify, key=newer.key or row.key)
        return RowOffer(row=whole, held=standing.held, replaces=row)
    return None if standing.accepted and is_same_row(standing.accepted, row) else RowOffer(row=row)
