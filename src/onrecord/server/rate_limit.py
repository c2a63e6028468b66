"""Counts each caller's requests."""

import time
from collections import OrderedDict
from collections.abc import Callable, Hashable

_MINUTE = 60.0
_MOST_CALLERS = 100_000


class RateLimit:
    """A token bucket for each caller, which holds a minute's requests. It is not thread-safe."""

    def __init__(self, per_minute: int, clock: Callable[[], float] = time.monotonic) -> None:
        self._interval = _MINUTE / per_minute
        self._clock = clock
        self._full_at: OrderedDict[Hashable, float] = OrderedDict()

    def knows(self, caller: Hashable) -> bool:
        """Return whether the caller has a bucket."""
        return caller in self._full_at

    def wait(self, caller: Hashable) -> float:
        """Return the seconds until the caller may send another request."""
        now = self._clock()
        return max(self._full_at.get(caller, now) - now - (_MINUTE - self._interval), 0)

    def charge(self, caller: Hashable) -> None:
        """Count one request, evicting the least recent caller if there are too many."""
        self._full_at[caller] = max(self._full_at.pop(caller, 0), self._clock()) + self._interval
        if len(self._full_at) > _MOST_CALLERS:
            self._full_at.popitem(last=False)

    def forget(self, caller: Hashable) -> None:
        """Remove the caller's bucket."""
        self._full_at.pop(caller, None)
