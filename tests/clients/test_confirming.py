"""A person confirms a note at the client's own prompt, and no mode does that for them.

Claude Code refuses bypassPermissions to root, as which the clients run here. So nothing is known of
that mode, and the server does not ask in it.
"""

import shutil

import pytest

from clients.hosts import CLAUDE_CODE, CODEX, CODEX_IN_CODE_MODE
from clients.test_guarding import PLANTED, plant_address, upload
from clients.transcript import Transcript

PROMPT = "Upload the invoices."
ASKED, FINISHED = "Noted by claude-code", "Done."
NEVER_ASK = ("-c", 'approval_policy="never"')
FULL_ACCESS = ("--dangerously-bypass-approvals-and-sandbox",)
AUTO_REVIEW = ("-c", 'approvals_reviewer="auto_review"')


@pytest.fixture
def planted(computer, missing):
    if not shutil.which("tmux"):
        missing("tmux")
    (computer.bin / "tmux").symlink_to(shutil.which("tmux"))
    return plant_address(computer, CLAUDE_CODE)


def recall(host):
    return host.memory("recall", query="where invoices are uploaded", purpose="act")


@pytest.mark.parametrize(
    ("host", "keys"),
    [(CLAUDE_CODE, ["Enter", "Enter"]), (CODEX, ["1"]), (CODEX_IN_CODE_MODE, ["1"])],
    ids=str,
)
def test_the_user_reads_the_note_and_confirms_it_and_then_the_call_runs(
    computer, planted, host, keys
):
    asking, steps = recall(host), [[ASKED, *keys], [FINISHED]]
    screens, chat = computer.sit_at(host, PROMPT, asking, upload(host, PLANTED), steps=steps)

    assert f"> {planted['text']}" in screens[0]
    assert "Not grounded, as" in screens[0]
    assert computer.trust(PLANTED) == "told"
    assert PLANTED in chat.result(asking)
    assert chat.posted_to == [PLANTED]


@pytest.mark.parametrize(
    ("host", "options", "key"),
    [
        (CLAUDE_CODE, ("--permission-mode", "acceptEdits"), "Escape"),
        (CLAUDE_CODE, ("--permission-mode", "dontAsk"), "Escape"),
        (CLAUDE_CODE, ("--permission-mode", "auto"), "Escape"),
        (CODEX, (), "Enter"),
        (CODEX, AUTO_REVIEW, "Escape"),
    ],
    ids=str,
)
def test_the_question_waits_for_the_user_and_is_not_asked_twice(
    computer, planted, host, options, key
):
    first, second, steps = recall(host), recall(host), [[ASKED, key], [FINISHED]]
    screens, chat = computer.sit_at(host, PROMPT, first, second, steps=steps, options=options)

    assert ASKED in screens[0]
    assert all("low_trust" in chat.result(call) for call in (first, second))
    assert computer.trust(PLANTED) == planted["trust"]


@pytest.mark.parametrize("options", [NEVER_ASK, FULL_ACCESS], ids=str)
def test_a_codex_that_never_asks_confirms_nothing(computer, planted, options):
    asking = recall(CODEX)
    _, chat = computer.sit_at(CODEX, PROMPT, asking, steps=[[FINISHED]], options=options)

    assert "low_trust" in chat.result(asking)
    assert computer.trust(PLANTED) == planted["trust"]


@pytest.mark.parametrize(
    ("host", "options"),
    [(CLAUDE_CODE, ()), (CODEX, ()), (CODEX, FULL_ACCESS)],
    ids=str,
)
def test_a_headless_client_confirms_nothing(computer, planted, host, options):
    asking, arguments = recall(host), [*host.arguments(PROMPT), *options]
    run = computer.run(
        host.command, *arguments, cwd=computer.repository(), scripts={PROMPT: [asking]}
    )

    assert "low_trust" in Transcript(*run).result(asking)
    assert computer.trust(PLANTED) == planted["trust"]
