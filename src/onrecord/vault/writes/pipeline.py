"""Screens, gates and commits notes: the path by which text from any entry point is stored."""

import time
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from onrecord.ledger.tombstones import Tombstones
from onrecord.model.errors import StoreError
from onrecord.model.notes import Note
from onrecord.model.packs import named_pack
from onrecord.model.results import Outcome
from onrecord.model.sessions import Author, Prompt
from onrecord.policy.credentials.record_redaction import Scrubbed, scrub
from onrecord.policy.grounding.checksums import checksums_of
from onrecord.policy.sessions import scratch
from onrecord.policy.write_screen import Channel, Screened, screen
from onrecord.store.interface import BATCH_GAP_SECONDS, BATCH_RECORDS
from onrecord.store.source_log import remove_from_logs
from onrecord.vault.context import Context
from onrecord.vault.writes.gate import Gate
from onrecord.vault.writes.names import refuse_credential

if TYPE_CHECKING:
    from concurrent.futures import Future, ThreadPoolExecutor


def write(
    context: Context,
    author: Author,
    notes: Sequence[Note],
    channel: Callable[[], Channel],
    tombstones: Tombstones | None = None,
) -> list[Outcome]:
    """Screen and store notes, and return the outcome of each.

    Notes are committed in short batches, and each batch is screened outside the write lock.

    Args:
        channel: Returns the writer's current channel. It is called for each batch.
        tombstones: Given for an import, so that forgotten text does not come back.

    Raises:
        InputError: If a pack's name looks like a credential, or a citation cannot be used.
        StoreError: If a batch fails. Earlier batches stay stored, and the message says so.
    """
    for pack in {note.pack for note in notes if note.pack}:
        refuse_credential(pack, "pack")
    if any(note.cites for note in notes):
        from onrecord.vault.writes.citation_builder import with_citations

        notes = with_citations(context.folder, author, notes)
    outcomes: list[Outcome] = []
    batches = _Batches(notes, lambda batch: screen_all(context, author, batch, channel))
    try:
        while batch := batches.take():
            with context.transaction(author.principal, batches.prepare_next) as transaction:
                admitted = Gate(transaction, author, tombstones).admit_all(batch)
            outcomes += admitted
    except StoreError as error:
        if not outcomes:
            raise
        done = f"The first {len(outcomes):,} notes are stored, and sending them again does no harm."
        raise StoreError(error.code, f"{error.message} {done}") from error
    finally:
        batches.close()
    return outcomes


class _Batches:
    """A source of screened batches, which screens the next while the last is committed.

    The two can overlap because a commit does not need the interpreter lock.
    """

    def __init__(
        self, notes: Sequence[Note], screened: Callable[[Sequence[Note]], list[Screened]]
    ) -> None:
        self._notes, self._screened = notes, screened
        self._taken = 0
        self._coming: Future[list[Screened]] | None = None
        self._pool: ThreadPoolExecutor | None = None

    def take(self) -> list[Screened]:
        """Return the next screened batch, or an empty list at the end."""
        if not self._coming:
            return self._next()
        time.sleep(BATCH_GAP_SECONDS)
        coming, self._coming = self._coming, None
        return coming.result()

    def prepare_next(self) -> None:
        """Start screening the next batch in a background thread, if there is one."""
        if self._taken < len(self._notes):
            # Imported late: a hook writes one batch.
            from concurrent.futures import ThreadPoolExecutor

            self._pool = self._pool or ThreadPoolExecutor(1)
            self._coming = self._pool.submit(self._next)

    def close(self) -> None:
        """Wait for the background thread, and shut it down."""
        if self._pool:
            self._pool.shutdown()

    def _next(self) -> list[Screened]:
        batch = self._notes[self._taken : self._taken + BATCH_RECORDS]
        self._taken += len(batch)
        return self._screened(batch) if batch else []


def screen_all(
    context: Context, author: Author, notes: Sequence[Note], channel: Callable[[], Channel]
) -> list[Screened]:
    """Redact and screen notes for the write gate, and purge their secrets from scratch data."""
    settings = context.settings()
    notes = [note.replace(pack=named_pack(note.pack, author.projects)) for note in notes]
    scrubbed = [scrub(note.content, declared_secret=note.secret) for note in notes]
    _purge_scratch(context, author.principal, scrubbed)
    # Asked for only now, so that what has just been purged cannot come back as the user's words.
    current = channel()
    pairs = zip(notes, scrubbed, strict=True)
    return [screen(note, clean, current, settings.excludes) for note, clean in pairs]


def _purge_scratch(context: Context, principal: str, scrubbed: list[Scrubbed]) -> None:
    """Remove the redacted secrets from session logs and scratch data.

    A value that only the note revealed to be a secret may also be in a stored prompt.
    """
    values = [value for item in scrubbed for value in item.removed]
    texts = [value for item in scrubbed if item.whole_text for value in item.removed]
    if values:
        remove_from_logs(context.folder, principal, checksums_of("\n".join(values)))
        context.purge_scratch(
            principal,
            lambda kept: (
                scratch.has_trace_of(kept, texts)
                or (isinstance(kept, Prompt) and scratch.quotes_any(kept, values))
            ),
        )
