"""Answers a local server's calls, first asking the user where an action needs an unvouched note.

The answer comes from the host in a part of the protocol that no model writes. Before revision
2026-07-28 it is the response to a request of the server's. Since then the server ends the call with
the question, and the host repeats the call with the answer and the state that it was given. That
state is a random name for what waits in this process, and is good once.
"""

import secrets
from contextlib import suppress
from typing import Any

import anyio
from anyio.to_thread import run_sync
from mcp.server.context import ServerRequestContext
from mcp.shared.exceptions import MCPError
from mcp.types.version import MODERN_PROTOCOL_VERSIONS

from mcp import types
from onrecord import OnrecordError, Session
from onrecord.hooks.mcp_session import SessionFinder
from onrecord.mcp.calls import McpCall
from onrecord.mcp.forms import is_confirmation
from onrecord.mcp.questions import UserQuestion, question_for
from onrecord.mcp.replies import Reply
from onrecord.model.value import Value

# Less than the minute after which Codex gives a call up.
ANSWER_SECONDS = 50.0

_MOST_WAITING = 32
_QUESTION = "note"
_FORMS = types.ClientCapabilities(
    elicitation=types.ElicitationCapability(form=types.FormElicitationCapability())
)


class _Waiting(Value):
    """A call that is waiting for the user's answer to a question."""

    call: McpCall
    session: Session  # its ticket has been used up
    question: UserQuestion


class Elicitor:
    """Runs a local server's tool calls, first asking the user to confirm a note if needed.

    The session `own` serves the calls that no hook has announced, and those never lead to a
    question.
    """

    def __init__(self, own: Session) -> None:
        self._sessions = SessionFinder(own)
        self._waiting: dict[str, _Waiting] = {}

    async def answer(
        self, call: McpCall, context: ServerRequestContext[Any], params: types.CallToolRequestParams
    ) -> Reply | types.InputRequiredResult:
        """Return the call's reply, or the question that the host must answer first."""
        waiting = self._waiting.pop(params.request_state or "", None)
        if waiting and _is_repeated(waiting.call, call):
            return await run_sync(_finish, waiting, (params.input_responses or {}).get(_QUESTION))
        can_ask = params.request_state is None and context.session.check_client_capability(_FORMS)
        begun = await run_sync(self._begin, call, can_ask)
        if isinstance(begun, Reply):
            return begun
        if context.session.protocol_version in MODERN_PROTOCOL_VERSIONS:
            return self._suspend(begun)
        return await run_sync(_finish, begun, await _ask_now(context, begun.question))

    def _begin(self, call: McpCall, can_ask: bool) -> Reply | _Waiting:
        """Run a call and return its reply, or return it as waiting if the user must be asked."""
        session, may_ask = self._sessions.for_call(call.tool, call.arguments, call.id)
        if can_ask and may_ask and (found := question_for(session, call.tool, call.arguments)):
            return _Waiting(call=call, session=session, question=found)
        return call.run(lambda *_: session)

    def _suspend(self, waiting: _Waiting) -> types.InputRequiredResult:
        """Store a waiting call under a random state, and return its question for the host."""
        if len(self._waiting) >= _MOST_WAITING:
            del self._waiting[next(iter(self._waiting))]
        state = secrets.token_urlsafe()
        self._waiting[state] = waiting
        request = types.ElicitRequest(params=waiting.question.form)
        return types.InputRequiredResult(input_requests={_QUESTION: request}, request_state=state)


def _is_repeated(first: McpCall, again: McpCall) -> bool:
    return (first.tool, first.arguments, first.id) == (again.tool, again.arguments, again.id)


async def _ask_now(context: ServerRequestContext[Any], question: UserQuestion) -> object:
    """Return the host's answer, or None if it gives no valid one in time."""
    form = question.form
    with anyio.move_on_after(ANSWER_SECONDS), suppress(MCPError, ValueError):
        return await context.session.elicit_form(
            form.message, form.requested_schema, context.request_id
        )
    return None


def _finish(waiting: _Waiting, answer: object) -> Reply:
    """Confirm the note if the user said yes, and then run the waiting call."""
    if is_confirmation(answer):
        # If confirming fails, the reply correctly says that the note is still withheld.
        with suppress(OnrecordError):
            waiting.question.offer.confirm()
    return waiting.call.run(lambda *_: waiting.session)
