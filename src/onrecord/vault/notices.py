"""Keeps the notices at the start of a session from nagging. What was last said is kept as marks."""

from contextlib import suppress

from onrecord.model.digests import name_for
from onrecord.model.errors import StoreError
from onrecord.store.flags import Marks

_QUIET_SECONDS = 7 * 86_400


class Notices:
    """Says whether a notice is due and, if it is, takes it as given."""

    def __init__(self, vault_folder: str, principal: str) -> None:
        self._marks = Marks(vault_folder, "notices")
        self._review = name_for(principal, "review")

    def about_review(self, newest: list[str]) -> bool:
        """Something new in the queue is announced at once, and the same queue once a week."""
        queue = name_for(*newest)
        due = self._recent(self._review) != queue
        if due:
            self._note(self._review, queue)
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
