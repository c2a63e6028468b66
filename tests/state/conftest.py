import contextlib
import io
import json

import pytest

from host_support import repository
from onrecord.cli.app import run


class Ran:
    def __init__(self, status, out, err):
        self.status, self.out, self.err = status, out, err

    @property
    def json(self):
        return json.loads(self.out)


@pytest.fixture
def project(tmp_path, monkeypatch):
    path = repository(tmp_path / "project")
    monkeypatch.chdir(path)
    return path


@pytest.fixture
def state(project):
    """Runs `onrecord state` in the project, with no vault unless one is given."""

    def command(*arguments, vault=None):
        before = ["--vault", str(vault), "--principal", "ana"] if vault else []
        out, err = io.StringIO(), io.StringIO()
        with contextlib.redirect_stdout(out), contextlib.redirect_stderr(err):
            status = run([*before, "state", *map(str, arguments)])
        return Ran(status, out.getvalue(), err.getvalue())

    return command


@pytest.fixture
def write(project):
    def create(name, text):
        path = project / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text.encode() if isinstance(text, str) else text)
        return path

    return create


@pytest.fixture
def table(write):
    def create(*rows):
        heading = "| Fact | Current state (date) | Verify | Key (regex) |\n|---|---|---|---|\n"
        return write("SHARED_STATE.md", heading + "".join(f"{row}\n" for row in rows))

    return create
