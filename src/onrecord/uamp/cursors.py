"""The cursors of `changes`, each of which names an event and not just a place.

A vault that is put back from a snapshot keeps its id, and gives its arrival numbers out again. So a
cursor is an arrival number with a few bits of that event's hash. It stays an integer that grows,
and that JavaScript can hold. A plain number, as release 0.1.0 gave, is taken unchecked.
"""

from onrecord.model.errors import InputError
from onrecord.store.interface import Reader

_CHECKED = 1 << 52
_HASH_DIGITS = 5
_HASH_BITS = 4 * _HASH_DIGITS


def cursor_at(reader: Reader, arrival: int) -> int:
    """Return the cursor after the event with this arrival number, or after the next one."""
    [(number, event)] = reader.foreign.arrivals(arrival - 1, 1)
    return _CHECKED + (number << _HASH_BITS) + int(event.hash[:_HASH_DIGITS], 16)


def arrival_of(reader: Reader, cursor: int) -> int:
    """Return the arrival number that a cursor stands for.

    Raises:
        InputError: The ledger no longer has the cursor's event at that place.
    """
    arrival = cursor if cursor < _CHECKED else (cursor - _CHECKED) >> _HASH_BITS
    if arrival > reader.foreign.last_arrival():
        raise InputError("cursor_ahead", "The cursor is past the end. Start again from 0.")
    if cursor >= _CHECKED and not (arrival and cursor == cursor_at(reader, arrival)):
        raise InputError(
            "store_identity_changed",
            "The vault has been put back to an earlier state. Start again from 0.",
        )
    return arrival
