"""Finds the record of the user's that a new statement of theirs changes."""

from onrecord.language.words import content_words
from onrecord.ledger.verified_records import load
from onrecord.model.queries import Candidate, Selection
from onrecord.model.results import Record
from onrecord.model.sessions import Author
from onrecord.model.vocabulary import Status, Trust
from onrecord.policy.updates.comparison import correction_of, facts_at_stake, update_of
from onrecord.store.interface import Reader
from onrecord.vault import rights

_MOST_COMPARED = 100


def changed_record(reader: Reader, author: Author, text: str, at: str) -> Record | None:
    """Return the latest record that a statement made at `at` would mark as outdated, or None."""
    told = Selection(
        statuses=(Status.ACTIVE,),
        trusts=(Trust.TOLD,),
        projects=author.projects,
        readable=rights.reach(reader, author).writable,
    )
    terms = sorted(content_words(text))
    ids = reader.about_files(terms, (), told, _MOST_COMPARED) if terms else []
    for record in sorted(load(reader, ids).values(), key=lambda r: r.at, reverse=True):
        old = Candidate.of(record)
        new = [old.replace(id="", text=text, at=at, serial=old.serial + 1, subject=None)]
        if correction_of(old, new) or update_of(old, facts_at_stake(old.text, None), new):
            return record
    return None
