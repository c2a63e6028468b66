"""Where Claude Desktop's settings go on macOS and Windows, whose folders are stood in for."""

import json
from types import SimpleNamespace

import pytest

from onrecord.install.hosts import claude_desktop

FILE = "Claude/claude_desktop_config.json"
USUAL = f"AppData/Roaming/{FILE}"
PACKAGE = "AppData/Local/Packages/Claude_a1b2c3"
PRIVATE = f"{PACKAGE}/LocalCache/Roaming/{FILE}"


def files_with_our_server(home):
    found = home.rglob("claude_desktop_config.json")
    ours = (path for path in found if "mcpServers" in json.loads(path.read_bytes()))
    return [path.relative_to(home).as_posix() for path in ours]


def test_on_macos_the_xdg_variable_does_not_move_them(setup, home, monkeypatch):
    monkeypatch.setattr(claude_desktop, "sys", SimpleNamespace(platform="darwin"))
    monkeypatch.setenv("XDG_CONFIG_HOME", str(home / ".config"))
    (home / "Library/Application Support/Claude").mkdir(parents=True)
    assert setup()["hosts"] == ["claude-desktop"]
    assert files_with_our_server(home) == [f"Library/Application Support/{FILE}"]


@pytest.mark.parametrize(
    ("present", "edited"),
    [
        ([], USUAL),
        ([f"{PACKAGE}/settings.dat"], PRIVATE),
        ([f"{PACKAGE}/settings.dat", USUAL], USUAL),
        ([PRIVATE, USUAL], PRIVATE),
    ],
)
def test_on_windows_the_packaged_builds_own_file_comes_first(
    setup, write, home, monkeypatch, present, edited
):
    folders = SimpleNamespace(
        user_config_path=lambda name, **_: home / "AppData/Roaming" / name,
        user_data_path=lambda: home / "AppData/Local",
    )
    monkeypatch.setattr(claude_desktop, "sys", SimpleNamespace(platform="win32"))
    monkeypatch.setattr(claude_desktop, "platformdirs", folders)
    for name in present:
        write(name, {})
    setup("--host", "claude-desktop")
    assert files_with_our_server(home) == [edited]
