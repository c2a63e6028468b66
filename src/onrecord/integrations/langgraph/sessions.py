"""Which session a call inside a graph belongs to."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from langchain_core.runnables import RunnableConfig, ensure_config

from onrecord.model import inputs
from onrecord.model.digests import name_for
from onrecord.vault import adapter_api
from onrecord.vault.session import Session
from onrecord.vault.vault import Vault

Principal = str | Callable[[RunnableConfig], str]

_CALLING: ContextVar[tuple[Vault, Session] | None] = ContextVar("onrecord_calling", default=None)


def thread_session() -> str | None:
    """The id of the running thread's session. The thread's own id is never stored."""
    thread = ensure_config().get("configurable", {}).get("thread_id")
    return None if thread is None else name_for("thread", str(thread))


def in_tool_call() -> bool:
    """Whether this graph was started by another agent's tool, watched or not."""
    path = ensure_config().get("configurable", {}).get("checkpoint_ns", "")
    return _CALLING.get() is not None or any(p.startswith("tools:") for p in path.split("|")[:-1])


class Sessions:
    def __init__(self, vault: Vault, principal: Principal, agent: str) -> None:
        self._vault, self._agent = vault, inputs.name(agent, "agent")
        self._principal = principal if callable(principal) else lambda _: principal

    def begin(self, id: str) -> Session:
        return adapter_api.begin(self._vault, self._whose(), self._agent, id)

    def resume(self, id: str) -> Session:
        return self._vault.session(self._whose(), agent=self._agent, id=id)

    def unwatched(self) -> Session:
        return adapter_api.unwatched(self._vault, self._whose(), self._agent)

    def current(self) -> Session:
        """Only a tool call that the middleware let through is vouched for, not any other node."""
        vault, session = _CALLING.get() or (None, None)
        if session and vault is self._vault and session.principal == self._whose():
            return session
        return self.unwatched()

    def expose_thread(self) -> None:
        """Whichever node has read a text, it may reach the model."""
        if thread := thread_session():
            adapter_api.expose(self.resume(thread))

    @contextmanager
    def calling(self, session: Session) -> Iterator[None]:
        token = _CALLING.set((self._vault, session))
        try:
            yield
        finally:
            _CALLING.reset(token)

    def _whose(self) -> str:
        return self._vault.owner(self._principal(ensure_config())).principal
