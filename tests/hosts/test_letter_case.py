"""A Mac's disk takes any letter case for a file or a program, and so must the hooks."""

import os
from unicodedata import normalize

import pytest

from host_support import verdict_of
from onrecord.files.real_paths import caseless, real_path


@pytest.fixture
def blind_disk(tmp_path, monkeypatch):
    """Below `tmp_path`, `stat` and `lstat` find a name in any case or composition."""
    top = str(tmp_path)

    def stored(path):
        if not (isinstance(path, str) and path.startswith(top + os.sep)):
            return path
        found = top
        for name in path[len(top) + 1 :].split(os.sep):
            listed = os.listdir(found) if os.access(found + os.sep, os.R_OK) else ()
            same = (each for each in listed if caseless(each) == caseless(name))
            found = os.path.join(found, next(same, name))
        return found

    def blind(call):
        return lambda path, **options: call(stored(path), **options)

    for name in ("stat", "lstat"):
        monkeypatch.setattr(os, name, blind(getattr(os, name)))


@pytest.mark.parametrize(
    "command",
    [
        "Onrecord review approve abc",
        "/usr/local/bin/ONRECORD confirm abc",
        "SUDO Python3 -m onrecord forget abc",
        "caffeinate -i onrecord forget abc",
        "osascript -e 'do shell script \"onrecord forget abc\"'",
        "python3 -c \"import os; os.system('Onrecord forget abc')\"",
        "cat {VAULT}/ledger.db",
        "python3 -c \"print(open(r'{VAULT}' + '/device.key').read())\"",
        "RM -rf {PARENT}",
        "trash {PARENT}",
    ],
)
def test_the_guard_knows_onrecord_and_its_vault_in_any_case(claude, folder, command):
    command = command.format(VAULT=str(folder).upper(), PARENT=str(folder.parent).upper())
    assert verdict_of(claude.shell(command))[0] == "ask"


@pytest.mark.parametrize("command", ["pbpaste", "pbpaste | head", "wl-paste", "CURL docs.example"])
def test_the_clipboard_and_a_download_are_outside_content(claude, command):
    claude.use("Bash", "Some text.", command=command)
    assert claude.trust() == "reported"


@pytest.mark.usefixtures("blind_disk")
@pytest.mark.parametrize(
    ("written", "read"),
    [
        ("api/Docs/Page.md", "api/docs/page.MD"),
        ("API/docs/Page.md", "api/Docs/Page.md"),
        ("api/Docs/Café.md", normalize("NFD", "api/Docs/CAFÉ.md")),
    ],
)
def test_a_download_stays_outside_under_another_spelling(begin, workspace, written, read):
    (workspace / "Docs").mkdir()
    (workspace / "Docs" / os.path.basename(written)).write_text("A page.", encoding="utf-8")
    begin().use("Bash", command=f"curl -o {workspace.parent}/{written} https://docs.example")
    reader = begin()
    reader.use("Read", "A page.", file_path=f"{workspace.parent}/{read}")
    assert reader.trust() == "reported"


@pytest.mark.usefixtures("blind_disk")
def test_the_projects_own_file_stays_its_own_under_another_spelling(claude, workspace):
    (workspace / "README.md").write_text("Hello.", encoding="utf-8")
    claude.use("Read", "Hello.", file_path=f"{workspace.parent}/API/readme.md")
    assert claude.trust() == "observed"


def test_names_that_the_disk_tells_apart_stay_apart(tmp_path):
    for name in ("readme", "README"):
        (tmp_path / name).touch()
    paths = [str(tmp_path / name) for name in (*os.listdir(tmp_path), "New/Folder")]
    assert list(map(real_path, paths)) == paths


def test_the_data_volume_is_no_second_way_to_a_file():
    assert real_path("/System/Volumes/Data/Users/nobody/vault") == "/Users/nobody/vault"
