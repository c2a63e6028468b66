"""The hook commands that are written on Windows, run by a real PowerShell."""

import json
import shlex
import subprocess

import pytest

from onrecord.install import command_lines
from onrecord.install.launch import Launch, hook_call
from onrecord.model.hosts import Dialect

pytestmark = pytest.mark.usefixtures("windows_hosts")

PLAIN = Launch(program=(r"C:\Users\zoë\bin\onrecord.exe",), vault=r"C:\Users\zoë\onrecord")
SPACED = Launch(program=(r"C:\Ana O'Neil\python.exe", "-P", "-m", "onrecord"), vault=r"D:\$a ’b")


def test_plain_paths_give_a_line_that_every_shell_reads_alike():
    line = "C:/Users/zoë/bin/onrecord.exe --vault C:/Users/zoë/onrecord hook codex"
    assert PLAIN.hook("codex") == line


@pytest.mark.parametrize("launch", [PLAIN, SPACED, PLAIN.replace(vault="postgresql://a@b/c?d=e")])
@pytest.mark.parametrize("dialect", [None, Dialect.POWERSHELL, Dialect.POSIX])
def test_every_form_is_known_again(launch, dialect):
    assert hook_call({"command": launch.hook("gemini", dialect)}).launch == launch


@pytest.mark.parametrize("more", ["; date", " | tee log", " $(date)", " 'open"])
def test_a_powershell_line_with_more_in_it_is_the_users(more):
    assert hook_call({"command": SPACED.hook("gemini") + more}) is None


def test_claude_code_is_told_when_a_line_needs_powershell(setup, home, tmp_path):
    setup("--host", "claude-code", vault=tmp_path / "my vault")
    settings = json.loads((home / ".claude/settings.json").read_bytes())
    handlers = [groups[0]["hooks"][0] for groups in settings["hooks"].values()]
    assert {(handler["shell"], handler["command"][0]) for handler in handlers} == {
        ("powershell", "&")
    }


@pytest.mark.parametrize("name", ["plain-1.é", "it's ’a’ $HOME `n; (x) & 100% @y"])
def test_powershell_reads_the_line_as_the_words_meant(name, pwsh, tmp_path):
    program = tmp_path / name / "onrecord"
    program.parent.mkdir()
    program.write_text('#!/bin/sh\nprintf "%s\\n" "$@"\n', encoding="utf-8")
    program.chmod(0o700)
    launch = Launch(program=(str(program),), vault=f"/{name}", principal="007")
    printed = subprocess.check_output([pwsh, "-NoProfile", "-Command", launch.hook("codex")])
    assert printed.decode().splitlines() == launch.words("hook", "codex")[1:]


@pytest.mark.parametrize("host", ["claude-code", "codex", "gemini", "cursor"])
def test_doctor_runs_the_hook_in_powershell(host, pwsh, programs, setup, command, tmp_path):
    (programs / "pwsh").symlink_to(pwsh)
    vault = tmp_path / "Ana's vault"
    setup("--host", host, vault=vault)
    assert "The start hook gave memory." in str(command("doctor", "--host", host, vault=vault))


def test_doctor_finds_the_quoting_of_0_1_0_and_setup_mends_it(
    pwsh, programs, setup, command, monkeypatch, home
):
    (programs / "pwsh").symlink_to(pwsh)
    with monkeypatch.context() as patch:
        # On Windows every path has a backslash, and so was quoted.
        patch.setattr(command_lines, "join", lambda w, _: f"'{w[0]}' {shlex.join(w[1:])}")
        setup("--host", "gemini")
    status, result = command("doctor")
    assert status == 1
    assert "Unexpected token" in str(result)
    setup("--host", "gemini")
    assert command("doctor")[0] == 0
    assert len(json.loads((home / ".gemini/settings.json").read_bytes())["hooks"]["AfterTool"]) == 1
