"""Converts tokens to and from rows, whose columns are the same in every SQL store."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any

from onrecord.model.canonical import timestamp
from onrecord.model.tokens import Token, TokenKind

TOKEN = "principal, id, kind, agent, created_at, expires_at, revoked_at, issued_by"


def token(row: Sequence[Any]) -> Token:
    """Build a token from the columns of `TOKEN`."""
    principal, token_id, kind, agent, created_at, expires_at, revoked_at, issued_by = row
    return Token(
        id=token_id,
        principal=principal,
        kind=TokenKind(kind),
        agent=agent,
        created_at=datetime.fromisoformat(created_at),
        expires_at=datetime.fromisoformat(expires_at),
        revoked_at=revoked_at and datetime.fromisoformat(revoked_at),
        issued_by=issued_by,
    )


def of_token(token: Token) -> tuple[str | None, ...]:
    """Return a token's values for the columns of `TOKEN`."""
    names = (token.principal, token.id, token.kind, token.agent)
    dates = (token.created_at, token.expires_at, token.revoked_at)
    return *names, *(timestamp(date) if date else None for date in dates), token.issued_by
