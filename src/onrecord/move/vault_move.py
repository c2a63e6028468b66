"""Runs a move: verify the source, copy one snapshot, compare, commit, verify the target."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from types import ModuleType

from onrecord.files.real_paths import real_path
from onrecord.model.errors import InputError, StoreError
from onrecord.model.events import StoredEvent
from onrecord.model.value import Value
from onrecord.move import folder_end
from onrecord.store import folder
from onrecord.store.sqlite.tables import layout
from onrecord.store.tables import Tables, copy
from onrecord.vault.context import Context
from onrecord.vault.context_factory import open_context, require_driver
from onrecord.vault.integrity.verification import verify


class Moved(Value):
    """The result of a move."""

    source: str
    target: str
    principals: int
    records: int
    events: int
    files_left_on: tuple[str, ...]  # other hosts, whose derived files the target does not know


def move(source: str | None, target: str) -> Moved:
    """Copy a vault to an empty folder or database, and verify both. The source is kept.

    Raises:
        InputError: The target is not empty, or is inside the source.
        StoreError: Either vault fails verification, or the source is written to meanwhile.
    """
    place = folder.database_url(target) or folder.resolve(target)
    with _opened(source) as context:
        _refuse_within(context, str(place))
        heads = _heads(context)
        _require_sound(context, "Nothing was moved. Run `onrecord verify`.")
        with (
            _side(context.shared).sending(context) as (sent, key_file, other_hosts),
            _side(not isinstance(place, str)).receiving(place, context, key_file) as received,
        ):
            _copy(sent, received)
            if _heads(context) != heads:
                raise StoreError(
                    "busy", "The vault was written to meanwhile. Stop its agents, and move again."
                )
    with _opened(target) as moved:
        records, events = _require_sound(moved, "Keep using the source.")
    return Moved(
        source=str(context.location),
        target=str(place),
        principals=len(heads),
        records=records,
        events=events,
        files_left_on=tuple(other_hosts),
    )


def _side(shared: bool) -> ModuleType:
    """Return the module for a database or a folder, importing the driver only if needed."""
    if not shared:
        return folder_end
    require_driver()
    from onrecord.move import database_end

    return database_end


@contextmanager
def _opened(location: str | None) -> Iterator[Context]:
    context = open_context(location, create=False)
    try:
        yield context
    finally:
        context.store.close()


def _refuse_within(context: Context, target: str) -> None:
    own = os.path.join(real_path(context.folder), "")
    if os.path.isabs(target) and os.path.join(real_path(target), "").startswith(own):
        raise InputError("not_empty", "The target is inside the vault. Give another place.")


def _require_sound(context: Context, remedy: str) -> tuple[int, int]:
    """Verify the vault and return its record and event counts, or raise `StoreError`."""
    result = verify(context)
    if not result.ok:
        raise StoreError("damaged", f"{context.location} does not verify. {remedy}")
    return result.records, result.events


def _copy(sent: Tables, received: Tables) -> None:
    if differing := copy(sent, received, layout()):
        raise StoreError(
            "damaged", f"The table {differing[0]} did not arrive whole, so nothing was moved."
        )


def _heads(context: Context) -> dict[str, list[StoredEvent]]:
    heads = {}
    for principal in context.store.principals():
        with context.store.reading(principal) as reader:
            heads[principal] = reader.heads()
    return heads
