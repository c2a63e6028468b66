import pytest

from team_support import TeamServer


@pytest.fixture
def start_server(location, tmp_path_factory, monkeypatch):
    """Each has a home of its own, so on PostgreSQL they share nothing but the database."""
    started = []

    def start(**options):
        with monkeypatch.context() as patch:
            patch.setenv("HOME", str(tmp_path_factory.mktemp("server")))
            started.append(TeamServer(location, **options).start())
        return started[-1]

    yield start
    for running in started:
        running.stop()


@pytest.fixture
def server(start_server):
    return start_server()
