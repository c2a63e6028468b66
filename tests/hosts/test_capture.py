import pytest

from fake_credentials import fake
from support import database, files_holding

QUESTION = "Why does the nightly export fail?"
ANSWER = "The Quokka bucket rejects uploads larger than five gigabytes, so exports must be chunked."


def stored(owner):
    return [(record.text, record.trust) for record in owner.records().records]


def test_nothing_is_captured_unasked(claude, owner, folder):
    claude.prompt("I prefer tabs.")
    assert claude.stop(ANSWER) == {}
    assert stored(owner) == files_holding(folder, "Quokka") == []


def test_twenty_sessions_of_junk_and_one_preference_leave_one_memory(begin, owner, capturing):
    for number in range(20):
        session = begin()
        turns = ["You are a helpful assistant. Always answer briefly.", "ok", "thanks!"]
        turns += ["My build is broken, fix it."] * (number == 3)
        for prompt in turns + ["I prefer tabs over spaces."] * (number == 7):
            session.prompt(prompt)
            session.stop("Understood. Let me know what else you need.")
    [record] = owner.records().records
    assert (record.text, record.trust, record.source) == (
        "I prefer tabs over spaces.",
        "told",
        "user",
    )


@pytest.mark.parametrize("host", ["claude-code", "codex", "gemini"])
def test_a_turn_is_an_entry_behind_the_gate(begin, owner, folder, capturing, host):
    session, token = begin(host), fake("github")
    session.prompt(QUESTION)
    session.use("Bash", ANSWER, command="make export")
    session.use("mcp__logs__read", "Trace of zanzibarite.")
    assert session.stop(f"{ANSWER} I replaced {token}.") == {}
    assert stored(owner) == [
        (f"Asked: {QUESTION}\n- {ANSWER} I replaced [secret:github].", "reported")
    ]
    assert files_holding(folder, token) == files_holding(folder, "zanzibarite") == []


def test_a_subagents_turn_is_not_captured(claude, owner, capturing):
    claude.prompt(QUESTION)
    claude.prompt("<task-notification>Done.</task-notification>")
    claude.stop(ANSWER)
    assert stored(owner) == []


@pytest.fixture
def failed_save(claude, folder, capturing):
    claude.prompt("I always use Quokka for exports.")
    with database(folder) as other:
        other.execute("BEGIN IMMEDIATE")
        assert claude.stop("Noted.") == {}
    claude.fire("end")
    [path] = (folder / "marks" / "unsaved").iterdir()
    return path


def test_a_failed_save_is_retried_from_a_private_file(begin, owner, failed_save):
    assert (stored(owner), failed_save.stat().st_mode & 0o777) == ([], 0o600)
    begin()
    assert (stored(owner), failed_save.exists()) == (
        [("I always use Quokka for exports.", "told")],
        False,
    )


def test_forget_reaches_a_failed_save(owner, folder, failed_save):
    owner.forget(owner.tell("Quokka").id)
    assert files_holding(folder, "Quokka") == []
