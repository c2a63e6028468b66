"""Runs a promotion: chooses the records, trains, checks, and keeps a result that passes."""

import os
from typing import TYPE_CHECKING, Any

from onrecord.model.errors import InputError
from onrecord.model.records import OWNER
from onrecord.promote import torch_import
from onrecord.promote.artifact_manifest import ArtifactManifest
from onrecord.promote.artifact_store import ArtifactStore
from onrecord.promote.curriculum import Curriculum, Study
from onrecord.promote.facts import facts_of
from onrecord.promote.promotion_results import Promotion, Tier

if TYPE_CHECKING:
    from onrecord.promote.learning.learner import Progress

MOST_FACTS = 500

_SEED = 0


def promote(
    artifacts: ArtifactStore, tier: Tier, model: str, steps: int | None, progress: "Progress"
) -> Promotion:
    """Train a cache or adapter on a pack, and store it if it passes the check.

    A failed check is no error: the result then has the status "refused".

    Args:
        shelf: The pack's artifact store.
        tier: Whether to train a cache or an adapter.
        model: A folder, or a name on the Hugging Face hub.
        steps: The number of training steps, or None to derive it from the number of facts.
        progress: Called with the stage, the amount done and the total.

    Raises:
        InputError: The pack is empty or too large, the model is unsuitable, or the promote extra is
            missing.
        StoreError: The model cannot be loaded.
    """
    records = artifacts.promotable()
    left_out = artifacts.count() - len(records)
    facts = facts_of(record.text for record in records.values())
    _check_size(artifacts.pack, len(facts))
    model = _absolute(model)
    learner = torch_import.load_learner(model, download=True)
    artifacts.context.audit_read(artifacts.owner.principal, OWNER, "promote", records, detail=tier)
    known = _earlier_studies(artifacts, learner.fingerprint)
    if unstudied := [fact for fact in facts if fact not in known]:
        known |= learner.study(unstudied, _SEED, progress)
    studies = {fact: known[fact] for fact in facts}
    trained = learner.train(tier, Curriculum(studies, _SEED), steps, progress)
    figures: dict[str, Any] = {"model": model, "steps": trained.steps, "check": trained.check}
    if not (trained.check.learned and trained.check.unharmed):
        return Promotion(status="refused", left_out=left_out, artifact=None, **figures)
    manifest = ArtifactManifest(fingerprint=learner.fingerprint, studies=studies, **figures)
    artifact = artifacts.keep(tier, {**trained.files, **manifest.files()}, list(records))
    return Promotion(status="promoted", left_out=left_out, artifact=artifact, **figures)


def _check_size(pack: str, facts: int) -> None:
    if not facts:
        raise InputError(
            "empty_pack",
            f"The pack {pack} has no record that agents may act on. "
            "Check its name with `onrecord status`, or confirm some of its records.",
        )
    if facts > MOST_FACTS:
        raise InputError(
            "too_large",
            f"The pack {pack} has {facts:,} facts; a promotion takes {MOST_FACTS}. "
            "Consolidate it, or split it.",
        )


def _absolute(model: str) -> str:
    """Return a model folder as an absolute path, and a hub name unchanged.

    The folder must be found again from wherever `ask` is run.
    """
    folder = os.path.expanduser(model)
    return os.path.abspath(folder) if os.path.isdir(folder) else model


def _earlier_studies(artifacts: ArtifactStore, fingerprint: str) -> dict[str, Study]:
    """Return the questions that the same model generated for earlier artifacts, by fact.

    Generating questions is slow, and those for an unchanged fact are still valid.
    """
    kept = filter(None, map(artifacts.read, (Tier.CACHE, Tier.PARAMETERS)))
    return {
        fact: study
        for manifest in map(ArtifactManifest.among, kept)
        if manifest.fingerprint == fingerprint
        for fact, study in manifest.studies.items()
    }
