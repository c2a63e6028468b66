"""What `store.access` promises. `tests/stores.py` runs it on every store."""

from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta

import pytest

from onrecord.model.tokens import Token, TokenKind

NOW = datetime(2026, 1, 1, tzinfo=UTC)
DAY = timedelta(days=1)
AGENT = Token(
    id="a1",
    principal="ana",
    kind=TokenKind.AGENT,
    agent="codex",
    created_at=NOW,
    expires_at=NOW + DAY,
    issued_by="o1",
)
OWNER = AGENT.replace(
    id="o1", kind=TokenKind.OWNER, agent=None, created_at=NOW - DAY, issued_by=None
)


@pytest.fixture
def access(store):
    return store.access


def test_a_token_is_found_by_its_principal_and_digest(access):
    access.add_token(AGENT, "d1")
    access.add_token(OWNER, "d2")
    assert (access.token("ana", "d1"), access.token("ana", "d2")) == (AGENT, OWNER)
    assert access.token("bo", "d1") is access.token("ana", "d3") is None
    assert (access.tokens("ana"), access.tokens("bo")) == ([OWNER, AGENT], [])


def test_a_revocation_keeps_its_date_and_to_its_principal(access):
    access.add_token(AGENT, "d1")
    access.add_token(OWNER, "d2")
    access.revoke_tokens("bo", ["o1"], NOW)
    access.revoke_tokens("ana", [], NOW)
    access.revoke_tokens("ana", ["a1", "unknown"], NOW)
    access.revoke_tokens("ana", ["a1"], NOW + DAY)
    assert access.tokens("ana") == [OWNER, AGENT.replace(revoked_at=NOW)]


def test_tickets_are_found_by_prefix_until_they_expire(access):
    access.put_ticket("ana", "ab-1", "old", NOW - DAY)
    access.put_ticket("ana", "ab-2", "new", NOW)
    access.put_ticket("ana", "cab-3", "other", NOW)
    access.put_ticket("bo", "ab-4", "his", NOW - DAY)
    assert access.tickets("ana", "ab-", NOW - DAY) == {"ab-2": "new"}
    assert access.tickets("ana", "%", NOW - DAY) == {}
    access.expire_tickets("ana", NOW - DAY)
    assert access.tickets("ana", "ab-", NOW - 2 * DAY) == {"ab-2": "new"}
    assert access.tickets("bo", "ab-", NOW - 2 * DAY) == {"ab-4": "his"}


def test_only_one_caller_drops_a_ticket(access):
    access.put_ticket("ana", "ab-1", "", NOW)
    assert not access.drop_ticket("bo", "ab-1")
    with ThreadPoolExecutor(4) as pool:
        assert sum(pool.map(lambda _: access.drop_ticket("ana", "ab-1"), range(4))) == 1
