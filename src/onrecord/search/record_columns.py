"""Holds one principal's records as columns in memory, so that ranking reads no stored row.

A record's *place* is its index in the columns. The columns only suggest matches: the store filters
the best records again, and the ledger verifies them.
"""

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any, NamedTuple, TypeVar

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
_REGULAR_SPEAKER = 20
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


class NumberedOutlines(NamedTuple):
    """Outlines as an array with a row for each field, in which names are numbers.

    A name's number is its position in the list for its field, from 1. None is 0.
    """

    rows: NDArray[np.int64]
    groups: list[str]
    threads: list[str]
    leads: list[str]


def numbered(outlines: list[Outline]) -> NumberedOutlines:
    """Return outlines as an array."""
    fields = list(zip(*outlines, strict=True)) or [()] * len(Outline._fields)
    serials, groups, times, replaced, threads, leads, traits = fields
    names = [_Numbering() for _ in range(3)]
    rows = (
        serials,
        names[0].of(groups),
        times,
        [_NEVER if moment is None else moment for moment in replaced],
        names[1].of(threads),
        names[2].of(leads),
        traits,
    )
    return NumberedOutlines(np.array(rows, np.int64), *map(list, names))


def in_batches(outlines: Iterable[Outline]) -> Iterator[NumberedOutlines]:
    """Yield outlines as arrays, a bounded number at a time."""
    remaining = iter(outlines)
    while batch := list(islice(remaining, _READ_AT_ONCE)):
        yield numbered(batch)


class RecordColumns:
    """Arrays of the records' ranking data, in order of serial. Index it by column name."""

    def __init__(self) -> None:
        self.size = 0
        self._columns = {name: np.empty(0, kind) for name, kind in _COLUMNS.items()}
        self._groups = _Numbering()
        self._threads = _Numbering()
        self._leads = _Numbering()
        self._thread_ends = np.zeros(0, np.int32)  # each one's last place, plus 1
        self._turns_spoken = np.zeros(0, np.int64)  # by lead

    def __getitem__(self, column: str) -> NDArray[np.signedinteger]:
        return self._columns[column][: self.size]

    def update(self, outlines: Iterable[NumberedOutlines]) -> bool:
        """Add new outlines and update known ones, and return whether that was possible.

        It returns False if a new record belongs before a known one. The columns must then be
        rebuilt.
        """
        batches = [self._renumbered(batch) for batch in outlines]
        rows = np.concatenate(batches, axis=1) if batches else np.empty((7, 0), np.int64)
        if (np.diff(rows[0]) < 0).any():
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
        return self.locate(serials)[0]

    def locate(self, serials: NDArray[np.int64]) -> tuple[Places, Mask]:
        """Return the places of the known serials, and the mask of those among `serials`."""
        if not self.size:
            return np.empty(0, np.intp), np.zeros(len(serials), bool)
        known = self["serial"]
        if known[-1] - known[0] == self.size - 1:
            places: Places = serials - known[0]
            found = (places >= 0) & (places < self.size)
        else:
            places = np.minimum(known.searchsorted(serials), self.size - 1)
            found = known[places] == serials
        return places[found], found

    def select(self, selection: Selection) -> Mask:
        """Return the mask of the selected records.

        Only status, trust, pack, serials and `as_of` are applied, the last in whole seconds.
        """
        allowed = [False, *(_admits(selection, *group.split(" ", 2)) for group in self._groups)]
        selected: Mask = np.array(allowed)[self["group"]]
        if selection.serials is not None:
            selected &= np.isin(self["serial"], selection.serials)
        if selection.as_of:
            second = selection.as_of.timestamp() // 1
            selected &= (self["at"] <= second) & (self["replaced_at"] >= second)
        return selected

    def speaker(self, code: str) -> tuple[int, int]:
        """Return a term code's number in the `lead` column, and its count of turns as speaker."""
        number = self._leads.get(code, 0)
        return number, int(self._turns_spoken[number]) if number else 0

    def is_regular_speaker(self, code: str) -> bool:
        """Return whether a term code names the speaker of so many records that it tells little."""
        return self.speaker(code)[1] >= _REGULAR_SPEAKER

    def asking_before(self, serials: list[int], among: Mask) -> dict[int, int]:
        """Map each serial that follows a selected question in its thread to that one's serial."""
        places = self.places(np.array(serials, np.int64))
        before = self["before"][places]
        asks = (before != NOWHERE) & among[before] & (self["traits"][before] & ASKS > 0)
        pairs = (self["serial"][each[asks]].tolist() for each in (places, before))
        return dict(zip(*pairs, strict=True))

    def _renumbered(self, batch: NumberedOutlines) -> NDArray[np.int64]:
        """Return a batch's rows, with this object's numbers for its names."""
        rows = batch.rows.copy()
        for field, numbering, names in (
            ("group", self._groups, batch.groups),
            ("thread", self._threads, batch.threads),
            ("lead", self._leads, batch.leads),
        ):
            row = Outline._fields.index(field)
            rows[row] = np.array([0, *numbering.of(names)])[rows[row]]
        return rows

    def _append(self, rows: NDArray[np.int64]) -> None:
        start, self.size = self.size, self.size + rows.shape[1]
        self._columns = {name: grown(column, self.size) for name, column in self._columns.items()}
        for name, values in zip(Outline._fields, rows, strict=True):
            self[name][start:] = values
        self._link_threads(start)
        self._turns_spoken = grown(self._turns_spoken, len(self._leads) + 1)
        np.add.at(self._turns_spoken, self["lead"][start:][self["traits"][start:] & SPOKEN > 0], 1)

    def _link_threads(self, start: int) -> None:
        """Fill in `before`, `after` and `turn` for the records from place `start` on."""
        self["before"][start:] = self["after"][start:] = NOWHERE
        self._thread_ends = grown(self._thread_ends, len(self._threads) + 1)
        places = start + np.flatnonzero(self["thread"][start:])
        if not len(places):
            return
        places = places[np.argsort(self["thread"][places], kind="stable")]
        threads = self["thread"][places]
        opens, order = np.diff(threads, prepend=0) > 0, np.arange(len(places))
        last = self._thread_ends[threads] - 1  # of the records that were known already
        before = np.where(opens, last, np.roll(places, 1))
        self["before"][places] = before
        self["after"][before[before != NOWHERE]] = places[before != NOWHERE]
        earlier = np.where(last == NOWHERE, 0, self["turn"][last] + 1)
        self["turn"][places] = earlier + order - np.maximum.accumulate(order * opens)
        ends = np.diff(threads, append=0) != 0
        self._thread_ends[threads[ends]] = places[ends] + 1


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
