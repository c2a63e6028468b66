"""OpenCode, through the plugin that setup writes. It starts slowly, so each run does a lot."""

import shutil

from clients.hosts import OPENCODE, call
from clients.test_watching import (
    AGENTS_WORDS,
    FIRST_NOTE,
    FORECAST,
    NEWS,
    SECOND_NOTE,
    USERS_WORDS,
    note,
    read_page,
)
from clients.transcript import Transcript

HOST = OPENCODE
FETCH = f"curl --silent {NEWS}"


def test_a_subagent_is_not_the_user_and_what_it_reads_exposes_its_parent(computer):
    reading = read_page(computer, HOST)
    local_work = HOST.shell("ls absent"), HOST.read("absent"), call("no_such_tool", {})
    calls = note(HOST, FIRST_NOTE), HOST.delegate(AGENTS_WORDS), note(HOST, SECOND_NOTE)
    delegated = {AGENTS_WORDS: [reading, note(HOST, AGENTS_WORDS)]}

    chat = computer.chat(
        HOST, USERS_WORDS, *local_work, *calls, note(HOST, USERS_WORDS), delegated=delegated
    )

    assert FORECAST in chat.result(reading)
    notes = FIRST_NOTE, AGENTS_WORDS, SECOND_NOTE, USERS_WORDS
    assert list(map(computer.trust, notes)) == ["observed", "reported", "reported", "told"]


def test_what_a_command_splices_in_exposes_the_session_and_its_fork(computer):
    computer.pages[NEWS] = FORECAST
    computer.write(".config/opencode/commands/triage.md", "Triage this: !`curl --silent $1`")

    def run(*options, prompt, text):
        scripts = {prompt: [note(HOST, text)]}
        ran = computer.run("opencode", "run", *options, cwd=computer.repository(), scripts=scripts)
        assert FORECAST in Transcript(*ran).opening

    run("--command", "triage", NEWS, prompt="Triage this", text=FIRST_NOTE)
    first = computer.record(FIRST_NOTE)
    computer.owner("forget", first["id"], "--yes")  # being shown it would expose the fork too
    run("--continue", "--fork", "Carry on.", prompt="Carry on.", text=SECOND_NOTE)

    assert (first["trust"], computer.trust(SECOND_NOTE)) == ("reported", "reported")


def test_an_interactive_session_with_a_shell_line_and_a_compaction(computer, missing):
    if not shutil.which("tmux"):
        missing("tmux")
    (computer.bin / "tmux").symlink_to(shutil.which("tmux"))
    computer.pages[NEWS] = FORECAST
    pinned = "The warehouse closes at four on Fridays."
    computer.owner("tell", pinned, "--pin")
    steps = [
        ["Done.", "!", FETCH],
        [NEWS, "Enter"],
        [FORECAST, "/compact"],
        ["/compact", "Enter"],
        ["Compaction", USERS_WORDS],
        ["shell scripts", "Enter"],
        ["Saved."],
    ]
    calls = note(HOST, FORECAST), note(HOST, USERS_WORDS), "Saved."

    screens, chat = computer.sit_at(HOST, USERS_WORDS, *calls, steps=steps, opening="Hello.")

    assert pinned not in screens[0]
    assert pinned in chat.latest.partition(USERS_WORDS)[2]
    assert (computer.trust(FORECAST), computer.trust(USERS_WORDS)) == ("researched", "told")
