from itertools import count

import pytest

from onrecord import Vault


@pytest.fixture
def file(tmp_path):
    """Call it for the path of a file that does not exist yet."""
    numbers = count()
    return lambda: tmp_path / f"{next(numbers)}.ndjson"


@pytest.fixture
def other_vault(tmp_path):
    with Vault.open(tmp_path / "other") as opened:
        yield opened


@pytest.fixture
def other(other_vault):
    return other_vault.owner("ana")
