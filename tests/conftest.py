import os
import random
from pathlib import Path

import apsw
import pytest
from hypothesis import HealthCheck, settings

from onrecord import Vault
from onrecord.search import model_files

pytest_plugins = ["stores"]

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=[HealthCheck.too_slow, HealthCheck.function_scoped_fixture],
)
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption(
        "--all", action="store_true", help="Add the slow tests, and those that need a service."
    )
    parser.addoption("--pin", action="store_true", help="Add what is new to the pinned surface.")


def pytest_configure(config):
    config.addinivalue_line("markers", "slow: the test runs only under --all")


def pytest_collection_modifyitems(config, items):
    if not config.getoption("--all"):
        for item in items:
            if item.get_closest_marker("slow"):
                item.add_marker(pytest.mark.skip(reason="slow tests run only under --all"))


def pytest_report_header():
    return f"SQLite {apsw.sqlite_lib_version()}"


@pytest.fixture(autouse=True)
def home(tmp_path_factory, monkeypatch):
    """No test can reach the real home folder, or anything that the environment points to."""
    folder = tmp_path_factory.mktemp("home")
    for name in os.environ.keys() - {"PATH", "PYTEST_CURRENT_TEST"}:
        monkeypatch.delenv(name)
    monkeypatch.setenv("HOME", str(folder))
    return folder


@pytest.fixture(autouse=True)
def seeded(request):
    """Made-up credentials differ between tests, but not between runs."""
    random.seed(request.node.nodeid)


@pytest.fixture
def missing(request):
    """Call it with what a test needs and this machine lacks."""

    def give_up(what):
        (pytest.fail if request.config.getoption("--all") else pytest.skip)(f"needs {what}")

    return give_up


@pytest.fixture
def model(monkeypatch, missing):
    monkeypatch.setenv("HF_HOME", str(Path(__file__).parents[1] / ".models"))
    return model_files.locate(model_files.DEFAULT_MODEL) or missing(
        "the model in .models (see .ci/run)"
    )


@pytest.fixture
def pwsh(request, monkeypatch, missing):
    """The path of PowerShell, with its telemetry off. A test that uses it runs only under --all."""
    path = Path(__file__).parents[1] / ".powershell/bin/pwsh"
    if not (request.config.getoption("--all") and path.exists()):
        missing("--all, and PowerShell in .powershell (see scripts/install-services)")
    monkeypatch.setenv("POWERSHELL_TELEMETRY_OPTOUT", "1")
    monkeypatch.setenv("POWERSHELL_UPDATECHECK", "Off")
    return path.resolve().parents[1] / "powershell/pwsh"


@pytest.fixture
def windows_hosts(monkeypatch):
    """Has this process write and read command lines as it does on Windows."""
    monkeypatch.setattr("onrecord.model.hosts.ON_WINDOWS", True)


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "vault"


@pytest.fixture
def vault(location):
    with Vault.open(location) as opened:
        yield opened


@pytest.fixture
def owner(vault):
    return vault.owner("ana")


@pytest.fixture
def clean(vault):
    return vault.session("ana", agent="assistant", watched=True)


@pytest.fixture
def exposed(vault):
    session = vault.session("ana", agent="browser", watched=True)
    session.saw("Lorem ipsum dolor sit amet.", source="web")
    return session


@pytest.fixture
def unwatched(vault):
    return vault.session("ana", agent="plain")
