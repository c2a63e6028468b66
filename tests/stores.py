"""Runs the same tests on SQLite and on PostgreSQL.

A test is store-neutral if it takes `vault` or `store` but not `folder`, and is not marked `sqlite`.
With `--all`, those in the folders of `_ON_BOTH` run on both stores. With `--postgres` all do.
"""

import pytest

from onrecord.vault.context_factory import open_context

_ON_BOTH = ("cli", "memory", "store", "vault")


def pytest_addoption(parser):
    parser.addoption(
        "--postgres", action="store_true", help="Run every store-neutral test on PostgreSQL too."
    )


def pytest_configure(config):
    config.addinivalue_line("markers", "sqlite: the test needs a vault that is a folder")


def pytest_generate_tests(metafunc):
    names, test = metafunc.fixturenames, metafunc.definition
    neutral = (
        "location" in names and "folder" not in names and not test.get_closest_marker("sqlite")
    )
    option = metafunc.config.getoption
    wanted = option("--postgres") or (option("--all") and test.path.parent.name in _ON_BOTH)
    if neutral and wanted:
        metafunc.parametrize("location", ["sqlite", "postgres"], indirect=True)


@pytest.fixture(scope="session")
def _server(request):
    if not (request.config.getoption("--all") or request.config.getoption("--postgres")):
        pytest.skip("PostgreSQL is tested only under --all or --postgres")
    # Late, because the install check runs where the postgres extra is absent.
    from postgres_server import Server, find_programs

    if not (programs := find_programs()):
        yield None
        return
    with Server(programs) as server:
        yield server


@pytest.fixture
def postgres(_server, missing):
    """The one server of this test run."""
    return _server or missing("PostgreSQL with pgvector, in .postgres or on the PATH")


@pytest.fixture
def database_url(postgres):
    """A new vault, in a database of its own."""
    return postgres.new_database()


@pytest.fixture
def location(request):
    if getattr(request, "param", "sqlite") == "sqlite":
        return request.getfixturevalue("folder")
    return request.getfixturevalue("postgres").emptied_database()


@pytest.fixture
def store(location):
    opened = open_context(location).store
    yield opened
    opened.close()
