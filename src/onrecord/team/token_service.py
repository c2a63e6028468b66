"""Issues, checks and revokes bearer tokens.

A token is 256 random bits, so a plain digest protects it. Its text also names its principal, so
that looking it up is a query within one principal, like any other.
"""

import os
import re
from collections.abc import Collection
from datetime import datetime, timedelta

from onrecord.model import inputs
from onrecord.model.canonical import sha256
from onrecord.model.errors import InputError
from onrecord.model.tokens import Token, TokenKind
from onrecord.vault.handles import context_of
from onrecord.vault.vault import Vault
from onrecord.vault.writes.names import refuse_credential

LONGEST_DAYS = 3_650

_SECRET = re.compile(r"onr_((?:[0-9a-f]{2}){1,512})_[0-9a-f]{64}")


def principal_of_app(name: str) -> str:
    """Return the principal that holds an application's tokens and its directory of users."""
    # Imported late: `--help` loads this module, and the package brings in asyncio.
    from onrecord.memory.arguments import read_namespace

    return f"app:{read_namespace(name)}"


class Tokens:
    """Manages the bearer tokens in a vault's store."""

    def __init__(self, vault: Vault) -> None:
        self._now = context_of(vault).now
        self._access = context_of(vault).store.access

    def create(
        self, principal: str, kind: TokenKind, agent: str | None, days: int
    ) -> tuple[str, Token]:
        """Issue a token that is valid for `days`. Return its secret and its stored description.

        The secret itself is not stored.

        Raises:
            InputError: If a principal would be both a person's and an application's. The person's
                tokens would open the application's directory of users.
        """
        is_app = kind is TokenKind.APP
        if any((token.kind is TokenKind.APP) != is_app for token in self.of(principal)):
            holder = "a person" if is_app else "an application"
            raise InputError("invalid_name", f"{principal} is {holder}. Choose another name.")
        lifetime = timedelta(days=inputs.number(days, "the days", 1, LONGEST_DAYS))
        return self._issue(principal, kind, agent, self._now() + lifetime, None)

    def delegate(self, owner: Token, kind: TokenKind, agent: str) -> tuple[str, Token]:
        """Issue a token for an owner's agent or its hooks, and return it as `create` does.

        The new token expires, or is revoked, together with the owner's.

        Raises:
            InputError: If the owner's token has just been revoked.
        """
        assert owner.kind is TokenKind.OWNER
        assert kind in (TokenKind.AGENT, TokenKind.HOOKS)
        issued = self._issue(owner.principal, kind, agent, owner.expires_at, owner.id)
        # Check after issuing, so that a concurrent revocation is seen here or sees the new token.
        if any(token.id == owner.id and token.revoked_at for token in self.of(owner.principal)):
            self._access.revoke_tokens(owner.principal, [issued[1].id], self._now())
            raise InputError("unauthorized", "Your token was just revoked. Ask for a new one.")
        return issued

    def check(self, secret: str, kind: TokenKind) -> Token | None:
        """Return the token for a secret, or None unless it is live and of exactly this kind."""
        if not (shaped := _SECRET.fullmatch(secret)):
            return None
        try:
            principal = inputs.name(bytes.fromhex(shaped[1]).decode(), "principal")
        except (UnicodeDecodeError, InputError):
            return None
        token = self._access.token(principal, sha256(secret))
        return token if token and token.kind is kind and self.state(token) == "live" else None

    def state(self, token: Token) -> str:
        """Return "live", "expired" or "revoked"."""
        if token.revoked_at:
            return "revoked"
        return "live" if self._now() < token.expires_at else "expired"

    def of(self, principal: str) -> list[Token]:
        """Return all of a principal's tokens."""
        return self._access.tokens(inputs.name(principal, "principal"))

    def revoke(self, principal: str, ids: Collection[str]) -> list[Token]:
        """Revoke these tokens and all that they issued, and return them.

        Raises:
            InputError: If the principal has no token with one of the ids.
        """
        if not set(ids) <= {token.id for token in self.of(principal)}:
            raise InputError(
                "not_found",
                f"{principal} has no token with that id. Check --principal or --app, and `token "
                "list`.",
            )
        self._access.revoke_tokens(principal, ids, self._now())
        doomed = [t.id for t in self.of(principal) if t.id in ids or t.issued_by in ids]
        self._access.revoke_tokens(principal, doomed, self._now())
        return [token for token in self.of(principal) if token.id in doomed]

    def probe(self) -> None:
        """Query the store, raising `StoreError` if it does not answer."""
        self._access.token("nobody", "")

    def _issue(
        self,
        principal: str,
        kind: TokenKind,
        agent: str | None,
        expires_at: datetime,
        issued_by: str | None,
    ) -> tuple[str, Token]:
        token = Token(
            id=os.urandom(6).hex(),
            principal=_name(principal, "principal"),
            kind=kind,
            agent=None if kind is TokenKind.OWNER else _name(agent, "agent"),
            created_at=self._now(),
            expires_at=expires_at,
            issued_by=issued_by,
        )
        secret = f"onr_{principal.encode().hex()}_{os.urandom(32).hex()}"
        self._access.add_token(token, sha256(secret))
        return secret, token


def _name(value: object, field: str) -> str:
    """Validate a principal's or an agent's name, refusing one that holds a credential."""
    return refuse_credential(inputs.name(value, field), field)
