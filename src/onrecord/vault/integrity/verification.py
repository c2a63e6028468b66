"""Checks the whole vault: the databases, every chain, every record and every checkpoint."""

from collections.abc import Callable, Iterator, Mapping

from onrecord.language.stems import is_other_stem
from onrecord.ledger import awaited_records
from onrecord.ledger.checkpoints import UNSIGNED, Checkpoint, sealed_length
from onrecord.ledger.key_checks import key_problems
from onrecord.ledger.transaction import listing
from onrecord.ledger.verified_records import check_content, check_envelope, check_event, history
from onrecord.model.display import short
from onrecord.model.events import CHAIN_START, Action, Event
from onrecord.model.queries import Listing
from onrecord.model.records import Standing, StoredRecord
from onrecord.model.results import Problem, Verification
from onrecord.model.vocabulary import Status
from onrecord.policy.fold import fold
from onrecord.search.file_terms import is_file_term
from onrecord.store.blocks import OUTLINES
from onrecord.store.interface import BATCH_RECORDS, Reader
from onrecord.vault.context import Context

BROKEN_CHAIN = frozenset({"event_missing", "event_changed", "link_broken", "event_unsigned"})
STALE_INDEX = "index_mismatch"

_MOST_PROBLEMS = 100
_ON_PURPOSE = "If an older copy was restored on purpose, delete {path}."
_BAD_BLOCK = "The packed search index is out of step. Run `onrecord verify --repair`."
_SIGNED_OVER = (
    "A write found events that this device had not written; the name of {path} says which. "
    "Look at them with `onrecord audit`, then delete that file."
)
_MESSAGES = {
    "event_missing": "This event has been removed.",
    "event_changed": "This event has been edited or moved.",
    "link_broken": "This event or the next has been rewritten: they no longer link up.",
    "event_unsigned": "Events from here on were added by something other than their device.",
    "record_changed": "Record {record} has been edited or removed. It is withheld from recall.",
    "not_erased": "Record {record} was forgotten, but its text is stored again.",
    STALE_INDEX: "The index is wrong about record {record}. Run `onrecord verify --repair`.",
    "tail_missing": "Events from here to {signed} were signed, and are gone. " + _ON_PURPOSE,
    "history_replaced": "Another event was signed here, so the history was rewritten, or rolled "
    "back and written on. " + _ON_PURPOSE,
}


def verify(context: Context) -> Verification:
    """Check every principal's ledger, the checkpoints and the databases, and report problems."""
    # Read first, so that a concurrent write cannot put a checkpoint ahead of the events seen.
    files = context.checkpoints.read_all()
    checkpoints = {path: checkpoint for path, checkpoint in files.items() if checkpoint}
    problems = [
        Problem(code="bad_checkpoint", message=f"{path} is not signed by its device's key.")
        for path in sorted(files.keys() - checkpoints.keys())
    ]
    problems += [
        Problem(code="event_unsigned", message=_SIGNED_OVER.format(path=path))
        for path in context.checkpoints.paths(UNSIGNED)
    ]
    checks = []
    by_principal: dict[str, dict[str, Checkpoint]] = {p: {} for p in context.store.principals()}
    for path, checkpoint in checkpoints.items():
        by_principal.setdefault(checkpoint.principal, {})[path] = checkpoint
    for principal, own in sorted(by_principal.items()):
        with context.store.reading(principal) as reader:
            checks.append(_PrincipalCheck(reader, own, lambda: context.key.replica))
    problems = [problem for check in checks for problem in check.problems] + problems
    problems += [Problem(code="damaged", message=f"{fault}.") for fault in context.store.faults()]
    return Verification(
        ok=not problems,
        complete=all(check.complete for check in checks),
        events=sum(check.events for check in checks),
        records=sum(check.records for check in checks),
        problems=tuple(problems[:_MOST_PROBLEMS]),
        problems_omitted=max(len(problems) - _MOST_PROBLEMS, 0),
    )


class _PrincipalCheck:
    """A check of one principal's chains, each as far as its first bad event.

    It runs on construction, and leaves its results in the public attributes.
    """

    def __init__(
        self, reader: Reader, own: Mapping[str, Checkpoint], own_replica: Callable[[], str]
    ) -> None:
        self._reader = reader
        self._own_replica = own_replica
        self._awaited = awaited_records.records(reader)
        self.problems: list[Problem] = []
        self.events = self.records = 0
        self.complete = True
        lengths = {head.replica: head.position for head in reader.heads()}
        for replica in sorted({*lengths, *(checkpoint.replica for checkpoint in own.values())}):
            self._check_chain(replica)
            signed = {path: c for path, c in own.items() if c.replica == replica}
            self._check_length(replica, lengths.get(replica, 0), signed)
        self.problems += key_problems(reader)
        self._check_blocks()
        self._rank_problems()

    def _check_blocks(self) -> None:
        """Report packed outlines that would hide records from a recall."""
        if (blocks := self._reader.blocks) and blocks.numbers(OUTLINES):
            from onrecord.vault.index.packed_blocks import outlines_agree

            if not outlines_agree(blocks):
                self.problems.append(
                    Problem(code=STALE_INDEX, message=_BAD_BLOCK, principal=self._reader.principal)
                )

    def _check_chain(self, replica: str) -> None:
        writes: list[Event] = []
        for event in self._walk(replica):
            self.events += 1
            if not self._reader.is_linked(event):
                self._report(STALE_INDEX, replica, event.position, event.change.record)
            if event.change.action is Action.WRITE:
                writes.append(event)
            if len(writes) == BATCH_RECORDS:
                self._check_records(writes)
                writes = []
        self._check_records(writes)

    def _walk(self, replica: str) -> Iterator[Event]:
        """Yield a chain's events in order, and stop after reporting the first bad one."""
        previous = CHAIN_START
        for position, stored in enumerate(self._reader.chain(replica), start=1):
            event = check_event(stored, self._reader.principal)
            if stored.position != position:
                return self._report("event_missing", replica, position)
            if event is None:
                return self._report("event_changed", replica, position)
            if event.previous != previous:
                return self._report("link_broken", replica, max(position - 1, 1))
            previous = stored.hash
            yield event
        return None

    def _check_records(self, writes: list[Event]) -> None:
        reader = self._reader
        events = {event.change.record or "": event for event in writes}
        events = {i: event for i, event in events.items() if i not in self._awaited}
        standings = fold([*history(reader, events), *writes])
        rows, listed = reader.records(events), reader.standings(events)
        for record_id, event in events.items():
            self.records += 1
            standing = standings[record_id]
            if code := self._fault(rows.get(record_id), standing, listed.get(record_id)):
                self._report(code, event.replica, event.position, record_id)

    def _fault(
        self, stored: StoredRecord | None, standing: Standing, listed: Standing | None
    ) -> str | None:
        """Return the problem code for a record, or None if it and its index entry are sound."""
        envelope = stored and check_envelope(stored, self._reader.principal)
        if not stored or not envelope:
            return "record_changed"
        cleared = standing.status is Status.STAGED and not stored.content
        if standing.status is Status.FORGOTTEN:
            if stored.content:
                return "not_erased"
        elif not cleared and not check_content(stored, envelope):
            return "record_changed"
        in_step = listed == standing and self._is_listed(stored, listing(envelope, stored.content))
        return None if in_step else STALE_INDEX

    def _is_listed(self, stored: StoredRecord, expected: Listing) -> bool:
        """Return whether the index is right.

        Release 0.1.0 listed no record under its files, or under its stems in other languages.
        """
        early = tuple(t for t in expected.terms if not (is_file_term(t) or is_other_stem(t)))
        listings = (expected, expected.replace(terms=early))
        return any(self._reader.is_listed(stored.id, each) for each in listings)

    def _check_length(self, replica: str, length: int, signed: Mapping[str, Checkpoint]) -> None:
        """Report where a chain disagrees with its checkpoints, or runs past what was signed."""
        checkpointed = 0
        for path, checkpoint in signed.items():
            if checkpoint.matches_ledger(self._reader):
                checkpointed = max(checkpointed, checkpoint.position)
            elif checkpoint.position > length:
                details: dict[str, object] = {"path": path, "signed": checkpoint.position}
                self._report("tail_missing", replica, length + 1, None, **details)
            else:
                self._report("history_replaced", replica, checkpoint.position, path=path)
        self.complete &= checkpointed == length
        sealed = sealed_length(self._reader, replica)
        known = max(sealed or 0, checkpointed)
        # Another replica's chain has no seal, and can arrive ahead of its checkpoint.
        if length > known and (sealed is not None or (signed and replica == self._own_replica())):
            self._report("event_unsigned", replica, known + 1)

    def _rank_problems(self) -> None:
        """Deduplicate and sort the problems, with those in the chains first.

        If a chain is broken, the index is bound to disagree, so index problems are dropped.
        Otherwise, records that no event accounts for are reported.
        """
        if any(problem.code in BROKEN_CHAIN | {"tail_missing"} for problem in self.problems):
            self.problems = [p for p in self.problems if p.code != STALE_INDEX]
        elif self._reader.record_count() > self.records:
            message = "There are records that no event accounts for. They are withheld from recall."
            self.problems.append(
                Problem(code="record_unknown", message=message, principal=self._reader.principal)
            )
        self.problems = sorted(
            dict.fromkeys(self.problems),
            key=lambda p: (p.position is None, p.replica or "", p.position or 0),
        )

    def _report(
        self, code: str, replica: str, position: int, record: str | None = None, **details: object
    ) -> None:
        problem = Problem(
            code=code,
            message=_MESSAGES[code].format(record=short(record or ""), **details),
            principal=self._reader.principal,
            replica=replica,
            position=position,
            record=record,
        )
        self.problems.append(problem)
