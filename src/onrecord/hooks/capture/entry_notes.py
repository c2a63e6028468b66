"""Turns a journal entry into a note that the write gate has no reason to hold for review.

Sentences that would not be shown unasked, or that would be taken for a directive, are left out. The
gate still judges what remains.
"""

from collections.abc import Callable, Iterable, Mapping
from datetime import datetime

from onrecord.language.words import content_words
from onrecord.ledger.transaction import new_salt
from onrecord.model.citations import ATTACHMENT as CITES
from onrecord.model.grounding import file_code, files_attachment
from onrecord.model.journal import JournalEntry
from onrecord.model.notes import Note, read_note
from onrecord.model.vocabulary import Kind
from onrecord.policy.directives.detector import find_steering
from onrecord.policy.write_screen import ALWAYS_QUARANTINED, Channel, steering_in

_QUOTED_SHARE = 0.5


def entry_note(
    entry: JournalEntry,
    channel: Channel,
    at: datetime,
    *,
    thread: str | None = None,
    cites: str = "",
    statements: Mapping[str, str] | None = None,
) -> Note | None:
    """Return the note for an entry, or None if nothing of its reply can be kept.

    Args:
        channel: The channel that the note will be written through.
        cites: Encoded citations of the files that the turn edited.
        statements: The text of each record that was captured from the same prompt, by its id. The
            note is derived from those that it repeats, so that it is forgotten with them.
    """
    statements = statements or {}
    if not (kept := _admissible(without_rules(entry, statements.values()), channel)):
        return None
    parents = [i for i, text in statements.items() if _repeats(kept.text, text)]
    note = _as_note(kept.text).replace(at=at, derived_from=tuple(parents))
    attachments = files_attachment(list(map(file_code, kept.files)))
    if cites:
        attachments[CITES] = cites
    if kept.failure:
        from onrecord.policy.journal.signatures import failure_attachment

        attachments |= failure_attachment(kept.failure, new_salt())
    return note.replace(content=note.content.replace(thread=thread, attachments=attachments))


def without_rules(entry: JournalEntry, rules: Iterable[str]) -> JournalEntry:
    """Return the entry without its prompt, if the prompt repeats one of these rules."""
    return entry.replace(asked="") if any(_repeats(entry.asked, rule) for rule in rules) else entry


def _admissible(entry: JournalEntry, channel: Channel) -> JournalEntry | None:
    """Return the entry without its ungrounded or directive parts, or None if no reply is left."""

    def is_grounded(text: str) -> bool:
        judgement = channel.judge(_as_note(text)) if channel.judge else None
        if judgement is None:
            return True
        return not judgement.laundered if channel.trust.vouched else judgement.grounding.grounded

    def is_harmless(text: str) -> bool:
        return not find_steering(text)

    def would_be_held(text: str) -> bool:
        if not (kinds := steering_in(text)) or not kinds.isdisjoint(ALWAYS_QUARANTINED):
            return bool(kinds)
        judgement = channel.judge(_as_note(text)) if channel.judge else None
        is_how_to = judgement and judgement.grounding.grounded and judgement.about_project
        return not (channel.trust.vouched or is_how_to)

    if not is_grounded(entry.text):
        entry = _filtered(entry, is_grounded)
    if entry.said and steering_in(entry.text):
        entry = _filtered(entry, is_harmless)
        # Sentences can be a directive together, though none of them is one alone.
        fewer = (entry, entry.replace(asked="", edited=""))
        return next((each for each in fewer if each.said and not would_be_held(each.text)), None)
    return entry if entry.said else None


def _filtered(entry: JournalEntry, passes: Callable[[str], bool]) -> JournalEntry:
    """Return the entry with only the parts and sentences that pass a test."""
    from onrecord.policy.grounding.verdict import filter_sentences

    asked, edited = (part if part and passes(part) else "" for part in (entry.asked, entry.edited))
    return entry.replace(asked=asked, said=filter_sentences(passes, entry.said), edited=edited)


def _repeats(text: str, statement: str) -> bool:
    """Return whether a text has at least half of a statement's content words."""
    words = content_words(statement)
    return bool(words) and len(words & content_words(text)) >= _QUOTED_SHARE * len(words)


def _as_note(text: str) -> Note:
    return read_note({"text": text, "kind": Kind.EPISODE})
