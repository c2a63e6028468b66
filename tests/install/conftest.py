import json

import pytest

from onrecord.cli.app import run
from support import onrecord


@pytest.fixture(autouse=True)
def programs(home, tmp_path, monkeypatch):
    """An empty PATH, so that no client on this machine is found."""
    folder = tmp_path / "bin"
    folder.mkdir()
    monkeypatch.setenv("PATH", str(folder))
    return folder


@pytest.fixture
def command(folder, capsys):
    """Runs a command on the test's vault, and gives its exit status and JSON."""

    def call(*arguments, vault=folder):
        status = run(["--vault", str(vault), *arguments, "--json"])
        return status, json.loads(capsys.readouterr().out)

    return call


@pytest.fixture
def setup(command):
    def call(*arguments, status=0, **options):
        actual, result = command("setup", "--yes", *arguments, **options)
        assert actual == status, result
        return result

    return call


@pytest.fixture
def terminal(folder):
    """Runs a command as a process, and gives what a person would see."""
    return lambda *arguments, **options: onrecord("--vault", folder, *arguments, **options)


@pytest.fixture
def write(home):
    def put(name, content):
        path = home / name
        path.parent.mkdir(parents=True, exist_ok=True)
        text = content if isinstance(content, str | bytes) else json.dumps(content, indent=2)
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return path

    return put


@pytest.fixture
def snapshot(home):
    """Every file in the home folder but the backups."""

    def take():
        files = (path for path in home.rglob("*") if path.is_file())
        return {path: path.read_bytes() for path in files if "backup" not in path.name}

    return take


@pytest.fixture
def every_host(home):
    folders = (".claude", ".codex", ".gemini", ".cursor", ".config/Claude")
    for name in (*folders, "Library/Application Support/Claude"):
        (home / name).mkdir(parents=True)
