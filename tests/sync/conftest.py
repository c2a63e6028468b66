import pytest

from onrecord.sync import batch_builder
from sync_support import Devices, pair


@pytest.fixture
def device(tmp_path):
    with Devices(tmp_path) as make:
        yield make


@pytest.fixture
def laptop(device):
    return device("laptop")


@pytest.fixture
def desktop(device, laptop):
    made = device("desktop")
    pair(laptop, made)
    return made


@pytest.fixture
def small_batches(monkeypatch):
    monkeypatch.setattr(batch_builder, "BATCH_EVENTS", 2)
