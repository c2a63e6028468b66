"""Plans a consolidation and carries it out. Each result is a write, and passes the same gate."""

import os
from collections.abc import Mapping, Sequence
from datetime import datetime

from onrecord.ledger.verified_records import content_of, load, load_all
from onrecord.model.grounding import FILES, without_verdict
from onrecord.model.notes import Note, read_note
from onrecord.model.queries import Selection
from onrecord.model.results import Consolidation, Contradiction, Merge, Record
from onrecord.model.sessions import Author
from onrecord.model.value import Value
from onrecord.model.vocabulary import Basis, Kind, Reason, Status
from onrecord.policy.likeness import recurrence
from onrecord.policy.likeness.contradictions import contradicting_groups
from onrecord.policy.likeness.merge_groups import duplicate_groups, fullest
from onrecord.policy.write_gate import RelatedRecords, Verdict, decide
from onrecord.policy.write_screen import Channel, Screened
from onrecord.store.interface import Reader
from onrecord.vault import rights
from onrecord.vault.context import Context
from onrecord.vault.packs import archive, undo
from onrecord.vault.staleness.settled_tickets import why_settled
from onrecord.vault.writes.gate import Gate
from onrecord.vault.writes.pipeline import screen_all


class _Plan(Value):
    """What a run is to merge, propose as rules, archive (`cold`) and report as contradictory."""

    groups: Sequence[Sequence[Record]]
    rules: Sequence[recurrence.Rule]
    cold: Sequence[Record]
    contradictions: Sequence[Sequence[Record]]


def consolidate(
    context: Context, author: Author, scope: Selection, *, preview: bool
) -> Consolidation:
    """Merge duplicates, propose rules, archive cold records and report contradictions.

    With `preview`, return what would be done and change no record.
    """
    with context.store.reading(author.principal) as reader:
        plan = _plan(reader, rights.readable(reader, author, scope), context.now())
    writer = _Writer(context, author.principal, preview=preview)
    merges = [merge for group in plan.groups if (merge := writer.merge(group))]
    rules = [rule for planned in plan.rules if (rule := writer.propose(planned))]
    writer.archive(plan.cold)
    merged_into = {i: merge.id for merge in merges for i in merge.inputs if merge.id}
    result = Consolidation(
        merges=tuple(merges),
        applied=not preview,
        rules=tuple(rules),
        archived=tuple(record.id for record in plan.cold),
        contradictions=tuple(_contradiction(group, merged_into) for group in plan.contradictions),
        skipped=len(plan.groups) + len(plan.rules) - len(merges) - len(rules),
    )
    read = [i for made in (*merges, *rules) for i in made.inputs]
    read += [i for contradiction in result.contradictions for i in contradiction.records]
    context.audit_read(author.principal, author.actor, "consolidate", read)
    return result


def _plan(reader: Reader, scope: Selection, now: datetime) -> _Plan:
    loaded = load_all(reader, reader.find(scope.replace(statuses=(Status.ACTIVE,))))
    records = [
        record
        for record in loaded
        if scope.covers(record.pack) and (scope.trusts is None or record.trust in scope.trusts)
    ]
    apart, proposed = undo.kept_apart(reader), _proposed_before(reader)
    free = [record for record in records if _may_be_retired(record) and record.id not in apart]
    groups = duplicate_groups(free)
    merged = {record.id for group in groups for record in group}
    cold = {
        i for pack in {record.pack for record in records} for i in archive.archived(reader, pack)
    }
    rest = [record for record in records if record.id not in merged]
    restated = recurrence.restated(rest, now)
    return _Plan(
        groups=groups,
        rules=recurrence.rules(r for r in free if r.id not in merged and r.id not in proposed),
        cold=[
            r
            for r in rest
            if r.id not in cold
            and (r.id in restated or recurrence.is_cold(r, now) or why_settled(reader, r))
        ],
        contradictions=contradicting_groups([*rest, *map(fullest, groups)]),
    )


def _may_be_retired(record: Record) -> bool:
    """Return whether a merge or a rule may replace this record.

    A pin stays as the owner wrote it, and citations and requests to forget stay with their record.
    """
    attached = without_verdict(record._attachments).keys() - {FILES}
    bound = record.pinned or record.forget_requested or attached
    return not bound and record.kind not in (Kind.MANIFEST, Kind.STATE)


def _proposed_before(reader: Reader) -> set[str]:
    """Return the inputs of rules that await the owner, or that the owner has rejected."""
    judged = Selection(statuses=(Status.REVIEW, Status.REJECTED), kind=Kind.SUMMARY)
    rules = (r for r in load_all(reader, reader.find(judged)) if r.writer == undo.CONSOLIDATION)
    return {record_id for rule in rules for record_id in rule.derived_from}


def _contradiction(group: Sequence[Record], merged_into: Mapping[str, str]) -> Contradiction:
    return Contradiction(
        records=tuple(merged_into.get(record.id, record.id) for record in group),
        texts=tuple(record.text for record in group),
        trusts=tuple(record.trust for record in group),
    )


class _Writer:
    """A writer of one run's changes.

    Each change commits together with a declaration that names the run, so that `undo` can reverse
    it.
    """

    def __init__(self, context: Context, principal: str, *, preview: bool) -> None:
        self._context = context
        self._author = Author(principal=principal, actor=undo.CONSOLIDATION)
        self._preview = preview
        self._run = os.urandom(5).hex()

    def merge(self, group: Sequence[Record]) -> Merge | None:
        """Replace duplicates with the text of the fullest. Return None if they are skipped."""
        kept = fullest(group)
        content = content_of(kept)
        if kept.basis is Basis.USERS_WORDS:
            # Only the text is the user's. The labels came from a session that may be exposed.
            content = content.replace(origin=None, thread=None, provenance={})
        if not (kept.grounding and kept.grounding.sentences):
            if any(record.grounding and record.grounding.sentences for record in group):
                return None  # later sessions would no longer be shown it
            # Drop the grounding verdict: one that is ignored now would count once written here.
            content = content.replace(attachments=without_verdict(content.attachments))
        kind = next((r.kind for r in reversed(group) if r.kind is not Kind.FACT), Kind.FACT)
        at = max(record.at for record in group)
        note = Note(content=content, source=kept.source, kind=kind, pack=kept.pack, at=at)
        return self._write(note, group, held=False)

    def propose(self, rule: recurrence.Rule) -> Merge | None:
        """Store a rule for the owner's review. Return None if it is skipped."""
        newest = max(rule.inputs, key=lambda record: record.at)
        filing = {"source": newest.source, "pack": newest.pack, "at": newest.at}
        note = read_note({"text": rule.text, "kind": Kind.SUMMARY} | filing)
        return self._write(note, rule.inputs, held=True)

    def archive(self, records: Sequence[Record]) -> None:
        """Archive the records, in one transaction for each pack."""
        for pack in () if self._preview else sorted({record.pack for record in records}):
            with self._context.transaction(self._author.principal) as transaction:
                ids = [record.id for record in records if record.pack == pack]
                archive.archive_records(transaction, pack, self._run, ids)
                undo.note_archive(transaction, self._run, pack)

    def _write(self, note: Note, group: Sequence[Record], *, held: bool) -> Merge | None:
        """Store a note that replaces `group`, for review if `held`.

        Return None if the gate would not put it into use, or if the group has changed meanwhile.
        """
        screened, around, verdict = _judge(self._context, self._author, note, group)
        if verdict.status is not Status.ACTIVE:
            # The inputs are in use, and a quarantined copy of them would only be noise.
            return None
        inputs = tuple(record.id for record in group)
        merge = Merge(id=None, text=screened.note.content.text, trust=verdict.trust, inputs=inputs)
        if self._preview:
            return merge
        with self._context.transaction(self._author.principal) as transaction:
            # The groups were found without the lock, and a newer save must win over tidying.
            if list(load(transaction.store, inputs).values()) != list(group):
                return None
            verdict = verdict.because(Status.REVIEW, Reason.PROPOSED) if held else verdict
            made = Gate(transaction, self._author).record(screened, around, verdict).id
            undo.note_merge(transaction, self._run, made or "")
        return merge.replace(id=made)


def _judge(
    context: Context, author: Author, note: Note, group: Sequence[Record]
) -> tuple[Screened, RelatedRecords, Verdict]:
    """Screen a merged note, and return it with its related records and the gate's verdict."""
    channel = Channel(trust=group[0].trust, basis=Basis.MERGED)
    [screened] = screen_all(context, author, [note], lambda: channel)
    around = RelatedRecords(parents=tuple(group), revised=tuple(group), same_text=tuple(group))
    return screened, around, decide(screened, around)
