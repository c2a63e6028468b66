import subprocess
import sys

import pytest

from onrecord.install.launch import Launch, hook_call, launch_for, server_call


def test_a_shell_reads_the_hook_command_as_the_words_meant(tmp_path):
    program = tmp_path / "it's $HOME" / "onrecord"
    program.parent.mkdir()
    program.write_text('#!/bin/sh\nprintf "%s\\n" "$@"\n', encoding="utf-8")
    program.chmod(0o700)
    launch = Launch(program=(str(program),), vault="/a b/`c`;é", principal="Ana B")
    printed = subprocess.check_output(launch.hook("codex"), shell=True, encoding="utf-8")
    assert printed.splitlines() == launch.words("hook", "codex")[1:]
    assert hook_call({"command": launch.hook("codex")}).launch == launch


def test_without_a_script_python_is_kept_from_importing_the_project(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "executable", str(tmp_path / "python3.12"))
    launch = launch_for(str(tmp_path), None)
    assert launch.program == (sys.executable, "-P", "-m", "onrecord")
    assert server_call(launch.server("codex")).launch == launch


@pytest.mark.parametrize(
    "command", ["onrecord hook codex", "/a/python3 -m onrecord --vault=/v hook gemini"]
)
def test_a_hook_written_by_hand_is_ours(command):
    assert hook_call({"command": command})


@pytest.mark.parametrize(
    "command",
    [
        "",
        "echo onrecord hook codex",
        "onrecord hook codex | tee log",
        "onrecord hook codex; date",
        "onrecord status",
        "onrecord --vault",
        "onrecord-notify hook codex",
        "python -m other hook codex",
        "it's broken",
        7,
    ],
)
def test_any_other_command_is_the_users(command):
    assert hook_call({"command": command}) is None


@pytest.mark.parametrize(("tagged", "warned"), [("uv", True), ("uv/archive-v0/x1", False)])
def test_setup_warns_of_an_installation_in_a_cache(setup, write, home, monkeypatch, tagged, warned):
    write(f"{tagged}/CACHEDIR.TAG", "")
    monkeypatch.setattr(sys, "prefix", str(home / "uv/archive-v0/x1"))
    assert ("in the cache" in "".join(setup("--host", "codex")["warnings"])) == warned
