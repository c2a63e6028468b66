"""Follows one conversation, and gives each part of a message the channel of its speaker."""

from collections.abc import Sequence
from datetime import datetime, timedelta

from onrecord.memory.accounts import Account
from onrecord.memory.messages import ChatMessage
from onrecord.memory.parts import MessagePart
from onrecord.model.queries import Selection
from onrecord.model.sessions import Prompt, SeenContent, SessionState
from onrecord.model.vocabulary import Basis, Source, Trust
from onrecord.policy.sessions.own_words import Conversation, Utterance
from onrecord.policy.write_screen import Channel, session_channel
from onrecord.vault.context import Context
from onrecord.vault.watch.session_watch import SessionWatch, read_heard, read_seen_content

UNVOUCHED = Channel(trust=Trust.REPORTED, basis=Basis.UNWATCHED)


class Dialogue:
    """A run's conversation, or the one that all of an account's messages without a run belong to.

    Only a watched one keeps anything between calls. In any other, nothing that the assistant says
    is vouched for.
    """

    def __init__(
        self, context: Context, account: Account, run_id: str | None, *, watched: bool
    ) -> None:
        self.author = account.author(_run(run_id))
        self._context = context
        self._sightings: list[SeenContent] = []
        self._watch = _open(context, account, _run(run_id)) if watched else None
        if self._watch and _was_shown_unvouched(context, account):
            self._watch.lower()

    def follow(self, message: ChatMessage) -> None:
        """Take note of the next message. Outside content exposes the conversation."""
        watch = self._watch
        if message.source.outside:
            if watch:
                watch.lower()
            seen = read_seen_content(message.text, message.source, None, self._excludes)
            (watch.sighted if watch else self._sightings.append)(seen)
        elif watch and message.source is Source.USER:
            watch.keep(read_heard(message.text, self._excludes, watch.lower)[0])

    def channel(self, part: MessagePart, at: datetime | None) -> Channel:
        """Return the channel through which a part of the latest message is written."""
        if part.stated:
            # No model stands between the user and the vault, so a stated expiry is kept.
            said = _Verbatim((), Utterance(text=part.text, from_long_prompt=part.long, at=at))
            return Channel(trust=Trust.TOLD, basis=Basis.USERS_WORDS, conversation=said)
        if part.source is not Source.AGENT:
            return Channel(trust=Trust.REPORTED, basis=Basis.UNSURE)
        unwatched = SessionState(watched=False, exposed=True, sightings=tuple(self._sightings))
        state = self._watch.state() if self._watch else unwatched
        channel = session_channel(state.replace(prompts=()), self.author.principal)
        return channel.replace(conversation=_Verbatim(state.prompts) if state.clean else None)

    def _excludes(self, text: str) -> bool:
        return self._context.settings().excludes(text)


def report_unvouched(context: Context, account: Account) -> None:
    """Record that a read showed a memory that nothing vouches for.

    A read does not say which conversation it is for, and any may repeat that memory. So each one
    that goes on today or tomorrow is exposed.
    """
    _open(context, account, _day(context.now())).lower()


def _was_shown_unvouched(context: Context, account: Account) -> bool:
    days = (account.author(_day(context.now() - timedelta(days=ago))) for ago in (0, 1))
    return any(SessionWatch(context, day.principal, str(day.session)).is_known() for day in days)


def _open(context: Context, account: Account, conversation: str) -> SessionWatch:
    """Return a conversation's watch. One that is unknown starts clean, unless it has written."""
    principal, session = account.principal, str(account.author(conversation).session)
    with context.store.reading(principal) as reader:
        state = SessionState(watched=True, exposed=bool(reader.find(Selection(session=session), 1)))
    context.store.activity.open_session(principal, session, state, context.now())
    return SessionWatch(context, principal, session)


def _run(run_id: str | None) -> str:
    return f"run {run_id or ''}"


def _day(moment: datetime) -> str:
    return f"day {moment.date()}"


class _Verbatim(Conversation):
    """A conversation in which a note keeps its text, and is the user's only if it is `stated`."""

    def __init__(self, prompts: Sequence[Prompt], stated: Utterance | None = None) -> None:
        super().__init__(prompts, "")
        self._stated = stated

    def said(self, note: str) -> Utterance | None:
        return self._stated and self._stated.replace(text=note)
