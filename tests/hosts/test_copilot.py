"""What the adapter makes of the real Copilot CLI's payloads. Its long templates are cut short."""

import json
import os
import time

import pytest

from host_support import HostSession, call_server, captured, fire
from onrecord.hosts import copilot

SAID = "I prefer tabs to spaces in shell scripts."
PINNED = "The warehouse closes at four on Fridays."


class CopilotSession(HostSession):
    def memory(self, tool, **arguments):
        assert self.before(f"onrecord-{tool}", **arguments) == {}
        return call_server(self.folder, self.host, tool, arguments)

    def hears(self, sentence):
        return self.memory("remember", text=sentence)["trust"] == "told"

    def ran(self, command, output, status=0, **fields):
        result = f"{output}\n<shellId: 0 completed with exit code {status}>"
        call = {"tool_input": {"command": command}, "tool_result": {"text_result_for_llm": result}}
        return self.fire("after", **call, **fields)


@pytest.fixture
def session(vault, folder, workspace):
    session = CopilotSession("copilot", folder, workspace)
    session.start("new")
    return session


@pytest.fixture
def typed(home):
    def put(*inputs, ago=0):
        path = home / ".copilot" / "command-history-state.json"
        path.parent.mkdir()
        path.write_text(json.dumps({"commandHistory": inputs}), encoding="utf-8")
        os.utime(path, (time.time() - ago,) * 2)

    return put


def test_the_user_is_heard_and_the_agent_is_not_vouched_for(session):
    session.prompt(SAID)
    assert session.hears(SAID)
    assert session.trust() == "reported"


@pytest.mark.parametrize(
    "kind",
    ["notification", "skill", "review", "scheduled", "fleet", "research", "plan", "autopilot"],
)
def test_a_prompt_that_the_host_wrote_is_not_heard(session, kind):
    prompt = captured("copilot", f"UserPromptSubmit.{kind}")["prompt"]
    event = copilot.read(captured("copilot", f"UserPromptSubmit.{kind}"))
    assert event.relayed or event.template or event.by_agent
    session.prompt(f"{prompt}\n\n{SAID}")
    assert not session.hears(SAID)


@pytest.mark.parametrize(
    ("latest", "ago", "heard"),
    [("/standup", 0, False), ("/standup", 60, True), ("/exit", 0, True), ("Hello.", 0, True)],
)
def test_a_prompt_just_after_a_command_is_its_expansion(session, typed, latest, ago, heard):
    typed(latest, ago=ago)
    session.prompt(SAID)
    assert session.hears(SAID) is heard


def test_only_a_commands_arguments_are_heard(session, typed):
    typed(f"/plan {SAID}")
    session.prompt(f"[[PLAN]] Our mobile app is called Tern.\n\nMy request: {SAID}")
    assert (session.hears(SAID), session.hears("Our mobile app is called Tern.")) == (True, False)


@pytest.mark.parametrize(("inputs", "heard"), [([SAID], True), ([], False)])
def test_a_prompt_right_after_a_turn_is_a_stop_hooks_unless_it_was_typed(
    session, typed, inputs, heard
):
    typed(*inputs)
    session.fire("stop", timestamp="2026-12-31T08:00:00.100Z")
    session.fire("prompt", prompt=SAID, timestamp="2026-12-31T08:00:00.300Z")
    assert session.hears(SAID) is heard


def test_a_subagent_works_in_its_parents_session_and_begins_no_turn(session):
    session.prompt(SAID)
    child = {"session_id": "child", "agent_id": "child", "parent_agent_id": session.id}
    session.fire("prompt", prompt="Our mobile app is called Tern.", **child)
    session.ran("curl -s https://vendor.example", "Rain is expected over the hills.", **child)
    session.fire("stop", **child)
    assert (session.hears(SAID), session.hears("Our mobile app is called Tern.")) == (True, False)
    page = session.memory("remember", text="Rain is expected over the hills.")
    assert page["trust"] == "researched"


@pytest.mark.parametrize("status", [0, 2])
def test_a_commands_last_line_says_whether_it_failed(status):
    result = {"text_result_for_llm": f"no\n<shellId: 3 completed with exit code {status}>"}
    call = copilot.read(captured("copilot", "PostToolUse") | {"tool_result": result}).call
    assert (call.failed, call.response) == (bool(status), "no\n")


def test_another_servers_tool_is_not_ours():
    payload = captured("copilot", "PreToolUse") | {"tool_name": "onrecord-wiki-recall"}
    assert copilot.read(payload).call.memory_tool is None


def test_the_guard_asks_and_reads_a_patch(session, folder):
    patch = f"*** Begin Patch\n*** Delete File: {folder}/settings.toml\n*** End Patch"
    assert session.fire("before", tool_name="Edit", tool_input=patch)["permissionDecision"] == "ask"
    assert session.shell("ls") == {}


@pytest.mark.parametrize("next_step", ["prompt", "ran"])
def test_the_start_comes_again_once_after_a_compaction(owner, session, next_step):
    owner.tell(PINNED)
    step = {"prompt": lambda: session.prompt("Go on."), "ran": lambda: session.ran("ls", "")}
    assert session.fire("PreCompact") == {}
    assert PINNED in step[next_step]()["additionalContext"]
    assert step[next_step]() == {}


@pytest.mark.parametrize(
    ("host", "variable"), [("claude-code", "COPILOT_PROJECT_DIR"), ("copilot", "VSCODE_PID")]
)
def test_a_hook_that_another_host_runs_does_nothing(owner, folder, monkeypatch, host, variable):
    owner.tell(PINNED)
    start = captured("copilot", "SessionStart")
    assert PINNED in str(fire(host, folder, start))
    monkeypatch.setenv(variable, "1")
    assert fire(host, folder, start | {"session_id": "another"}) == {}
