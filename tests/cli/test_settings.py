import tomllib

import pytest

from onrecord.vault.handles import context_of
from onrecord.vault.settings import NAMES

WRITTEN = """# Mine.
exclude = [
    'badger',  # the patient
]

# Not yet.
capture = false  # ask Bo
"""


@pytest.fixture
def text(vault):
    context_of(vault).save_settings(WRITTEN)
    return context_of(vault).settings_text


def test_every_setting_is_listed_with_its_value_and_meaning(cli, text):
    values = {each["name"]: each for each in cli("settings", "--json").json["values"]}
    assert values.keys() == set(NAMES)
    assert (values["exclude"]["value"], values["exclude"]["is_default"]) == (["badger"], False)
    assert (values["read_log_days"]["value"], values["read_log_days"]["is_default"]) == (90, True)
    listed = cli("settings").err
    assert all(name in listed and each["meaning"] in listed for name, each in values.items())
    assert cli("settings", "capture").out.split()[:2] == ["capture", "off"]


def test_a_pipe_gets_the_file_as_it_is_and_can_hand_it_back(cli, text, tmp_path, monkeypatch):
    assert cli("settings").out == cli("settings", "--json").json["settings"] == WRITTEN
    monkeypatch.chdir(tmp_path)
    # A file may have a setting's name.
    (tmp_path / "strict").write_text("strict = true\n", encoding="utf-8")
    assert (cli("settings", "strict").status, text()) == (0, "strict = true\n")


def test_a_change_keeps_the_comments(cli, text):
    assert cli("settings", "capture", "ON").status == 0
    assert text() == WRITTEN.replace("false", "true")
    for name, value in (("read_log_days", "inf"), ("model", 'a"b\\c'), ("exclude", r"MRN-\d+")):
        assert cli("settings", name, value, "--json").json["settings"] == text()
    assert all(comment in text() for comment in ("# Mine.", "# the patient", "# ask Bo"))
    assert tomllib.loads(text()) == {
        "exclude": ["badger", r"MRN-\d+"],
        "capture": True,
        "read_log_days": float("inf"),
        "model": 'a"b\\c',
    }


def test_a_pattern_holds_until_it_is_unset(cli, text, owner):
    cli("settings", "exclude", "otter")
    assert owner.tell("An otter lives here.").status == "rejected"
    cli("settings", "--unset", "exclude", "otter")
    cli("settings", "--unset", "capture")
    assert owner.tell("An otter lives here.").status == "active"
    assert tomllib.loads(text()) == {"exclude": ["badger"]}


@pytest.mark.parametrize(
    "arguments",
    [
        ["captur", "on"],
        ["capture", "maybe"],
        ["capture", ""],
        ["read_log_days", "0"],
        ["read_log_days", "nan"],
        ["read_log_days", "soon"],
        ["model", ""],
        ["model", "caf\udce9"],
        ["exclude", "("],
        ["exclude", ""],
        ["exclude", "['otter']"],
        ["--unset", "exclude", "otter"],
        ["--unset", "capture", "on"],
        ["--unset"],
        ["missing.toml"],
    ],
)
def test_a_mistake_changes_nothing(cli, text, arguments):
    result = cli("settings", *arguments)
    assert (result.status, result.err.count("\n"), text()) == (2, 1, WRITTEN)


@pytest.mark.parametrize(
    ("broken", "mend"),
    [("capture = 'yes'", ["capture", "on"]), ("captur = true", ["--unset", "captur"])],
)
def test_a_mistake_in_the_file_is_named_and_can_be_mended(cli, vault, broken, mend):
    context_of(vault).save_settings(broken)
    listed = cli("settings")
    assert (listed.status, listed.out, "'captur" in listed.err) == (0, broken, True)
    assert cli("settings", *mend).status == 0
    assert cli("settings", "--json").json["mistake"] is None


def test_a_file_that_is_not_toml_is_left_alone(cli, vault):
    context_of(vault).save_settings("exclude = [")
    assert cli("settings", "capture", "on", "--json").json["error"]["code"] == "invalid_settings"
    assert context_of(vault).settings_text() == "exclude = ["
