"""Faults that fuzzing has found, each by an input of its kind."""

import json
from contextlib import closing

import pytest

from fuzzing import kept
from fuzzing.targets import TARGETS
from host_support import verdict_of
from import_support import read
from onrecord.hosts.hook import Hook
from onrecord.state.row_updates import read_row, set_row
from onrecord.vault.settings import read_settings
from onrecord.vault.staleness.state_config import find_config
from support import refused

NUMBER = "9" * 5_000  # more digits than Python converts
DEEP = "[" * 2_000 + "]" * 2_000


def payload(event, **fields):
    return json.dumps({"hook_event_name": event, "session_id": "a", **fields})


@pytest.mark.parametrize(
    ("name", "text", "code"),
    [
        ("settings", f"strict = {NUMBER}", "invalid_settings"),
        ("settings", f"{NUMBER} = 1", "invalid_settings"),
        ("settings", f"[{NUMBER}]\n[{NUMBER}]", "invalid_settings"),
        ("settings", 'model = "~x\\u0000"', "invalid_settings"),
        ("state-config", f"a = {NUMBER}", "invalid_config"),
        ("state-config", f"[stores]\n{NUMBER} = 1", "invalid_config"),
        ("import-notes", '---\ntitle: "\\U99999999"\n---\na', None),
        ("import-notes", '---\ntitle: "\\U00110000"\n---\na', None),
        ("import-notes", "14 ſep 2026: a", None),
        ("claude-settings", f'{{"a": {NUMBER}}}', "invalid_settings"),
        ("codex-config", f"a = {NUMBER}", "invalid_settings"),
        ("codex-config", f"a = {DEEP}", "invalid_settings"),
        ("hook-claude-code", payload("SessionStart", cwd="/\ud800"), None),
        ("hook-cursor", payload("postToolUse", tool_name="a", tool_output=DEEP), None),
        ("update-settings", f"repository = {DEEP}", "invalid_settings"),
        ("import-mcp-memory", json.dumps({"entityType": "", "name": NUMBER}), None),
    ],
    ids=lambda value: str(value)[:24],
)
def test_an_awkward_input(name, text, code, rig):
    assert getattr(rig.attempt(TARGETS[name], text.encode()), "code", None) == code


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("strict =\u00a0true", "no-break space"),
        ("exclude = [“salary”]", "curly quote"),
        ("```toml\nstrict = true\n```", "code fence"),
    ],
)
def test_what_pasting_did_to_settings_is_named(text, cause, rig):
    with refused("invalid_settings") as caught:
        read_settings(str(rig.save("settings.toml", text.encode()).parent))
    assert cause in str(caught.value)


def test_a_long_number_does_not_keep_a_call_from_its_check(rig):
    call = {"command": "onrecord forget abcdef --yes", "timeout": 0.5}
    sent = payload("PreToolUse", tool_name="Bash", tool_input=call).replace("0.5", NUMBER)
    with closing(Hook("claude-code", str(rig.folder / "vault"), "ana")) as hook:
        assert verdict_of(hook.answer(sent.encode))[0] == "ask"


def test_a_backup_with_a_lone_surrogate_is_damaged(rig):
    [backup] = TARGETS["backup-contents"].seeds(rig)
    altered = backup.replace(b"The port is 81.", b"\\ud800")
    assert rig.attempt(TARGETS["backup-contents"], altered).code == "damaged_backup"


def test_a_wheel_with_a_nameless_file_is_refused(rig):
    [wheel] = TARGETS["wheel"].seeds(rig)
    nameless = wheel.replace(b"onrecord/a.py", b"\0" * 13)
    assert rig.attempt(TARGETS["wheel"], nameless).code == "invalid_release"


def test_a_key_may_be_pasted_with_its_fence(rig):
    [key] = TARGETS["key"].seeds(rig)
    assert rig.attempt(TARGETS["key"], b"```json\n" + key + b"\n```\n") is None


@pytest.mark.parametrize(
    ("table", "code"),
    [
        (b"<!-- never closed\n", "invalid_table"),
        (kept.TABLE.ljust(256 << 10), "too_large"),
        (
            kept.TABLE + b"| x | short row |\n| A | B | C | D |\n|-|-|-|-|\n| a | b | c | d |\n",
            "invalid_table",
        ),
    ],
    ids=["hidden", "full", "adjoining"],
)
def test_a_row_that_the_file_cannot_hold_is_not_stored_either(table, code, rig):
    path = rig.save("api/SHARED_STATE.md", table)
    with refused(code):
        set_row(find_config(str(rig.workspace)), rig.owner, read_row("Boat", "Moored"))
    assert (path.read_bytes(), rig.owner.summary().records) == (table, 0)


@pytest.mark.parametrize(
    ("name", "old", "new", "code"),
    [
        ("hook-reply", b'"kept"', b'"other"', "server_failed"),
        ("hook-reply", b'"pending": 1', b'"pending": "1"', "server_failed"),
        ("relayed-reply", b'{"hits": []}', b"true", "server_failed"),
        ("relayed-reply", b'[{"text": "a"}]', b"[]", "server_failed"),
        ("sync-journal", b'"last":', b'"other":', "damaged"),
        ("sync-journal", b'"last_run": "', b'"last_run": "a', "damaged"),
        ("sync-journal", b'"failure": []', b'"failure": ["a"]', "damaged"),
        ("sync-journal", b'"place": "', b'"place": "\\ud800', "damaged"),
        ("sync-journal", b'.batch"', b'\\u0000"', "damaged"),
        ("sync-journal", b'"issued_at": "', b'"issued_at": "a', "damaged"),
        ("chat-reply", b"[", b"[" * 100_000, "endpoint_failed"),
        ("device-key", b"key/1", b"key/2", "newer_format"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_json_of_another_shape_is_refused(name, old, new, code, rig):
    [seed] = TARGETS[name].seeds(rig)
    assert rig.attempt(TARGETS[name], seed.replace(old, new)).code == code


def test_a_batch_whose_content_has_another_shape_is_damaged(rig):
    [batch] = (seed for seed in TARGETS["sync-file"].seeds(rig) if b'"attachments":{}' in seed)
    altered = batch.replace(b'"attachments":{}', b'"attachments":[]')
    assert rig.attempt(TARGETS["sync-file"], altered).code == "damaged"


def test_a_remote_without_a_type_is_called_so(rig):
    assert "no type" in rig.attempt(TARGETS["rclone-config"], b"[safe]\n").message


def test_a_long_column_name_is_not_copied_to_every_row(rig):
    table = f"| {'a' * 500} |\n|---|\n| b |\n| c |"
    assert [entry.text for entry in read(rig.save("a.md", table.encode())).entries] == [table]
