"""Recognizes bundle and share files, even damaged ones, so none is imported as notes."""

import os
import re
from contextlib import suppress

_FIRST_BYTES = 4_096
_OPENING = re.compile(
    rb"""\W*\{(?:\s*"(?:record|attestation)"\s*:\s*[{n]  # a record's line: the header is gone
    |[^{]*?(?:\{[^{]*?)?"universal-memory-(?:bundle|share|record)/)
    |[^\n]*(?:hash_profile|"header")[^\n]*\n\{"(?:record|attestation)  # the header is damaged""",
    re.VERBOSE,
)


def is_bundle(path: str | os.PathLike[str]) -> bool:
    """Return whether the file starts like a bundle or share. False if it is unreadable."""
    with suppress(OSError, ValueError):
        if os.path.isfile(path):
            with open(path, "rb") as file:
                # Without its NULs, the start of a file in UTF-16 or UTF-32 reads as ASCII.
                return _OPENING.match(file.read(_FIRST_BYTES).replace(b"\0", b"")) is not None
    return False
