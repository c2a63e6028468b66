"""Packs ranking data into a store's blocks, and loads it from them.

Reading a row for each record would make a process's first recall take seconds in a large vault.
There are blocks of outlines, and for each model blocks of the signs of its vectors. One that is
missing or damaged is made from its rows.
"""

import json
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from typing import NamedTuple
from zlib import crc32

import numpy as np

from onrecord.model.errors import StoreError
from onrecord.model.queries import Outline, Selection
from onrecord.search.record_columns import Mask, NumberedOutlines, RecordColumns, numbered
from onrecord.search.signs import SignIndex, signs_of
from onrecord.search.vectors import is_whole, unpacked
from onrecord.store.blocks import OUTLINES, Blocks
from onrecord.store.interface import Reader, Store

FEWEST_PACKED = 4_000  # with fewer records, reading their rows is quick enough

_PACKED_AT_ONCE = 4  # in one transaction, which is short enough for a hook to wait for
_CHECKSUM_BYTES = 4


class VectorKind(NamedTuple):
    """Which vectors are meant: those of a model's version, which have this length."""

    version: str
    dimensions: int


def blocks_of(reader: Reader) -> Blocks | None:
    """Return a reader's blocks, if its store has them and its records are enough to need them."""
    blocks = reader.blocks
    return blocks if blocks and reader.count(Selection()) >= FEWEST_PACKED else None


def pack_missing(store: Store, principal: str, vectors: VectorKind | None, *, wait: bool) -> None:
    """Store the full blocks that are missing.

    Args:
        wait: Wait for the store rather than give up, and take the time to replace damaged blocks.
    """
    packers: dict[str, Callable[[Blocks, int], bytes]] = {OUTLINES: _packed_outlines}
    if vectors:
        packers[vectors.version] = partial(_packed_signs, vectors)
    with store.reading(principal) as reader:
        if not (blocks := blocks_of(reader)):
            return
        stored = {kind: blocks.numbers(kind) for kind in packers}
        missing = [
            (kind, n)
            for kind in packers
            for n in range(blocks.full())
            if n not in stored[kind] or (wait and not _intact(blocks.get(kind, n)))
        ]
    with suppress(*(() if wait else (StoreError,))):
        for start in range(0, len(missing), _PACKED_AT_ONCE):
            with store.writing(principal, wait=wait) as writer:
                assert writer.blocks
                for kind, number in missing[start : start + _PACKED_AT_ONCE]:
                    data = packers[kind](writer.blocks, number)
                    writer.blocks.put(kind, number, data + _checksum(data))


def outlines_agree(blocks: Blocks) -> bool:
    """Return whether each block of outlines that would be loaded is what its rows give."""
    stored = ((n, _intact(blocks.get(OUTLINES, n))) for n in blocks.numbers(OUTLINES))
    return all(data is None or data == _packed_outlines(blocks, n) for n, data in stored)


def load_outlines(blocks: Blocks) -> Iterator[NumberedOutlines]:
    """Yield all outlines, a block at a time."""
    for number in range(blocks.full() + 1):
        if data := _intact(blocks.get(OUTLINES, number)):
            start = int.from_bytes(data[:8]) + 8
            rows = np.frombuffer(data[start:], "<i8").reshape(len(Outline._fields), -1)
            yield NumberedOutlines(rows, *json.loads(bytes(data[8:start])))
        else:
            yield numbered(list(blocks.outlines(number)))


def load_signs(
    blocks: Blocks, vectors: VectorKind, columns: RecordColumns
) -> tuple[SignIndex, Mask]:
    """Return the signs of all vectors, and the mask of the places that have any."""
    signs, present = SignIndex(vectors.dimensions), np.zeros(columns.size, bool)
    signs.reserve(columns.size)
    height = 1 + -(-vectors.dimensions // 64)
    for number in range(blocks.full() + 1):
        data = _intact(blocks.get(vectors.version, number))
        rows = np.frombuffer(data or _packed_signs(vectors, blocks, number), "<u8")
        serials, words = np.split(rows.reshape(height, -1), [1])
        places, known = columns.locate(serials[0].astype(np.int64))
        signs.append(places, words if len(places) == len(known) else words[:, known])
        present[places] = True
    return signs, present


def _packed_outlines(blocks: Blocks, number: int) -> bytes:
    """Return the length of a JSON list of the block's names, that list, and then its numbers."""
    rows, *names = numbered(list(blocks.outlines(number)))
    header = json.dumps(names).encode()
    return len(header).to_bytes(8) + header + rows.astype("<i8").tobytes()


def _packed_signs(vectors: VectorKind, blocks: Blocks, number: int) -> bytes:
    """Return a row with each vector's serial, and a row for every 64 of its signs."""
    stored = blocks.vectors(vectors.version, number)
    whole = {serial: data for serial, data in stored if is_whole(data, vectors.dimensions)}
    rows, counts = unpacked(list(whole.values()), vectors.dimensions)
    serials = np.repeat(np.fromiter(whole, np.uint64), counts)
    return np.vstack((serials, signs_of(rows))).astype("<u8").tobytes()


def _checksum(data: bytes | memoryview) -> bytes:
    return crc32(data).to_bytes(_CHECKSUM_BYTES)


def _intact(stored: bytes | None) -> memoryview | None:
    """Return a stored block's data without its checksum, or None if it is missing or damaged."""
    data = memoryview(stored or b"")[:-_CHECKSUM_BYTES]
    return data if stored and stored.endswith(_checksum(data)) else None
