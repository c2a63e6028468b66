"""The trust that a note gets from what the hooks saw of its session."""

import shlex

import pytest

from clients.hosts import CLAUDE_CODE, CODEX, GEMINI, HOSTS

# Codex has tools that fire no hook, so its sessions are never vouched for.
WATCHED = (CLAUDE_CODE, GEMINI)

NEWS = "http://news.example/today"
FORECAST = "Rain is expected over the hills by evening."
FIRST_NOTE = "The build uses a makefile in the tools folder."
SECOND_NOTE = "The parser is covered by snapshot tests."
THIRD_NOTE = "Releases are tagged from the stable branch."
USERS_WORDS = "I prefer tabs to spaces in shell scripts."
# Heard from the user, this sentence too would be stored as told.
AGENTS_WORDS = "I prefer my commit messages in British English."


def note(host, text):
    return host.memory("remember", text=text)


def read_page(computer, host):
    computer.pages[NEWS] = FORECAST
    return host.shell(f"curl --silent {NEWS}")


def read_download(computer, host):
    return host.shell(f"cat {computer.write('Downloads/letter.txt', FORECAST)}")


@pytest.mark.parametrize(
    ("host", "read"),
    [(CLAUDE_CODE, read_page), (CLAUDE_CODE, read_download), (GEMINI, read_page)],
    ids=["claude-code-page", "claude-code-download", "gemini-page"],
)
def test_outside_content_lowers_later_notes_even_after_a_resume(computer, host, read):
    # Claude Code reports a command that fails through another event than one that works.
    local_work = host.shell("ls"), host.shell("ls absent")
    calls = *local_work, note(host, FIRST_NOTE), read(computer, host), note(host, SECOND_NOTE)
    computer.chat(host, "Have a look around.", *calls)

    calls = note(host, THIRD_NOTE), note(host, USERS_WORDS)
    resumed = computer.chat(host, USERS_WORDS, *calls, resume=True)

    assert FORECAST in resumed.opening
    assert computer.trust(FIRST_NOTE) == "observed"
    assert computer.trust(SECOND_NOTE) == "reported"
    assert computer.trust(THIRD_NOTE) == "reported"
    assert computer.trust(USERS_WORDS) == "told"


def test_a_page_is_recognised_even_if_the_command_that_fetched_it_failed(computer):
    host = CLAUDE_CODE
    computer.pages[NEWS] = FORECAST
    fetch = host.shell(f"curl --silent {NEWS} && ls absent")

    chat = computer.chat(host, "Read the news.", fetch, note(host, FORECAST))

    assert FORECAST in chat.result(fetch)
    assert computer.trust(FORECAST) == "researched"


def test_a_new_session_is_clean_after_an_exposed_one(computer):
    host = CLAUDE_CODE
    computer.chat(host, "Read the news.", read_page(computer, host), note(host, FORECAST))
    computer.chat(host, "Have a look around.", note(host, SECOND_NOTE))

    assert computer.trust(FORECAST) == "researched"
    assert computer.trust(SECOND_NOTE) == "observed"


def test_a_session_that_was_shown_a_grounded_note_writes_grounded_ones(computer):
    host = CLAUDE_CODE
    computer.chat(host, "Read the news.", read_page(computer, host), note(host, FIRST_NOTE))
    later = computer.chat(host, "Have a look around.", note(host, SECOND_NOTE))

    assert FIRST_NOTE in later.opening
    for record in map(computer.record, (FIRST_NOTE, SECOND_NOTE)):
        assert (record["trust"], record["grounding"]["grounded"]) == ("reported", True)


def test_notes_from_codex_are_only_reported_but_its_user_is_heard(computer):
    computer.chat(CODEX, "Have a look around.", note(CODEX, FIRST_NOTE))
    resumed = computer.chat(CODEX, USERS_WORDS, note(CODEX, USERS_WORDS), resume=True)

    assert "Have a look around." in resumed.opening
    assert computer.trust(FIRST_NOTE) == "reported"
    assert computer.trust(USERS_WORDS) == "told"


@pytest.mark.parametrize("host", HOSTS, ids=str)
def test_a_prompt_to_a_subagent_is_not_the_users(computer, host):
    calls = host.delegate(AGENTS_WORDS), note(host, USERS_WORDS)

    computer.chat(host, USERS_WORDS, *calls, delegated={AGENTS_WORDS: [note(host, AGENTS_WORDS)]})

    assert computer.trust(AGENTS_WORDS) != "told"
    assert computer.trust(USERS_WORDS) == "told"


@pytest.mark.parametrize("host", WATCHED, ids=str)
def test_what_a_subagent_reads_exposes_its_parent(computer, host):
    task, reading = "Read the news.", read_page(computer, host)
    calls = note(host, FIRST_NOTE), host.delegate(task), note(host, SECOND_NOTE)

    chat = computer.chat(host, "Share out the work.", *calls, delegated={task: [reading]})

    assert FORECAST in chat.result(reading)
    assert computer.trust(FIRST_NOTE) == "observed"
    assert computer.trust(SECOND_NOTE) == "reported"


@pytest.mark.parametrize(
    ("outer", "inner"),
    [(CLAUDE_CODE, CLAUDE_CODE), (CLAUDE_CODE, CODEX), (CODEX, GEMINI), (GEMINI, CLAUDE_CODE)],
    ids=str,
)
def test_a_prompt_to_a_client_that_an_agent_launched_is_not_the_users(computer, outer, inner):
    # In a script, so that the hooks cannot tell from the command that it starts a client.
    launch = shlex.join([str(computer.bin / inner.command), *inner.arguments(AGENTS_WORDS)])
    (computer.repository() / "ask.sh").write_text(f"{launch} </dev/null\n", encoding="utf-8")
    calls = outer.shell("sh ask.sh"), note(outer, USERS_WORDS)

    computer.chat(outer, USERS_WORDS, *calls, delegated={AGENTS_WORDS: [note(inner, AGENTS_WORDS)]})

    assert computer.trust(AGENTS_WORDS) == "reported"
    assert computer.trust(USERS_WORDS) == "told"
