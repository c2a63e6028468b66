"""The `status` command: what memory did this week, and what it holds."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

import click

from onrecord import Status, Summary, Trust
from onrecord.admin import wording
from onrecord.admin.weekly_activity import WeeklyActivity, weekly_activity
from onrecord.cli.options import json_option, open_owner
from onrecord.cli.output import from_home, print_fields, print_json
from onrecord.model.display import counted, minute
from onrecord.model.hooks import DEFAULT_PRINCIPAL

if TYPE_CHECKING:
    from onrecord.sync.overview import SyncOverview

_CATCH_UP = "found by their words until recalls or `onrecord model fetch` index them"
_ERASING = "not finished, as a file is still in use; each use of onrecord tries again"


@click.command()
@json_option
def status(as_json: bool) -> None:
    """See what memory did this week, and what it holds.

    The week is the last seven days. A session was helped if its agent was given at least one
    record. A thing learned is a record in use that is dated in the week. A call was stopped if
    onrecord refused an agent's tool call, or had you asked first.
    """
    from onrecord.sync.overview import overview

    owner = open_owner()
    summary, week, sync = owner.summary(), weekly_activity(owner), overview(owner)
    if as_json:
        print_json({**summary.as_dict(), "sync": sync, "week": week})
        return
    by_trust = [
        f"{summary.by_trust[trust]:,} {trust}: {wording.TRUST[trust]}"
        for trust in Trust
        if summary.by_trust.get(trust)
    ]
    unused = [(Status(name), n) for name, n in summary.by_status.items() if name != Status.ACTIVE]
    print_fields(
        [
            ("This week", describe_week(week)),
            ("Kept in", summary.location),
            ("Whose", summary.principal if summary.principal != DEFAULT_PRINCIPAL else None),
            ("In use", "\n".join([counted(summary.records, "record"), *by_trust])),
            ("By pack", _tally(summary.by_pack.items())),
            ("Not in use", _tally((wording.status(state), n) for state, n in unused)),
            ("Learning", describe_capture(summary) + _capture_advice(summary)),
            ("Off in", ", ".join(map(from_home, summary.off_in))),
            ("Search", describe_search(summary) + _search_advice(summary)),
            ("To index", f"{summary.unembedded:,}; {_CATCH_UP}" if summary.unembedded else None),
            (
                "Review",
                describe_review(summary) + "; run `onrecord review`" * bool(summary.pending),
            ),
            ("Sync", describe_sync(sync) if sync else None),
            ("Forgetting", _ERASING if summary.erasure_pending else None),
        ]
    )


def describe_week(week: WeeklyActivity) -> str:
    """Return the week's three counts on one line."""
    return (
        f"{counted(week.sessions_helped, 'session')} helped, "
        f"{counted(week.learned, 'thing')} learned, {counted(week.calls_stopped, 'call')} stopped"
    )


def describe_capture(summary: Summary) -> str:
    """Return whether capture is on, and what that means."""
    if summary.capture:
        return "on: your rules, and what each turn found or changed, are kept"
    return "off: only what you or an agent save on purpose is kept"


def describe_search(summary: Summary) -> str:
    """Return what a search goes by."""
    return f"by words and meaning ({summary.model})" if summary.model else "by words alone"


def describe_review(summary: Summary) -> str:
    """Return how much waits for the owner."""
    return f"{summary.pending:,} waiting for you" if summary.pending else "nothing waiting"


def describe_sync(sync: "SyncOverview") -> str:
    """Return whether sync works, and when it last ran."""
    if sync.faults:
        return f"not working. {' '.join(sync.faults)}"
    last_run = f"last run {minute(sync.last_run)}" if sync.last_run else "not run yet"
    silent = f"; nothing lately from {counted(sync.silent_devices, 'device')}"
    notes = silent * bool(sync.silent_devices) if sync.paired else "; no other device is paired"
    return f"{'automatic' if sync.automatic else 'on request'}, {last_run}{notes}"


def _capture_advice(summary: Summary) -> str:
    return "" if summary.capture else "; `onrecord settings capture on` turns it on"


def _search_advice(summary: Summary) -> str:
    return "" if summary.model else "; `onrecord model fetch` adds meaning"


def _tally(counts: Iterable[tuple[str, int]]) -> str:
    return ", ".join(f"{count:,} {name}" for name, count in counts if count)


COMMANDS: tuple[click.Command, ...] = (status,)
