"""The only access to the private parts of handles, which keeps their public surface small.

`context_of` and `owner_parts` do not accept a session, so that no entry point for agents can reach
keys or exports.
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
    """Return the context of a vault or an owner."""
    return handle._context


def owner_parts(owner: Owner) -> tuple[Context, Author]:
    """Return an owner's context and author."""
    return owner._context, owner._author


def handle_parts(handle: Owner | Session) -> tuple[Context, Author]:
    """Return the context and author of an owner or a session.

    This is for operations that an agent may perform too. The caller must apply the author's rights.
    """
    return handle._context, handle._author


def watch_of(session: Session) -> SessionWatch:
    """Return the tracker of what a session has heard and seen."""
    return session._watch


def channel_of(session: Session) -> Channel:
    """Return what the write screen needs to know about a session."""
    return session._channel()


def as_remote(owner: Owner) -> Owner:
    """Return a copy of the handle for an owner on another machine.

    It has no workspace, and no file of this machine is read on its behalf.
    """
    remote = type(owner)(owner._context, owner.principal, roots=())
    remote._author = owner._author.replace(remote=True, roots=(), projects=())
    return remote
