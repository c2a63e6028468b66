"""Keeps the notices at the start of a session from nagging. What was last said is kept as marks."""

from contextlib import suppress

from onrecord.model.digests import name_for
from onrecord.model.errors import StoreError
from onrecord.model.queries import Selection
from onrecord.store.interface import Reader
from onrecord.store.marks import Marks

_MOST_IGNORED = 3
_QUIET_SECONDS = 7 * 86_400


class Notices:
    """Each method says whether a notice is due and, if it is, takes it as given."""

    def __init__(self, vault_folder: str, principal: str) -> None:
        self._marks = Marks(vault_folder, "notices")
        self._review = name_for(principal, "review")
        self._confirm = name_for(principal, "confirm")

    def about_review(self, newest: list[str]) -> bool:
        """Something new in the queue is announced at once, and the same queue once a week."""
        queue = name_for(*newest)
        due = self._recent(self._review) != queue
        if due:
            self._note(self._review, queue)
        return due

    def about_notes(self, reader: Reader, unvouched: Selection, session: str) -> bool:
        """Confirming is optional, so someone who lets three offers pass gets one a week."""
        offered = (self._last(self._confirm) or "").split()
        if offered and not reader.count(unvouched.replace(session=offered[-1])):
            offered = []
        due = len(offered) < _MOST_IGNORED or self._recent(self._confirm) is None
        if due:
            self._note(self._confirm, " ".join([*offered, session][-_MOST_IGNORED:]))
        return due

    def _recent(self, name: str) -> str | None:
        return self._last(name) if self._marks.age(name) < _QUIET_SECONDS else None

    def _last(self, name: str) -> str | None:
        with suppress(StoreError):
            return self._marks.get(name)
        return None

    def _note(self, name: str, text: str) -> None:
        # On a full disk, a repeated notice is better than a failed start.
        with suppress(StoreError):
            self._marks.put(name, text)
