import pytest

from console_support import Pages


@pytest.fixture
def pages(vault):
    """A signed-in owner, on a server that is mounted under a prefix."""
    return Pages(vault).sign_in("ana")
