"""How often one caller may ask. Each process counts for itself."""

import time
from collections import OrderedDict
from collections.abc import Callable, Hashable

LARGEST_REQUEST = 1 << 20

_MINUTE = 60.0
_MOST_CALLERS = 100_000


class RateLimit:
    """A token bucket for each caller, which holds a minute's worth. For one thread."""

    def __init__(self, per_minute: int, clock: Callable[[], float] = time.monotonic) -> None:
        self._interval = _MINUTE / per_minute
        self._clock = clock
        self._full_at: OrderedDict[Hashable, float] = OrderedDict()

    def knows(self, caller: Hashable) -> bool:
        return caller in self._full_at

    def wait(self, caller: Hashable) -> float:
        """Seconds until the caller may ask again."""
        now = self._clock()
        return max(self._full_at.get(caller, now) - now - (_MINUTE - self._interval), 0)

    def charge(self, caller: Hashable) -> None:
        self._full_at[caller] = max(self._full_at.pop(caller, 0), self._clock()) + self._interval
        if len(self._full_at) > _MOST_CALLERS:
            self._full_at.popitem(last=False)

    def forget(self, caller: Hashable) -> None:
        self._full_at.pop(caller, None)
