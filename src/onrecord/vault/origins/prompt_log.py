"""Enters a prompt in a session's log of sources."""

from onrecord.model.limits import TEXT_BYTES
from onrecord.model.sessions import Prompt
from onrecord.policy.grounding.checksums import checksums_of
from onrecord.policy.grounding.prompt_parts import own_words
from onrecord.store.source_log import LogEntryKind, SourceLog


def log_prompt(log: SourceLog, whole: str, own: Prompt | None, *, pasted: bool) -> None:
    """Log the user's own words, pasted error text as local output, and the rest as outside."""
    said = own_words(own) if own else ""
    users = checksums_of(said)
    log.add(LogEntryKind.USER, users)
    if not pasted and (own is None or len(said.split()) == len(own.text.split())):
        return
    from onrecord.policy.grounding.evidence import third_party_checksums
    from onrecord.policy.grounding.prose import error_text

    if len(whole) > TEXT_BYTES:
        log.add(LogEntryKind.GAP)
    errors = error_text(whole := whole[:TEXT_BYTES])
    if errors:
        log.add(LogEntryKind.UNVOUCHED, third_party_checksums(errors))
    accounted = {*errors.splitlines(), *said.splitlines()}
    rest = "\n".join(
        line
        for line in whole.splitlines()
        if line.strip() not in accounted and line not in accounted
    )
    if others := third_party_checksums(rest) - users:
        log.add(LogEntryKind.OUTSIDE, others)
