"""Sends messages, extracted facts and new versions of memories through the write gate."""

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import datetime
from itertools import islice
from typing import Any

from onrecord.ledger.verified_records import load
from onrecord.memory.accounts import Account, code_of
from onrecord.memory.dialogue import UNVOUCHED, Dialogue
from onrecord.memory.messages import ChatMessage
from onrecord.memory.parts import MessagePart, parts_of
from onrecord.memory.reads import outdated
from onrecord.memory.tags import Tags
from onrecord.model.errors import InputError, StoreError
from onrecord.model.expiry import NEVER, expiry_attachment
from onrecord.model.notes import Note
from onrecord.model.records import Content
from onrecord.model.results import Outcome, Record
from onrecord.model.sessions import Author
from onrecord.model.value import Value
from onrecord.model.vocabulary import Basis, Kind, Source, Status, Trust
from onrecord.policy.write_screen import Channel, Screened
from onrecord.store.interface import BATCH_RECORDS
from onrecord.vault.context import Context
from onrecord.vault.index.model_choice import chosen_models
from onrecord.vault.writes.gate import Gate
from onrecord.vault.writes.pipeline import screen_all


class Submission(Value):
    """A text that was sent to the gate, and what became of it."""

    text: str
    tags: Tags
    outcome: Outcome

    @property
    def is_in_use(self) -> bool:
        """Whether it is a memory now, new or not, rather than held or refused."""
        return self.outcome.status in (Status.ACTIVE, Status.DUPLICATE)

    def as_result(self, account: Account) -> dict[str, Any]:
        """Return its entry in the reply of `add`."""
        outcome, speaker = self.outcome, {"actor_id": self.tags.actor_id, "role": self.tags.role}
        if not self.is_in_use:
            reasons = [reason.value for reason in outcome.reasons]
            return {**speaker, "status": outcome.status.value, "reasons": reasons}
        return {
            "id": account.memory_id(str(outcome.id)),
            "memory": self.text,
            "event": "ADD" if outcome.status is Status.ACTIVE else "NONE",
            **speaker,
            "trust": outcome.trust.value,
        }


def add_messages(
    context: Context,
    dialogue: Dialogue,
    messages: Sequence[ChatMessage],
    tags: Tags,
    at: datetime | None,
    *,
    split: bool,
) -> list[Submission]:
    """Store each part of each message, as the conversation stood when it was said."""
    author = dialogue.author
    # Ranking reads a thread's records together, which suits an exchange but not a list of facts.
    speakers = {(message.role, message.name) for message in messages}
    is_thread = len(speakers) > 1 or (tags.run_id and speakers != {("user", None)})
    thread = code_of(str(author.session) if tags.run_id else os.urandom(8).hex())

    def screened() -> Iterator[Screened]:
        for message in messages:
            dialogue.follow(message)
            spoken = tags.replace(role=message.role, actor_id=message.name)
            for part in parts_of(message, split=split):
                note = _note(part.text, part.source, spoken, at, thread if is_thread else None)
                yield _screen(context, author, note, dialogue.channel(part, at))

    stored = _admit(context, author, screened())
    spoke_last = [message.text for message in messages if message.source is Source.USER][-1:]
    return stored if at else _with_returns(context, dialogue, stored, "".join(spoke_last))


def add_facts(
    context: Context,
    author: Author,
    facts: Sequence[str],
    sources: Sequence[Submission],
    tags: Tags,
    at: datetime | None,
) -> list[Submission]:
    """Store what a model extracted from these sources. A model can err, so none is vouched for."""
    parents = tuple(str(source.outcome.id) for source in sources)
    notes = [_note(fact, Source.AGENT, tags, at).replace(derived_from=parents) for fact in facts]
    return _admit(context, author, iter(screen_all(context, author, notes, lambda: UNVOUCHED)))


def add_version(
    context: Context, dialogue: Dialogue, old: Record, new: ChatMessage | str | None, tags: Tags
) -> None:
    """Replace a memory's record with one that has these tags, and a new text if one is given.

    A message is judged by its role. Otherwise the memory keeps its trust.

    Raises:
        InputError: The gate held or refused the new version (`held`).
    """
    repeats = isinstance(new, ChatMessage) and (new.text, new.source) == (old.text, Source.USER)
    if repeats and old.trust is Trust.TOLD:
        new = None  # only the tags change
    if isinstance(new, ChatMessage):
        [part] = parts_of(new, split=False)
        dialogue.follow(new)
        note = _note(part.text, part.source, tags.replace(role=new.role), None)
        channel = dialogue.channel(part, None)
    else:
        note = _note(new or old.text, old.source, tags, None if new else old.at)
        channel = Channel(trust=old.trust, basis=Basis.EDITED)
    note = note.replace(revises=old.id, derived_from=old.derived_from)
    if Tags.of(old._attachments).expiration_date and not tags.expiration_date:
        # A version that states no expiry would inherit the old one.
        attachments = {**note.content.attachments, **expiry_attachment(NEVER)}
        note = note.replace(content=note.content.replace(attachments=attachments))
    screened = _screen(context, dialogue.author, note, channel)
    with context.transaction(dialogue.author.principal) as transaction:
        outcome = Gate(transaction, dialogue.author).admit(screened)
        if outcome.status is Status.ACTIVE and old.id not in outcome.replaces:
            # Raising undoes the write, or two records would be in use under one memory's id.
            raise _not_used("it would not take the old one's place, being on another topic")
    if outcome.status not in (Status.ACTIVE, Status.DUPLICATE):
        raise _not_used(outcome.reasons[-1].explanation)


def embed_new(context: Context, account: Account) -> None:
    """Embed the account's new records, if a model is installed. A search makes up for a failure."""
    if model := chosen_models(context.folder)[0]:
        with suppress(StoreError):
            for _ in context.indexes.embed_all(account.principal, model):
                pass


def _not_used(why: str) -> InputError:
    return InputError("held", f"The memory stays as it was, and the new text is not used: {why}.")


def _with_returns(
    context: Context, dialogue: Dialogue, stored: list[Submission], latest: str
) -> list[Submission]:
    """Store anew what the user's latest message states again, after they had changed it.

    Whoever moves back says an old sentence. Earlier messages may only be a history that is resent.
    """
    repeats = [
        str(each.outcome.id)
        for each in stored
        if (each.outcome.status, each.outcome.trust) == (Status.DUPLICATE, Trust.TOLD)
        and each.text in latest
    ]
    if not repeats:
        return stored
    with context.store.reading(dialogue.author.principal) as reader:
        changed = outdated(reader, load(reader, repeats).values())

    def anew(repeat: Submission) -> Submission:
        part = MessagePart(text=repeat.text, source=Source.USER, stated=True)
        tags = repeat.tags.replace(created_at=context.now().isoformat())
        note = _note(part.text, part.source, tags, None)
        screened = _screen(context, dialogue.author, note, dialogue.channel(part, None))
        return _admit(context, dialogue.author, iter([screened]))[0]

    return [anew(each) if each.outcome.id in changed else each for each in stored]


def _note(
    text: str, source: Source, tags: Tags, at: datetime | None, thread: str | None = None
) -> Note:
    content = Content.bare(text).replace(thread=thread, attachments=tags.as_attachments())
    return Note(content=content, source=source, kind=Kind.FACT, at=at)


def _screen(context: Context, author: Author, note: Note, channel: Channel) -> Screened:
    return screen_all(context, author, [note], lambda: channel)[0]


def _admit(context: Context, author: Author, screened: Iterator[Screened]) -> list[Submission]:
    """Commit notes in short batches, each of which is screened outside the write lock."""
    done: list[Submission] = []
    while batch := list(islice(screened, BATCH_RECORDS)):
        with context.transaction(author.principal) as transaction:
            outcomes = Gate(transaction, author).admit_all(batch)
        for each, outcome in zip(batch, outcomes, strict=True):
            content = each.note.content
            tags = Tags.of(content.attachments)
            done.append(Submission(text=content.text, tags=tags, outcome=outcome))
    return done
