"""Tells a status claim ("not yet released") from a stable fact or preference.

A status claim says how something stands for now, so it goes out of date without being edited.
This is a guess from the wording: it may flag a record, and must never retire one.
"""

import re
from datetime import datetime, timedelta

from onrecord.language.sentences import split_sentences
from onrecord.policy.phrases import phrase

OLD_AFTER = timedelta(days=2)

_CODE = re.compile(r"```.*?```|~~~.*?~~~|`[^`\n]*`", re.DOTALL)
_EMPHASIS = re.compile(r"\*+")


def is_status_claim(text: str) -> bool:
    prose = _EMPHASIS.sub("", _CODE.sub("code", text))
    sentences = (" ".join(sentence.split()) for sentence in split_sentences(prose))
    return any(_claims(clause) for sentence in sentences for clause in sentence.split(";"))


def is_old_status_claim(text: str, at: datetime, now: datetime) -> bool:
    return now - at >= OLD_AFTER and is_status_claim(text)


def _claims(clause: str) -> bool:
    current = phrase("status_claims", "over").sub(" ", clause)
    status = phrase("status_claims", "status").search(current)
    # "If the build is broken, ..." is a rule, but "It is broken when ..." is a claim.
    return bool(status and not phrase("status_claims", "general").search(current[: status.start()]))
