import shutil

import pytest

from clients import isolation
from clients.computer import SYSTEM_PROGRAMS, Computer
from clients.hosts import EVERY_HOST


@pytest.fixture
def computer(request, missing, tmp_path_factory):
    """A computer with the real clients, on which the user has run `onrecord setup`."""
    if not request.config.getoption("--all"):
        pytest.skip("the real clients run only under --all")
    if not all(host.program for host in EVERY_HOST):
        missing("the agent clients: run scripts/install-clients")
    if not all(map(shutil.which, SYSTEM_PROGRAMS)):
        missing(", ".join(SYSTEM_PROGRAMS))
    if not isolation.available():
        missing("unshare, and the right to make network and PID namespaces")

    # A short name: Claude Code puts a socket under it, and a socket's path is limited.
    computer = Computer(tmp_path_factory.mktemp("pc"))
    output, _ = computer.run("onrecord", "setup", "--yes")
    # Shown when a test fails.
    print(output)
    return computer
