import json
import shlex
import sys

import pytest

from onrecord.install import round_trip
from onrecord.install.documents.draft import PendingFiles
from onrecord.install.hosts import HOSTS, codex
from onrecord.install.launch import ConfiguredCommand, Launch
from support import tamper

GEMINI = ".gemini/settings.json"
CLAUDE = ".claude/settings.json"


@pytest.fixture
def failures(command):
    """Doctor's failed checks, by link."""

    def call(*arguments, **options):
        status, result = command("doctor", *arguments, **options)
        failed = [check for check in result["checks"] if check["status"] == "failed"]
        assert (status, result["ok"]) == ((1, False) if failed else (0, True))
        assert all(check["fix"] for check in failed)
        return {check["link"]: f"{check['detail']} {check['fix']}" for check in failed}

    return call


@pytest.fixture
def started(monkeypatch):
    """Lists the commands that doctor would run, in place of running them."""
    calls = []
    monkeypatch.setattr(round_trip, "hook_fault", lambda call, _: calls.append(call))
    monkeypatch.setattr(round_trip, "server_fault", calls.append)
    return calls


def edit(path, change):
    settings = json.loads(path.read_text(encoding="utf-8"))
    change(settings)
    path.write_text(json.dumps(settings), encoding="utf-8")


def stand_in(script):
    return ConfiguredCommand(
        launch=Launch(program=(sys.executable, "-c", script), vault=None), verb=()
    )


def test_every_host_makes_a_real_round_trip_that_leaves_no_record(
    every_host, setup, command, vault
):
    setup()
    checks = command("doctor")[1]["checks"]
    assert [(c["host"], c["link"]) for c in checks if c["status"] != "ok"] == [
        (None, "capture"),
        (None, "model"),
        ("codex", "hook trust"),
    ]
    links = [check["link"] for check in checks]
    assert (links.count("hook"), links.count("server"), links.count("model")) == (4, 5, 1)
    assert vault.verify().events == 0


def test_before_setup_it_says_to_run_setup_and_creates_nothing(terminal, home, folder):
    (home / ".gemini").mkdir()
    result = terminal("doctor")
    assert result.returncode == 1
    assert f"Fix: Run `onrecord --vault {folder} setup --host gemini`." in result.stdout
    assert not folder.exists()


def test_a_host_left_out_fails_only_when_asked_about(every_host, setup, failures, started):
    setup("--host", "gemini")
    assert failures() == {}
    assert "not set up" in failures("--host", "cursor")["settings"]


def test_a_lost_hook_is_named_and_the_fix_works(setup, failures, home, started):
    setup("--host", "gemini")
    edit(home / GEMINI, lambda settings: settings["hooks"].pop("BeforeTool"))
    finding = failures()["settings"]
    assert "hooks.BeforeTool" in finding
    setup(*shlex.split(finding.split("`")[1])[4:])
    assert failures() == {}


@pytest.mark.parametrize(
    ("name", "text", "named"),
    [
        (CLAUDE, '{"disableAllHooks": true}', "disableAllHooks"),
        (CLAUDE, '{"permissions": {"deny": ["mcp__onrecord"]}}', "permissions.deny"),
        (CLAUDE, '{\n  "a": "//,]"\n  // mine\n}', "a comment on line"),
        (GEMINI, '{\n  // mine\n  "a": [1, /* c */]\n}', "a trailing comma on line 3"),
        (GEMINI, "\ufeff{}", "a byte order mark"),
        (GEMINI, '{"hooksConfig": {"enabled": false}}', "hooksConfig.enabled"),
        (GEMINI, '{"mcp": {"excluded": ["onrecord"]}}', "mcp.excluded"),
        (".codex/config.toml", "[features]\nhooks = false\n", "features.hooks"),
    ],
)
def test_both_commands_name_what_keeps_a_host_from_using_us(
    setup, failures, write, started, name, text, named
):
    write(name, text)
    assert named in setup()["steps"][0]
    assert named in failures()["settings"]


def test_a_broken_file_is_a_finding(vault, failures, write):
    write(GEMINI, "{\n  oops\n}")
    assert "Line 2 of" in failures()["settings"]


def test_codex_trust_lapses_when_the_hook_changes(write):
    # The hash is the one that Codex 0.177.3 gives this hook.
    digest = "cbb3ccab5cabbfd3c1b2aaf17b16fa277ed33e5bf1e8108c0b8bcfc45ad9110b"
    handler = {"type": "command", "command": "/opt/é/onrecord hook codex", "timeout": 10}
    path = write(".codex/hooks.json", {"hooks": {"Stop": [{"hooks": [handler]}]}})
    state = f'[hooks.state."{path}:stop:0:0"]\ntrusted_hash = "sha256:{digest}"\n'
    config, hooks = map(PendingFiles().settings, (write(".codex/config.toml", state), path))
    keys = ("hooks", "Stop", 0, "hooks", 0)
    assert codex.is_trusted(config, hooks, keys)
    hooks.set((*keys, "command"), "/usr/bin/onrecord hook codex")
    assert not codex.is_trusted(config, hooks, keys)


def test_a_command_that_is_not_ours_is_never_run(vault, failures, write, started):
    hook = {"type": "command", "command": "date; onrecord hook gemini"}
    server = {"command": "sh", "args": ["-c", "onrecord mcp"]}
    hooks = {"SessionStart": [{"hooks": [hook]}]}
    write(GEMINI, {"mcpServers": {"onrecord": server}, "hooks": hooks})
    assert "Rename or delete" in failures()["settings"]
    assert started == []


def test_another_vault_is_named_and_not_opened(setup, failures, vault, tmp_path, started):
    setup("--host", "gemini", vault=tmp_path / "other")
    assert f"--vault {tmp_path / 'other'} doctor" in failures()["settings"]
    assert started == []


def test_a_program_that_has_gone_is_named(setup, failures, tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(sys, "executable", str(tmp_path / "gone/python"))
        setup("--host", "gemini")
    found = failures()
    assert found.keys() == {"settings", "hook", "server"}
    assert "gone/python is missing" in found["hook"]


@pytest.mark.parametrize(
    ("script", "fault"),
    [
        ("""print('{"systemMessage": "Vault locked."}')""", "It gave no memory. Vault locked."),
        ("print('<onrecord-memory>')", "It gave no memory."),
        ("raise SystemExit('Broken.')", "It ended with status 1. Broken."),
    ],
)
def test_a_hook_that_gives_no_memory_fails(script, fault):
    assert round_trip.hook_fault(stand_in(script), HOSTS["gemini"].hooks).startswith(fault)


def test_a_server_that_dies_is_quoted():
    fault = round_trip.server_fault(stand_in("raise SystemExit('Broken.')"))
    assert fault == "It did not answer. Broken."


def test_open_permissions_are_found(setup, failures, folder, home, started):
    setup("--host", "gemini", "--capture")
    (folder / "settings.toml").chmod(0o644)
    assert "chmod -R go=" in failures()["permissions"]
    (folder / "settings.toml").chmod(0o600)
    (home / GEMINI).chmod(0o666)
    assert "chmod o-w" in failures()["permissions"]


def test_a_changed_ledger_and_bad_settings_are_found(owner, failures, folder):
    owner.tell("I like tea.")
    tamper(folder, "DELETE FROM events")
    (folder / "settings.toml").write_text("exclude = 1\n", encoding="utf-8")
    found = failures()
    assert "verify" in found["ledger"]
    assert "exclude" in found["settings"]
