import pytest

from team_support import TeamServer


@pytest.fixture
def start_server(folder):
    started = []

    def start(location=folder, **options):
        started.append(TeamServer(location, **options).start())
        return started[-1]

    yield start
    for running in started:
        running.stop()


@pytest.fixture
def server(start_server):
    return start_server()
