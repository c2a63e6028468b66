"""`Owner`, the person's handle. No entry point that an agent can reach holds one.

Methods import their own machinery, since a command calls only one or two of them.
"""

from collections.abc import Iterable, Mapping
from datetime import time
from functools import partial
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
from onrecord.vault import reports, rights
from onrecord.vault.context import Context
from onrecord.vault.workspace.project_register import ProjectRegister
from onrecord.vault.writes import owner_decisions
from onrecord.vault.writes.displacement import RivalFinder
from onrecord.vault.writes.names import refuse_credential


class Owner:
    """A handle with every right over one principal's memory. Get one from `Vault.owner`.

    Wherever a record's id is asked for, its first six or more digits will do. Any method can raise
    `StoreError` if the vault cannot be read or written.

    Attributes:
        principal: The name of the person whose memory this is.

    Example:
        owner = vault.owner("me")
        outcome = owner.tell("Logs are kept for 30 days.")
        owner.revise(outcome.id, "Logs are kept for 90 days.")
        for record in owner.records().records:
            print(record.trust, record.text)
    """

    principal: str

    def __init__(self, context: Context, principal: str, roots: tuple[str, ...]) -> None:
        projects = ProjectRegister(context.folder).packs(next(iter(roots), None))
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
        expires: Moment | None = None,
        pinned: bool = False,
    ) -> Outcome:
        """Store a statement of the owner's, with the trust `told`.

        Args:
            text: The statement.
            pack: The pack to file it in, `personal` by default. `project` stands for the
                workspace's project.
            subject: A key. The new record replaces the one with the same key in its pack.
            derived_from: The ids of the records that it rests on. It is forgotten with any of them.
            secret: Declares that the text holds a credential, which must not be stored.
            at: When it happened, by default now: a `datetime`, a `date` or ISO 8601 text. A time
                without a zone is local.
            thread: A name that groups the records of one conversation.
            kind: A value of `Kind`.
            origin: The URL or file that it came from.
            provenance: Text values under `agent_ref`, `conversation_ref`, `device_ref`,
                `model_ref`, `project_ref`, `request_ref`, `source_ref` or `task_ref`.
            cites: Files of the workspace that it rests on, each as PATH, PATH:LINE or
                PATH:FIRST-LAST. The record goes stale when the cited text changes.
            expires: The last day or moment on which it holds, or `never`. By default its own
                words decide, as in "until Friday".
            pinned: Pin the record, so that only the owner can replace it.

        Returns:
            What the write gate did. A duplicate or a refusal is an outcome, not an error.

        Raises:
            InputError: An argument or the vault's settings are invalid, or a cited file cannot be
                read or is outside the workspace.

        Example:
            outcome = owner.tell("Logs are kept for 30 days.", subject="log retention")
            assert outcome.trust == "told"
        """
        from onrecord.policy.write_screen import OWNER_CHANNEL
        from onrecord.vault.writes.pipeline import write

        labels = {"subject": subject, "thread": thread, "origin": origin, "provenance": provenance}
        filing = {
            "pack": pack,
            "kind": kind,
            "at": at,
            "derived_from": derived_from,
            "cites": cites,
            "expires": expires,
        }
        note = read_note({"text": text, "source": Source.USER, "secret": secret} | labels | filing)
        note = note.replace(pinned=inputs.flag(pinned, "pinned") or None)
        return write(self._context, self._author, [note], lambda: OWNER_CHANNEL)[0]

    def revise(
        self, id: str, text: str, *, pinned: bool | None = None, expires: Moment | None = None
    ) -> Outcome:
        """Replace a record with a new version. The old one stays in history.

        The new version keeps the pack, kind, subject and thread. If the old record was held for
        review, it is rejected, and a pin that the new version still contradicts is replaced.

        Args:
            id: The record to replace.
            text: The new text.
            pinned: Whether the new version is pinned. By default the pin carries over.
            expires: As for `tell`. By default a stated one carries over until it passes.

        Returns:
            What the write gate did with the new version.

        Raises:
            InputError: The id is unknown or ambiguous, or an argument or the vault's settings are
                invalid.
        """
        from onrecord.vault.writes import revision

        return revision.revise(self._context, self._author, id, text, pinned, expires)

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
        weak: bool = True,
    ) -> Recall:
        """Search memory, and return what an agent would be shown for this query and purpose.

        Args:
            query: What to look for, in natural language.
            purpose: `answer`, or `act` if something is about to be sent or cannot be undone. `act`
                withholds records that are unvouched or stale.
            k: The most hits to return, from 1 to 200.
            pack: The only pack to search. By default all are searched, except that a handle with a
                project leaves out the packs of other projects.
            as_of: Search memory as it stood at this time. A bare date means the end of that day.
            rerank: Reorder the best matches with the reranker model.
            offset: How many hits to skip, up to 1,000.
            weak: Allow an answer to have weak matches: vouched records that are only plausible.

        Returns:
            The hits, best first, and the ids of the matches that were withheld.

        Raises:
            InputError: An argument is invalid.
            StoreError: `rerank` is set and the reranker is not installed (`no_model`).
        """
        from onrecord.vault.reads import recall_query

        # Outside any project, the owner sees them all.
        scope = recall_query.read_scope(pack, self._author.projects or None)
        request = recall_query.read_request(query, purpose, k, scope, as_of, offset, rerank)
        request = request.replace(weak=inputs.flag(weak, "weak"))
        return recall_query.recall(self._context, self._author, request)

    def get(self, id: str) -> Record:
        """Return one record, whether it is in use, replaced, held or rejected.

        Args:
            id: The record's id.

        Raises:
            InputError: The id is unknown, forgotten or ambiguous.
            StoreError: The record does not match the ledger (`failed_check`).
        """
        from onrecord.vault.staleness.judge import Staleness

        with self._context.store.reading(self.principal) as reader:
            record = RivalFinder(reader).updated(require(reader, id))
            record = Staleness(self._context, reader, self._author).marked(record)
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
        """Return a page of the records that match every given filter, newest first.

        Args:
            status: One or more values of `Status`. Forgotten records are never listed.
            trust: One or more values of `Trust`.
            pack: The pack that they are in.
            agent: The name of the agent that wrote them.
            session: The session that wrote them, as in `Record.session`, or the start of that.
            since: The earliest `Record.at`, inclusive.
            until: The latest `Record.at`, inclusive. A bare date means the end of that day.
            limit: The size of the page, from 1 to 10,000.
            offset: How many records to skip.

        Raises:
            InputError: An argument is invalid.
        """
        from onrecord.vault.staleness.judge import Staleness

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
        """Return the review queue: held writes, then records that agents asked to forget."""
        with self._context.store.reading(self.principal) as reader:
            waiting = load_all(reader, owner_decisions.pending_ids(reader))
            records = list(map(RivalFinder(reader).updated, waiting))
        self._context.audit_read(self.principal, OWNER, "review", (r.id for r in records))
        return records

    def approve(self, id: str, *, keep_both: bool = False) -> Record:
        """Put a held, rejected or replaced record into use. Its trust stays as it is.

        It replaces its rivals as they are now: what it clashes with, or what had replaced it. It
        takes over their pin unless it is `researched`. If nothing vouches for it, actions then have
        no value. A record that is in use already replaces its concurrent revisions.

        Args:
            id: The record's id.
            keep_both: Replace nothing, since both hold.

        Returns:
            The record after the decision.

        Raises:
            InputError: The id is unknown or ambiguous; or the record is in use and an agent has
                asked to forget it, which only `forget` grants (`needs_forget`).
        """
        step = partial(owner_decisions.approve, keep_both=inputs.flag(keep_both, "keep_both"))
        return self._decide(step, [id])[0]

    def reject(self, id: str) -> Record:
        """Turn down a held write, or an agent's request to forget a record.

        Args:
            id: The record's id.

        Returns:
            The record after the decision.

        Raises:
            InputError: The id is unknown or ambiguous, or the record is neither awaiting review nor
                rejected already (`not_pending`).
        """
        return self._decide(owner_decisions.reject, [id])[0]

    def confirm(self, id: str, *, keep_both: bool = False) -> Record:
        """Vouch for a record, which makes it `told` and starts its age anew.

        A record that is held or rejected is approved as well. It replaces the pinned facts that it
        contradicts, and is pinned in their place. Records derived from it keep their trust. An
        expiry that has passed is lifted only if the record was `told` already.

        Args:
            id: The record's id.
            keep_both: Replace nothing, since both hold.

        Returns:
            The record after the decision. It has `stale_because` if it is stale even so, as when
            the shared state contradicts it.

        Raises:
            InputError: The id is unknown or ambiguous.
        """
        from onrecord.vault.staleness.judge import Staleness

        [record] = self._confirm([id], keep_both=inputs.flag(keep_both, "keep_both"))
        with self._context.store.reading(self.principal) as reader:
            return Staleness(self._context, reader, self._author).marked(record)

    def confirm_many(self, ids: Iterable[str]) -> list[Record]:
        """Confirm several records in one transaction, one after the other.

        As with `confirm`, each replaces the pinned facts that it contradicts.

        Args:
            ids: The records' ids.

        Returns:
            The records after the decision, in the order given.

        Raises:
            InputError: An id is unknown or ambiguous. No record is confirmed then.
        """
        return self._confirm(list(inputs.strings(ids, "ids")))

    def forget(self, id: str, *, preview: bool = False, shown: Erasure | None = None) -> Erasure:
        """Erase a record, its earlier versions and everything derived from them.

        Args:
            id: The record's id.
            preview: Erase nothing, and only report what would be erased.
            shown: The result of a preview. If any record that it lacks would now be erased, the
                call fails and erases nothing.

        Returns:
            What was erased or, for a preview, what would be.

        Raises:
            InputError: The id is unknown or ambiguous, an argument has the wrong type, or more
                would be erased than `shown` lists (`changed`).

        Example:
            outcome = owner.tell("My old address is 12 Elm Street.")
            preview = owner.forget(outcome.id, preview=True)
            print([record.text for record in preview.records])
            owner.forget(outcome.id, shown=preview)
        """
        from onrecord.vault.erasure import record_erasure

        if inputs.flag(preview, "preview"):
            return record_erasure.preview(self._context, self.principal, record_erasure.named(id))
        if not isinstance(shown, Erasure | None):
            raise InputError("invalid_type", "Give shown as the result of a preview.")
        return record_erasure.forget(self._context, self.principal, record_erasure.named(id), shown)

    def consolidate(self, preview: bool = False, *, pack: str | None = None) -> Consolidation:
        """Merge rewordings, propose rules, archive cold detail and list contradictions.

        Args:
            preview: Change nothing, and only report what would be done.
            pack: The only pack to consolidate. By default all are.

        Returns:
            What was done or, for a preview, what would be.

        Raises:
            InputError: An argument is invalid.
        """
        from onrecord.vault.packs.consolidation import consolidate
        from onrecord.vault.reads import recall_query

        scope, preview = (
            recall_query.read_scope(pack, self._author.projects),
            inputs.flag(preview, "preview"),
        )
        return consolidate(
            self._context, self._author, scope.replace(projects=None), preview=preview
        )

    def undo_consolidation(self, id: str | None = None) -> Consolidation:
        """Undo the latest consolidation, or a single merge.

        Args:
            id: The id of the merge to undo, whose inputs are then never merged again. By default
                the latest run that is not yet undone is undone.

        Returns:
            The merges, rules and archiving that were undone.

        Raises:
            InputError: There is nothing to undo, or the id is unknown, ambiguous or not that of a
                merge in use.
        """
        from onrecord.vault.packs import undo

        with self._context.transaction(self.principal) as transaction:
            if id is None:
                return undo.undo_run(transaction)
            return undo.undo_merge(transaction, id)

    def packs(self, task: str | None = None) -> PackIndex:
        """Return the index of packs.

        Args:
            task: A description of a task. If given, only the packs that it needs are listed, best
                first.

        Raises:
            InputError: `task` is not text.
        """
        from onrecord.vault.packs import pack_index

        task = None if task is None else inputs.string(task, "task")
        return pack_index.index(self._context, self._author, task)[0]

    def load(self, pack: str, *, topic: str | None = None, purpose: str = Purpose.ANSWER) -> Pack:
        """Return a pack as it would be shown to an agent that may read it.

        Args:
            pack: The pack's name. One that does not exist loads as empty.
            topic: One of the pack's topics, to load in place of its main records.
            purpose: `answer` or `act`, as for `recall`.

        Raises:
            InputError: An argument is invalid, or the pack has no such topic (`not_found`).
        """
        from onrecord.vault.packs import loader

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
        """Set the given fields of a pack's manifest. The others stay as they are.

        Args:
            pack: The pack's name.
            description: What the pack holds.
            keywords: Words or phrases that lead a task to this pack.
            topics: For each topic's name, the words that file a record under it.
            precedence: Phrases, such as "my bicycle", whose meaning this pack defines.

        Returns:
            What the write gate did with the record that holds the manifest.

        Raises:
            InputError: An argument is invalid, or the manifest would be empty or over 2,000 bytes.
        """
        from onrecord.vault.packs import loader, manifest_records

        name = loader.require_pack(self._author, pack)
        fields = (description, keywords, topics, precedence)
        return manifest_records.describe(self._context, self._author, name, *fields)

    def grant(self, agent: str, pack: str, access: str = Access.WRITE) -> Right:
        """Set what an agent may do with a pack. Running sessions are bound at once.

        Args:
            agent: The agent's name, or `*` for every agent.
            pack: The pack's name, or `*` for every pack.
            access: `write` (which includes reading), `read` or `none`.

        Returns:
            The right as it was stored.

        Raises:
            InputError: An argument is invalid, or a name looks like a credential.
        """
        right = rights.read_right(self._author, agent, pack, access)
        for field, name in (("agent", agent), ("pack", pack)):
            refuse_credential(name, field)
        with self._context.transaction(self.principal) as transaction:
            rights.set_right(transaction, right)
        return right

    def revoke(self, agent: str, pack: str) -> Right:
        """Deny an agent both reading and writing a pack. This is `grant` with `none`.

        Args:
            agent: The agent's name, or `*` for every agent.
            pack: The pack's name, or `*` for every pack.

        Returns:
            The right as it was stored.

        Raises:
            InputError: A name is invalid or looks like a credential.
        """
        return self.grant(agent, pack, Access.NONE)

    def remove_right(self, agent: str, pack: str) -> Right:
        """Remove the right that is set for an agent and a pack, so that the others apply.

        Args:
            agent: The agent's name, or `*`, as in the right.
            pack: The pack's name, or `*`, as in the right.

        Returns:
            The right that was removed.

        Raises:
            InputError: A name is invalid, or no such right is set (`not_found`).
        """
        named = rights.read_right(self._author, agent, pack, Access.NONE)
        with self._context.transaction(self.principal) as transaction:
            return rights.remove_right(transaction, named.agent, named.pack)

    def rights(self) -> list[Right]:
        """Return the rights that are set. Where none applies, an agent may read and write."""
        with self._context.store.reading(self.principal) as reader:
            return rights.in_force(reader)

    def audit(
        self, *, record: str | None = None, agent: str | None = None, limit: int = 50
    ) -> list[AuditEntry]:
        """Return the log of who read or wrote what, newest first.

        Args:
            record: List only entries about this record, which may have been forgotten.
            agent: List only entries of this agent.
            limit: The most entries to return, from 1 to 10,000.

        Raises:
            InputError: An argument is invalid, or `record` is unknown or ambiguous.
        """
        inputs.number(limit, "limit", 1, limits.PAGE_ROWS)
        return reports.audit(self._context, self.principal, limit, _actor(agent), record)

    def summary(self) -> Summary:
        """Return where this memory is stored, its record counts and its outstanding work."""
        return reports.summary(self._context, self.principal)

    def receipt(self, id: str) -> dict[str, Any]:
        """Return the receipt of a read by the owner or any agent, as `Recall.receipt` does.

        Args:
            id: The `receipt_id` of a `Recall` or an `AuditEntry`.

        Raises:
            InputError: No read of this memory has that receipt id (`not_found`).
            StoreError: The log of that read has been altered (`damaged`).
        """
        from onrecord.vault.reads.receipt_builder import issue_receipt

        return issue_receipt(self._context, self.principal, id)

    def _confirm(self, ids: list[str], *, keep_both: bool = False) -> list[Record]:
        step = owner_decisions.confirmation(self._context, self._author, keep_both=keep_both)
        return self._decide(step, ids)

    def _decide(self, step: owner_decisions.Step, ids: list[str]) -> list[Record]:
        return owner_decisions.decide(self._context, self.principal, step, ids)


def _actor(agent: str | None) -> str | None:
    return None if agent is None else agent_actor(inputs.name(agent, "agent"))
