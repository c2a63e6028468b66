"""Whatever its layout, a file gains exactly our entry, and removal gives its bytes back."""

import codecs
import json
import tomllib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from onrecord.install.documents.encoded_file import File
from onrecord.install.documents.instructions import BEGIN, Instructions
from onrecord.install.documents.json_settings import JsonSettings
from onrecord.install.documents.toml_settings import TomlSettings
from support import refused

ENTRY = {"command": "/opt/é/onrecord", "args": ["mcp"]}
KEYS = ("servers", "onrecord")

JSON_LAYOUTS = [
    '{"a":1,"servers":{"b":{}}}',
    '{ "a": 1 }',
    '{\n\t"a": 1\n}\n',
    '{\n    "a": 1,\n}\n',
    '{\n  "a": 1 // why\n}\n',
    '{\n  "a": 1  \n\n}\n',
    '// top\n{\n  /* } */ "a": "// no comment",\n  "b": 2\n  // last\n}\n// end',
    '{\n  "servers": {\n    "b": {"url": "http://x/*"}, // mine\n  },\n  "z": 1.10\n}',
    '{\n  "servers": {\n    // none yet\n  }\n}\n',
    '{\n  "servers": { "b": 1, }\n}\n',
    '{\n  "a": 1\n, "b": "\\u00e9"\n}\n',
    '{\n  "servers": {"a": 1},\n  "servers": {"b": 2}\n}\n',
]
TOML_LAYOUTS = [
    'model = "x"  # why\n',
    'model = "x"',
    "# only a comment\n",
    '[servers.b]\ncommand = "b"\n\n# About the next table.\n[other]\nx = nan\n',
    '[servers.b]\ncommand = "b"\n[other]\nx = 1\n[servers.c]\ncommand = "c"\n',
    'servers.b.command = "b"\n',
    '[servers]\nb = { command = "b" }\n',
    'text = """\n[servers.b]\n"""\n[[list]]\na = 1\n',
]


def opened(kind, tmp_path, text):
    return kind(File(path=tmp_path / "settings", data=text.encode()))


def assert_round_trip(kind, tmp_path, text):
    settings = opened(kind, tmp_path, text)
    expected = settings.data | {"servers": settings.data.get("servers", {}) | {"onrecord": ENTRY}}
    settings.set(KEYS, ENTRY)
    assert settings.data == expected
    settings.remove(KEYS)
    assert settings.text == text


@pytest.mark.parametrize("text", JSON_LAYOUTS)
def test_json_keeps_its_layout(tmp_path, text):
    assert_round_trip(JsonSettings, tmp_path, text)


@pytest.mark.parametrize("text", TOML_LAYOUTS)
def test_toml_keeps_its_layout(tmp_path, text):
    assert_round_trip(TomlSettings, tmp_path, text)


VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text('a"\\/*{],é\n', max_size=5),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from("abc"), inner),
    max_leaves=8,
)


@given(st.dictionaries(st.sampled_from("abc"), VALUES), st.sampled_from([None, 0, 2, 4, "\t"]))
def test_any_json_survives(tmp_path, data, indent):
    assert_round_trip(JsonSettings, tmp_path, json.dumps(data, indent=indent))


@pytest.mark.parametrize("indent", [None, 2, 4, "\t"])
@pytest.mark.parametrize("gone", range(3))
def test_json_is_added_and_cut_in_the_files_own_style(tmp_path, indent, gone):
    data = {"list": [1, 2, 3]}
    settings = opened(JsonSettings, tmp_path, json.dumps(data, indent=indent))
    settings.remove(("list", gone))
    settings.set(("new", "key"), [True])
    del data["list"][gone]
    assert settings.text == json.dumps(data | {"new": {"key": [True]}}, indent=indent)


def test_toml_with_an_inline_table_is_edited_there(tmp_path):
    settings = opened(TomlSettings, tmp_path, 'servers = { b = { command = "b" } }\n')
    settings.set(KEYS, ENTRY)
    assert tomllib.loads(settings.text)["servers"] == {"b": {"command": "b"}, "onrecord": ENTRY}
    settings.remove(KEYS)
    assert tomllib.loads(settings.text)["servers"] == {"b": {"command": "b"}}


def test_cutting_a_toml_table_spares_the_comment_above_the_next(tmp_path):
    ours = '\n[servers.onrecord]\nargs = [\n  "mcp",\n]\n\n[servers.onrecord.env]\nA = "b"\n'
    theirs = "\n# Mine.\n[other]\nx = 1\n"
    settings = opened(TomlSettings, tmp_path, f"a = 1\n{ours}{theirs}")
    settings.remove(KEYS)
    assert settings.text == f"a = 1\n{theirs}"


@pytest.mark.parametrize(
    ("kind", "text", "line"),
    [
        (JsonSettings, '{\n  "a": "hunter2"\n  "b": 2\n}', 3),
        (JsonSettings, '{\n  "a": "hunter2\n}', 2),
        (JsonSettings, '{\n  "a": 1,\n  /* open\n}', 3),
        (JsonSettings, "{}\n{}", 2),
        (JsonSettings, "\n[]", 2),
        (JsonSettings, "[" * 5_000, 1),
        (JsonSettings, '{\n  "servers": ["hunter2"]\n}', 2),
        (TomlSettings, "a = 1\nb = hunter2\n", 2),
        (TomlSettings, "a = 1\nb = [\n", 2),
        (TomlSettings, "a = 1\nservers = 2\n", 2),
    ],
)
def test_a_mistake_is_named_by_line_and_not_quoted(tmp_path, kind, text, line):
    with refused("invalid_settings") as caught:
        opened(kind, tmp_path, text).set(KEYS, ENTRY)
    assert f"Line {line} of" in caught.value.message
    assert "hunter2" not in caught.value.message


@pytest.mark.parametrize(
    "data",
    [
        b'{\r\n  "a": 1\r\n}\r\n',
        b'{\r\n  "a": 1,\n  "b": 2,\r\n  "c": 3\r\n}\n',
        codecs.BOM_UTF8 + b'{\n  "a": 1\n}\n',
        codecs.BOM_UTF16_BE + '{\r\n  "a": 1\r\n}'.encode("utf-16-be"),
    ],
)
def test_encoding_and_line_ends_are_kept(tmp_path, data):
    settings = JsonSettings(File(path=tmp_path / "settings", data=data))
    settings.set(KEYS, ENTRY)
    settings = JsonSettings(settings.file.replace(data=settings.rewrite().data))
    settings.remove(KEYS)
    assert settings.rewrite().data == data


@pytest.mark.parametrize("text", ["", "# Mine", "# Mine\n", "# Mine\n\n", f"`{BEGIN}` is odd.\n"])
def test_a_block_comes_and_goes_without_a_trace(tmp_path, text):
    instructions = opened(Instructions, tmp_path, text)
    instructions.set_block("One.")
    instructions.set_block("Two.")
    assert instructions.block == "Two."
    instructions.remove_block()
    assert instructions.text == text


def test_a_block_that_lost_its_end_is_left_alone(tmp_path):
    with refused("invalid_settings") as caught:
        opened(Instructions, tmp_path, f"# Mine\n{BEGIN}\nOurs.\nMine again.\n").remove_block()
    assert "Line 2 of" in caught.value.message
