import pytest

from host_support import HostSession, repository


@pytest.fixture
def workspace(tmp_path):
    return repository(tmp_path / "api")


@pytest.fixture
def begin(vault, folder, workspace):
    """Starts a session of a host, in the workspace unless told another folder."""

    def started(host="claude-code", where=workspace):
        session = HostSession(host, folder, where)
        session.briefing = session.start()
        return session

    return started


@pytest.fixture
def capturing(vault, folder):
    (folder / "settings.toml").write_text("capture = true", encoding="utf-8")


@pytest.fixture
def claude(begin):
    return begin()
