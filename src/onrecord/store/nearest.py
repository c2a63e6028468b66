"""An optional extension of `Reader`, for databases that can compare vectors."""

from collections.abc import Collection, Sequence
from typing import Protocol, runtime_checkable

from numpy import int64
from numpy.typing import NDArray


@runtime_checkable
class NearestReader(Protocol):
    """A reader that runs nearest-neighbour search in the database."""

    def embedded(self, model: str) -> NDArray[int64]:
        """Return the sorted serials of the records that have a vector for this model."""

    def nearest(
        self, model: str, query: Sequence[float], among: Collection[int], count: int
    ) -> list[tuple[int, float]]:
        """Return (serial, cosine) for the `count` records of `among` nearest to the query.

        A record is as near as the nearest of its vectors.
        """
