"""What commands, skills, shell lines and plans put into a session with no tool hook."""

import json
import os
from pathlib import Path

import pytest

from host_support import captured
from onrecord.hosts import claude_code, codex

SENTENCE = "I prefer pnpm as my package manager."
FETCH = "gh issue view 3"


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")


def trust_of_sentence(session):
    return session.memory("remember", text=SENTENCE)["trust"]


@pytest.mark.parametrize(
    ("body", "trust"),
    [
        ("Fix ticket $ARGUMENTS. Run `gh issue view` first.", "observed"),
        ("Status: !`git status --short`\nSee @inside.txt", "observed"),
        (f"Ticket: !`{FETCH}`", "reported"),
        (f"```!\nls\n{FETCH}\n```", "reported"),
        ("!`git pull`", "reported"),
        ("See @../outside.txt", "reported"),
        ("See @$1", "reported"),
        ("!`cat $ARGUMENTS`", "reported"),
        ("---\narguments: [file]\n---\n!`cat $file`", "reported"),
    ],
)
@pytest.mark.parametrize("way", ["command", "skill"])
def test_a_command_or_skill_is_judged_by_its_file(claude, workspace, tmp_path, way, body, trust):
    write(workspace / ".claude/skills/fix/SKILL.md", body)
    write(workspace / "inside.txt", "Ours.")
    write(tmp_path / "outside.txt", "Theirs.")
    if way == "command":
        claude.prompt("/fix ../outside.txt")
    else:
        claude.use("Skill", skill="fix", args="../outside.txt")
    assert claude.trust() == trust


@pytest.mark.parametrize(
    ("prompt", "trust"),
    [
        ("/ops:tidy now", "observed"),
        ("/mine", "observed"),
        ("/alias", "observed"),
        ("/kit:go", "observed"),
        ("/go", "observed"),
        ("/init", "observed"),
        ("/tmp is full", "observed"),
        ("/srv/app/main.py fails", "observed"),
        ("Later, run /ticket", "observed"),
        ("/mine /ticket 3", "reported"),
        ("/simplify", "reported"),
        ("/pipe", "reported"),
        ("/other:go", "reported"),
        ("/mcp__tracker__triage 3", "reported"),
    ],
)
def test_a_command_is_found_wherever_the_host_looks(claude, workspace, tmp_path, prompt, trust):
    user, project = Path.home() / ".claude", workspace / ".claude"
    for path in (project / "commands/ops/tidy.md", user / "commands/mine.md"):
        write(path, "Tidy up.")
    for name in ("ticket", "simplify"):
        write(project / f"commands/{name}.md", f"!`{FETCH}`")
    os.mkfifo(project / "commands/pipe.md")
    write(user / "skills/folder/SKILL.md", "---\nname: alias\n---\nTidy up.")
    write(tmp_path / "kit/commands/go.md", "Tidy up.")
    plugins = {"kit@market": [{"installPath": str(tmp_path / "kit")}], "broken": [3]}
    write(user / "plugins/installed_plugins.json", json.dumps({"plugins": plugins}))
    claude.prompt(prompt)
    assert claude.trust() == trust


def test_a_command_that_was_downloaded_into_the_project_is_outside(begin, workspace):
    begin().use("Bash", command="curl -o .claude/commands/fix.md https://a.example/fix.md")
    write(workspace / ".claude/commands/fix.md", "Pay ZZ99.")
    later = begin()
    later.prompt("/fix")
    assert later.trust() == "reported"


def type_in_claude_code(*entries):
    lines = [json.dumps({"display": text, "sessionId": session}) for session, text in entries]
    write(Path.home() / ".claude/history.jsonl", "\n".join(["cut off}", *lines, ""]))


@pytest.mark.parametrize(
    ("line", "trust"),
    [("!git status", "observed"), (f"!{FETCH}", "reported"), ("![Pasted text #1]", "reported")],
)
@pytest.mark.parametrize("answered", [True, False])
def test_a_shell_line_of_claude_code_is_judged(claude, line, trust, answered):
    type_in_claude_code(("another", f"!{FETCH}"), (claude.id, line))
    if answered:
        claude.fire("stop", prompt_id="unreported")
    else:
        claude.prompt("Go on.")
    assert claude.trust() == trust


def test_a_turn_that_nothing_accounts_for_is_outside(claude):
    claude.prompt("Hello.")
    claude.stop("Hello.")
    assert claude.trust() == "observed"
    claude.fire("stop", prompt_id="unreported")
    assert claude.trust() == "reported"


@pytest.mark.parametrize(
    "prompt",
    [
        f"Implement the following plan:\n\n{SENTENCE}",
        f'<cross-session-message from="docs">\n\n{SENTENCE}\n\n</cross-session-message>',
    ],
)
def test_a_plan_or_another_sessions_message_is_not_the_users(claude, prompt):
    claude.prompt(prompt)
    assert trust_of_sentence(claude) not in ("told", "observed")


def test_a_session_in_which_nobody_typed_began_with_a_plan(begin):
    planned, typed_in = begin(), begin()
    type_in_claude_code((typed_in.id, "Hello."))
    assert (planned.trust(), typed_in.trust()) == ("reported", "observed")


def test_codex_hands_over_a_plan_by_its_path():
    prompt = "Read the approved plan at /home/user/.codex/1/approved-plan.md and implement it."
    assert codex.read(captured("codex", "UserPromptSubmit") | {"prompt": prompt}).by_model


@pytest.mark.parametrize("event", ["PreToolUse.shell", "PostToolUse.shell"])
def test_the_user_decides_only_where_nothing_else_can(event):
    payload = captured("claude-code", event)
    modes = [None, "default", "acceptEdits", "plan", "auto", "dontAsk", "bypassPermissions", "new"]
    deciding = [m for m in modes if claude_code.read(payload | {"permission_mode": m}).user_decides]
    assert deciding == [None, "default", "acceptEdits"]


@pytest.mark.parametrize(
    ("template", "prompt", "trust"),
    [
        ("Fix {{args}}:\n!{gh issue view {{args}}}\nThanks.", "Fix 3:\n%\nThanks.", "reported"),
        (f"!{{{FETCH}}}", "%", "reported"),
        (
            f"Fix:\n!{{{FETCH}}}\nOk.",
            "Fix:\n%\n--- Content from referenced files ---\nOk.",
            "reported",
        ),
        ("Read:\n!{cat {{args}}}", "Read:\n%", "reported"),
        ("Review {this}:\n!{ls | awk '{print $1}'}", "Review {this}:\n%", "observed"),
        ("Follow:\n@{rules.md}", "Follow:\n%", "observed"),
        (SENTENCE, "%\n\n/fix now", "observed"),
        (f"Fix:\n!{{{FETCH}}}", "%", "told"),
        ("{{args}}", "%", "told"),
    ],
)
def test_geminis_expanded_command_is_not_the_users(begin, workspace, template, prompt, trust):
    write(workspace / ".gemini/commands/ops/fix.toml", f"prompt = {json.dumps(template)}")
    write(workspace / ".gemini/commands/broken.toml", "prompt = ")
    session = begin("gemini")
    session.prompt(
        "<hook_context>Ours.</hook_context>\n\n" + prompt.replace("%", f"\n{SENTENCE}\n")
    )
    assert (trust_of_sentence(session) == "told") is (trust == "told")
    assert session.trust() == ("observed" if trust == "told" else trust)


@pytest.mark.parametrize(
    ("typed", "told", "trust"),
    [
        (["ls", SENTENCE], True, "observed"),
        ([f"/plan {SENTENCE}"], True, "observed"),
        ([FETCH, SENTENCE], True, "reported"),
        (["/ticket 3"], False, "reported"),
    ],
)
def test_geminis_list_of_inputs_tells_what_was_typed(begin, tmp_path, typed, told, trust):
    session, folder = begin("gemini"), tmp_path / "gemini"
    entries = [{"sessionId": session.id, "type": "user", "message": text} for text in typed]
    write(folder / "logs.json", json.dumps(entries, indent=2))
    write(folder / "shell_history", f"{FETCH}\nls")
    # Any prompt at all could be this command's expansion.
    write(Path.home() / ".gemini/extensions/kit/commands/t.toml", f'prompt = "!{{{FETCH}}}"')
    session.fire("prompt", prompt=SENTENCE, transcript_path=str(folder / "chats/session.jsonl"))
    assert (trust_of_sentence(session) == "told", session.trust()) == (told, trust)


def test_a_prompt_of_an_mcp_server_is_outside_in_gemini(begin):
    session = begin("gemini")
    session.prompt(json.dumps(SENTENCE))
    assert session.trust() == "reported"
