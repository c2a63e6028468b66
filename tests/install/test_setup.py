import json
import os
import pty
import stat
import subprocess
import sys
import tomllib

import pytest

from onrecord.cli import setup as installing
from onrecord.install import hosts, plan
from onrecord.install.launch import launch_for
from support import DEADLINE, onrecord, onrecord_json, refused

THEIR_HOOK = {"type": "command", "command": "notify-send done"}
GEMINI = ".gemini/settings.json"
UNSAFE = "--unsafe-count-as-observed"


def read(path):
    text = path.read_text(encoding="utf-8")
    return tomllib.loads(text) if path.suffix == ".toml" else json.loads(text)


def mode(path):
    return stat.S_IMODE(path.stat().st_mode)


def timeouts(path):
    hooks = read(path)["hooks"]
    return {event: group["hooks"][0]["timeout"] for event, [group] in hooks.items()}


@pytest.fixture
def lived_in(every_host, write):
    write(".claude.json", {"mcpServers": {"mail": {"env": {"TOKEN": "hunter2"}}}, "projects": {}})
    write(
        ".claude/settings.json",
        {"permissions": {"allow": [], "deny": []}, "hooks": {"Stop": [{"hooks": [THEIR_HOOK]}]}},
    )
    write(".claude/CLAUDE.md", "# Mine\r\nBe brief.\r\n")
    write(".codex/config.toml", '# Mine\nmodel = "x"\n\n[features]\nmemories = true  # new\n')
    write(GEMINI, '{\n\t// Mine\n\t"mcp": {"allowed": ["mail"]},\n}\n')
    write(".cursor/hooks.json", {"version": 1, "hooks": {"preToolUse": [{"command": "lint"}]}})
    write(".cursor/mcp.json", "{}")


def test_claude_code_gets_the_server_the_hooks_and_leave_to_use_our_tools(setup, home, folder):
    setup("--host", "claude-code")
    server = read(home / ".claude.json")["mcpServers"]["onrecord"]
    assert os.path.isabs(server["command"])
    assert server["args"][-5:] == ["--vault", str(folder), "mcp", "--agent", "claude-code"]
    assert server["alwaysLoad"] is True
    settings = home / ".claude/settings.json"
    assert read(settings)["permissions"] == {"allow": ["mcp__onrecord"]}
    assert list(timeouts(settings).values()) == [10] * 7
    assert (folder / "ledger.db").exists()


def test_codex_passes_on_a_moved_model_cache_beside_the_users_variables(setup, home, monkeypatch):
    setup("--host", "codex")
    with (path := home / ".codex/config.toml").open("a", encoding="utf-8") as config:
        config.write('env_vars = ["PGHOST"]\n')
    monkeypatch.setenv("HF_HOME", str(home / "models"))
    for _ in range(2):
        setup("--host", "codex")
        assert read(path)["mcp_servers"]["onrecord"]["env_vars"] == ["PGHOST", "HF_HOME"]


def test_codex_waits_for_the_server_and_trust_is_left_to_the_user(setup, home):
    result = setup("--host", "codex")
    config = read(home / ".codex/config.toml")
    assert config.keys() == {"mcp_servers"}
    assert config["mcp_servers"]["onrecord"]["required"] is True
    assert timeouts(home / ".codex/hooks.json")["SessionEnd"] == 3
    assert "/hooks" in result["steps"][0]
    assert "cannot see all that is read" in result["notes"][0]


def test_gemini_counts_in_milliseconds(setup, home):
    setup("--host", "gemini")
    assert list(timeouts(home / GEMINI).values()) == [10_000] * 6
    assert read(home / GEMINI)["mcpServers"]["onrecord"]["trust"] is True
    assert "mcp" not in read(home / GEMINI)


def test_cursor_has_flat_hooks(setup, home):
    setup("--host", "cursor")
    settings = read(home / ".cursor/hooks.json")
    assert settings["version"] == 1
    assert len(settings["hooks"]) == 9
    assert all(hook["command"].endswith(" hook cursor") for [hook] in settings["hooks"].values())


def test_the_option_offers_every_host():
    assert tuple(hosts.HOSTS) == installing._HOSTS


def test_hosts_are_found_by_folder_or_program_and_never_run(setup, home, programs):
    (home / ".cursor").mkdir()
    (programs / "codex").write_text(f"#!/bin/sh\n: > {home}/ran\n", encoding="utf-8")
    (programs / "codex").chmod(0o700)
    assert setup()["hosts"] == ["codex", "cursor"]
    assert not (home / "ran").exists()


def test_relocated_hosts_are_followed(setup, home, tmp_path, monkeypatch):
    for variable in ("CLAUDE_CONFIG_DIR", "CODEX_HOME", "GEMINI_CLI_HOME"):
        (tmp_path / variable / ".gemini").mkdir(parents=True)
        monkeypatch.setenv(variable, str(tmp_path / variable))
    assert {os.path.relpath(change["path"], tmp_path) for change in setup()["changes"]} == {
        "CLAUDE_CONFIG_DIR/.claude.json",
        "CLAUDE_CONFIG_DIR/settings.json",
        "CODEX_HOME/config.toml",
        "CODEX_HOME/hooks.json",
        "GEMINI_CLI_HOME/.gemini/settings.json",
    }
    assert not list(home.iterdir())


def test_without_a_host_it_prints_plain_settings(terminal, folder):
    result = terminal("--principal", "ana", "setup")
    server = json.loads(result.stdout.splitlines()[-1])["mcpServers"]["onrecord"]
    assert server["args"][-7:-2] == ["--vault", str(folder), "--principal", "ana", "mcp"]


def test_a_second_run_changes_nothing(lived_in, setup, snapshot):
    setup("--redirect-memory", UNSAFE)
    before = snapshot()
    assert setup()["changes"] == setup("--redirect-memory", UNSAFE)["changes"] == []
    assert snapshot() == before


def test_removal_gives_back_every_byte_and_keeps_the_memory(lived_in, setup, snapshot, owner):
    owner.tell("I like tea.")
    before = snapshot()
    setup("--redirect-memory")
    setup("--remove")
    assert snapshot() == before
    assert owner.recall("tea").hits
    assert setup("--remove")["changes"] == []


def test_removal_spares_what_the_user_has_added_since(setup, home, write):
    setup("--host", "codex")
    settings = read(home / ".codex/hooks.json")
    settings["hooks"]["Stop"][0]["hooks"].append(THEIR_HOOK)
    path = write(".codex/hooks.json", settings)
    [step] = setup("--remove")["steps"]
    assert read(path) == {"hooks": {"Stop": [{"hooks": [THEIR_HOOK]}]}}
    assert "/hooks" in step


def test_a_moved_vault_and_program_replace_the_old_entries(
    lived_in, setup, snapshot, tmp_path, monkeypatch
):
    with monkeypatch.context() as patch:
        patch.setattr(sys, "executable", str(tmp_path / "old place/python"))
        setup(vault=tmp_path / "old vault")
    setup()
    moved = snapshot()
    setup("--remove")
    setup()
    assert snapshot() == moved


def test_doubled_and_narrowed_hooks_become_one(setup, write):
    old = {"type": "command", "command": "onrecord hook gemini"}
    groups = [{"matcher": "x", "hooks": [old, THEIR_HOOK]}, {"hooks": [old]}, {"hooks": [old]}]
    path = write(GEMINI, {"hooks": {"BeforeTool": groups, "BeforeModel": [{"hooks": [old]}]}})
    setup()
    theirs, ours = read(path)["hooks"]["BeforeTool"]
    assert theirs == {"matcher": "x", "hooks": [THEIR_HOOK]}
    assert ours["hooks"][0]["timeout"] == 10_000
    assert "BeforeModel" not in read(path)["hooks"]


def test_another_server_with_our_name_is_neither_replaced_nor_removed(setup, write, snapshot):
    write(".claude.json", {"mcpServers": {"onrecord": {"url": "https://other.example"}}})
    before = snapshot()
    assert setup(status=2)["error"]["code"] == "foreign_server"
    setup("--remove")
    assert snapshot() == before


def test_links_and_modes_stay_and_the_first_backup_is_private(setup, home, write, tmp_path):
    target = write("dotfiles/gemini.json", '{"a": 1}')
    target.chmod(0o664)
    (home / ".gemini").mkdir()
    (home / GEMINI).symlink_to(target)
    setup()
    setup(vault=tmp_path / "moved")
    backup = home / f"{GEMINI}.onrecord-backup"
    assert (home / GEMINI).is_symlink()
    assert "hooks" in read(target)
    assert (mode(target), mode(backup), read(backup)) == (0o664, 0o600, {"a": 1})
    assert list(target.parent.iterdir()) == [target]


def test_one_broken_file_stops_everything(lived_in, setup, write, snapshot, folder):
    path = write(".cursor/mcp.json", '{\n  "a": 1\n  "b": 2\n}')
    before = snapshot()
    assert f"Line 3 of {path}" in setup(status=2)["error"]["message"]
    assert snapshot() == before
    assert not folder.exists()


def test_a_read_only_file_stops_everything(lived_in, setup, home, snapshot):
    (home / GEMINI).chmod(0o444)
    before = snapshot()
    assert setup(status=2)["error"]["code"] == "unwritable"
    assert snapshot() == before


def test_a_full_disk_changes_nothing(lived_in, setup, home, vault, monkeypatch):
    before = {path: path.read_bytes() for path in home.rglob("*") if path.is_file()}
    room = iter(range(4))

    def sync(_):
        if next(room, None) is None:
            raise OSError(28, "No space left on device")

    monkeypatch.setattr(os, "fsync", sync)
    assert "No space left" in setup(status=2)["error"]["message"]
    assert {path: path.read_bytes() for path in home.rglob("*") if path.is_file()} == before


def test_what_a_host_saves_while_the_user_thinks_is_kept(write, folder):
    write(GEMINI, {"a": 1})
    launch = launch_for(str(folder), None)
    request = plan.SetupRequest(launch=launch, hosts=hosts.choose([]), vault_settings={})
    shown = plan.plan(request)
    path = write(GEMINI, {"a": 2})
    plan.apply(request, shown)
    assert read(path)["a"] == 2
    with refused("changed"):
        plan.apply(request, shown)


@pytest.mark.parametrize(
    ("flags", "answer", "status"), [(["--dry-run"], "", 0), ([], "n\n", 1), ([], "", 2)]
)
def test_nothing_changes_without_consent(
    lived_in, terminal, snapshot, folder, flags, answer, status
):
    before = snapshot()
    result = terminal("setup", *flags, stdin=answer)
    assert result.returncode == status
    assert "+ mcpServers.onrecord" in result.stdout
    assert "hunter2" not in result.stdout
    assert snapshot() == before
    assert not folder.exists()


def test_removal_makes_no_vault(every_host, setup, folder):
    setup("--remove")
    assert not folder.exists()


def test_yes_implies_no_choice(lived_in, setup, snapshot, home, folder):
    setup()
    written = b"".join(snapshot().values()).decode()
    assert not any(word in written for word in (UNSAFE, "onrecord:begin", "autoMemoryEnabled"))
    assert read(home / ".codex/config.toml")["features"]["memories"] is True
    assert not (folder / "settings.toml").exists()


def test_only_clients_without_hooks_can_count_as_observed(every_host, setup, snapshot):
    result = setup(UNSAFE)
    [path] = (path for path, data in snapshot().items() if UNSAFE.encode() in data)
    arguments = read(path)["mcpServers"]["onrecord"]["args"]
    assert arguments[-4:] == ["mcp", UNSAFE, "--agent", "claude-desktop"]
    assert "could plant" in result["warnings"][0]
    assert setup("--no-count-as-observed")["warnings"] == []
    assert UNSAFE not in read(path)["mcpServers"]["onrecord"]["args"]


def test_capture_and_strict_go_into_the_vaults_settings(setup, vault, folder):
    path = folder / "settings.toml"
    path.write_text("# Mine\nexclude = ['x']\n", encoding="utf-8")
    path.chmod(0o644)
    setup("--capture", "--strict")
    setup("--no-strict")
    assert read(path) == {"exclude": ["x"], "capture": True, "strict": False}
    assert path.read_text(encoding="utf-8").startswith("# Mine\n")
    assert mode(path) == 0o600


def test_redirecting_turns_native_memory_off_until_undone(lived_in, setup, home, snapshot):
    setup()
    before = snapshot()
    setup("--redirect-memory")
    assert read(home / ".claude/settings.json")["autoMemoryEnabled"] is False
    assert read(home / ".codex/config.toml")["features"]["memories"] is False
    assert "`remember`" in (home / ".gemini/GEMINI.md").read_text(encoding="utf-8")
    setup("--no-redirect-memory")
    assert snapshot() == before


def test_a_switch_that_the_user_had_turned_off_stays_off(setup, write):
    path = write(".claude/settings.json", {"autoMemoryEnabled": False})
    setup("--redirect-memory")
    setup("--remove")
    assert read(path) == {"autoMemoryEnabled": False}


def test_hosts_that_share_an_instructions_file_share_one_block(every_host, setup, home, write):
    shared = write(".claude/CLAUDE.md", "Be brief.\n")
    (home / ".codex/AGENTS.md").symlink_to(shared)
    setup("--redirect-memory")
    setup("--remove", "--host", "claude-code")
    assert shared.read_text(encoding="utf-8").count("onrecord:begin") == 1
    setup("--remove")
    assert shared.read_text(encoding="utf-8") == "Be brief.\n"


def test_instructions_that_we_never_touch_may_be_in_any_encoding(setup, write):
    write(".claude/CLAUDE.md", "Café\n".encode("latin-1"))
    setup()
    setup("--remove")


def setup_at_a_terminal(folder, answers):
    keyboard, stdin = pty.openpty()
    with open(keyboard, "wb", buffering=0) as keys, open(stdin, "rb") as typed:
        keys.write(answers)
        command = [sys.executable, "-m", "onrecord", "--vault", folder, "setup"]
        return subprocess.check_output(command, stdin=typed, timeout=DEADLINE)


def test_at_a_terminal_it_offers_to_redirect(home, folder):
    (home / ".gemini").mkdir()
    shown = setup_at_a_terminal(folder, b"y\nn\ny\nn\n")
    assert b"Point the memory built into Gemini CLI" in shown
    assert b"Download the models" in shown
    assert (home / ".gemini/GEMINI.md").exists()


@pytest.mark.parametrize(("answer", "captures"), [(b"", True), (b"n", False)])
def test_at_a_terminal_it_asks_once_about_capture(home, folder, answer, captures):
    (home / ".gemini").mkdir()
    assert b"(recommended)? [Y/n]" in setup_at_a_terminal(folder, b"n\n" + answer + b"\ny\nn\n")
    assert onrecord_json("--vault", folder, "status")["capture"] is captures
    assert b"recommended" not in setup_at_a_terminal(folder, b"n\n")


def test_yes_alone_leaves_capture_off_and_both_reports_say_so(home, folder):
    onrecord_json("--vault", folder, "setup", "--host", "gemini", "--yes")
    assert "settings capture on" in onrecord("--vault", folder, "status").stdout
    checks = onrecord_json("--vault", folder, "doctor")["checks"]
    assert [check["status"] for check in checks if check["link"] == "capture"] == ["note"]


def test_a_second_setup_keeps_the_memory_that_the_first_pinned(home, folder):
    onrecord_json("--vault", folder, "--principal", "ana", "setup", "--host", "gemini", "--yes")
    assert onrecord_json("setup", "--yes", "--capture")["vault"] == str(folder)
    assert not (home / ".local").exists()
    assert "ana" in read(home / GEMINI)["mcpServers"]["onrecord"]["args"]
