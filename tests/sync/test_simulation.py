"""Three replicas, each with its own copy of the folder, and a cloud that mangles files."""

import os
import random
from contextlib import suppress
from datetime import UTC, datetime, timedelta

import pytest

from onrecord import InputError
from onrecord.sync import batch_builder, decisions
from onrecord.vault.context import Context
from sync_support import Devices, pair

STEPS = 60
# More can be tried by hand: SEEDS=200 pytest tests/sync/test_simulation.py
SEEDS = int(os.environ.get("SEEDS", "3"))


class Cloud:
    def __init__(self, devices, rng):
        self._devices, self._rng = devices, rng
        self._ever = []

    def _files(self):
        own = [path for device in self._devices for path in sorted(device.subfolder.glob("[!.]*"))]
        return [(f"{path.parent.name}/{path.name}", path.read_bytes()) for path in own]

    def _put(self, device, name, data):
        path = device.shared / name
        path.parent.mkdir(exist_ok=True)
        if not path.exists() or path.read_bytes() != data:
            path.write_bytes(data)

    def misdeliver(self, device):
        """Any version of any file, even over the device's own."""
        rng = self._rng
        self._ever += self._files()
        for name, data in rng.choices(self._ever, k=8) if self._ever else ():
            # An age file's length is random, and must not change what is drawn next.
            at = int(rng.random() * len(data))
            flipped = data[:at] + bytes(byte ^ 1 for byte in data[at : at + 1]) + data[at + 1 :]
            copy = f"copies/{rng.randrange(20)} (conflicted copy)"
            self._put(
                device, rng.choice([name, name, copy]), rng.choice([data, data, data[:at], flipped])
            )
        if rng.random() < 0.2 and (present := sorted(device.shared.glob("*/*"))):
            rng.choice(present).unlink()

    def deliver(self, device):
        for name, data in self._files():
            self._put(device, name, data)


class Person:
    def __init__(self, rng):
        self._rng = rng
        self.saved, self.forgotten, self.parents = set(), set(), {}

    def act(self, device, step):
        rng, owner, session = self._rng, device.owner, device.vault.session("ana")
        known = sorted(device.records().values(), key=lambda record: record.text)
        target = rng.choice(known).id if known else "0" * 64
        writes = [
            lambda: owner.tell(f"Told {step}."),
            lambda: owner.tell(f"Value {step}.", subject=f"s{step % 3}"),
            lambda: session.remember(f"Derived {step}.", derived_from=[target]),
            lambda: owner.revise(target, f"Revised {step}."),
            lambda: session.revise(target, f"Proposed {step}."),
        ]
        decisions = [owner.approve, owner.reject, owner.confirm, session.request_forget]
        with suppress(InputError):
            if (luck := rng.random()) < 0.1:
                self.forgotten.update(item.id for item in owner.forget(target).records)
            elif luck < 0.35:
                rng.choice(decisions)(target)
            elif written := rng.choice(writes)().id:
                self.saved.add(written)
                self.parents[written] = owner.get(written).derived_from

    def is_gone(self, record_id):
        return record_id in self.forgotten or any(map(self.is_gone, self.parents[record_id]))


def simulate(device, monkeypatch, seed, steps):
    """The seed gives the keys, salts and clock as well, so it replays to the same hashes."""
    rng, entropy, now = (
        random.Random(seed),
        random.Random(-seed - 1),
        datetime(2026, 1, 1, tzinfo=UTC),
    )
    monkeypatch.setattr(os, "urandom", entropy.randbytes)
    monkeypatch.setattr(random, "_urandom", entropy.randbytes)  # which `secrets` draws on
    monkeypatch.setattr(Context, "now", lambda _: now)
    monkeypatch.setattr(batch_builder, "BATCH_EVENTS", 6)
    monkeypatch.setattr(decisions, "MERGED_AT", (6, 3))
    a, b, c = devices = [device(name, f"{name}-shared", encrypted=seed % 4 < 3) for name in "abc"]
    for group in [(a, b), (b, c)] if seed % 3 == 2 else [devices]:
        pair(*group)
    cloud, person = Cloud(devices, rng), Person(rng)
    for step in range(steps):
        now += timedelta(minutes=1)
        acting = rng.choice(devices)
        if rng.random() < 0.55:
            person.act(acting, step)
        else:
            rng.choice([cloud.misdeliver] * 3 + [cloud.deliver])(acting)
            [exchange] = acting.sync(purge=rng.random() < 0.2).exchanges
            assert not {problem.state for problem in exchange.problems} & {"failed", "stopped"}
            assert step % 4 or acting.vault.verify().ok
    return cloud, person, devices


@pytest.mark.parametrize("seed", range(SEEDS))
def test_three_replicas_converge_and_lose_nothing(device, monkeypatch, seed):
    cloud, person, devices = simulate(device, monkeypatch, seed, STEPS)
    for each in devices * 5:
        cloud.deliver(each)
        each.sync()
    first, *others = (each.records() for each in devices)
    assert others == [first, first]
    assert first.keys() == {i for i in person.saved if not person.is_gone(i)}
    for each in devices:
        result = each.vault.verify()
        assert (result.ok, result.complete, each.sync().ok) == (True, True, True)
        assert "missing_dependency" not in each.codes()


def test_a_seed_replays(tmp_path, monkeypatch):
    def outcome(name):
        (tmp_path / name).mkdir()
        with Devices(tmp_path / name) as device:
            _, _, devices = simulate(device, monkeypatch, 1, 15)
            return [each.records() for each in devices]

    first = outcome("first")
    assert any(first)
    assert outcome("second") == first
