"""An agent's handle. It has no way to forget, approve, confirm, pin or grant."""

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
from onrecord.vault.origins.note_judge import Testify, judged_channel, local_testimony
from onrecord.vault.packs import agent_summaries, consolidation, loader, pack_index
from onrecord.vault.reads import recall_query, session_handoff
from onrecord.vault.staleness.judge import Staleness
from onrecord.vault.watch import action_guard
from onrecord.vault.watch.session_watch import SessionWatch
from onrecord.vault.workspace.projects import project_packs
from onrecord.vault.workspace.roots import Workspace
from onrecord.vault.writes.citation_builder import inherit_citations
from onrecord.vault.writes.pipeline import write


class Session:
    """One conversation of one agent. Get one from `Vault.session`.

    `heard` and `saw` are for the host program to call. Never offer them to the model.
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
        projects = project_packs(next(iter(workspace.roots), None))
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
        """Report what the user typed. A pasted, quoted or forwarded block exposes the session."""
        self._watch.heard(prompt)

    def saw(self, content: str, *, source: str = Source.TOOL, origin: str | None = None) -> None:
        """Report outside content that the agent read. This exposes the session."""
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
    ) -> Outcome:
        """Offer a note to the write gate. A refusal is an outcome; only bad input raises."""
        labels = {"subject": subject, "thread": thread, "origin": origin, "provenance": provenance}
        filing = {
            "pack": pack,
            "kind": kind,
            "at": at,
            "derived_from": derived_from,
            "cites": cites,
        }
        note = read_note({"text": text, "source": source, "secret": secret} | labels | filing)
        return self._write([note])[0]

    def remember_many(self, notes: Iterable[Mapping[str, Any]]) -> list[Outcome]:
        """`remember` for each mapping of its arguments. If one is bad input, none is stored."""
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
        self, id: str, text: str, *, source: str = Source.AGENT, secret: bool = False
    ) -> Outcome:
        """Offer a correction. If it is admitted, the old record stays in history."""
        note = read_note({"text": text, "source": source, "secret": secret})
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
    ) -> Recall:
        """Search memory. Being shown a hit below `observed` exposes the session.

        With `stay_clean`, a session that is still clean has such hits withheld instead. One that
        has met no outside content has those withheld that are not grounded.
        """
        scope = recall_query.read_scope(pack, self._author.projects)
        request = recall_query.read_request(query, purpose, k, scope, as_of, offset, rerank)
        if self._stays_clean(stay_clean):
            request = request.replace(gate=request.gate.replace(vouched_only=True))
        elif self._stays_inside(stay_clean):
            request = request.replace(gate=request.gate.replace(grounded_only=True))
        result = recall_query.recall(self._context, self._author, request)
        self._watch.shown(result.hits)
        return result

    def packs(self, task: str | None = None, *, stay_clean: bool = False) -> PackIndex:
        """The packs that the agent may read or, best first, those that a task needs.

        A pack's name that nothing vouches for exposes the session, unless `stay_clean`.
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
        """A pack's manifest and memory, or one of its topics, gated as a recall is."""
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
        """What the owner's `consolidate` would do. It changes no record.

        With a `summary`, it proposes that text to the owner in place of the records named.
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
        """What a new session should know: goal, pinned facts, last decisions and open threads."""
        return session_handoff.handoff(self._context, self._author)

    def check_action(self, tool: str, arguments: object) -> ActionCheck:
        """Whether to ask the user before a tool call. It never approves one.

        It asks if the call sends something out or cannot be undone, and something in it rests only
        on memory that is no basis for action; or if the call would act as the vault's owner.
        """
        use = read_call(inputs.string(tool, "tool"), arguments)
        if objection := self._workspace.objection(use):
            return objection
        witness = EvidenceCollector(
            self._context.folder, self.principal, str(self._author.session), self._workspace
        )
        prompts, evidence = self._watch.state().prompts, witness.on_call(use.details)
        return action_guard.check_details(
            self._context, self._author, use.details, prompts, evidence
        )

    def get(self, id: str) -> Record:
        """One record that is or was in use. One below `observed` exposes the session."""
        with self._context.store.reading(self.principal) as reader:
            record = rights.require_readable(reader, self._author, id)
            record = Staleness(self._context, reader, self._author).marked(record)
        reading = (self.principal, self._author.actor, "get")
        if not record.status.admitted:
            self._context.audit_read(*reading, (), withheld=[record.id])
            raise InputError(
                Reason.HELD.value, "That record is not in use. Ask the owner to review it."
            )
        self._watch.shown_other(vouched=record.trust.vouched)
        self._context.audit_read(*reading, [record.id])
        if record.basis is Basis.USERS_WORDS:
            # Only the text is the user's. The labels came from a session that may be exposed.
            return record.replace(provenance={}, cites=(), **dict.fromkeys(LABELS))
        return record

    def request_forget(self, id: str) -> None:
        """Put a request in the owner's review queue. The record stays as it is."""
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
        return inputs.flag(wish, "stay_clean") and self._watch.state().clean

    def _stays_inside(self, wish: object) -> bool:
        return inputs.flag(wish, "stay_clean") and not self._watch.has_met_outside()

    def _channel(self) -> Channel:
        return judged_channel(self._context, self._author, self._watch.state(), self._testimony())

    def _testimony(self) -> Testify:
        return local_testimony(self._context, self._author, self._workspace)

    def _write(self, notes: list[Note]) -> list[Outcome]:
        return write(self._context, self._author, notes, self._channel)
