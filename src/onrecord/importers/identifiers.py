"""Takes other tools' account and session identifiers out of what is about to be stored."""

import re

_MARK = "[id]"
_UUID = r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}"
_ANY = re.compile(_UUID, re.IGNORECASE)
# In a text only the labelled ones go: any other UUID may be the very thing to remember.
_LABELLED = re.compile(
    rf"((?:session|thread|conversation|account|user)[_ -]?(?:id|uuid)?\W{{1,5}}"
    rf"|rollout-[\dT-]{{20}}){_UUID}|{_UUID}(?=\.jsonl\b)",
    re.IGNORECASE,
)


def from_text(text: str) -> str:
    return _LABELLED.sub(lambda match: (match[1] or "") + _MARK, text)


def from_path(path: str) -> str:
    """An export's folder is often named after the account."""
    return _ANY.sub(_MARK, path)
