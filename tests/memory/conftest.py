import pytest

from onrecord.memory import Memory


@pytest.fixture
def memory(vault):
    return Memory(vault)
