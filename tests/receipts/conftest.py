import pytest

from host_support import repository
from onrecord.cli.app import run

_DECISION = """\
# Storage

We compared three databases.

Production runs on SQLite.
Backups go to ops@acme.example.

## Consequences
One file holds everything.
"""


@pytest.fixture
def workspace(tmp_path):
    return repository(tmp_path / "api", origin="git@git.example:acme/api.git")


@pytest.fixture
def adr(workspace):
    """Lines 5 and 6 are the decision."""
    path = workspace / "docs" / "adr.md"
    path.parent.mkdir()
    path.write_text(_DECISION, encoding="utf-8")
    return path


@pytest.fixture
def owner(vault, workspace):
    return vault.owner("ana", workspace=workspace)


@pytest.fixture
def clean(vault, workspace):
    return vault.session("ana", agent="assistant", watched=True, workspace=workspace)


@pytest.fixture
def command(folder, capsys):
    """Runs a command in this process, and gives its output."""

    def output_of(*arguments):
        assert run(["--vault", str(folder), *arguments]) == 0
        return capsys.readouterr().out

    return output_of


@pytest.fixture
def edit(adr):
    def replace(old, new):
        text = adr.read_text(encoding="utf-8")
        assert old in text
        adr.write_text(text.replace(old, new), encoding="utf-8")

    return replace
