"""Runs a scenario on the simulated disk, and judges what is left."""

import errno
import os
import random
from contextlib import contextmanager, suppress

from faults.disk import Disk, Watched, picture, restore
from onrecord import OnrecordError, Vault

FAILURES = ("once", "once, and retried", "lasting", "full")


class Trial:
    def __init__(self, scenario):
        self.scenario, self.root = scenario, scenario.root
        scenario.prepare()
        self.start = picture(self.root)
        self._before = self._state_of(self.start)
        restore(self.root, self.start)
        self._run(disk := Watched(self.root), scenario.act)
        assert self._result, "It must succeed on a sound disk."
        self.steps = disk.steps
        self._after = self._state_of(picture(self.root))

    def watch(self, act, image):
        """Each step, with the disk just before it and what had been acknowledged by then."""
        restore(self.root, image)
        moments = []
        disk = Disk(self.root, lambda step: moments.append((step, disk.moment(), self._result)))
        self._run(disk, act)
        return [*moments, (None, disk.moment(), self._result)]

    def fail(self, act, image, first, failure):
        """The disk once `act` has met this failure at that step, and what was acknowledged."""

        def strike(step):
            number = len(disk.steps) - 1
            if failure == "full" and number >= first and step.grows:
                raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
            if failure != "full" and (number == first or (number > first and failure == "lasting")):
                raise OSError(errno.EIO, os.strerror(errno.EIO))

        def retrying(vault):
            """As a server does, with the handle that met the failure."""
            with suppress(OnrecordError):
                return act(vault)
            return act(vault)

        restore(self.root, image)
        disk = Disk(self.root, strike)
        try:
            self._run(disk, retrying if failure == "once, and retried" else act)
        except OnrecordError as error:
            assert error.code in ("disk_full", "io_error", "invalid_path")  # noqa: PT017
            assert "\n" not in error.message  # noqa: PT017
        return disk.moment(), self._result

    def judge(self, image, acknowledged):
        """It verifies, is as before or after, and can be taken to the end."""
        restore(self.root, image)
        with Watched(self.root).mounted():  # which does not wait for the real disk
            self.scenario.check_unopened(acknowledged)
            with Vault.open(self.scenario.folder) as vault:
                assert vault.verify().problems == ()
                if (state := self.scenario.state(vault)) != self._after:
                    assert not acknowledged, "An acknowledged write was lost."
                    assert state == self._before or self._is_partway(state)
                    self.scenario.check_opened(vault, done=False)
                    self.scenario.act(vault)
                    assert self.scenario.state(vault) == self._after
                self.scenario.check_opened(vault, done=True)

    def _is_partway(self, state):
        return self.scenario.in_batches and {*self._before} < {*state} < {*self._after}

    def _run(self, disk, act):
        self._result = None
        with disk.mounted(), Vault.open(self.scenario.folder) as vault:
            self._result = act(vault)

    def _state_of(self, image):
        restore(self.root, image)
        with Watched(self.root).mounted(), Vault.open(self.scenario.folder) as vault:
            return self.scenario.state(vault)


def shuffled(steps):
    """Positions in `steps`, taken in turn from each kind of step on each file."""
    groups = {}
    for number in random.sample(range(len(steps)), len(steps)):
        groups.setdefault(steps[number], []).append(number)
    ranked = sorted((rank, random.random(), n) for g in groups.values() for rank, n in enumerate(g))
    return [number for _, _, number in ranked]


@contextmanager
def at(*place):
    try:
        yield
    except Exception as error:
        error.add_note(f"At {place}")
        raise
