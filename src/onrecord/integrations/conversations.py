"""Watches a conversation through what its model is sent, in terms that suit any framework.

A model can be swayed only by its input, so that is reported before each request. It fails closed:
whatever is not the turn's prompt, the watched model's own reply or a trusted tool's result is
outside content. That covers errors, edited history and text that other code adds.
"""

import os
import threading
from collections import OrderedDict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from enum import StrEnum

from onrecord.integrations import tool_guard
from onrecord.integrations.briefing import briefing_for
from onrecord.model import inputs
from onrecord.model.actions import ActionCheck
from onrecord.model.digests import digest_of
from onrecord.model.errors import InputError
from onrecord.model.value import Value
from onrecord.model.vocabulary import Source
from onrecord.vault import adapter_api
from onrecord.vault.handles import handle_parts, watch_of
from onrecord.vault.origins.recorder import record_prompts
from onrecord.vault.session import Session
from onrecord.vault.vault import Vault

_MOST_CONVERSATIONS = 2_000


class Speaker(StrEnum):
    """Whom a part of a model's input claims to be from."""

    USER = "user"
    MODEL = "model"
    TOOL = "tool"
    PROVIDER = "provider"  # a tool that the model's provider ran
    OTHER = "other"


_SOURCES = {Speaker.TOOL: Source.TOOL, Speaker.PROVIDER: Source.WEB}


class ModelInput(Value):
    """One part of what a model is sent, other than the application's instructions."""

    speaker: Speaker
    text: str
    call: str = ""  # for a tool's result, what identifies its call
    opaque: bool = False  # it also has content that is not text, such as an image

    def digest(self) -> str:
        """Return what the part is known by when it is sent again."""
        return digest_of(self.speaker, self.text, self.call, str(self.opaque))


def text_in(value: object) -> str:
    """Return every key and value in some JSON data, one to a line and without escapes."""
    return "\n".join(_leaves(value))


def _leaves(value: object) -> Iterator[str]:
    pending = [value]
    while pending:
        item = pending.pop()
        if isinstance(item, Mapping):
            pending += reversed([part for pair in item.items() for part in pair])
        elif isinstance(item, list | tuple):
            pending += reversed(item)
        elif item is not None:
            yield str(item)


class WatchedConversation:
    """A watched session, with digests of what has been reported to it.

    The digests are kept in memory only, so that `forget` has nothing more to reach. In another
    process the conversation's history is therefore outside content.
    """

    def __init__(self, session: Session, trusted_tools: Iterable[str]) -> None:
        self.session = session
        self._trusted = frozenset(trusted_tools)
        self._known: set[str] = set()
        self._calls: dict[str, tuple[str, bool]] = {}  # each pending result's tool, and its trust

    def report(self, parts: Sequence[ModelInput], *, opens_turn: bool) -> str | None:
        """Report what is new in a request, and return the user's prompt if it ends with one.

        Args:
            opens_turn: It is the first request of a run that the application itself started.
        """
        is_prompt = opens_turn and bool(parts) and parts[-1].speaker is Speaker.USER
        for part in parts[:-1] if is_prompt else parts:
            if not self.knows(part):
                self._see(part)
        self._calls.clear()
        if not is_prompt:
            return None
        self._hear(parts[-1])
        return parts[-1].text

    def replied(self, parts: Iterable[ModelInput]) -> None:
        """Take note of the model's reply, and report what its provider fetched for it."""
        for part in parts:
            if part.speaker is Speaker.MODEL:
                self.accept(part)
            elif not self.knows(part):
                self._see(part)

    def accept(self, part: ModelInput) -> None:
        """Let a part into later requests without reporting it."""
        self._known.add(part.digest())

    def knows(self, part: ModelInput) -> bool:
        """Return whether a part has been reported, or was the model's own reply."""
        return part.digest() in self._known

    def briefing(self, prompt: str) -> str:
        """Return the memory to give the model with this prompt, or ""."""
        return briefing_for(self.session, prompt)

    def check(self, tool: str, arguments: object) -> ActionCheck:
        """Return the action guard's answer on a call."""
        return tool_guard.check_call(self.session, tool, arguments)

    def expect(self, call: str, tool: str, *, own: bool = False) -> None:
        """Note which tool a result in the next request will be from.

        Args:
            own: The result is a memory tool's or the guard's refusal, whatever `tool` is.
        """
        # Some models give several calls one id, and the untrusted one must count.
        if self._calls.get(call, ("", True))[1]:
            self._calls[call] = (tool, own or tool in self._trusted)

    def _hear(self, prompt: ModelInput) -> None:
        if prompt.opaque:
            adapter_api.expose(self.session)
        self.session.heard(prompt.text)
        record_prompts(*handle_parts(self.session), watch_of(self.session).state().prompts)
        self.accept(prompt)

    def _see(self, part: ModelInput) -> None:
        tool, trusted = self._calls.get(part.call, (None, False))
        if not trusted:
            if part.opaque:
                adapter_api.expose(self.session)
            self.session.saw(part.text, source=_SOURCES.get(part.speaker, Source.PEER), origin=tool)
        self.accept(part)


class WatchedConversations:
    """One agent's most recent conversations.

    Raises:
        InputError: An argument is invalid.
    """

    def __init__(self, vault: Vault, agent: str, trusted_tools: Iterable[str]) -> None:
        if not isinstance(vault, Vault):
            raise InputError("invalid_type", "Give the vault that `Vault.open` returned.")
        self.vault, self._agent = vault, inputs.name(agent, "agent")
        self._trusted = inputs.strings(trusted_tools, "trusted_tools")
        self._recent: OrderedDict[tuple[str, str], WatchedConversation] = OrderedDict()
        self._lock = threading.Lock()

    def open(self, principal: str, id: str | None) -> WatchedConversation:
        """Return the principal's conversation with this id, or a new one if `id` is None.

        The session's id is a hash, so the application's own is never stored.
        """
        principal = self.vault.owner(principal).principal
        name = os.urandom(16).hex() if id is None else digest_of(inputs.text(id, "conversation"))
        session = adapter_api.begin(self.vault, principal, self._agent, name)
        conversation = WatchedConversation(session, self._trusted)
        if id is None:
            return conversation
        with self._lock:
            conversation = self._recent.pop((principal, name), conversation)
            self._recent[principal, name] = conversation
            if len(self._recent) > _MOST_CONVERSATIONS:
                self._recent.popitem(last=False)
        return conversation

    def unwatched(self, principal: str) -> Session:
        """Return the session for a memory tool that is called outside any watched run."""
        return adapter_api.unwatched(self.vault, principal, self._agent)
