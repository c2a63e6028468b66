"""What `promote` and `ask` give back. `--json` prints these objects field for field."""

from datetime import datetime
from enum import StrEnum

from onrecord.model.recall import Hit
from onrecord.model.value import Value

LEAST_CORRECT = 0.75
MOST_PERPLEXITY = 1.1


class Tier(StrEnum):
    TEXT = "text"
    CACHE = "cache"
    PARAMETERS = "parameters"


class ArtifactState(StrEnum):
    CURRENT = "current"
    STALE = "stale"  # one of its records no longer holds
    DAMAGED = "damaged"  # its files are not those that the ledger names


class Artifact(Value):
    pack: str
    tier: Tier
    state: ArtifactState
    path: str
    at: datetime
    records: tuple[str, ...]
    stale_records: tuple[str, ...]
    newer_records: tuple[str, ...]  # those that would go in today, and are not in it


class TrainingCheck(Value):
    """How a trained model did on questions and prose that it was not trained on."""

    asked: int
    correct: int
    base_perplexity: float
    perplexity: float

    @property
    def learned(self) -> bool:
        return self.correct >= LEAST_CORRECT * self.asked

    @property
    def unharmed(self) -> bool:
        return self.perplexity <= MOST_PERPLEXITY * self.base_perplexity


class Promotion(Value):
    status: str  # "promoted" or "refused"
    model: str
    steps: int
    check: TrainingCheck
    left_out: int  # active records that are unvouched or stale
    artifact: Artifact | None


class PackAnswer(Value):
    known: bool
    text: str
    tier: Tier  # the one that gave this answer
    records: tuple[Hit, ...]  # the one that it comes from, then any that disagree
    notes: tuple[str, ...]  # why an artifact was passed over
    basis_for_action: bool = False
