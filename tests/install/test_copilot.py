"""Copilot CLI's settings."""

import json
import subprocess

import pytest

HOST = ("--host", "copilot")
HOOKS = ".copilot/hooks/onrecord.json"


def handlers(home):
    return [handler for [handler] in json.loads((home / HOOKS).read_bytes())["hooks"].values()]


def test_it_is_found_set_up_checked_and_removed(setup, command, write, snapshot):
    servers = write(".copilot/mcp-config.json", {"mcpServers": {"mail": {"command": "mail"}}})
    settings = write(".copilot/settings.json", '{\n  // Mine\n  "theme": "dim"\n}\n')
    before = snapshot()

    assert setup("--redirect-memory")["hosts"] == ["copilot"]

    assert json.loads(servers.read_bytes())["mcpServers"]["onrecord"]["args"][-1] == "copilot"
    assert '"memory": false' in settings.read_text(encoding="utf-8")
    status, report = command("doctor")
    links = [check["link"] for check in report["checks"] if check["host"] == "copilot"]
    assert (status, links) == (0, ["settings", "hook", "server"])
    assert setup()["changes"] == []
    setup("--remove")
    assert snapshot() == before


@pytest.mark.parametrize("off", [{"disableAllHooks": True}, {"disabledMcpServers": ["onrecord"]}])
def test_a_setting_that_turns_it_off_is_named(setup, write, off):
    write(".copilot/settings.json", off)
    [step] = setup(*HOST)["steps"]
    assert next(iter(off)) in step


def test_doctor_sees_the_failure_that_the_host_is_spared(setup, command, home, tmp_path, folder):
    setup(*HOST)
    (broken := tmp_path / "onrecord").write_text("#!/bin/sh\nexit 3\n", encoding="utf-8")
    broken.chmod(0o700)
    line = f"{broken} --vault {folder} hook copilot; exit 0"
    (home / HOOKS).write_text(json.dumps({"hooks": {"SessionStart": [{"bash": line}]}}), "utf-8")
    assert "It ended with status 3." in str(command("doctor", *HOST))


@pytest.mark.usefixtures("windows_hosts")
def test_on_windows_the_hooks_are_powershells(pwsh, programs, setup, command, home, tmp_path):
    (programs / "pwsh").symlink_to(pwsh)
    vault = tmp_path / "Ana's vault"
    setup(*HOST, vault=vault)
    assert {tuple(handler) for handler in handlers(home)} == {("type", "powershell", "timeoutSec")}
    assert command("doctor", *HOST, vault=vault)[0] == 0
    gone = handlers(home)[0]["powershell"].replace("& '", "& '/gone")
    ran = subprocess.run([pwsh, "-NoProfile", "-Command", gone], capture_output=True, check=False)
    assert (ran.returncode, ran.stdout, b"/gone" in ran.stderr) == (0, b"", True)
