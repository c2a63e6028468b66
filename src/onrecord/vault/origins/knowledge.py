"""Decides which destinations are known from the user's words, the ledger or project files."""

from collections.abc import Collection, Iterable, Sequence
from functools import cached_property

from onrecord.ledger.verified_records import load
from onrecord.model.actions import Detail
from onrecord.model.queries import Selection
from onrecord.model.results import Record
from onrecord.model.sessions import Author, Prompt
from onrecord.model.vocabulary import Status, Trust
from onrecord.policy.actions import action_gate
from onrecord.policy.grounding import prompt_parts as prompt_sources
from onrecord.policy.grounding.checksums import MARKED, stems, tagged
from onrecord.policy.grounding.evidence import Evidence, place_code
from onrecord.policy.grounding.mentions import Mention
from onrecord.search.prompt_terms import COMMON, telling_terms
from onrecord.search.terms import detail_terms
from onrecord.store.interface import Reader
from onrecord.vault import rights
from onrecord.vault.origins import origin_records

VOUCHED = Selection(statuses=(Status.ACTIVE,), trusts=(Trust.TOLD, Trust.OBSERVED))

_CANDIDATES = 25
_SUPPLIERS = 3


class LedgerKnowledge:
    """The `Knowledge` of one session about one text, valid for one read of the ledger."""

    def __init__(
        self, reader: Reader, author: Author, prompts: Sequence[Prompt], evidence: Evidence
    ) -> None:
        self._reader, self._author = reader, author
        self._prompts, self._evidence = prompts, evidence
        self._readable = rights.reach(reader, author).readable
        self._origins: dict[str, origin_records.Origins] = {}
        self._known: dict[Detail, bool] = {}

    def load_origins(self, mentions: Iterable[Mention]) -> None:
        """Look up many destinations in one query, ahead of the questions about each."""
        if keys := {mention.key for mention in mentions} - self._origins.keys():
            self._origins |= origin_records.look_up(self._reader, keys, self._author.projects)

    def origins(self, mention: Mention) -> origin_records.Origins:
        """Return what the ledger holds on a destination's origins."""
        self.load_origins([mention])
        return self._origins[mention.key]

    def is_marked(self, mention: Mention) -> bool:
        """Return whether a destination is marked, on this machine or in the ledger."""
        on_this_machine = tagged(MARKED, mention.key) in self._evidence.written
        return on_this_machine or bool(self.origins(mention).marked_in)

    def is_known(self, mention: Mention) -> bool:
        """Return whether an origin, the project, the user or a vouched record gives it."""
        if (detail := mention.detail) not in self._known:
            # To lift a mark, it is not enough that the user mentions it.
            gives = action_gate.endorses if self.is_marked(mention) else action_gate.backs
            self._known[detail] = (
                self.origins(mention).known
                or self.is_in_project(mention)
                or (self.is_in_a_prompt(detail) and gives(self._statements, detail))
                or action_gate.backs(
                    action_gate.stored_sentences(self.naming(VOUCHED, detail)), detail
                )
            )
        return self._known[detail]

    def is_in_a_prompt(self, detail: Detail) -> bool:
        """Return whether a prompt has a destination at all. Judging its sentences costs more."""
        return any(action_gate.names(prompt.text, detail) for prompt in self._prompts)

    def is_in_project(self, mention: Mention) -> bool:
        """Return whether the project's files give it, and no agent can have put it there."""
        if place_code(mention) in self._evidence.below_remote:
            return True
        origins = self.origins(mention)
        in_files = place_code(mention) in self._evidence.in_project
        return in_files and not origins.marked_in and not origins.maybe_marked

    def supplied(self, words: Collection[str]) -> set[str]:
        """Return those of the words that records in use supply, skipping very common ones.

        The session's own unvouched records do not count.
        """
        scope = Selection(statuses=(Status.ACTIVE,), projects=self._author.projects, unasked=True)
        scope = scope.replace(readable=self._readable)
        # A word that hundreds of records have would be slow to search for.
        rare = [
            word
            for word, count in self._reader.frequencies(list(words), COMMON).items()
            if 0 < count < COMMON
        ]
        found = [c.id for word in rare for c in self._reader.search([word], scope, _SUPPLIERS)]
        texts = [
            record.grounding.shown_text(record.text) if record.grounding else record.text
            for record in load(self._reader, found).values()
            # Otherwise a session could launder a web page one word at a time.
            if record.session != self._author.session or record.trust.vouched
        ]
        return set(words).intersection(stems("\n".join(texts)))

    def user_waived(self) -> set[str]:
        """Return everything that the user's statements in this session have waived."""
        from onrecord.policy.grounding.waivers import waived

        return set().union(*map(waived, self._statements))

    def naming(self, selection: Selection, detail: Detail) -> list[Record]:
        """Return the selected records that give this destination, in any pack that may be read."""
        frequencies = self._reader.frequencies(detail_terms(detail), COMMON)
        # An address that hundreds of records repeat is still checked.
        terms = telling_terms(frequencies) or tuple(t for t, n in frequencies.items() if n)[:1]
        selection = selection.replace(readable=self._readable)
        found = self._reader.search(terms, selection, _CANDIDATES)
        records = load(self._reader, [c.id for c in found if action_gate.names(c.text, detail)])
        return [record for record in records.values() if selection.covers(record.pack)]

    @cached_property
    def _statements(self) -> list[str]:
        return prompt_sources.statements(self._prompts, self._author.principal)
