"""Whatever goes wrong, a hook exits 0, by itself, with at most one short notice."""

import json
import subprocess
import sys

import psutil
import pytest

from host_support import PAYLOADS, captured, context_of, fire
from onrecord import Vault
from support import DEADLINE, database, onrecord

START = json.dumps(captured("claude-code", "SessionStart"))
PROMPT = json.dumps(
    captured("claude-code", "UserPromptSubmit") | {"prompt": "Which tabs do I prefer?"}
)


def hook(folder, stdin, host="claude-code"):
    result = onrecord("--vault", folder, "--principal", "ana", "hook", host, stdin=stdin)
    assert (result.returncode, result.stderr) == (0, "")
    return json.loads(result.stdout or "{}")


@pytest.mark.parametrize(
    "path", sorted(PAYLOADS.glob("*/*.json")), ids=lambda p: f"{p.parent.name}/{p.stem}"
)
def test_every_captured_payload_is_understood_and_nothing_approved(vault, folder, path):
    reply = fire(path.parent.name, folder, json.loads(path.read_bytes()))
    context = "additionalContext" if path.parent.name == "copilot" else "hookSpecificOutput"
    assert list(reply) == ([context] if path.stem == "SessionStart" else [])


@pytest.mark.parametrize("damage", ["missing", "junk", "relative"])
def test_a_missing_or_damaged_vault_gives_one_notice(folder, damage):
    if damage == "junk":
        Vault.open(folder).close()
        (folder / "ledger.db").write_bytes(b"junk" * 2_000)
    location = {"missing": folder / "unmounted" / "vault", "relative": "vault"}.get(damage, folder)
    [(key, notice)] = hook(location, START).items()
    assert (key, "\n" in notice, len(notice) <= 300) == ("systemMessage", False, True)
    assert hook(location, PROMPT) == {}


def test_a_deleted_vault_is_made_again_and_the_user_told(folder):
    assert "There was no vault" in hook(folder, START)["systemMessage"]


@pytest.mark.parametrize(
    "stdin",
    [
        "",
        "not json",
        "[]",
        "[" * 100_000,
        '{"hook_event_name": "SessionStart"}',
        '{"hook_event_name": ["x"], "session_id": 7}',
        '{"hook_event_name": "UserPromptSubmit", "session_id": "\\ud800", "cwd": "/\\u0000"}',
        '{"hook_event_name": "PreToolUse", "session_id": "s", "tool_name": null, "tool_input": 3}',
    ],
    ids=lambda text: text[:40],
)
def test_a_strange_payload_is_passed_over(vault, folder, stdin):
    assert hook(folder, stdin) == {}


@pytest.mark.parametrize("arguments", [["hook"], ["hook", "emacs"], ["hook", "codex", "--what"]])
def test_bad_usage_does_not_block_the_prompt(arguments):
    result = onrecord(*arguments)
    assert (result.returncode, result.stdout, result.stderr.count("\n")) == (0, "", 1)


def test_a_held_write_lock_does_not_hold_up_a_hook(owner, folder):
    owner.tell("I prefer tabs.")
    with database(folder) as other:
        other.execute("BEGIN IMMEDIATE")
        elsewhere = json.dumps(json.loads(PROMPT) | {"session_id": "another"})
        for stdin in (START, elsewhere):
            assert "I prefer tabs." in context_of(hook(folder, stdin))


def test_a_hook_that_cannot_finish_gives_up_and_fails_closed(claude, folder):
    with database(folder, "activity.db") as other:
        other.execute("BEGIN IMMEDIATE")
        assert hook(folder, json.dumps(json.loads(PROMPT) | {"session_id": claude.id})) == {}
    assert claude.trust() == "reported"


@pytest.mark.slow
def test_padding_does_not_get_a_call_past_the_guard(claude, folder):
    padded = {"command": "a;" * 5_000_000 + "onrecord confirm --all --yes"}
    call = captured("claude-code", "PreToolUse.shell") | {"session_id": claude.id}
    reply = hook(folder, json.dumps(call | {"tool_input": padded}))
    assert reply["hookSpecificOutput"]["permissionDecision"] == "ask"


@pytest.mark.slow
def test_no_process_remains_after_thirty_sessions_some_cut_short(vault, folder):
    def launch(*verb):
        command = [sys.executable, "-m", "onrecord", "--vault", folder, *verb]
        return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL)

    # A host that dies closes a server's input. One that hangs never closes a hook's.
    server, abandoned = launch("mcp"), launch("hook", "codex")
    for number in range(30):
        payload = json.loads(START) | {"session_id": str(number)}
        hook(folder, json.dumps(payload))
        if number % 3:
            hook(folder, json.dumps(payload | {"hook_event_name": "SessionEnd"}))
    server.stdin.close()
    assert (server.wait(DEADLINE), abandoned.wait(DEADLINE)) == (0, 0)
    abandoned.stdin.close()
    assert [
        p for p in psutil.process_iter(["cmdline"]) if str(folder) in (p.info["cmdline"] or ())
    ] == []


def test_an_ordinary_tool_call_opens_no_database(claude, folder):
    payload = captured("claude-code", "PreToolUse.shell") | {"session_id": claude.id}
    command = [
        sys.executable,
        "-X",
        "importtime",
        "-m",
        "onrecord",
        "--vault",
        folder,
        "hook",
        "claude-code",
    ]
    result = subprocess.run(
        command, input=json.dumps(payload), capture_output=True, encoding="utf-8", check=True
    )
    imported = {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}
    assert "onrecord.policy.actions.tool_use" in imported
    assert not imported & {"apsw", "click", "cryptography", "numpy", "re2", "rich"}


def test_a_mistake_in_the_settings_is_told_at_the_start(vault, folder):
    (folder / "settings.toml").write_text("strict = tru", encoding="utf-8")
    assert "settings.toml" in hook(folder, START)["systemMessage"]
