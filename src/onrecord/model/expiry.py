"""When a record stops holding: the expiry that its writer stated, and how any expiry is worded."""

import json
from collections.abc import Mapping
from datetime import UTC, datetime, time
from typing import Protocol

from onrecord.model import inputs
from onrecord.model.canonical import MALFORMED, timestamp
from onrecord.model.display import day, minute
from onrecord.model.errors import InputError

EXPIRES = "expires"  # the attachment's name
NEVER = "never"
# The value of a confirmation that says that an expired record holds all the same.
STILL_HOLDS = "still_holds"
END_OF_DAY = time(23, 59, 59)

# Words such as "tomorrow", each with the day or the days that it means.
Dates = tuple[tuple[str, str], ...]


class Timed(Protocol):
    """A record, hit or outcome, as far as time goes."""

    @property
    def expires_at(self) -> datetime | None:
        """The last moment at which it holds."""

    @property
    def dates(self) -> Dates:
        """The days that its relative times mean."""


def expiry_attachment(given: object) -> dict[str, str]:
    """Validate a writer's `expires`, and return it as an entry of `Content.attachments`, if any."""
    if isinstance(given, str) and given.strip().lower() == NEVER:
        return {EXPIRES: json.dumps(NEVER)}
    try:
        moment = inputs.moment(given, "expires", time_of_day=END_OF_DAY)
    except InputError as error:
        raise InputError(error.code, f"{error.message[:-1]}, or as {NEVER}.") from None
    return {EXPIRES: json.dumps(timestamp(moment))} if moment else {}


def stated_expiry(attachments: Mapping[str, str]) -> str | None:
    """Return the expiry that a writer stated, as a timestamp or `NEVER`, or None if none did."""
    if EXPIRES not in attachments:
        return None
    try:
        stated = json.loads(attachments[EXPIRES])
    except MALFORMED:
        return None
    return str(stated) if is_stated_expiry(stated) else None


def is_stated_expiry(value: object) -> bool:
    """Return whether a value is an expiry in just the form in which it is stored."""
    try:
        return expiry_attachment(value) == {EXPIRES: json.dumps(value)}
    except (*MALFORMED, InputError):
        return False


def has_expired(timed: Timed, now: datetime) -> bool:
    """Return whether the expiry, if there is one, has passed."""
    return timed.expires_at is not None and timed.expires_at < now.replace(microsecond=0)


def expiry_text(moment: datetime) -> str:
    """Return an expiry in local time: its day if it is that day's end, or else its minute."""
    return day(moment) if moment.astimezone().time() == END_OF_DAY else minute(moment)


def why_expired(expires_at: datetime) -> str:
    """Return the reason for which an expired record is stale."""
    return f"it expired on {expiry_text(expires_at)}"


def time_labels(timed: Timed, stale_because: str | None = None) -> list[str]:
    """Return labels such as `"tomorrow" is 2027-01-16` and `expires 2027-01-16`.

    They are safe to show to any session, since a time's words come from a fixed vocabulary.

    Args:
        stale_because: A reason that is shown too. The expiry is left out if this gives it.
    """
    labels = [f'"{words}" is {days}' for words, days in timed.dates]
    if timed.expires_at and stale_because != why_expired(timed.expires_at):
        verb = "expired" if has_expired(timed, datetime.now(UTC)) else "expires"
        labels.append(f"{verb} {expiry_text(timed.expires_at)}")
    return labels
