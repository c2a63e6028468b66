"""Capture after the clock was set back. All that came before is then dated in the future."""

import os
from datetime import UTC, datetime, timedelta

import pytest

from onrecord.vault.context import Context

FIRST, SECOND = "I prefer tabs over spaces.", "Never push to main without asking me."


@pytest.fixture(params=[timedelta(minutes=5), timedelta(days=2), timedelta(days=400)], ids=str)
def set_back(request, vault, folder, monkeypatch):
    (folder / "settings.toml").write_text("capture = true", encoding="utf-8")
    monkeypatch.setattr(Context, "now", lambda _: datetime.now(UTC) + request.param)

    def correct():
        monkeypatch.setattr(Context, "now", lambda _: datetime.now(UTC))
        for path in (folder / "marks").rglob("*"):
            ahead = path.stat().st_mtime + request.param.total_seconds()
            os.utime(path, (ahead, ahead))

    return correct


def told(owner):
    return {record.text for record in owner.records().records if record.trust == "told"}


@pytest.mark.parametrize("within_a_turn", [False, True])
def test_a_session_goes_on_being_captured(set_back, begin, owner, within_a_turn):
    session = begin()
    session.prompt(FIRST)
    if within_a_turn:
        set_back()
    session.stop("Noted.")
    set_back()
    session.prompt(SECOND)
    session.stop("Noted.")
    assert told(owner) == {FIRST, SECOND}
    assert all(rule in str(begin().start()) for rule in (FIRST, SECOND))


def test_an_old_launch_of_a_client_does_not_silence_new_sessions(set_back, begin, owner):
    begin().shell("claude -p 'say hi'")
    set_back()
    session = begin()
    session.prompt(FIRST)
    session.stop("Noted.")
    assert told(owner) == {FIRST}
