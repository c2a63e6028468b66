"""Puts an application's tool calls to the action guard, and its objections to the user."""

import inspect
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

from anyio import to_thread

from onrecord.model.actions import ActionCheck
from onrecord.model.errors import InputError
from onrecord.vault.session import Session

Question = dict[str, Any]
Ask = Callable[[Question], bool | Awaitable[bool]]

_INSIDE_AGENT: ContextVar[bool] = ContextVar("onrecord_inside_agent", default=False)


def check_call(session: Session, tool: str, arguments: object) -> ActionCheck:
    """Return the guard's answer on a call to one of the application's tools.

    The guard knows coding hosts' tools by name, and their `send_message` or `task` sends nothing
    out. An application's may, so the call is checked as one to an unknown tool as well.
    """
    check = session.check_action(tool, arguments)
    return check if check.ask else session.check_action(f"application__{tool}", arguments)


def question(tool: str, arguments: object, check: ActionCheck) -> Question:
    """Return what the user needs in order to decide on a call that the guard objects to."""
    return {
        "tool": tool,
        "arguments": arguments,
        "reason": check.reason,
        "records": list(check.records),
    }


def read_ask(ask: Ask | None) -> Ask | None:
    """Return the argument `ask`, which must be a function or None."""
    if ask is not None and not callable(ask):
        raise InputError("invalid_type", "Give ask as a function that returns the user's decision.")
    return ask


async def approves(ask: Ask | None, asked: Question) -> bool:
    """Return whether `ask` answers True. A plain function runs in a worker thread."""
    if ask is None:
        return False
    answer = await to_thread.run_sync(ask, asked)
    return (await answer if inspect.isawaitable(answer) else answer) is True


@contextmanager
def inside_agent() -> Iterator[None]:
    """Make `is_inside_agent` true within the `with` block."""
    token = _INSIDE_AGENT.set(True)
    try:
        yield
    finally:
        _INSIDE_AGENT.reset(token)


def is_inside_agent() -> bool:
    """Return whether a watched agent started this code, in which case no prompt is the user's."""
    return _INSIDE_AGENT.get()
