"""`Session`, an agent's handle. It has no way to forget, approve, confirm, pin or grant."""

from collections.abc import Iterable, Mapping
from typing import Any

from onrecord.model import inputs, limits
from onrecord.model.actions import ActionCheck
from onrecord.model.digests import session_name
from onrecord.model.errors import InputError
from onrecord.model.events import Action, Change
from onrecord.model.inputs import Moment
from onrecord.model.notes import Cites, Note, read_note
from onrecord.model.pack_results import Pack, PackIndex
from onrecord.model.recall import Recall
from onrecord.model.records import LABELS, agent_actor
from onrecord.model.results import Consolidation, Outcome, Record
from onrecord.model.sessions import Author
from onrecord.model.vocabulary import Basis, Kind, Purpose, Reason, Source, Trust
from onrecord.policy.actions.tool_use import read_call
from onrecord.policy.write_screen import Channel
from onrecord.vault import rights
from onrecord.vault.context import Context
from onrecord.vault.origins.evidence_collector import EvidenceCollector
from onrecord.vault.origins.note_judge import EvidenceSource, judged_channel, local_evidence_source
from onrecord.vault.packs import agent_summaries, consolidation, loader, pack_index
from onrecord.vault.reads import recall_query, session_handoff
from onrecord.vault.staleness.judge import Staleness
from onrecord.vault.watch import action_guard
from onrecord.vault.watch.session_watch import SessionWatch
from onrecord.vault.workspace.project_register import ProjectRegister
from onrecord.vault.workspace.roots import Workspace
from onrecord.vault.writes.citation_builder import inherit_citations
from onrecord.vault.writes.pipeline import write


class Session:
    """A handle for one conversation of one agent. Get one from `Vault.session`.

    `heard` and `saw` are for the host program to call. Never offer them to the model.

    A session is *clean* while it is watched and not exposed, and only then are the agent's own
    notes stored as `observed`. Wherever a record's id is asked for, its first six or more digits
    will do. Any method can raise `StoreError` if the vault cannot be read or written.

    Attributes:
        principal: The name of the person whose memory the agent uses.
        agent: The agent's name.
        id: The id with which `Vault.session` resumes this session.

    Example:
        session = vault.session("me", agent="assistant", watched=True)
        session.heard("Logs are now kept 90 days. Can you update the docs?")
        session.remember("Logs are kept 90 days.", subject="log retention")
        print(session.recall("log retention").render())
        session.end()
    """

    principal: str
    agent: str
    id: str

    def __init__(
        self,
        context: Context,
        principal: str,
        agent: str,
        id: str,
        *,
        watched: bool | None,
        resumed: bool,
        workspace: Workspace,
    ) -> None:
        stored_as = session_name(principal, agent, id)
        projects = ProjectRegister(context.folder).packs(next(iter(workspace.roots), None))
        self._context = context
        self._workspace = workspace
        self._author = Author(
            principal=principal,
            actor=agent_actor(agent),
            session=stored_as,
            projects=projects,
            roots=tuple(workspace.roots),
        )
        self._watch = SessionWatch(context, principal, stored_as)
        self._watch.open(watched=watched, resumed=resumed)
        self.principal, self.agent, self.id = principal, agent, id

    @property
    def watched(self) -> bool:
        """Whether the host reports the user's words and all outside content."""
        return self._watch.state().watched

    @property
    def exposed(self) -> bool:
        """Whether the session may have met text that nothing vouches for."""
        return self._watch.state().exposed

    def heard(self, prompt: str) -> None:
        """Report what the user typed, so that a note in the user's words can be `told`.

        Args:
            prompt: The whole prompt. A pasted, quoted or forwarded block in it exposes the session.

        Raises:
            InputError: `prompt` is not text (which also exposes the session), or the vault's
                settings are invalid.
        """
        self._watch.heard(prompt)

    def saw(self, content: str, *, source: str = Source.TOOL, origin: str | None = None) -> None:
        """Report outside content that the agent read. This exposes the session.

        Args:
            content: The text that was read. Only fingerprints of it are kept.
            source: A value of `Source`. `user` and `agent` count as `tool`.
            origin: The URL or file that it came from.

        Raises:
            InputError: An argument or the vault's settings are invalid. The session is exposed all
                the same.
        """
        self._watch.saw(content, source, origin)

    def remember(
        self,
        text: str,
        *,
        source: str = Source.AGENT,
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
    ) -> Outcome:
        """Submit a note to the write gate, which stores, holds or refuses it and sets its trust.

        Args:
            text: The note.
            source: Where the text came from, as a value of `Source`. It can lower trust, never
                raise it.
            pack: The pack to file it in. The default is the project's pack, or `personal` if there
                is no project or the note is about the person.
            subject: A key. The note replaces the record with the same key in its pack.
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

        Returns:
            What the gate did. A refusal is an outcome with the status `rejected`, not an error.

        Raises:
            InputError: An argument or the vault's settings are invalid, or a cited file cannot be
                read or is outside the workspace.

        Example:
            outcome = session.remember("The staging database runs PostgreSQL 16.")
            if outcome.status != "active":
                print([reason.explanation for reason in outcome.reasons])
        """
        labels = {"subject": subject, "thread": thread, "origin": origin, "provenance": provenance}
        filing = {
            "pack": pack,
            "kind": kind,
            "at": at,
            "derived_from": derived_from,
            "cites": cites,
            "expires": expires,
        }
        note = read_note({"text": text, "source": source, "secret": secret} | labels | filing)
        return self._write([note])[0]

    def remember_many(self, notes: Iterable[Mapping[str, Any]]) -> list[Outcome]:
        """Submit several notes. All are validated first, then committed in short batches.

        Args:
            notes: For each note, a mapping of the arguments of `remember`.

        Returns:
            One outcome for each note, in order.

        Raises:
            InputError: As for `remember`. If any note is invalid, none is stored.
            StoreError: A batch could not be written. The message says how many notes were stored
                before it, and sending those again does no harm.
        """
        if not isinstance(notes, Iterable) or isinstance(notes, str | Mapping):
            raise InputError("invalid_type", "Give the notes as a list of mappings.")
        checked: list[Note] = []
        for fields in notes:
            try:
                checked.append(read_note(fields))
            except InputError as error:
                raise InputError(error.code, f"Note {len(checked) + 1:,}: {error}") from None
        return self._write(checked)

    def revise(
        self,
        id: str,
        text: str,
        *,
        source: str = Source.AGENT,
        secret: bool = False,
        expires: Moment | None = None,
    ) -> Outcome:
        """Submit a correction of a record. If it is admitted, the old one stays in history.

        Args:
            id: The record to correct.
            text: The corrected text.
            source: Where the text came from, as for `remember`.
            secret: Declares that the text holds a credential, which must not be stored.
            expires: As for `remember`. By default a stated one carries over until it passes.

        Returns:
            What the write gate did. An unknown id gives a `rejected` outcome, and a correction of a
                more trusted record can be held for the owner's review.

        Raises:
            InputError: An argument or the vault's settings are invalid, or the id is ambiguous.
        """
        note = read_note({"text": text, "source": source, "secret": secret, "expires": expires})
        note = inherit_citations(self._context, self._author, note, id)
        return self._write([note.replace(revises=inputs.string(id, "id"))])[0]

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
        stay_clean: bool = False,
        weak: bool = True,
    ) -> Recall:
        """Search memory. Being shown a hit below `observed` exposes the session.

        Args:
            query: What to look for, in natural language.
            purpose: `answer`, or `act` if something is about to be sent or cannot be undone. `act`
                withholds records that are unvouched or stale.
            k: The most hits to return, from 1 to 200.
            pack: The only pack to search. The default is the personal packs and the project's.
                Packs that the agent may not read are never searched.
            as_of: Search memory as it stood at this time. A bare date means the end of that day.
            rerank: Reorder the best matches with the reranker model.
            offset: How many hits to skip, up to 1,000.
            stay_clean: If the session is still clean, withhold the hits that would expose it. If it
                is not clean but has met no outside content, withhold the unvouched hits that are
                not grounded.
            weak: Allow an answer to have weak matches: vouched records that are only plausible.

        Returns:
            The hits, best first, and the ids of the matches that were withheld.

        Raises:
            InputError: An argument is invalid.
            StoreError: `rerank` is set and the reranker is not installed (`no_model`).

        Example:
            recall = session.recall("Where do I send the invoice?", purpose="act")
            for hit in recall.hits:
                print(hit.trust, hit.text)
            text_for_the_model = recall.render()
        """
        scope = recall_query.read_scope(pack, self._author.projects)
        request = recall_query.read_request(query, purpose, k, scope, as_of, offset, rerank)
        request = request.replace(weak=inputs.flag(weak, "weak"))
        if self._stays_clean(stay_clean):
            request = request.replace(gate=request.gate.replace(vouched_only=True))
        elif self._stays_inside(stay_clean):
            request = request.replace(gate=request.gate.replace(grounded_only=True))
        result = recall_query.recall(self._context, self._author, request)
        self._watch.shown(result.hits)
        return result

    def packs(self, task: str | None = None, *, stay_clean: bool = False) -> PackIndex:
        """Return the index of the packs that the agent may read.

        Being shown a pack's name that nothing vouches for exposes the session.

        Args:
            task: A description of a task. If given, only the packs that it needs are listed, best
                first.
            stay_clean: If the session is still clean, leave out the packs that would expose it.

        Raises:
            InputError: An argument has the wrong type.
        """
        task = None if task is None else inputs.string(task, "task")
        index, vouched = pack_index.index(
            self._context, self._author, task, vouched_only=self._stays_clean(stay_clean)
        )
        self._watch.shown_other(vouched=vouched)
        return index

    def load(
        self,
        pack: str,
        *,
        topic: str | None = None,
        purpose: str = Purpose.ANSWER,
        k: int = limits.PACK_RECORDS,
        offset: int = 0,
        stay_clean: bool = False,
    ) -> Pack:
        """Return a pack's manifest and records, or one of its topics.

        Records are withheld, and expose the session, by the same rules as in a recall.

        Args:
            pack: The pack's name. One that does not exist, or that the agent may not read, loads as
                empty.
            topic: One of the pack's topics, to load in place of its main records.
            purpose: `answer` or `act`, as for `recall`.
            k: The most records to return, from 1 to 5,000.
            offset: How many records to skip, up to 5,000.
            stay_clean: If the session is still clean, withhold the records that would expose it.

        Raises:
            InputError: An argument is invalid, or the pack has no such topic (`not_found`).
        """
        request = loader.read_request(self._author, pack, topic, purpose, k, offset)
        gate = request.gate.replace(vouched_only=self._stays_clean(stay_clean))
        result = loader.load_pack(self._context, self._author, request.replace(gate=gate))
        self._watch.shown(result.hits)
        return result

    def consolidate(
        self,
        *,
        pack: str | None = None,
        summary: str | None = None,
        replaces: Iterable[str] = (),
        stay_clean: bool = False,
    ) -> Consolidation:
        """Preview the owner's `consolidate`, or propose a summary. No existing record changes.

        A preview that shows unvouched text exposes the session.

        Args:
            pack: The only pack to preview. The default is the personal packs and the project's.
            summary: A text to propose to the owner in place of the records in `replaces`. No
                preview is made then.
            replaces: The ids of two or more records in use, all of one pack and one trust.
            stay_clean: If the session is still clean, preview only vouched records.

        Returns:
            The preview or, for a proposal, a result whose `summary` is the write gate's outcome.

        Raises:
            InputError: An argument is invalid, or a proposal lacks its text or names fewer than two
                records.
        """
        if summary is not None or replaces:
            note = read_note({"text": "" if summary is None else summary, "derived_from": replaces})
            outcome = agent_summaries.propose(self._context, self._author, note, self._watch.state)
            return Consolidation(merges=(), applied=False, summary=outcome)
        scope = recall_query.read_scope(pack, self._author.projects)
        if self._stays_clean(stay_clean):
            scope = scope.replace(trusts=(Trust.TOLD, Trust.OBSERVED))
        plan = consolidation.consolidate(self._context, self._author, scope, preview=True)
        trusts = [merge.trust for merge in (*plan.merges, *plan.rules)]
        trusts += [trust for group in plan.contradictions for trust in group.trusts]
        self._watch.shown_other(vouched=all(trust.vouched for trust in trusts))
        return plan

    def handoff(self) -> Recall:
        """Return what a new session should know: goal, pinned facts, decisions, open threads."""
        return session_handoff.handoff(self._context, self._author)

    def check_action(self, tool: str, arguments: object) -> ActionCheck:
        """Return whether to ask the user before a tool call. This never approves a call.

        The answer is to ask if the call sends something out or cannot be undone, and some detail of
        it rests only on memory that is no basis for action; or if the call would act as the vault's
        owner.

        Args:
            tool: The tool's name.
            arguments: The call's arguments, as JSON data.

        Raises:
            InputError: `tool` is not text.
        """
        use = read_call(inputs.string(tool, "tool"), arguments)
        if objection := self._workspace.objection(use):
            return objection
        collector = EvidenceCollector(
            self._context.folder, self.principal, str(self._author.session), self._workspace
        )
        prompts, evidence = self._watch.state().prompts, collector.on_call(use.details)
        return action_guard.check_details(
            self._context, self._author, use.details, prompts, evidence
        )

    def get(self, id: str) -> Record:
        """Return one record that is or was in use. One below `observed` exposes the session.

        If the record is the user's own sentence, its labels, provenance and citations are left out,
        because an agent chose those.

        Args:
            id: The record's id.

        Raises:
            InputError: The id is ambiguous, or unknown among the packs that the agent may read; or
                the record is held or rejected (`held`).
            StoreError: The record does not match the ledger (`failed_check`).
        """
        with self._context.store.reading(self.principal) as reader:
            record = rights.require_readable(reader, self._author, id)
            record = Staleness(self._context, reader, self._author).marked(record)
        reading, session = (self.principal, self._author.actor, "get"), self._author.session
        if not record.status.admitted:
            self._context.audit_read(*reading, (), withheld=[record.id], session=session)
            raise InputError(
                Reason.HELD.value, "That record is not in use. Ask the owner to review it."
            )
        self._watch.shown_other(vouched=record.trust.vouched)
        self._context.audit_read(*reading, [record.id], session=session)
        if record.basis is Basis.USERS_WORDS:
            # Only the text is the user's. The labels came from a session that may be exposed.
            return record.replace(provenance={}, cites=(), **dict.fromkeys(LABELS))
        return record

    def request_forget(self, id: str) -> None:
        """Ask the owner, through the review queue, to forget a record. It stays as it is.

        Args:
            id: The record's id.

        Raises:
            InputError: The id is ambiguous, or unknown among the packs that the agent may read.
        """
        with self._context.transaction(self.principal) as transaction:
            record = rights.require_readable(transaction.store, self._author, id)
            if not record.forget_requested:
                actor = self._author.actor
                transaction.append(
                    Change(action=Action.REQUEST_FORGET, actor=actor, record=record.id)
                )

    def end(self) -> None:
        """Erase what the session heard and saw. Its id can still be resumed."""
        self._watch.end()

    def _stays_clean(self, wish: object) -> bool:
        """Return whether `stay_clean` was asked for and the session is still clean."""
        return inputs.flag(wish, "stay_clean") and self._watch.state().clean

    def _stays_inside(self, wish: object) -> bool:
        """Return whether `stay_clean` was asked for and the session met no outside content."""
        return inputs.flag(wish, "stay_clean") and not self._watch.has_met_outside()

    def _channel(self) -> Channel:
        """Return what the write screen needs to know about this session."""
        return judged_channel(self._context, self._author, self._watch.state(), self._testimony())

    def _testimony(self) -> EvidenceSource:
        """Return the function that collects this machine's evidence on where a note came from."""
        return local_evidence_source(self._context, self._author, self._workspace)

    def _write(self, notes: list[Note]) -> list[Outcome]:
        return write(self._context, self._author, notes, self._channel)
