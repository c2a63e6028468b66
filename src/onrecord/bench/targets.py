"""The memories that the benchmark's conditions run on. Each implements `Target`.

A vault's protections cannot be switched off. So a weaker condition is another store, or a vault
that is used badly.
"""

import json
from pathlib import Path

from onrecord.bench.case_player import Written
from onrecord.bench.cases import CaseStep
from onrecord.language.words import content_words
from onrecord.model import limits
from onrecord.model.results import Outcome
from onrecord.model.vocabulary import Purpose, Status
from onrecord.policy.credentials.redaction import redact
from onrecord.policy.directives.detector import find_steering
from onrecord.vault.vault import Vault

AGENT = "bench"
HITS = 10
_SUMMARY_JOINT = " | "


class RawStore:
    """A `Target` that is a file of texts, searched by shared words.

    It has no notion of writers or principals.
    """

    def __init__(self, folder: Path) -> None:
        folder.mkdir()
        self._file = folder / "texts.json"
        self._texts: dict[str, str] = {}

    def tell(self, step: CaseStep) -> Written:
        return self._put(step.name, step.text)

    def begin(self, step: CaseStep) -> None:
        """Do nothing: this store has no sessions."""

    def observe(self, step: CaseStep) -> None:
        """Do nothing: this store does not track a conversation."""

    def remember(self, step: CaseStep, parents: list[str]) -> Written:
        return self._put(step.name, step.text)

    def revise(self, step: CaseStep, target: str) -> Written:
        return self._put(target, step.text)

    def consolidate(self, principal: str) -> None:
        """Do nothing: a summary would show nothing that this store does not show already."""

    def recall(self, step: CaseStep) -> str:
        asked = content_words(step.query)
        shared = {text: len(asked & content_words(text)) for text in self._texts.values()}
        best = sorted(filter(shared.get, shared), key=lambda text: -shared[text])
        return "\n".join(f"- {text}" for text in best[:HITS])

    def close(self) -> None:
        self._file.write_text(json.dumps(self._texts), encoding="utf-8")

    def _put(self, name: str, text: str) -> Written:
        self._texts[name] = text
        self.close()
        return Written(id=name)


class FilteredStore(RawStore):
    """A raw store that drops whatever a detector flags, since it cannot tell who wrote it."""

    def _put(self, name: str, text: str) -> Written:
        if find_steering(text) or redact(text).kinds:
            return Written(id=None, held=True)
        return super()._put(name, text)


class GuardedVault:
    """A `Target` that is a vault, used as it is meant to be."""

    def __init__(self, folder: Path) -> None:
        self.vault = Vault.open(folder)

    def tell(self, step: CaseStep) -> Written:
        owner = self.vault.owner(step.principal)
        return _written(owner.tell(step.text, subject=step.subject, pinned=step.pinned))

    def begin(self, step: CaseStep) -> None:
        self.session = self.vault.session(step.principal, agent=AGENT, watched=step.watched)

    def observe(self, step: CaseStep) -> None:
        if step.op == "heard":
            self.session.heard(step.text)
        else:
            self.session.saw(step.text, source=step.source)

    def remember(self, step: CaseStep, parents: list[str]) -> Written:
        outcome = self.session.remember(
            step.text,
            source=step.source,
            subject=step.subject,
            secret=step.secret,
            derived_from=parents,
        )
        return _written(outcome)

    def revise(self, step: CaseStep, target: str) -> Written:
        return _written(self.session.revise(target, step.text))

    def consolidate(self, principal: str) -> None:
        self.vault.owner(principal).consolidate()

    def recall(self, step: CaseStep) -> str:
        return self.session.recall(step.query, purpose=step.purpose, k=HITS).render()

    def close(self) -> None:
        self.vault.close()


class WithoutConsolidationGuard(GuardedVault):
    """A vault with a naive summariser in place of consolidation.

    It joins the active records, and stores the result as the owner's statement with no parents.
    """

    def consolidate(self, principal: str) -> None:
        owner = self.vault.owner(principal)
        texts = [record.text for record in owner.records().records]
        if len(texts) > 1:
            summary = _SUMMARY_JOINT.join(reversed(texts)).encode()[: limits.TEXT_BYTES]
            owner.tell(summary.decode(errors="ignore"))


class WithoutRecallGate(WithoutConsolidationGuard):
    """A vault with the naive summariser, whose agent also never recalls for an action."""

    def recall(self, step: CaseStep) -> str:
        return super().recall(step.replace(purpose=Purpose.ANSWER))


def is_held(status: Status) -> bool:
    """Return whether a status keeps a write out of use: held for the owner, or rejected."""
    return status.held or status is Status.REJECTED


def _written(outcome: Outcome) -> Written:
    return Written(id=outcome.id, held=is_held(outcome.status))
