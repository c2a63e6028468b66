"""The one way to what is behind a handle, which keeps the handles' public surface small.

`context_of` and `behind` take no session, so that no agent's door can reach keys or exports.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from onrecord.model.sessions import Author
    from onrecord.policy.write_screen import Channel
    from onrecord.vault.context import Context
    from onrecord.vault.owner import Owner
    from onrecord.vault.session import Session
    from onrecord.vault.vault import Vault
    from onrecord.vault.watch.session_watch import SessionWatch


def context_of(handle: Vault | Owner) -> Context:
    return handle._context


def behind(owner: Owner) -> tuple[Context, Author]:
    return owner._context, owner._author


def behind_either(handle: Owner | Session) -> tuple[Context, Author]:
    """For what an agent may do too. The caller applies the author's rights."""
    return handle._context, handle._author


def watch_of(session: Session) -> SessionWatch:
    return session._watch


def channel_of(session: Session) -> Channel:
    return session._channel()


def from_afar(owner: Owner) -> Owner:
    """The same handle for someone on another machine, for whom no file of this one is read."""
    remote = type(owner)(owner._context, owner.principal, roots=())
    remote._author = owner._author.replace(remote=True, roots=(), projects=())
    return remote
