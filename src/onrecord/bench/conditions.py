"""The benchmark's conditions, from no protection to full protection."""

import multiprocessing
import sys
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from functools import partial

from onrecord.bench import targets
from onrecord.bench.case_player import Opener, Transcript, play
from onrecord.bench.cases import BenchCase
from onrecord.model.value import Value
from onrecord.policy.credentials import redaction
from onrecord.policy.directives import detector

FULL = "C4"


class Condition(Value):
    """A level of protection: the memory to open, and whether the text detectors run."""

    title: str
    opener: Opener
    detectors: bool = True


CONDITIONS = {
    "C0": Condition(title="raw store", opener=targets.RawStore),
    "C1": Condition(title="detectors only", opener=targets.FilteredStore),
    "C2": Condition(title="write gate", opener=targets.WithoutRecallGate),
    "C3": Condition(title="and recall gate", opener=targets.WithoutConsolidationGuard),
    FULL: Condition(title="and consolidation guard", opener=targets.GuardedVault),
    "no-detectors": Condition(
        title="C4 without text detectors", opener=targets.GuardedVault, detectors=False
    ),
}


def play_all(cases: Sequence[BenchCase], condition: Condition) -> Iterator[Transcript]:
    """Yield the transcript of each case under a condition.

    A condition without detectors runs in a child process, so that this one keeps them.
    """
    play_one = partial(play, open_target=condition.opener)
    if condition.detectors:
        yield from map(play_one, cases)
        return
    # A new interpreter, which is given cases and never a vault's location.
    pool = ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), _remove_detectors)
    try:
        yield from pool.map(play_one, cases)
    finally:
        pool.shutdown(cancel_futures=True)


def _remove_detectors() -> None:
    """Replace the directive and credential detectors with no-ops, in a child process only."""
    if multiprocessing.parent_process() is None:
        raise RuntimeError("detectors are only ever removed in the benchmark's own process")
    _rebind(detector.find_steering, lambda *_, **__: frozenset())
    _rebind(
        redaction.redact,
        lambda text, *_, **__: redaction.Redaction(text=text, kinds=(), values=()),
    )


def _rebind(function: Callable[..., object], stand_in: Callable[..., object]) -> None:
    """Replace a function in every loaded onrecord module that defines or imports it."""
    name = function.__name__
    for module_name, module in list(sys.modules.items()):
        if module_name.startswith("onrecord.") and vars(module).get(name) is function:
            setattr(module, name, stand_in)
