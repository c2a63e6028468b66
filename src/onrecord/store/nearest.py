"""What a `Reader` offers besides, if its database can compare vectors."""

from collections.abc import Collection, Sequence
from typing import Protocol, runtime_checkable

from numpy import int64
from numpy.typing import NDArray


@runtime_checkable
class NearestReader(Protocol):
    def embedded(self, model: str) -> NDArray[int64]:
        """The serials that have a vector, in order."""

    def nearest(
        self, model: str, query: Sequence[float], among: Collection[int], count: int
    ) -> list[tuple[int, float]]:
        """The serials whose vectors have the greatest cosines with the query, with those."""

    def vectors_of(self, model: str, serials: Collection[int]) -> list[tuple[int, bytes]]: ...
