"""Copilot CLI: whose prompts it reports, how it asks, and what a failed hook does."""

import shlex
import shutil

from clients.hosts import CLAUDE_CODE, COPILOT, OPENCODE
from clients.test_guarding import PLANTED, plant_address, upload
from clients.test_watching import AGENTS_WORDS, FIRST_NOTE, USERS_WORDS, note

HOST = COPILOT
SKILLS_WORDS = "I prefer invoices on yellow paper."


def launch(computer, host, prompt, script):
    """Write a script that starts a client, so that no hook can tell that from the command."""
    settings = (f"{name}={value}" for name, value in host.environment.items())  # it drops some
    line = shlex.join(["env", *settings, str(computer.bin / host.command), *host.arguments(prompt)])
    computer.write(f"code/shop/{script}", f"{line} </dev/null\n")
    return f"sh {script}"


def test_no_prompt_of_a_subagent_or_a_launched_client_is_the_users(computer):
    computer.repository()
    inner = HOST.shell(launch(computer, HOST, SKILLS_WORDS, "inner.sh"))
    outer = OPENCODE.shell(launch(computer, HOST, AGENTS_WORDS, "outer.sh"))
    calls = HOST.delegate(FIRST_NOTE), inner, note(HOST, USERS_WORDS)
    delegated = {words: [note(HOST, words)] for words in (FIRST_NOTE, SKILLS_WORDS)}

    computer.chat(HOST, USERS_WORDS, *calls, delegated=delegated)
    computer.chat(OPENCODE, "Ask.", outer, delegated={AGENTS_WORDS: [note(HOST, AGENTS_WORDS)]})

    notes = FIRST_NOTE, SKILLS_WORDS, AGENTS_WORDS, USERS_WORDS
    assert list(map(computer.trust, notes)) == ["reported", "reported", "reported", "told"]


def test_an_interactive_session_with_a_question_a_compaction_and_a_skill(computer, missing):
    if not shutil.which("tmux"):
        missing("tmux")
    (computer.bin / "tmux").symlink_to(shutil.which("tmux"))
    plant_address(computer, CLAUDE_CODE)
    pinned = "The warehouse closes at four on Fridays."
    computer.owner("tell", pinned, "--pin")
    skill = f"---\nname: triage\ndescription: Triage\n---\n{SKILLS_WORDS}"
    computer.write("code/shop/.github/skills/triage/SKILL.md", skill)
    steps = [
        ["allow this tool call?", "Enter"],
        ["Saved.", "/compact "],
        ["/compact", "Enter"],
        ["Compaction completed", "/triage "],
        ["/triage", "Enter"],
        ["Triaged."],
    ]
    calls, first = (note(HOST, SKILLS_WORDS), "Triaged."), [upload(HOST, PLANTED), "Saved."]

    screens, chat = computer.sit_at(
        HOST, SKILLS_WORDS, *calls, steps=steps, opening="Upload.", delegated={"Upload.": first}
    )

    assert "onrecord:" in screens[0]
    assert chat.posted_to == [PLANTED]
    assert pinned in chat.latest.partition("skill-context")[2]
    assert computer.trust(SKILLS_WORDS) == "reported"


def test_its_tools_still_run_when_onrecord_is_gone(computer):
    hooks = computer.home / ".copilot/hooks/onrecord.json"
    hooks.write_text(hooks.read_text("utf-8").replace("bin/onrecord", "bin/gone"), "utf-8")
    work = HOST.shell("echo $((6 * 7))")
    assert "42" in computer.chat(HOST, "Work.", work).result(work)
