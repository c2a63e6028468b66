"""Gathers what the policy needs to judge a write, and records what it decides."""

from collections.abc import Iterable, Sequence
from typing import Any

from onrecord.language.words import wording
from onrecord.ledger.tombstones import Tombstones
from onrecord.ledger.transaction import Transaction, new_salt
from onrecord.ledger.verified_records import load, load_selected, resolve
from onrecord.model.display import short
from onrecord.model.events import Action, Change
from onrecord.model.grounding import not_grounded, read_grounding, without_verdict
from onrecord.model.notes import Note
from onrecord.model.queries import Selection
from onrecord.model.records import SCOPE, Envelope
from onrecord.model.results import Outcome, Record
from onrecord.model.sessions import Author
from onrecord.model.vocabulary import Basis, Kind, Status
from onrecord.policy.default_pack import default_pack
from onrecord.policy.staleness.record_times import times_of
from onrecord.policy.write_gate import RelatedRecords, Verdict, decide, decide_reimport
from onrecord.policy.write_screen import Judgement, Screened
from onrecord.store.interface import Reader
from onrecord.store.prefetching import prefetch
from onrecord.vault import rights
from onrecord.vault.writes.note_expiry import with_expiry

_ACTIVE = (Status.ACTIVE,)
_NOT_RETIRED = (Status.ACTIVE, Status.QUARANTINED, Status.REVIEW, Status.REJECTED)
_MOST_COPIES = 20


class Gate:
    """The write gate for one author, within one transaction."""

    def __init__(
        self, transaction: Transaction, author: Author, tombstones: Tombstones | None = None
    ) -> None:
        """Pass `tombstones` only for an import, since they restrict no other writer."""
        self._tombstones = tombstones
        self._transaction = transaction
        self._store = transaction.store
        self._author = author
        self._reach = rights.reach(self._store, author)
        self._pins: tuple[Record, ...] | None = None
        self._unlisted: set[str] = set()  # wordings and subjects that need no looking up

    def admit_all(self, batch: Sequence[Screened]) -> list[Outcome]:
        """Call `admit` on each note, after one query that rules out most searches for copies."""
        contents = [screened.note.content for screened in batch]
        phrases = {wording(text) for c in contents for text in (c.text, c.subject) if text}
        store = self._store
        prefetch(store, lambda: (store.unlisted(phrases), store.find(self._pins_in_scope())))
        self._unlisted = store.unlisted(phrases)
        return [self.admit(screened) for screened in batch]

    def admit(self, screened: Screened) -> Outcome:
        """Judge a screened note against its related records, and record the verdict."""
        if known := self._reimport(screened):
            return known
        screened, around = with_expiry(*self._related_records(screened), self._transaction.now)
        screened = _with_parents_verdict(screened, around.parents)
        outcome = self.record(screened, around, decide(screened, around))
        if screened.judgement:
            self._record_origins(screened.judgement, outcome)
        return outcome

    def record(self, screened: Screened, around: RelatedRecords, verdict: Verdict) -> Outcome:
        """Carry out a verdict: store the note, or append an event for a repeat or a refusal."""
        change = Change(
            action=Action.REPEAT if verdict.repeats else Action.REFUSE,
            actor=self._author.actor,
            record=verdict.repeats,
            status=verdict.status,
            reasons=verdict.reasons,
            derived_from=verdict.derived_from,
        )
        attachments = screened.note.content.attachments
        rejected = verdict.status is Status.REJECTED
        if rejected or verdict.repeats:
            self._transaction.append(change)
            record_id = verdict.repeats
        else:
            record_id = self._add(_as_stored(screened.note, around, verdict), verdict, change)
        return Outcome(
            id=record_id,
            status=verdict.status,
            trust=verdict.trust,
            basis=verdict.basis,
            reasons=verdict.reasons,
            text=screened.note.content.text if screened.altered and not rejected else None,
            secrets=screened.secrets,
            replaces=verdict.replaces if verdict.status is Status.ACTIVE else (),
            clashes=verdict.clashes,
            grounding=None if rejected or verdict.repeats else read_grounding(attachments),
            **({} if rejected else self._times(screened.note, around, verdict)),
        )

    def _times(self, note: Note, around: RelatedRecords, verdict: Verdict) -> dict[str, Any]:
        """Return the expiry and resolved dates of the record that a note became or repeats."""
        for copy in around.same_text:
            if copy.id == verdict.repeats:
                return {"expires_at": copy.expires_at, "dates": copy.dates}
        now = self._transaction.now
        return times_of(note.content, note.kind, min(note.at or now, now))

    def _record_origins(self, judgement: Judgement, outcome: Outcome) -> None:
        """Record the destinations that a note marks, and those that it got from the project."""
        from onrecord.vault.origins.origin_records import Origin, record

        if outcome.basis is not Basis.USERS_WORDS:
            record(self._transaction, self._author, Origin.MARKED, judgement.marks)
        if outcome.grounding and outcome.grounding.sentences:
            record(self._transaction, self._author, Origin.PROJECT, judgement.from_project)

    def _reimport(self, screened: Screened) -> Outcome | None:
        """Return the outcome for an imported note that is already known or forgotten, or None.

        This leaves no event, so that importing a file repeatedly does not grow the ledger.
        """
        tombstones, content = self._tombstones, screened.note.content
        if tombstones is None:
            return None
        copies = load_selected(self._store, Selection(wording=wording(content.text)))
        verdict = decide_reimport(screened, copies, forgotten=tombstones.bar(self._store, content))
        if verdict is None:
            return None
        return Outcome(
            id=verdict.repeats,
            status=verdict.status,
            trust=verdict.trust,
            basis=verdict.basis,
            reasons=verdict.reasons,
            secrets=screened.secrets,
        )

    def _add(self, note: Note, verdict: Verdict, change: Change) -> str:
        """Store a note as a new record, and return its id."""
        now, salt = self._transaction.now, new_salt()
        self._unlisted -= {wording(note.content.text), wording(note.content.subject or "")}
        envelope = Envelope(
            principal=self._author.principal,
            writer=self._author.actor,
            session=self._author.session,
            source=note.source,
            trust=verdict.trust,
            kind=note.kind,
            pack=self._pack_for(note),
            at=note.at or now,
            recorded_at=now,
            derived_from=verdict.derived_from,
            replaces=verdict.replaces,
            digest=note.content.digest(salt),
        )
        change = change.replace(
            action=Action.WRITE,
            trust=verdict.trust,
            basis=verdict.basis,
            pinned=verdict.pinned,
            since=min(envelope.at, now),
            replaces=verdict.replaces,
            clashes=verdict.clashes,
        )
        return self._transaction.add_record(envelope, note.content, salt, change)

    def _related_records(self, screened: Screened) -> tuple[Screened, RelatedRecords]:
        """Return the note, filed like any record that it revises, and its related records."""
        note, store = screened.note, self._store
        named = [
            *note.derived_from,
            *note.supersedes,
            *([] if note.revises is None else [note.revises]),
        ]
        ids = [resolve(store, given, within=self._reach.readable) or "" for given in named]
        found = load(store, ids)
        if found.keys() != set(ids):
            return screened, RelatedRecords(unknown=True)
        revised: list[Record] = []
        if note.revises is not None:
            target = found[ids.pop()]
            revised = _current_versions(store, [target])
            note = _as_revision(note, target)
        elif note.supersedes:
            revised = _current_versions(store, [found[ids.pop()] for _ in note.supersedes])
        if not self._may_write(note, revised):
            return screened, RelatedRecords(denied=True)
        return screened.replace(note=note), RelatedRecords(
            parents=tuple(found[record_id] for record_id in ids),
            revised=tuple(revised),
            same_subject=self._same_subject(note),
            same_text=self._of_same_day(note, _of_same_scope(note, self._same_text(note))),
            pinned=() if screened.basis is Basis.OWNER else self._pinned(),
        )

    def _may_write(self, note: Note, revised: Iterable[Record]) -> bool:
        """Return whether the author may write to these packs. No session may write a manifest."""
        if self._author.session and Kind.MANIFEST in (note.kind, *(r.kind for r in revised)):
            return False
        packs = self._reach.writable
        return packs is None or (
            self._pack_for(note) in packs and all(record.pack in packs for record in revised)
        )

    def _pack_for(self, note: Note) -> str:
        """Return the note's own pack, or else the default one.

        What the owner tells is personal unless they name a pack.
        """
        project = next(iter(self._author.projects), None) if self._author.session else None
        return note.pack or default_pack(note, project)

    def _same_text(self, note: Note) -> tuple[Record, ...]:
        """Return the records with the note's wording that it could be a repeat of."""
        if (text := wording(note.content.text)) in self._unlisted:
            return ()
        scope = (
            Selection(pack=note.pack) if note.pack else Selection(projects=self._author.projects)
        )
        # A repeat can replace its copy or add to its sources, so reading it is not enough.
        copies = scope.replace(statuses=_NOT_RETIRED, wording=text, readable=self._reach.writable)
        if not note.content.subject:
            return load_selected(self._store, copies, _MOST_COPIES)
        # Under another subject the same text is another fact, and there can be any number of those.
        return (
            *load_selected(
                self._store, copies.replace(subject=wording(note.content.subject)), _MOST_COPIES
            ),
            *load_selected(self._store, copies.replace(without_subject=True), _MOST_COPIES),
        )

    def _of_same_day(self, note: Note, copies: tuple[Record, ...]) -> tuple[Record, ...]:
        """Drop the admitted copies from other days, if the note's text refers to a day.

        On another day, "Ran 5 km today" is another fact.
        """
        if not copies:
            return copies
        from onrecord.policy.likeness.recurrence import names_a_day

        if not names_a_day(note.content.text):
            return copies
        day = (note.at or self._transaction.now).astimezone().date()
        return tuple(c for c in copies if not c.status.admitted or c.at.astimezone().date() == day)

    def _same_subject(self, note: Note) -> tuple[Record, ...]:
        if not note.content.subject or (subject := wording(note.content.subject)) in self._unlisted:
            return ()
        selection = Selection(statuses=_ACTIVE, pack=self._pack_for(note), subject=subject)
        return load_selected(self._store, selection)

    def _pinned(self) -> tuple[Record, ...]:
        """Return the pinned records in the author's scope.

        They are read once: only the owner changes a pin, and the owner's writes do not need them.
        """
        if self._pins is None:
            self._pins = load_selected(self._store, self._pins_in_scope())
        return self._pins

    def _pins_in_scope(self) -> Selection:
        projects, readable = self._author.projects, self._reach.readable
        return Selection(statuses=_ACTIVE, pinned=True, projects=projects, readable=readable)


def _of_same_scope(note: Note, copies: Iterable[Record]) -> tuple[Record, ...]:
    scope = note.content.attachments.get(SCOPE)
    return tuple(copy for copy in copies if copy._attachments.get(SCOPE) == scope)


def _with_parents_verdict(screened: Screened, parents: Sequence[Record]) -> Screened:
    """Return the note, flagged as not grounded if a record that it derives from is not."""
    flawed = [p for p in parents if p.grounding and not p.grounding.grounded]
    if not flawed or not screened.judgement or screened.users_words:
        return screened
    verdict = not_grounded(f"it is derived from {short(flawed[0].id)}, which is not grounded")
    content = screened.note.content
    attachments = without_verdict(content.attachments) | verdict.as_attachment()
    return screened.replace(
        note=screened.note.replace(content=content.replace(attachments=attachments))
    )


def _current_versions(reader: Reader, records: Iterable[Record]) -> list[Record]:
    """Return the records in use that a revision of these records should replace.

    For a replaced record that is its successor. For a held one, it is the record that it proposes
    to replace.
    """
    current: list[Record] = []
    seen: set[str] = set()
    pending = list(records)
    while pending:
        record = pending.pop()
        if record.status is Status.ACTIVE:
            current.append(record)
            continue
        onward = set(record.replaced_by if record.status.admitted else record.replaces) - seen
        seen |= onward
        pending += load(reader, onward).values()
    return current


def _as_revision(note: Note, target: Record) -> Note:
    """Return the note with the subject, thread, pack and kind of the record that it revises."""
    content = note.content.replace(subject=target.subject, thread=target.thread)
    return note.replace(content=content, pack=target.pack, kind=target.kind)


def _as_stored(note: Note, around: RelatedRecords, verdict: Verdict) -> Note:
    """Return the note with the subject and pack under which it is to be stored.

    A repeat that takes a record's place is filed where that record was.
    """
    subject, pack = note.content.subject if verdict.keeps_subject else None, note.pack
    for copy in around.same_text:
        if copy.id in verdict.replaces:
            subject, pack = subject or copy.subject, pack or copy.pack
    return note.replace(content=note.content.replace(subject=subject), pack=pack)
