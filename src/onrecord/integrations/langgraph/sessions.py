"""Finds the vault session that a call inside a graph belongs to."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from langchain_core.runnables import RunnableConfig, ensure_config

from onrecord.integrations import tool_guard
from onrecord.model import inputs
from onrecord.model.digests import digest_of
from onrecord.vault import adapter_api
from onrecord.vault.session import Session
from onrecord.vault.vault import Vault

Principal = str | Callable[[RunnableConfig], str]

_CALLING: ContextVar[tuple[Vault, Session] | None] = ContextVar("onrecord_calling", default=None)


def thread_session() -> str | None:
    """Return the session id for the running thread, or None if there is no thread.

    It is a hash, so the thread's own id is never stored.
    """
    thread = ensure_config().get("configurable", {}).get("thread_id")
    return None if thread is None else digest_of("thread", str(thread))


def in_tool_call() -> bool:
    """Return whether this graph was started by another agent's tool, watched or not."""
    path = ensure_config().get("configurable", {}).get("checkpoint_ns", "")
    return tool_guard.is_inside_agent() or any(p.startswith("tools:") for p in path.split("|")[:-1])


class Sessions:
    """A source of sessions for one agent and the principal of the current run.

    Args:
        vault: The open vault.
        principal: A name, or a function that finds it in a run's config.
        agent: The agent name of the sessions.
    """

    def __init__(self, vault: Vault, principal: Principal, agent: str) -> None:
        self._vault, self._agent = vault, inputs.name(agent, "agent")
        self._principal = principal if callable(principal) else lambda _: principal

    def begin(self, id: str) -> Session:
        """Start a watched session with this id. A known one stays as exposed as it was."""
        return adapter_api.begin(self._vault, self._current_principal(), self._agent, id)

    def resume(self, id: str) -> Session:
        """Return the session with this id, to continue it."""
        return self._vault.session(self._current_principal(), agent=self._agent, id=id)

    def unwatched(self) -> Session:
        """Return the shared unwatched session, for calls outside any conversation."""
        return adapter_api.unwatched(self._vault, self._current_principal(), self._agent)

    def current(self) -> Session:
        """Return the session of the running tool call, or else the unwatched session.

        Only a tool call that the middleware let through is vouched for, not any other node.
        """
        vault, session = _CALLING.get() or (None, None)
        if session and vault is self._vault and session.principal == self._current_principal():
            return session
        return self.unwatched()

    def expose_thread(self) -> None:
        """Expose the running thread's session, if there is a thread.

        Text that any node has read may reach the model.
        """
        if thread := thread_session():
            adapter_api.expose(self.resume(thread))

    @contextmanager
    def calling(self, session: Session) -> Iterator[None]:
        """Make `session` the one that `current` returns within the `with` block."""
        token = _CALLING.set((self._vault, session))
        try:
            with tool_guard.inside_agent():
                yield
        finally:
            _CALLING.reset(token)

    def _current_principal(self) -> str:
        return self._vault.owner(self._principal(ensure_config())).principal
