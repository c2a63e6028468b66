"""Holds one principal's records as columns in memory, so that ranking reads no stored row.

A record's *place* is its index in the columns. The columns only suggest matches: the store filters
the best records again, and the ledger verifies them.
"""

from collections.abc import Iterable
from itertools import islice
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from onrecord.model.queries import Outline, Selection
from onrecord.search.traits import ASKS, SPOKEN

Places = NDArray[np.intp]
Mask = NDArray[np.bool_]
_Kind = TypeVar("_Kind", bound=np.generic)

NOWHERE = -1

_NEVER = np.iinfo(np.int64).max
_READ_AT_ONCE = 20_000
_COLUMNS = {
    "serial": np.int64,
    "group": np.int32,
    "at": np.int64,
    "replaced_at": np.int64,
    "thread": np.int32,  # 0 for none
    "lead": np.int32,
    "traits": np.int32,
    "before": np.int32,  # the places of its neighbours in its thread, or NOWHERE
    "after": np.int32,
    "turn": np.int32,  # how many records of its thread came before it
}


class RecordColumns:
    """Arrays of the records' ranking data, in order of serial. Index it by column name."""

    def __init__(self) -> None:
        self.size = 0
        self._columns = {name: np.empty(0, kind) for name, kind in _COLUMNS.items()}
        self._groups = _Numbering()
        self._threads = _Numbering()
        self._leads = _Numbering()
        self._thread_ends: dict[int, tuple[int, int]] = {}  # each one's last place and turn
        self._turns_spoken = np.zeros(0, np.int64)  # by lead

    def __getitem__(self, column: str) -> NDArray[np.signedinteger]:
        return self._columns[column][: self.size]

    def update(self, outlines: Iterable[Outline]) -> bool:
        """Add new outlines and update known ones, and return whether that was possible.

        It returns False if a new record belongs before a known one. The columns must then be
        rebuilt.
        """
        remaining = iter(outlines)
        batches = []
        while batch := list(islice(remaining, _READ_AT_ONCE)):
            batches.append(self._numbered(batch))
        rows = np.concatenate(batches, axis=1) if batches else np.empty((7, 0), np.int64)
        rows = rows[:, np.argsort(rows[0], kind="stable")]
        known = np.searchsorted(rows[0], self["serial"][-1], "right") if self.size else 0
        places = self.places(rows[0, :known])
        if len(places) < known:
            return False
        for name, values in zip(Outline._fields, rows, strict=True):
            self._columns[name][places] = values[:known]
        self._append(rows[:, known:])
        return True

    def places(self, serials: NDArray[np.int64]) -> Places:
        """Return the places of these serials, leaving out unknown ones."""
        if not self.size:
            return np.empty(0, np.intp)
        known = self["serial"]
        if known[-1] - known[0] == self.size - 1:
            places: Places = serials - known[0]
            return places[(places >= 0) & (places < self.size)]
        places = np.searchsorted(known, serials).clip(max=self.size - 1)
        return np.compress(known[places] == serials, places)

    def select(self, selection: Selection) -> Mask:
        """Return the mask of the selected records.

        Only status, trust, pack and `as_of` are applied, the last in whole seconds.
        """
        allowed = [False, *(_admits(selection, *group.split(" ", 2)) for group in self._groups)]
        selected: Mask = np.array(allowed)[self["group"]]
        if selection.as_of:
            second = selection.as_of.timestamp() // 1
            selected &= (self["at"] <= second) & (self["replaced_at"] >= second)
        return selected

    def speaker(self, code: str) -> tuple[int, int]:
        """Return a term code's number in the `lead` column, and its count of turns as speaker."""
        number = self._leads.get(code, 0)
        return number, int(self._turns_spoken[number]) if number else 0

    def asking_before(self, serials: list[int], among: Mask) -> dict[int, int]:
        """Map each serial that follows a selected question in its thread to that one's serial."""
        places = self.places(np.array(serials, np.int64))
        before = self["before"][places]
        asks = (before != NOWHERE) & among[before] & (self["traits"][before] & ASKS > 0)
        pairs = (self["serial"][each[asks]].tolist() for each in (places, before))
        return dict(zip(*pairs, strict=True))

    def _numbered(self, batch: list[Outline]) -> NDArray[np.int64]:
        """Return the outlines as an array with a row per field, and numbers for strings."""
        serials, groups, times, replaced, threads, leads, traits = zip(*batch, strict=True)
        return np.array(
            [
                serials,
                self._groups.of(groups),
                times,
                [_NEVER if moment is None else moment for moment in replaced],
                self._threads.of(threads),
                self._leads.of(leads),
                traits,
            ],
            np.int64,
        )

    def _append(self, rows: NDArray[np.int64]) -> None:
        start, self.size = self.size, self.size + rows.shape[1]
        self._columns = {name: grown(column, self.size) for name, column in self._columns.items()}
        for name, values in zip(Outline._fields, rows, strict=True):
            self[name][start:] = values
        self._link_threads(start)
        self._turns_spoken = grown(self._turns_spoken, len(self._leads) + 1)
        np.add.at(self._turns_spoken, self["lead"][start:], self["traits"][start:] & SPOKEN > 0)

    def _link_threads(self, start: int) -> None:
        """Fill in `before`, `after` and `turn` for the records from place `start` on."""
        ends, befores, turns = self._thread_ends, [], []
        for place, thread in enumerate(self["thread"][start:].tolist(), start):
            before, turn = ends.get(thread, (NOWHERE, -1))
            if thread:
                ends[thread] = place, turn + 1
            befores.append(before)
            turns.append(turn + 1)
        self["before"][start:], self["turn"][start:] = befores, turns
        self["after"][start:] = NOWHERE
        following = start + np.flatnonzero(self["before"][start:] != NOWHERE)
        self["after"][self["before"][following]] = following


class _Numbering(dict[str, int]):
    """A mapping that numbers each new name, from 1. None is 0."""

    def __missing__(self, name: Any) -> int:
        return 0 if name is None else self.setdefault(name, len(self) + 1)

    def of(self, names: Iterable[Any]) -> list[int]:
        """Return the number of each name."""
        return list(map(self.__getitem__, names))


def _admits(selection: Selection, status: str, trust: str, pack: str) -> bool:
    return (
        (selection.statuses is None or status in selection.statuses)
        and (selection.trusts is None or trust in selection.trusts)
        and selection.covers(pack)
    )


def grown(rows: NDArray[_Kind], size: int) -> NDArray[_Kind]:
    """Return the array, or a larger copy of it, with room for at least `size` rows.

    Spare rows are zero, and take no memory until they are used.
    """
    if size <= len(rows):
        return rows
    larger = np.zeros((size + size // 4, *rows.shape[1:]), rows.dtype)
    larger[: len(rows)] = rows
    return larger
