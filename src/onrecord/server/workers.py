"""Runs requests in worker threads, only a few of them at a time unless they are kept waiting.

Threads that all want the interpreter hand it over at every system call, which costs more than it
gains. But a request that waits for a lock must not hold up the rest.
"""

import asyncio
from collections.abc import Callable
from typing import Any, TypeVar

from anyio import to_thread

_Result = TypeVar("_Result")

# More would only queue for the database's connections.
MOST_THREADS = 8

_FEWEST_TURNS = 3
# A request makes about a dozen round trips, so with each this long it waits as much as it computes.
_ROUND_TRIP_SECONDS = 0.0003
_TURN_SECONDS = 0.1


def turns_for(round_trip: float) -> int:
    """Return how many requests keep the interpreter busy, given the seconds of a round trip."""
    return min(max(2 + int(round_trip / _ROUND_TRIP_SECONDS), _FEWEST_TURNS), MOST_THREADS)


class Workers:
    """A queue of blocking calls, each of which keeps others waiting for one turn at most."""

    def __init__(self, turns: int, seconds: float = _TURN_SECONDS) -> None:
        self._turns = asyncio.Semaphore(turns)
        self._seconds = seconds

    async def run(self, function: Callable[..., _Result], *arguments: Any) -> _Result:
        """Wait for a turn, call the function in a thread, and return its result."""
        await self._turns.acquire()
        has_turn = True

        def end_turn() -> None:
            nonlocal has_turn
            if has_turn:
                has_turn = False
                self._turns.release()

        timer = asyncio.get_running_loop().call_later(self._seconds, end_turn)
        try:
            return await to_thread.run_sync(function, *arguments)
        finally:
            timer.cancel()
            end_turn()
