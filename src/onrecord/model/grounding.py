"""The write gate's verdict on which sentences of a `reported` record may be shown unasked.

It is stored as an attachment. So the record's digest covers it, `forget` erases it, and sync and
backups carry it. A record without the attachment is not grounded.
"""

import json
from collections.abc import Mapping, Sequence

from onrecord.model.canonical import MALFORMED, canonical
from onrecord.model.digests import digest_of
from onrecord.model.value import Value

GROUNDED = "grounded"  # the attachment of a record with at least one grounded sentence
UNGROUNDED = "ungrounded"  # of one that was judged and has none
FILES = "files"  # the codes of the files that a record is about
FAILURE = "failure"  # the codes of the failure that a journal entry's turn fixed

_FILE_CODE_DIGITS = 12


class Grounding(Value):
    """The verdict on which sentences of an unvouched record are grounded.

    Grounded sentences may be shown to an agent that did not ask for them.

    Attributes:
        grounded: Whether every sentence is grounded.
        sentences: How many sentences are grounded.
        left_out: How many sentences are not.
        cause: Why the first ungrounded sentence failed, in words that name the value or call.
    """

    grounded: bool
    sentences: int = 0
    left_out: int = 0
    cause: str | None = None
    _spans: tuple[tuple[int, int], ...] = ()  # where the grounded ones stand in the text

    def shown_text(self, text: str) -> str:
        """Return the grounded sentences of a record, with "[…]" at each gap between them.

        Args:
            text: The text of the record that this verdict is on.
        """
        if self.grounded:
            return text
        return " […] ".join(text[start:end] for start, end in self._spans)

    def as_attachment(self) -> dict[str, str]:
        """Return the verdict as one entry of `Content.attachments`."""
        fields = {"sentences": self.sentences, "left_out": self.left_out, "cause": self.cause}
        name = GROUNDED if self.sentences else UNGROUNDED
        return {name: canonical(fields | {"spans": self._spans})}


def not_grounded(cause: str) -> Grounding:
    """Return the verdict on a record of which no sentence may be shown unasked."""
    return Grounding(grounded=False, cause=cause)


def read_grounding(attachments: Mapping[str, str]) -> Grounding | None:
    """Return the verdict that a record was stored with, or None if it has no readable one."""
    try:
        fields = json.loads(attachments.get(GROUNDED) or attachments[UNGROUNDED])
        spans = tuple((int(start), int(end)) for start, end in fields["spans"])
        return Grounding(
            grounded=bool(spans) and not fields["left_out"],
            sentences=int(fields["sentences"]),
            left_out=int(fields["left_out"]),
            cause=fields["cause"] and str(fields["cause"]),
            _spans=spans,
        )
    except MALFORMED:
        return None


def file_code(path: str) -> str:
    """Return the code of a path, which is given from the workspace's top with forward slashes."""
    return digest_of("file", path)[:_FILE_CODE_DIGITS]


def files_attachment(codes: Sequence[str]) -> dict[str, str]:
    """Return the entry of `Content.attachments` that ties a record to the files of these codes."""
    return {FILES: canonical(sorted(codes))} if codes else {}


def without_verdict(attachments: Mapping[str, str]) -> dict[str, str]:
    """Return the attachments without the grounding verdict."""
    return {name: data for name, data in attachments.items() if name not in (GROUNDED, UNGROUNDED)}
