"""Reads a hook's payload within a bound, and outlines one that cannot be parsed.

A host writes its own fields before or after a call's arguments. So even the two ends of a payload
that is too large or too deeply nested say which session it is from, and whether a call is waiting.
"""

import re
from collections.abc import Iterator
from typing import BinaryIO

from onrecord.hosts.payloads import Payload, decoded

LARGEST_PAYLOAD = 32 << 20

_END_BYTES = 1 << 16
_EVENT = "hook_event_name"
# Within a JSON string every quote is escaped, so no text can pass for a field.
_FIELD = r'"(\w{1,40})"\s*:\s*("(?:[^"\\]|\\.){0,4096}")'


def read_payload(stream: BinaryIO) -> bytes:
    """Return all of a stream, or if it is too large its two ends, which then are not JSON."""
    data = stream.read(LARGEST_PAYLOAD + 1)
    if len(data) <= LARGEST_PAYLOAD:
        return data
    end = data[-_END_BYTES:]
    while more := stream.read(_END_BYTES):
        end = (end + more)[-_END_BYTES:]
    return data[:_END_BYTES] + b"\0" + end


def outlines(data: bytes) -> Iterator[Payload]:
    """Yield the short text fields at a payload's ends, once for each event that they name.

    There can be several, since a call's arguments may have a field of that name too.
    """
    ends = (data[:_END_BYTES], data[-_END_BYTES:])
    fields = [field for end in ends for field in re.findall(_FIELD, end.decode(errors="replace"))]
    first = {name: decoded(value) for name, value in reversed(fields)}
    for event in dict.fromkeys(value for name, value in fields if name == _EVENT):
        yield first | {_EVENT: decoded(event)}
