"""Turns a path of labels, such as a namespace and key, into a record's subject and back."""

import re
import unicodedata
from urllib.parse import quote, unquote

from onrecord.model.results import Record

# The text of the record that takes the place of a deleted one until the owner forgets both.
DELETED = "(deleted)"


def subject_for(place: tuple[str, ...]) -> str:
    """Return the record subject for a path of labels.

    It has the form of a path, since only such subjects are compared case-sensitively.
    """
    return f"/{'/'.join(map(_escaped, place))}/"


def _escaped(label: str) -> str:
    """Percent-encode what subject normalisation would alter or read as a separator."""
    if not unicodedata.is_normalized("NFC", label):
        return quote(label, safe="")
    return re.sub(r"[%/\s]", lambda sign: quote(sign[0], safe=""), label)


def place_of(record: Record) -> tuple[str, ...]:
    """Return the labels in a record's subject, or () if `subject_for` did not make it."""
    place = tuple(map(unquote, (record.subject or "").split("/")[1:-1]))
    return place if place and subject_for(place) == record.subject else ()
