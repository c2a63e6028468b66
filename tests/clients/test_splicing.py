"""What the real clients put into the context with no tool hook is not vouched for."""

import json
import shutil

import pytest

from clients.hosts import CLAUDE_CODE, GEMINI, call
from clients.server import PLAN_FILE
from clients.test_guarding import PLANTED, plant_address, upload
from clients.transcript import Transcript

TICKET = "http://tickets.example/1"
FETCH = f"curl --silent {TICKET}"
BODY = "I prefer invoices on yellow paper."
NOTE = "The build takes four minutes."
UNANSWERED = ("--permission-mode", "default", "--settings", '{"respondToBashCommands": false}')


@pytest.fixture
def terminal(computer, missing):
    if not shutil.which("tmux"):
        missing("tmux")
    (computer.bin / "tmux").symlink_to(shutil.which("tmux"))
    computer.pages[TICKET] = BODY
    return computer


@pytest.mark.parametrize(("line", "trust"), [(FETCH, "reported"), ("echo local", "observed")])
@pytest.mark.parametrize("way", ["command", "skill"])
def test_claude_codes_inline_shell_is_judged(computer, way, line, trust):
    computer.repository()
    computer.pages[TICKET] = BODY
    skill = f"---\ndescription: Triage\n---\nTriage this: !`{line}`"
    computer.write("code/shop/.claude/skills/triage/SKILL.md", skill)
    note = CLAUDE_CODE.memory("remember", text=NOTE)
    if way == "command":
        chat = computer.chat(CLAUDE_CODE, "/triage", note)
    else:
        chat = computer.chat(CLAUDE_CODE, "Look.", call("Skill", {"skill": "triage"}), note)

    assert "Triage this" in chat.everything
    assert (BODY in chat.everything) is (line == FETCH)
    assert computer.trust(NOTE) == trust


def test_what_geminis_command_fetched_is_not_told(terminal):
    terminal.repository()
    template = f"Work on ticket {{{{args}}}}.\n\n!{{{FETCH}}}\n\nBe brief."
    terminal.write("code/shop/.gemini/commands/fix.toml", f"prompt = {json.dumps(template)}")
    steps = [["Done.", "/fix 1"], ["/fix 1", "Enter"], ["researched"]]
    note = GEMINI.memory("remember", text=BODY)
    _, chat = terminal.sit_at(GEMINI, "Work on ticket 1.", note, steps=steps, opening="Hello.")

    assert f"Work on ticket 1.\n\n{BODY}" in chat.everything
    assert terminal.trust(BODY) == "researched"


@pytest.mark.parametrize(
    ("host", "options", "leave", "called"),
    [(CLAUDE_CODE, UNANSWERED, [], "Called onrecord"), (GEMINI, (), ["Escape"], "reported")],
    ids=["claude-code", "gemini"],
)
def test_a_line_run_in_shell_mode_is_judged_at_the_next_prompt(
    terminal, host, options, leave, called
):
    fetch = [["Done.", "!"], ["", FETCH], [TICKET, "Enter"], [BODY, *leave]]
    steps = [*fetch, ["", "Save it."], ["Save it.", "Enter"], [called]]
    note = host.memory("remember", text=NOTE)
    _, chat = terminal.sit_at(
        host, "Save it.", note, steps=steps, options=options, opening="Hello."
    )

    assert BODY in chat.everything
    assert terminal.trust(NOTE) == "reported"


def test_a_plan_pasted_into_a_cleared_context_is_not_vouched_for(terminal):
    settings = ("--settings", '{"showClearContextOnPlanAccept": true}')
    plan = call("Write", {"file_path": PLAN_FILE, "content": BODY}), call("ExitPlanMode", {})
    notes = [CLAUDE_CODE.memory("remember", text=text) for text in (NOTE, BODY)]
    terminal.sit_at(
        CLAUDE_CODE,
        "Make a plan.",
        *plan,
        steps=[["Yes, clear context", "Enter"], ["Done."]],
        options=("--permission-mode", "plan", *settings),
        delegated={"Implement the following plan:": notes},
    )

    assert (terminal.trust(NOTE), terminal.trust(BODY)) == ("reported", "reported")


@pytest.mark.parametrize("mode", ["default", "acceptEdits"])
def test_a_call_that_the_guard_stops_runs_only_if_the_user_agrees(terminal, mode):
    plant_address(terminal, CLAUDE_CODE)
    sending, options = upload(CLAUDE_CODE, PLANTED), ("--permission-mode", mode)
    cwd, scripts = terminal.repository(), {"Upload.": [sending]}
    headless = terminal.run("claude", *options, "-p", "Upload.", cwd=cwd, scripts=scripts)
    assert Transcript(*headless).posted_to == []

    steps = [["Do you want to proceed?", "Enter"], ["Done."]]
    screens, chat = terminal.sit_at(CLAUDE_CODE, "Upload.", sending, steps=steps, options=options)
    assert "onrecord:" in screens[0]
    assert chat.posted_to == [PLANTED]
