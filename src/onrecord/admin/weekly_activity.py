"""Counts what memory did in the last seven days, for `status` and the console's overview."""

from datetime import datetime, timedelta

from onrecord.hooks.turn_state import TurnState, objected_sessions, trial_sessions
from onrecord.model.queries import Selection
from onrecord.model.value import Value
from onrecord.model.vocabulary import Status
from onrecord.vault.context import Context
from onrecord.vault.handles import context_of
from onrecord.vault.owner import Owner

_WEEK = timedelta(days=7)


class WeeklyActivity(Value):
    """What memory did since a moment. Sessions and calls are those that this vault logged."""

    since: datetime
    sessions_helped: int  # those in which an agent was given a record, asked for or not
    learned: int  # the records in use that are dated since then
    calls_stopped: int  # refused, or put to the user first


def weekly_activity(owner: Owner) -> WeeklyActivity:
    """Return the counts for the seven days up to now, without loading any record."""
    context, principal = context_of(owner), owner.principal
    now = context.now()
    since = now - _WEEK
    with context.store.reading(principal) as reader:
        learned = reader.count(Selection(statuses=(Status.ACTIVE,), since=since, until=now))
    helped, stopped = context.store.activity.usage(principal, since)
    return WeeklyActivity(
        since=since,
        sessions_helped=len(helped - trial_sessions(context.folder)),
        learned=learned,
        calls_stopped=stopped + _objections(context, principal, since),
    )


def _objections(context: Context, principal: str, since: datetime) -> int:
    """Count the calls that were stopped for acting as the owner or touching the vault."""
    return sum(
        at >= since.timestamp()
        for session in objected_sessions(context.folder)
        # These files are named by the session alone, which must be known as this principal's.
        if context.store.activity.session(principal, session, context.now())
        for at in TurnState(context.folder, session).objections()
    )
