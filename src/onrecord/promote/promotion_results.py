"""The result types of `promote` and `ask`. `--json` prints them field for field."""

from datetime import datetime
from enum import StrEnum

from onrecord.model.recall import Hit
from onrecord.model.value import Value

LEAST_CORRECT = 0.75
MOST_PERPLEXITY = 1.1


class Tier(StrEnum):
    """The form in which a pack is held: text, a trained key-value cache, or a LoRA adapter."""

    TEXT = "text"
    CACHE = "cache"
    PARAMETERS = "parameters"


class ArtifactState(StrEnum):
    """Whether an artifact can be used, and if not, why."""

    CURRENT = "current"
    STALE = "stale"  # one of its records is no longer promotable
    DAMAGED = "damaged"  # its files are not those that the ledger names


class Artifact(Value):
    """A stored cache or adapter, with the ids of the records that it was trained on."""

    pack: str
    tier: Tier
    state: ArtifactState
    path: str
    at: datetime
    records: tuple[str, ...]
    stale_records: tuple[str, ...]
    newer_records: tuple[str, ...]  # promotable now, but not in the artifact


class Check(Value):
    """How a trained model did on questions and prose that it was not trained on."""

    asked: int
    correct: int
    base_perplexity: float
    perplexity: float

    @property
    def learned(self) -> bool:
        """Whether enough of the held-out questions were answered correctly."""
        return self.correct >= LEAST_CORRECT * self.asked

    @property
    def unharmed(self) -> bool:
        """Whether perplexity on unrelated prose stayed close to that of the base model."""
        return self.perplexity <= MOST_PERPLEXITY * self.base_perplexity


class Promotion(Value):
    """The result of a promotion. `artifact` is None if it was refused."""

    status: str  # "promoted" or "refused"
    model: str
    steps: int
    check: Check
    left_out: int  # active records that are unvouched or stale
    artifact: Artifact | None


class PackAnswer(Value):
    """The answer to a question about a pack, with the records that support it."""

    known: bool
    text: str
    tier: Tier  # the tier that gave this answer
    records: tuple[Hit, ...]  # the answer's record, then any that disagree
    notes: tuple[str, ...]  # why an artifact was passed over
    basis_for_action: bool = False
