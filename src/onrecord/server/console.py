"""The console, for the holders of owners' tokens.

Its cookie holds the token itself, so there is no login to store, and revoking ends it at once.
"""

from starlette.requests import Request
from starlette.types import ASGIApp

from onrecord import Vault
from onrecord.console.app import create_app
from onrecord.console.login_policy import Access, Visitor, credential
from onrecord.model.tokens import TokenKind
from onrecord.team.token_service import Tokens


def owners_console(vault: Vault, tokens: Tokens) -> ASGIApp:
    def authenticate(request: Request) -> Visitor | None:
        token = tokens.check(secret := credential(request), TokenKind.OWNER)
        return Visitor(principal=token.principal, secret=secret) if token else None

    def sign_in(typed: str) -> str | None:
        return typed.strip() if tokens.check(typed.strip(), TokenKind.OWNER) else None

    return create_app(vault, Access(authenticate=authenticate, sign_in=sign_in, hosts=None))
