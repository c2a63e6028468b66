"""Whenever the disk fails or the power goes, the vault verifies and keeps what it acknowledged."""

import random
import sys

import pytest

from faults.disk import POWER_CUTS, restore
from faults.scenarios import SCENARIOS, Append, BundleImport, Creation, Forget, Migration
from faults.trials import FAILURES, Trial, at, sample


@pytest.fixture
def begin(tmp_path, monkeypatch, missing):
    if sys.platform != "linux":
        missing("Linux")
    return lambda scenario: Trial(scenario(tmp_path.resolve(), monkeypatch))


@pytest.fixture
def chosen(every_step):
    return lambda steps, count: range(len(steps)) if every_step else sample(steps, count)


def cut_power(trial, moments, acknowledged=None):
    judged = set()
    for step, moment, result in moments:
        for cut in POWER_CUTS:
            image = cut(moment, random)
            if (key := hash((bool(result), *sorted(image.items())))) not in judged:
                judged.add(key)
                with at(step, cut.__name__):
                    trial.judge(image, acknowledged or result)


@pytest.mark.parametrize("scenario", SCENARIOS)
def test_a_failing_disk(begin, chosen, scenario):
    trial = begin(scenario)
    for failure in FAILURES:
        for number in chosen(trial.steps, 3):
            if failure == "full" and not trial.steps[number].grows:
                continue
            with at(number, trial.steps[number], failure):
                restore(trial.root, trial.start)
                moment, acknowledged = trial.fail(trial.scenario.act, number, failure)
                trial.judge(moment.seen, acknowledged)
                if acknowledged:
                    trial.judge(moment.synced, acknowledged)


@pytest.mark.parametrize("scenario", SCENARIOS)
def test_a_power_cut(begin, chosen, scenario):
    trial = begin(scenario)
    returned = next(number for number, (*_, result) in enumerate(trial.moments) if result)
    numbers = sorted({*chosen(trial.steps, 3), returned, len(trial.steps)})
    cut_power(trial, [trial.moments[number] for number in numbers])


@pytest.mark.parametrize("scenario", [Creation, Append, Forget, BundleImport, Migration])
def test_a_second_fault_during_recovery(begin, chosen, scenario):
    """The first is a kill just after the ledger's last commit, which leaves the most to recover."""
    trial = begin(scenario)
    last = max(n for n, s in enumerate(trial.steps) if _commits(s))
    _, crashed, acknowledged = trial.moments[last]
    restore(trial.root, crashed.seen)
    recovery = trial.watch(lambda vault: None)
    steps = [step for step, _, _ in recovery[:-1]]
    assert any(step.kind == "write" for step in steps)
    for number in chosen(steps, 2):
        cut_power(trial, [recovery[number]], acknowledged)
        for failure in ("once", "lasting"):
            with at(number, steps[number], failure):
                restore(trial.root, crashed.seen)
                moment, _ = trial.fail(lambda vault: None, number, failure)
                trial.judge(moment.seen, acknowledged)


def _commits(step):
    return step.kind == "sync" and step.path.endswith("ledger.db-wal")
