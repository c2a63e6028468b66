"""The one path by which text enters the ledger, whichever door it came through."""

from collections.abc import Callable, Sequence

from onrecord.model.errors import InputError, StoreError
from onrecord.model.notes import Note
from onrecord.model.packs import named_pack
from onrecord.model.results import Outcome
from onrecord.model.sessions import Author, Prompt, SessionState
from onrecord.policy import scratch
from onrecord.policy.credentials import redact
from onrecord.policy.screening import Channel, Screened, screen, session_channel
from onrecord.policy.scrubbing import Scrubbed, scrub
from onrecord.store.interface import BATCH_RECORDS
from onrecord.vault.context import Context
from onrecord.vault.gate import Gate
from onrecord.vault.settings import read_settings
from onrecord.vault.tombstones import Tombstones


def write(
    context: Context,
    author: Author,
    notes: Sequence[Note],
    channel: Callable[[], Channel],
    tombstones: Tombstones | None = None,
) -> list[Outcome]:
    """Commits in short batches, and screens each before taking the lock: the others' turn."""
    for pack in {note.pack for note in notes if note.pack}:
        refuse_credential(pack, "pack")
    if any(note.cites for note in notes):
        from onrecord.vault.citing import with_citations

        notes = with_citations(context.folder, author, notes)
    outcomes: list[Outcome] = []
    for start in range(0, len(notes), BATCH_RECORDS):
        try:
            batch = screen_all(context, author, notes[start : start + BATCH_RECORDS], channel)
            with context.transaction(author.principal) as transaction:
                outcomes += Gate(transaction, author, tombstones).admit_all(batch)
        except StoreError as error:
            if not start:
                raise
            done = f"The first {start:,} notes are stored, and sending them again does no harm."
            raise StoreError(error.code, f"{error.message} {done}") from error
    return outcomes


def write_as_session(
    context: Context, author: Author, notes: Sequence[Note], state: Callable[[], SessionState]
) -> list[Outcome]:
    return write(context, author, notes, lambda: session_channel(state(), author.principal))


def screen_all(
    context: Context, author: Author, notes: Sequence[Note], channel: Callable[[], Channel]
) -> list[Screened]:
    settings = read_settings(context.folder)
    notes = [note.replace(pack=named_pack(note.pack, author.projects)) for note in notes]
    scrubbed = [scrub(note.content, declared_secret=note.secret) for note in notes]
    _purge_scratch(context, author.principal, scrubbed)
    # Asked for only now, so that what has just been purged cannot come back as the user's words.
    current = channel()
    pairs = zip(notes, scrubbed, strict=True)
    return [screen(note, clean, current, settings.excludes) for note, clean in pairs]


def refuse_credential(name: str, field: str) -> str:
    """A name is part of the permanent envelope, so it cannot be redacted or erased later."""
    if redact(name).kinds:
        raise InputError(
            "secret_in_name", f"The {field} looks like a credential. Use another name."
        )
    return name


def _purge_scratch(context: Context, principal: str, scrubbed: list[Scrubbed]) -> None:
    """A secret that only the note gave away may be in a prompt that was kept."""
    values = [value for item in scrubbed for value in item.removed]
    texts = [value for item in scrubbed if item.whole_text for value in item.removed]
    if values:
        context.purge_scratch(
            principal,
            lambda kept: (
                scratch.has_trace_of(kept, texts)
                or (isinstance(kept, Prompt) and scratch.quotes_any(kept, values))
            ),
        )
