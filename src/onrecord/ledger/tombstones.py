"""Tombstones: what `forget` leaves behind, so that no import brings the same wording back.

A tombstone is an HMAC of the wording. Its key is derived from the device key and is not in the
database, so the database alone cannot confirm a guess at what was forgotten.
"""

import hmac
from collections.abc import Iterable

from onrecord.language.words import word_sequence, wording
from onrecord.ledger.device_key import DeviceKey
from onrecord.model.imports import without_headings, wordings_of
from onrecord.model.records import Content
from onrecord.store.interface import Reader, Writer

_PURPOSE = "onrecord-tombstone-key/1"
# A shorter text, such as "Status: pending", says something else under every heading.
_WORDS_TO_STAND_ALONE = 4


class Tombstones:
    """Writes and looks up one principal's tombstones."""

    def __init__(self, key: DeviceKey, principal: str) -> None:
        # Ed25519 is deterministic, so a signature that is never shown serves as a derived secret.
        self.secrets = (key.sign(_PURPOSE, principal), *key.inherited)

    def leave(self, store: Writer, contents: Iterable[Content]) -> None:
        """Store the tombstones of content that is being forgotten."""
        for content in contents:
            for code in self._codes(content, self.secrets[:1]):
                store.add_tombstone(code)

    def bar(self, store: Reader, content: Content) -> bool:
        """Return whether this wording was forgotten, under this device's or an inherited key."""
        codes = self._codes(content, self.secrets)
        # A hook's copy of a host's memory file lacks the description with which an import opens.
        if len(word_sequence(rest := wordings_of(content)[-1])) >= _WORDS_TO_STAND_ALONE:
            codes |= self._codes(content.replace(text=rest), self.secrets)
        return any(map(store.has_tombstone, codes))

    def _codes(self, content: Content, secrets: Iterable[bytes]) -> set[str]:
        """Return the HMACs of the text and, if long enough, of the text without its headings."""
        texts, body = [content.text], without_headings(content)
        if len(word_sequence(body)) >= _WORDS_TO_STAND_ALONE:
            texts.append(body)
        wordings = [wording(text).encode() for text in texts]
        return {hmac.digest(key, each, "sha256").hex() for key in secrets for each in wordings}
