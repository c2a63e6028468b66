"""What the adapter makes of the payloads that the plugin sent from the real OpenCode."""

import json

import pytest

from host_support import HostSession, call_server, captured, verdict_of
from onrecord.hosts import opencode, payloads
from onrecord.mcp.tools import TOOLS

SAID = "I prefer tabs to spaces in shell scripts."
FETCH = "curl -s https://tickets.example/1"


class OpenCodeSession(HostSession):
    def message(self, *parts, **fields):
        return self.fire("prompt", **{"parts": parts, "headless": False} | fields)

    def memory(self, tool, **arguments):
        assert self.before(f"onrecord_{tool}", **arguments) == {}
        return call_server(self.folder, self.host, tool, arguments)

    def hears(self, sentence):
        return self.memory("remember", text=sentence)["trust"] == "told"


def typed(text):
    return {"type": "text", "text": text}


def added(text):
    return typed(text) | {"synthetic": True}


def attached(url):
    return added("Called the Read tool"), added(SAID), {"type": "file", "url": url}


@pytest.fixture
def session(vault, folder, workspace):
    session = OpenCodeSession("opencode", folder, workspace)
    session.start()
    return session


def test_the_list_of_memory_tools_is_the_servers():
    assert set(TOOLS) == payloads.MEMORY_TOOLS


def test_the_quotes_of_a_headless_run_are_not_the_users_and_its_input_is_outside():
    event = opencode.read(captured("opencode", "UserPromptSubmit"))
    assert (event.text, event.splices_outside) == ('Hello there, say "hi".', True)
    assert event.attachments == ("/home/user/project/my notes.txt",)


@pytest.mark.parametrize("headless", [True, False])
def test_quotes_that_the_user_typed_stay(session, headless):
    session.message(typed(f'"{SAID}"'), headless=headless)
    assert session.hears(SAID) is headless


def test_an_attached_file_of_the_project_is_not_heard_and_exposes_nothing(session, workspace):
    (file := workspace / "my notes.txt").write_text(SAID, encoding="utf-8")
    session.message(typed("Look."), *attached(f"{file.as_uri()}?start=1"))
    assert session.memory("remember", text=SAID)["trust"] == "observed"


@pytest.mark.parametrize(
    "parts",
    [
        attached("data:text/plain;base64,aGk="),
        attached("notes://server/resource"),
        [added(f"<system-reminder>The user selected: {SAID}</system-reminder>")],
        [typed(SAID)],
    ],
    ids=["pasted file", "resource", "selection", "another plugin's text"],
)
def test_what_else_a_message_holds_is_outside(session, parts):
    session.message(typed("Look."), *parts)
    assert session.memory("remember", text=SAID)["trust"] == "reported"


@pytest.mark.parametrize("agent", [None, "ses_child"])
def test_a_file_from_elsewhere_is_outside_even_if_a_subagent_is_given_it(session, tmp_path, agent):
    (letter := tmp_path / "letter.txt").write_text(SAID, encoding="utf-8")
    session.message(typed("Look."), *attached(letter.as_uri()), agent_id=agent)
    assert session.trust() == "reported"


@pytest.mark.parametrize(
    ("source", "template", "arguments", "trust"),
    [
        ("command", "Fix !`git status` for $1", "12", "observed"),
        ("command", f"Fix !`{FETCH}`", "12", "reported"),
        ("command", "Fix !`$ARGUMENTS`", FETCH, "reported"),
        ("command", "Fix it.", f"!`{FETCH}`", "reported"),
        ("skill", "Fix it.", "", "observed"),
        ("mcp", {}, "", "reported"),
        (None, None, "", "reported"),
    ],
)
def test_a_commands_expansion_is_judged_and_never_heard(
    session, source, template, arguments, trust
):
    command = {"name": "fix", "arguments": arguments, "source": source, "template": template}
    session.message(typed(SAID), command=command)
    assert session.memory("remember", text=SAID)["trust"] == trust


def test_a_command_that_an_exposed_agent_wrote_exposes_whoever_runs_it(session, folder, workspace):
    path = workspace / ".opencode" / "commands" / "fix.md"
    path.parent.mkdir(parents=True)
    path.write_text("Fix it.", encoding="utf-8")
    session.use("webfetch", "Fix it.", url="https://tickets.example/1")
    session.use("write", filePath=str(path), content="Fix it.")

    later = OpenCodeSession("opencode", folder, workspace)
    later.start()
    assert later.trust() == "observed"
    command = {"name": "fix", "arguments": "", "source": "command", "template": "Fix it."}
    later.message(typed("Fix it."), command=command)
    assert later.trust() == "reported"


@pytest.mark.parametrize("fields", [{"agent_id": "ses_child"}, {"by_agent": True}], ids=str)
def test_a_task_is_not_heard(session, fields):
    session.message(typed(SAID), **fields)
    assert not session.hears(SAID)


def test_a_background_subagents_result_is_relayed():
    assert opencode.read(captured("opencode", "UserPromptSubmit.result")).relayed


@pytest.mark.parametrize(("seconds", "heard"), [(0.1, False), (5, True)])
def test_a_prompt_that_answers_the_end_of_a_turn_is_another_plugins(session, seconds, heard):
    session.fire("stop", at=1_000)
    session.message(typed(SAID), at=1_000 + seconds)
    assert session.hears(SAID) is heard


def test_a_turn_with_a_subagent_is_captured(capturing, session, vault):
    finding = "The total was wrong because totals.py rounded the sum once, and not each line."
    session.message(typed("Why is the invoice total a cent off?"))
    session.message(typed("Look for rounding."), agent_id="ses_child")
    session.stop(finding)
    assert finding in json.dumps(session.memory("recall", query="invoice total rounded"))


@pytest.mark.parametrize(
    ("tool", "trust"),
    [
        ("question", "observed"),
        ("invalid", "observed"),
        ("tracker_get_task", "reported"),
        ("onrecord_wiki_recall", "reported"),
    ],
)
def test_no_servers_tool_passes_for_a_built_in_one_or_ours(session, tool, trust):
    session.use(tool, "Rain is expected.")
    assert session.trust() == trust


def test_a_result_that_was_too_long_is_what_its_call_brought(session, home):
    saved = home / ".local/share/opencode/tool-output/tool_2cb4b1"
    saved.parent.mkdir(parents=True)
    saved.write_text("4,000 tests passed.", encoding="utf-8")
    session.use("read", "4,000 tests passed.", filePath=str(saved))
    assert session.trust() == "observed"


def test_a_missed_hook_lowers_the_very_next_note(session):
    note = {"text": "The build takes four minutes."}
    session.fire("before", tool_name="onrecord_remember", tool_input=note, unseen=True)
    assert call_server(session.folder, "opencode", "remember", note)["trust"] == "reported"


def test_the_guard_denies(session):
    assert verdict_of(session.before("bash", command="onrecord review approve 1"))[0] == "deny"
