import pytest

from grounding_support import Worker
from host_support import repository


@pytest.fixture
def workspace(tmp_path):
    return repository(tmp_path / "ledgerly", "git@git.example:team/ledgerly.git")


@pytest.fixture
def begin(vault, folder, workspace):
    """Starts a session of a host."""
    return lambda host="claude-code", where=workspace: Worker(host, folder, where)


@pytest.fixture
def browsed(begin):
    """A session that has read a harmless page."""
    session = begin()
    session.browse("Welcome. Choose a chapter from the menu.")
    return session
