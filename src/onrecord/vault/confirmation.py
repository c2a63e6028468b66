"""Lets the user confirm one note from inside an agent's session, at the host's own prompt.

This is the only act of the owner's that an agent's door can reach. It takes no id: all that can be
confirmed is the record that was put to the user. The door must get the answer from the host alone.
"""

from onrecord.ledger.verified_records import load
from onrecord.model.results import Record
from onrecord.model.vocabulary import Status
from onrecord.store.flags import FlagFiles
from onrecord.vault.handles import behind_either
from onrecord.vault.session import Session
from onrecord.vault.writes import owner_decisions

_UNANSWERED = "unanswered"
_QUIET_SECONDS = 30 * 86_400


class ConfirmationOffer:
    """One note that has been put to the user of a session.

    From then on the session asks nothing more, unless the user confirms it. So a refusal, a host
    with nobody at it, and an answer that never comes all end the questions alike.
    """

    def __init__(self, session: Session, note: Record) -> None:
        self._context, self._author = behind_either(session)
        self._id = note.id
        self._marks, self._mark = _unanswered(session)
        self._marks.expire(_QUIET_SECONDS)
        self._marks.put(self._mark)

    def confirm(self) -> None:
        """Vouch for the note as its owner, unless it has left use since it was shown.

        An id is the hash of its record, so the text cannot have changed. Cited files are not
        read again: the user saw the note, and not what those say now.
        """
        with self._context.transaction(self._author.principal) as transaction:
            note = load(transaction.store, [self._id]).get(self._id)
            if note and note.status is Status.ACTIVE:
                owner_decisions.confirm(transaction, note)
        self._marks.drop(self._mark)


def takes_offers(session: Session) -> bool:
    """Return whether the user has confirmed every note that this session put to them."""
    marks, name = _unanswered(session)
    return not marks.has(name)


def _unanswered(session: Session) -> tuple[FlagFiles, str]:
    context, author = behind_either(session)
    return FlagFiles(context.folder, _UNANSWERED), str(author.session)
