"""What the parts of the benchmark report, and how they time it."""

import operator
import statistics
import time
from typing import NamedTuple

_COMPARISONS = {"at least": operator.ge, "at most": operator.le}


class Figure(NamedTuple):
    name: str
    value: float
    target: tuple[str, float] | None = None

    @property
    def met(self):
        return not self.target or _COMPARISONS[self.target[0]](self.value, self.target[1])

    def row(self):
        value = f"{self.value:,.0f}" if self.value >= 100 else f"{self.value:.3g}"
        target = "{} {:,}".format(*self.target) if self.target else ""
        return f"| {self.name} | {value if self.met else f'**{value}**'} | {target} |"


class Stopwatch:
    """Keeps each call's time under a name."""

    def __init__(self):
        self._seconds = {}

    def time(self, name, call, *arguments, **options):
        began = time.perf_counter()
        result = call(*arguments, **options)
        self._seconds.setdefault(name, []).append(time.perf_counter() - began)
        return result

    def median_ms(self, name):
        return statistics.median(self._seconds[name]) * 1e3
