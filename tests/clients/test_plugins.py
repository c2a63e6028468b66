"""The real clients install this repository from a local path, alone and beside `setup`."""

import json
import shutil

import pytest

import plugin_support
from clients.hosts import CLAUDE_CODE, GEMINI, call
from onrecord.model.hooks import PLUGIN_TOOLS
from onrecord.model.recall import FENCE

NOTE = "The build takes four minutes."
PINNED = "The warehouse closes at four on Fridays."


@pytest.fixture
def clone(computer):
    return plugin_support.clone(computer.home / "a clone")


def undo_setup(computer):
    computer.owner("setup", "--remove", "--yes")
    shutil.rmtree(computer.home / ".local")


def briefings(chat):
    """A start hook always gives one. Gemini CLI escapes its brackets."""
    return chat.opening.count(f"/{FENCE}")


def test_claude_code_with_the_plugin_and_then_setup(computer, clone):
    undo_setup(computer)
    computer.run("claude", "plugin", "marketplace", "add", clone)
    computer.run("claude", "plugin", "install", "onrecord@onrecord")
    settings = computer.home / ".claude" / "settings.json"
    answered = json.loads(settings.read_bytes())
    answered["permissions"]["allow"].append(f"{PLUGIN_TOOLS}remember")
    settings.write_text(json.dumps(answered), encoding="utf-8")

    skill = call("Skill", {"skill": "onrecord:memory"})
    note = call(f"{PLUGIN_TOOLS}remember", {"text": NOTE})
    alone = computer.chat(CLAUDE_CODE, "Hello.", skill, note)

    assert briefings(alone) == 1
    assert "What only the user does" in alone.everything
    record = computer.record(NOTE)
    assert record["trust"] == "observed"

    # The user runs setup while the session is going on, and its hooks take over.
    script = computer.write("code/shop/meanwhile", "onrecord setup --yes; sleep 3")
    request = call(f"{PLUGIN_TOOLS}request_forget", {"id": record["id"]})
    erase = CLAUDE_CODE.shell(f"onrecord forget {record['id']} --yes")
    steps = (request, CLAUDE_CODE.shell(f"sh {script}"), erase)
    forgetting = computer.chat(
        CLAUDE_CODE, "/onrecord:forget the build time", delegated={"the build time": steps}
    )

    assert "wants onrecord to forget this: the build time" in forgetting.opening
    assert "Nothing has been erased" in forgetting.result(request)
    assert "The user must decide" in forgetting.result(erase)
    assert [each["id"] for each in computer.owner("review")] == [record["id"]]

    both = computer.chat(CLAUDE_CODE, "Hello.", CLAUDE_CODE.memory("remember", text=PINNED))

    assert briefings(both) == 1
    assert "mcp__onrecord__recall" in both.opening
    assert f"\n{PLUGIN_TOOLS}remember\n" not in both.opening
    assert both.opening.count("onrecord is the user's long-term memory") == 1
    assert computer.trust(PINNED) == "observed"
    checks = computer.owner("doctor", "--host", "claude-code")["checks"]
    assert ("plugin", "ok") in [(check["link"], check["status"]) for check in checks]


def test_gemini_with_setup_and_then_the_extension(computer, clone):
    computer.run("gemini", "extensions", "install", clone, "--consent")

    skill = call("activate_skill", {"name": "memory"})
    both = computer.chat(GEMINI, "Hello.", skill, GEMINI.memory("remember", text=PINNED))

    assert briefings(both) == 1
    assert "What only the user does" in both.result(skill)
    assert both.opening.count("Ask the user to erase a record.") == 1
    assert computer.trust(PINNED) == "observed"

    undo_setup(computer)
    erase = GEMINI.shell("onrecord forget --agent gemini --yes")
    alone = computer.chat(GEMINI, "Hello.", GEMINI.memory("remember", text=NOTE), erase)

    assert briefings(alone) == 1
    assert "Memory is on" in alone.output
    assert "The user must decide" in alone.result(erase)
    assert computer.trust(NOTE) == "observed"
