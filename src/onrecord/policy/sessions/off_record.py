"""Recognises a user's request to keep what they say out of memory."""

import re
from enum import StrEnum

from onrecord.policy.phrases import occurs

# A person puts such a request before or after a paste, and not in the middle of it.
_EDGE_CHARACTERS = 2_000
_BARE_CHARACTERS = 8
# Our plugin's commands, whose turns would only save again what is to be seen or forgotten.
_OUR_COMMAND = r"\s*/(?:onrecord:\w+|forget)(?:\s|$)"
_CODE = re.compile(r"(?s)```.*?```|`[^`\n]*`")
_CLAUSE_END = re.compile(r"[.!?,;:]+(?:\s|$)|[\n()\[\]—–。！？，、；：（）]|\s-+\s")


class OffRecordRequest(StrEnum):
    """What a user asks for: how much to keep out of memory, or to resume recording."""

    TURN = "turn"  # keep this turn out
    NEXT = "next"  # and the one after it, as the prompt has nothing but the request
    SESSION = "session"  # and every later one of the session
    RESUME = "resume"  # go back on the record


def is_off_the_record(prompt: str) -> bool:
    """Return whether a prompt, as it was typed, asks that its turn be kept out of memory."""
    return read_request(prompt) not in (None, OffRecordRequest.RESUME)


def read_request(prompt: str) -> OffRecordRequest | None:
    """Return what a prompt asks about being remembered, if anything.

    A request inside a paste counts as well: nothing marks the end of some pastes, and a turn that
    is lost costs less than one that is kept against the user's wish.
    """
    if len(prompt) > 2 * _EDGE_CHARACTERS:
        prompt = f"{prompt[:_EDGE_CHARACTERS]}\n{prompt[-_EDGE_CHARACTERS:]}"
    text = _CODE.sub("code", prompt).replace("’", "'")
    clauses = [" ".join(clause.split()) for clause in _CLAUSE_END.split(text)]
    likely = (clause for clause in clauses if not clause.isascii() or _says("hint", clause))
    if asking := [c for c in likely if _says("request", c) and not _says("mention", c)]:
        if any(_says("whole_session", clause) for clause in asking):
            return OffRecordRequest.SESSION
        others = "".join(clause for clause in clauses if clause not in asking)
        is_bare = len(others) <= _BARE_CHARACTERS and any(_says("opening", c) for c in asking)
        return OffRecordRequest.NEXT if is_bare else OffRecordRequest.TURN
    if re.match(_OUR_COMMAND, prompt):
        return OffRecordRequest.TURN
    return OffRecordRequest.RESUME if any(_says("resume", clause) for clause in clauses) else None


def _says(name: str, clause: str) -> bool:
    return occurs("off_record", name, clause)
