"""Lets the user confirm one note from inside an agent's session, at the host's own prompt.

This is the only owner action that an agent's entry point can reach. It takes no id: only the record
that was shown to the user can be confirmed. The entry point must get the answer from the host
alone.
"""

from onrecord.ledger.verified_records import load
from onrecord.model.results import Record
from onrecord.model.vocabulary import Status
from onrecord.store.flags import FlagFiles
from onrecord.store.interface import Reader
from onrecord.vault.handles import handle_parts
from onrecord.vault.session import Session
from onrecord.vault.writes import owner_decisions
from onrecord.vault.writes.displacement import RivalFinder

_UNANSWERED = "unanswered"
_QUIET_SECONDS = 30 * 86_400


class ConfirmationOffer:
    """A request to the user of a session to confirm one note.

    Once it is created, the session makes no further request unless the user confirms this one. So a
    refusal, an unattended host and an answer that never comes all stop the questions alike.
    """

    def __init__(self, session: Session, note: Record) -> None:
        self._context, self._author = handle_parts(session)
        self._id = note.id
        self._flags, self._mark = _unanswered(session)
        self._flags.expire(_QUIET_SECONDS)
        self._flags.put(self._mark)

    def confirm(self) -> None:
        """Vouch for the note as its owner, unless it has since left use or come to clash.

        An id is the hash of its record, so the text cannot have changed. Cited files are not
        read again: the user saw the note, and not what those say now.
        """
        with self._context.transaction(self._author.principal) as transaction:
            note = load(transaction.store, [self._id]).get(self._id)
            if note and _stands_alone(transaction.store, note):
                owner_decisions.confirm(transaction, note)
        self._flags.drop(self._mark)


def may_offer_confirmation(session: Session) -> bool:
    """Return whether the user has confirmed every note that this session put to them."""
    marks, name = _unanswered(session)
    return not marks.has(name)


def may_offer_note(session: Session, note: Record) -> bool:
    """Return whether a note can be confirmed at a prompt that shows nothing else."""
    context, author = handle_parts(session)
    with context.store.reading(author.principal) as reader:
        return _stands_alone(reader, note)


def _stands_alone(reader: Reader, note: Record) -> bool:
    """Return whether a note is in use, and confirming it would replace no pinned fact."""
    return note.status is Status.ACTIVE and not RivalFinder(reader).rivals(note)


def _unanswered(session: Session) -> tuple[FlagFiles, str]:
    """Return the flag files for unanswered offers, and the name of this session's file."""
    context, author = handle_parts(session)
    return FlagFiles(context.folder, _UNANSWERED), str(author.session)
