"""A bearer token of the team server, as it is stored and listed: without its secret."""

from datetime import datetime
from enum import StrEnum

from onrecord.model.value import Value


class TokenKind(StrEnum):
    """The kinds of token. Each is accepted by one entry point of the server and no other."""

    AGENT = "agent"
    HOOKS = "hooks"
    OWNER = "owner"
    APP = "app"


class Token(Value):
    """A token's identity, holder and lifetime, without its secret."""

    id: str
    principal: str
    kind: TokenKind
    agent: str | None  # None for an owner's, and the application's name for an application's
    created_at: datetime
    expires_at: datetime
    revoked_at: datetime | None = None
    issued_by: str | None = None  # the id of the owner's token that asked for it
