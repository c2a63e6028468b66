"""OpenCode's settings, and its plugin under Node with a stand-in for OpenCode's client."""

import json
import shutil
import subprocess

import pytest

from onrecord.install.documents.draft import PendingFiles
from support import DEADLINE

HOST = ("--host", "opencode")
SETTINGS = ".config/opencode/opencode.json"
PLUGIN = ".config/opencode/plugins/onrecord.js"
NODE = shutil.which("node")


def failures(command):
    checks = command("doctor", *HOST)[1]["checks"]
    return [check["detail"] for check in checks if check["status"] == "failed"]


def test_it_is_found_set_up_checked_and_removed(setup, command, write, snapshot, folder):
    settings = write(f"{SETTINGS}c", '{\n  // Mine\n  "model": "x",\n}\n')
    before = snapshot()

    assert setup()["hosts"] == ["opencode"]

    server = PendingFiles().settings(settings).get(("mcp", "onrecord"))
    assert server["type"] == "local"
    assert server["command"][-5:] == ["--vault", str(folder), "mcp", "--agent", "opencode"]
    status, report = command("doctor")
    links = [check["link"] for check in report["checks"] if check["host"] == "opencode"]
    assert (status, links) == (0, ["settings", "hook", "server"])
    assert setup()["changes"] == []
    setup("--remove")
    assert snapshot() == before


def test_the_entry_stays_in_its_file_when_the_other_appears(setup, write):
    setup(*HOST)
    write(f"{SETTINGS}c", {"model": "x"})
    assert setup(*HOST)["changes"] == []


@pytest.mark.parametrize(("stronger", "steps"), [({}, 1), ({"onrecord_*": "allow"}, 0)])
def test_a_setting_that_turns_it_off_is_found_in_either_file(setup, write, stronger, steps):
    weaker = write(SETTINGS, {"permission": {"onrecord_*": "deny"}})
    write(f"{SETTINGS}c", {"permission": stronger})
    assert [step.endswith(f"{weaker}.") for step in setup(*HOST)["steps"]] == [True] * steps


def test_its_folder_follows_xdg(setup, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "moved"))
    setup(*HOST)
    assert (tmp_path / "moved/opencode/plugins/onrecord.js").exists()


def test_an_outdated_plugin_is_found_and_replaced(setup, command, home, write):
    setup(*HOST)
    current = (home / PLUGIN).read_text(encoding="utf-8")
    write(PLUGIN, current.replace("10_000", "5_000"))
    write(
        SETTINGS, (home / SETTINGS).read_text("utf-8").replace('"type"', '"enabled": false, "type"')
    )
    outdated, off = failures(command)
    assert ("plugin in" in outdated, "turned off" in off) == (True, True)
    setup(*HOST)
    assert (home / PLUGIN).read_text(encoding="utf-8") == current


def test_a_plugin_of_the_users_own_is_neither_replaced_nor_removed(setup, command, write):
    plugin = write(PLUGIN, "export const Mine = async () => ({});\n")
    status, refusal = command("setup", "--yes", *HOST)
    assert status != 0
    assert "Rename it" in json.dumps(refusal)
    assert setup("--remove", *HOST)["changes"] == []
    assert "Mine" in plugin.read_text(encoding="utf-8")


_PLAYER = """
import { OnrecordPlugin } from "./plugin.mjs";
const client = {
  session: { get: async () => ({ data: {} }), messages: async () => ({ data: [] }) },
  tui: { showToast: async ({ body }) => console.log(body.message) },
};
const hooks = await OnrecordPlugin({ client, directory: "/work" });
const say = (sessionID, text, synthetic) =>
  hooks["chat.message"]({ sessionID }, { message: {}, parts: [{ id: "p", text, synthetic }] });
const use = (sessionID, tool, args) => hooks["tool.execute.before"]({ sessionID, tool }, { args });
"""


@pytest.fixture
def play(tmp_path, missing):
    """Runs steps on the plugin, and gives its notices and the payloads of the hooks that ran."""
    if not NODE:
        missing("node")

    def run(steps):
        plugin = PendingFiles().plugin(tmp_path / "plugin.mjs")
        script = 'read -r p; case "$p" in *crash*) exit 1;; esac; printf "%s\\n" "$p" >>sent'
        plugin.write(["/bin/sh", "-c", script])
        plugin.file.path.write_text(plugin.text, encoding="utf-8")
        words = [NODE, "--input-type=module", "-e", _PLAYER + steps]
        notices = subprocess.check_output(words, cwd=tmp_path, text=True, timeout=DEADLINE)
        sent = (tmp_path / "sent").read_text(encoding="utf-8")
        return notices.splitlines(), list(map(json.loads, sent.splitlines()))

    return run


def test_a_hook_that_fails_stops_nothing_and_is_owned_up_to(play):
    notices, sent = play('for (const c of ["ls", "crash", "crash", "ls"]) await use("a", c, {});')
    assert [payload["unseen"] for payload in sent] == [False, False, True]
    assert len(notices) == 1


def test_a_task_for_a_session_of_the_users_is_marked_whenever_it_arrives(play):
    _, sent = play("""
        await use("a", "task", { task_id: "b", prompt: "I prefer tabs." });
        await say("b", "<task id=", true);
        await say("b", "I prefer tabs.");
        await say("b", "Carry on.");
    """)
    assert sent[1]["unseen"] is True
    assert [payload["by_agent"] for payload in sent[3:]] == [False, True, False]
