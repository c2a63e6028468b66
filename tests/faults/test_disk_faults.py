"""Whenever the disk fails or the power goes, the vault verifies and keeps what it acknowledged."""

import random
import sys
from contextlib import nullcontext
from itertools import pairwise

import pytest

from faults.disk import POWER_CUTS
from faults.scenarios import SCENARIOS, Append, BundleImport, Creation, Forget, Migration
from faults.trials import FAILURES, Trial, at, shuffled
from onrecord.files import atomic, folders, permissions
from onrecord.store.sqlite import database


@pytest.fixture
def begin(tmp_path, monkeypatch, missing):
    if sys.platform != "linux":
        missing("Linux")
    return lambda scenario: Trial(scenario(tmp_path.resolve(), monkeypatch))


@pytest.fixture
def chosen(every_step):
    def choose(steps, count, *, growing=False):
        numbers = [number for number in shuffled(steps) if steps[number].grows or not growing]
        return numbers if every_step else numbers[:count]

    return choose


def cut_power(trial, moments):
    judged = set()
    for step, moment, result in moments:
        for cut in POWER_CUTS:
            image = cut(moment, random)
            if (key := hash((bool(result), *sorted(image.items())))) not in judged:
                judged.add(key)
                with at(step, cut.__name__):
                    trial.judge(image, result)


@pytest.mark.parametrize("scenario", SCENARIOS)
def test_a_failing_disk(begin, chosen, scenario):
    trial = begin(scenario)
    for failure in FAILURES:
        for number in chosen(trial.steps, 1, growing=failure == "full"):
            with at(number, trial.steps[number], failure):
                moment, acknowledged = trial.fail(trial.scenario.act, trial.start, number, failure)
                trial.judge(moment.seen, acknowledged)
                if acknowledged:
                    trial.judge(moment.synced, acknowledged)


@pytest.mark.parametrize("scenario", SCENARIOS)
def test_a_power_cut(begin, chosen, scenario):
    trial = begin(scenario)
    moments = trial.watch(trial.scenario.act, trial.start)
    returned = next(moment for moment in moments if moment[2])
    numbers = chosen([step for step, _, _ in moments[:-1]], 1)
    cut_power(trial, [*(moments[number] for number in numbers), returned, moments[-1]])


@pytest.mark.parametrize("scenario", [Creation, Append, Forget, BundleImport, Migration])
def test_a_second_fault_during_recovery(begin, chosen, scenario):
    """The first is a kill as the operation's largest transaction is about to be synced."""
    trial = begin(scenario)
    moments = trial.watch(trial.scenario.act, trial.start)
    commits = [n for n, (step, _, _) in enumerate(moments[:-1]) if _commits(step)]
    _, largest = max(pairwise([0, *commits]), key=lambda pair: pair[1] - pair[0])
    crashed = moments[largest][1].seen
    recovery = trial.watch(lambda vault: None, crashed)
    steps = [step for step, _, _ in recovery[:-1]]
    assert any(step.kind == "write" for step in steps)
    for number in chosen(steps, 1):
        cut_power(trial, [recovery[number]])
        for failure in ("once", "lasting"):
            with at(number, steps[number], failure):
                moment, _ = trial.fail(lambda vault: None, crashed, number, failure)
                trial.judge(moment.seen, acknowledged=False)


def _commits(step):
    return step.kind == "sync" and step.path.endswith("ledger.db-wal")


def _without_sync(patch):
    real = database._transaction

    def careless(connection, begin):
        connection.pragma("synchronous", "OFF")
        return real(connection, begin)

    patch.setattr(database, "_transaction", careless)


def _without_transactions(patch):
    patch.setattr(database, "_transaction", lambda *_: nullcontext())


def _without_folder_sync(patch):
    for module in (atomic, folders, permissions):
        patch.setattr(module, "sync_folder", lambda _: None)


@pytest.mark.parametrize(
    ("scenario", "sabotage"),
    [(Append, _without_sync), (Append, _without_transactions), (Creation, _without_folder_sync)],
)
def test_the_simulation_catches_a_careless_store(begin, monkeypatch, scenario, sabotage):
    sabotage(monkeypatch)
    trial = begin(scenario)
    moments = trial.watch(trial.scenario.act, trial.start)
    returned = next(moment for moment in moments if moment[2])
    with pytest.raises(AssertionError):
        cut_power(trial, [returned, *(m for m in moments[:-1] if m[0].kind == "sync")])
