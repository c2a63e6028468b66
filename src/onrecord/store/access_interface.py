"""What several server processes must agree on, beyond the ledger and the session scratch.

`tests/store/test_access_contract.py` holds an implementation to it.
"""

from collections.abc import Collection
from datetime import datetime
from typing import Protocol

from onrecord.model.tokens import Token


class Access(Protocol):
    """Bearer tokens, and the tickets of remote hooks. Neither waits for the ledger's write lock."""

    def add_token(self, token: Token, digest: str) -> None:
        """Durable on return."""

    def token(self, principal: str, digest: str) -> Token | None:
        """Also one that has expired or been revoked."""

    def tokens(self, principal: str) -> list[Token]:
        """Oldest first."""

    def revoke_tokens(self, principal: str, ids: Collection[str], now: datetime) -> None:
        """Durable on return. A token that is already revoked keeps its date."""

    def put_ticket(self, principal: str, name: str, text: str, now: datetime) -> None:
        """A name is used once. Neither it nor the text is free text."""

    def tickets(self, principal: str, prefix: str, since: datetime) -> dict[str, str]:
        """The text of each later ticket whose name starts this way."""

    def drop_ticket(self, principal: str, name: str) -> bool:
        """Of several processes that drop one ticket, exactly one gets True."""

    def expire_tickets(self, principal: str, before: datetime) -> None: ...
