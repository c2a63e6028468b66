"""The person's handle. No door that an agent can reach holds one."""

from collections.abc import Iterable, Mapping
from datetime import time
from typing import Any

from onrecord.ledger.verified_records import ABSENT, load, load_all, require
from onrecord.model import inputs, limits
from onrecord.model.errors import InputError
from onrecord.model.inputs import Moment
from onrecord.model.notes import Cites, read_note
from onrecord.model.pack_results import Pack, PackIndex
from onrecord.model.packs import named_pack
from onrecord.model.queries import Selection
from onrecord.model.recall import Recall
from onrecord.model.records import OWNER, agent_actor
from onrecord.model.results import (
    AuditEntry,
    Consolidation,
    Erasure,
    Outcome,
    Page,
    Record,
    Summary,
)
from onrecord.model.rights import Access, Right
from onrecord.model.sessions import Author
from onrecord.model.vocabulary import Kind, Purpose, Source, Status, Trust
from onrecord.policy.write_screen import OWNER_CHANNEL
from onrecord.vault import reports, rights
from onrecord.vault.context import Context
from onrecord.vault.erasure import record_erasure
from onrecord.vault.packs import loader, manifest_records, pack_index, undo
from onrecord.vault.packs.consolidation import consolidate
from onrecord.vault.reads import recall_query
from onrecord.vault.reads.receipt_builder import issue_receipt
from onrecord.vault.staleness.judge import Staleness
from onrecord.vault.workspace.projects import project_packs
from onrecord.vault.writes import owner_decisions
from onrecord.vault.writes.citation_builder import inherit_citations
from onrecord.vault.writes.gate import Gate
from onrecord.vault.writes.pipeline import refuse_credential, screen_all, write


class Owner:
    """One principal's memory, with every right over it. Get one from `Vault.owner`.

    Wherever an id is asked for, its first six or more digits will do.
    """

    principal: str

    def __init__(self, context: Context, principal: str, roots: tuple[str, ...]) -> None:
        projects = project_packs(next(iter(roots), None))
        self._context = context
        self._author = Author(principal=principal, actor=OWNER, projects=projects, roots=roots)
        self.principal = principal

    def tell(
        self,
        text: str,
        *,
        pack: str | None = None,
        subject: str | None = None,
        derived_from: Iterable[str] = (),
        secret: bool = False,
        at: Moment | None = None,
        thread: str | None = None,
        kind: str = Kind.FACT,
        origin: str | None = None,
        provenance: Mapping[str, str] | None = None,
        cites: Cites = (),
        pinned: bool = False,
    ) -> Outcome:
        """Store a fact as `told`. Nothing but the owner can replace one that is `pinned`."""
        labels = {"subject": subject, "thread": thread, "origin": origin, "provenance": provenance}
        filing = {
            "pack": pack,
            "kind": kind,
            "at": at,
            "derived_from": derived_from,
            "cites": cites,
        }
        note = read_note({"text": text, "source": Source.USER, "secret": secret} | labels | filing)
        note = note.replace(pinned=inputs.flag(pinned, "pinned") or None)
        return write(self._context, self._author, [note], lambda: OWNER_CHANNEL)[0]

    def revise(self, id: str, text: str, *, pinned: bool | None = None) -> Outcome:
        """Replace a record, which stays in history. The pin carries over unless one is given."""
        note = read_note({"text": text, "source": Source.USER})
        note = note.replace(pinned=None if pinned is None else inputs.flag(pinned, "pinned"))
        note = inherit_citations(self._context, self._author, note, id)
        [screened] = screen_all(self._context, self._author, [note], lambda: OWNER_CHANNEL)
        with self._context.transaction(self.principal) as transaction:
            target = require(transaction.store, id)
            screened = screened.replace(note=screened.note.replace(revises=target.id))
            outcome = Gate(transaction, self._author).admit(screened)
            if target.status.held and outcome.id:
                owner_decisions.reject(transaction, target)
        return outcome

    def recall(
        self,
        query: str,
        *,
        purpose: str = Purpose.ANSWER,
        k: int = 10,
        pack: str | None = None,
        as_of: Moment | None = None,
        rerank: bool = False,
        offset: int = 0,
    ) -> Recall:
        """What an agent would be shown for this query and purpose."""
        # Outside any project, the owner sees them all.
        scope = recall_query.read_scope(pack, self._author.projects or None)
        request = recall_query.read_request(query, purpose, k, scope, as_of, offset, rerank)
        return recall_query.recall(self._context, self._author, request)

    def get(self, id: str) -> Record:
        """One record, whatever its status."""
        with self._context.store.reading(self.principal) as reader:
            record = Staleness(self._context, reader, self._author).marked(require(reader, id))
        self._context.audit_read(self.principal, OWNER, "get", [record.id])
        return record

    def records(
        self,
        *,
        status: str | Iterable[str] = Status.ACTIVE,
        trust: str | Iterable[str] | None = None,
        pack: str | None = None,
        agent: str | None = None,
        session: str | None = None,
        since: Moment | None = None,
        until: Moment | None = None,
        limit: int = 50,
        offset: int = 0,
    ) -> Page:
        """A page of records, newest first."""
        statuses = inputs.choices(status, Status, "status")
        selection = Selection(
            statuses=tuple(status for status in statuses if status not in ABSENT),
            trusts=None if trust is None else inputs.choices(trust, Trust, "trust"),
            pack=named_pack(inputs.pack(pack), self._author.projects),
            writer=_actor(agent),
            session=None if session is None else inputs.name(session, "session"),
            since=inputs.moment(since, "since"),
            until=inputs.moment(until, "until", time_of_day=time.max),
        )
        inputs.number(limit, "limit", 1, limits.PAGE_ROWS)
        inputs.number(offset, "offset", 0, 1 << 40)
        with self._context.store.reading(self.principal) as reader:
            ids = reader.find(selection, limit, offset)
            staleness = Staleness(self._context, reader, self._author)
            found = {i: staleness.marked(record) for i, record in load(reader, ids).items()}
            omitted = max(reader.count(selection) - offset - len(ids), 0)
        damaged = tuple(record_id for record_id in ids if record_id not in found)
        self._context.audit_read(self.principal, OWNER, "list", found, withheld=damaged)
        return Page(records=tuple(found.values()), omitted=omitted, damaged=damaged)

    def pending(self) -> list[Record]:
        """The review queue: held writes, then records that an agent has asked to have forgotten."""
        with self._context.store.reading(self.principal) as reader:
            records = list(load_all(reader, owner_decisions.pending_ids(reader)))
        self._context.audit_read(self.principal, OWNER, "review", (r.id for r in records))
        return records

    def approve(self, id: str) -> Record:
        """Put a held, rejected or replaced record into use. Its trust stays as it is."""
        return self._decide(owner_decisions.approve, [id])[0]

    def reject(self, id: str) -> Record:
        """Turn down a held write, or a request to forget."""
        return self._decide(owner_decisions.reject, [id])[0]

    def confirm(self, id: str) -> Record:
        """Vouch for a record, which makes it `told` and no longer stale. A held one is approved."""
        return self._confirm([id])[0]

    def confirm_many(self, ids: Iterable[str]) -> list[Record]:
        """Confirm all of these records, or none if one is unknown."""
        return self._confirm(list(inputs.strings(ids, "ids")))

    def forget(self, id: str, *, preview: bool = False, shown: Erasure | None = None) -> Erasure:
        """Erase a record, its earlier versions and all that was derived from them.

        `preview` only says what would go. Pass that result as `shown`, and nothing else will.
        """
        if inputs.flag(preview, "preview"):
            return record_erasure.preview(self._context, self.principal, record_erasure.named(id))
        if not isinstance(shown, Erasure | None):
            raise InputError("invalid_type", "Give shown as the result of a preview.")
        return record_erasure.forget(self._context, self.principal, record_erasure.named(id), shown)

    def consolidate(self, preview: bool = False, *, pack: str | None = None) -> Consolidation:
        """Merge rewordings, propose rules, archive cold detail and list contradictions."""
        scope, preview = (
            recall_query.read_scope(pack, self._author.projects),
            inputs.flag(preview, "preview"),
        )
        return consolidate(
            self._context, self._author, scope.replace(projects=None), preview=preview
        )

    def undo_consolidation(self, id: str | None = None) -> Consolidation:
        """Undo the latest consolidation, or one merge, whose inputs then stay apart for good."""
        with self._context.transaction(self.principal) as transaction:
            if id is None:
                return undo.undo_run(transaction)
            return undo.undo_merge(transaction, id)

    def packs(self, task: str | None = None) -> PackIndex:
        """Every pack or, best first, those that a task needs."""
        task = None if task is None else inputs.string(task, "task")
        return pack_index.index(self._context, self._author, task)[0]

    def load(self, pack: str, *, topic: str | None = None, purpose: str = Purpose.ANSWER) -> Pack:
        """What an agent that may read the pack would be shown."""
        request = loader.read_request(self._author, pack, topic, purpose, limits.PACK_RECORDS, 0)
        return loader.load_pack(self._context, self._author, request)

    def describe_pack(
        self,
        pack: str,
        *,
        description: str | None = None,
        keywords: Iterable[str] | None = None,
        topics: Mapping[str, Iterable[str]] | None = None,
        precedence: Iterable[str] | None = None,
    ) -> Outcome:
        """Set the given fields of a pack's manifest. The others stay as they are."""
        name = loader.require_pack(self._author, pack)
        fields = (description, keywords, topics, precedence)
        return manifest_records.describe(self._context, self._author, name, *fields)

    def grant(self, agent: str, pack: str, access: str = Access.WRITE) -> Right:
        """Set what an agent may do with a pack: `write`, `read` or `none`. Either may be `*`."""
        right = rights.read_right(self._author, agent, pack, access)
        for field, name in (("agent", agent), ("pack", pack)):
            refuse_credential(name, field)
        with self._context.transaction(self.principal) as transaction:
            rights.set_right(transaction, right)
        return right

    def revoke(self, agent: str, pack: str) -> Right:
        """Let an agent neither read nor write a pack."""
        return self.grant(agent, pack, Access.NONE)

    def rights(self) -> list[Right]:
        """The rights that have been set. Where none applies, an agent may read and write."""
        with self._context.store.reading(self.principal) as reader:
            return rights.in_force(reader)

    def audit(
        self, *, record: str | None = None, agent: str | None = None, limit: int = 50
    ) -> list[AuditEntry]:
        """Who read or wrote what, newest first."""
        inputs.number(limit, "limit", 1, limits.PAGE_ROWS)
        return reports.audit(self._context, self.principal, limit, _actor(agent), record)

    def summary(self) -> Summary:
        """Where this memory is, and how much of what it holds."""
        return reports.summary(self._context, self.principal)

    def receipt(self, id: str) -> dict[str, Any]:
        """The receipt of any read, by the `receipt_id` of its recall or audit entry."""
        return issue_receipt(self._context, self.principal, id)

    def _confirm(self, ids: list[str]) -> list[Record]:
        return self._decide(owner_decisions.confirmation(self._context, self._author), ids)

    def _decide(self, step: owner_decisions.Step, ids: list[str]) -> list[Record]:
        return owner_decisions.decide(self._context, self.principal, step, ids)


def _actor(agent: str | None) -> str | None:
    return None if agent is None else agent_actor(inputs.name(agent, "agent"))
