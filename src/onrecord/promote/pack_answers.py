"""Answers a question from a pack, using its adapter, else its cache, else its text.

A model only ever chooses among the pack's facts: its reply counts if it is one of them word for
word, and that fact is relevant to the question. So an answer may miss the point, but is never
invented.
"""

from collections.abc import Callable, Iterable, Mapping
from typing import TYPE_CHECKING

from onrecord.model import inputs
from onrecord.model.display import counted
from onrecord.model.errors import InputError, OnrecordError
from onrecord.model.recall import Hit
from onrecord.model.records import OWNER
from onrecord.model.results import Record
from onrecord.model.vocabulary import Freshness
from onrecord.promote import torch_import
from onrecord.promote.artifact_manifest import ArtifactManifest
from onrecord.promote.artifact_store import ArtifactStore, Files
from onrecord.promote.fact_relevance import Fit, PackQuestion, Relevance
from onrecord.promote.facts import facts_in
from onrecord.promote.promotion_results import Artifact, ArtifactState, PackAnswer, Tier
from onrecord.vault.reads.similarity import likeness

if TYPE_CHECKING:
    from onrecord.promote.learning.learner import Learner

Loader = Callable[[str], "Learner"]

UNKNOWN = "I don't know."

_QUESTION_BYTES = 1_000
_HITS = 20


class Reciter:
    """A usable artifact that answers questions. Its model is loaded only when it is asked."""

    def __init__(self, tier: Tier, files: Files) -> None:
        self.tier = tier
        self.manifest = ArtifactManifest.among(files)
        self._files = files

    def recite(self, question: str, load: Loader) -> str | None:
        """Return the fact with which the trained model replies, or None if it gives no fact.

        Raises:
            InputError: The base model's weights have changed since the promotion.
        """
        learner = load(self.manifest.model)
        if learner.fingerprint != self.manifest.fingerprint:
            raise InputError("model_changed", "Its model has changed. Promote the pack again.")
        with learner.using(self.tier, self._files):
            return learner.recite([question], self.manifest.studies.keys())[0]


def ask(
    store: ArtifactStore,
    question: str,
    tier: Tier | None = None,
    load: Loader = torch_import.load_learner,
) -> PackAnswer:
    """Answer a question with one of the pack's facts, or with `UNKNOWN`, and log the read.

    If an artifact is stale, damaged or cannot be loaded, the answer's `notes` say so.

    Args:
        shelf: The pack's artifact store.
        question: The question.
        tier: The tier to try. By default, the adapter, then the cache, then the text.
        load: Loads a model by name.

    Raises:
        InputError: The question is invalid, or `tier` has no artifact.
    """
    inputs.text(question, "question", _QUESTION_BYTES)
    hits = store.owner.recall(question, pack=store.pack, k=_HITS, weak=False).hits
    reciter, notes = _reciter(store, tier)
    sources = _sources(hits, store.promotable().values() if reciter else ())
    fits = _fits(store, question, sources, reciter)
    fact, used = _best(fits, sources), Tier.TEXT
    if reciter and _may_choose(reciter, fact, fits):
        try:
            recited = reciter.recite(question, load)
        except OnrecordError as error:
            notes.append(f"The {reciter.tier} tier was not used. {error}")
        else:
            if recited and _accepts_model_choice(recited, fact, fits, sources):
                fact, used = recited, reciter.tier
    records = _supporting_records(fact, sources, fits)
    store.context.audit_read(
        store.owner.principal, OWNER, "ask", (hit.id for hit in records), detail=used
    )
    return PackAnswer(
        known=bool(fact), text=fact or UNKNOWN, tier=used, records=records, notes=tuple(notes)
    )


def _reciter(store: ArtifactStore, tier: Tier | None) -> tuple[Reciter | None, list[str]]:
    """Return the first usable artifact, if any, and a note for each that was skipped."""
    artifacts = {} if tier is Tier.TEXT else store.artifacts()
    if tier not in (None, Tier.TEXT, *artifacts):
        raise InputError(
            "no_artifact",
            f"Run `onrecord promote {store.pack} --to {tier}` first, or leave out --tier.",
        )
    notes: list[str] = []
    for artifact in (artifact for artifact in artifacts.values() if tier in (None, artifact.tier)):
        if artifact.state is ArtifactState.CURRENT and (files := store.read(artifact.tier)):
            return Reciter(artifact.tier, files), notes
        notes.append(_passed_over(artifact))
    return None, notes


def _passed_over(artifact: Artifact) -> str:
    """Return the note that says why an artifact was not used."""
    changed = counted(len(artifact.stale_records), "record")
    flaw = f"stale ({changed} changed)" if artifact.state is ArtifactState.STALE else "damaged"
    again = f"onrecord promote {artifact.pack} --to {artifact.tier}"
    return f"The {artifact.tier} tier is {flaw} and was not used. Run `{again}`."


def _sources(hits: Iterable[Hit], records: Iterable[Record]) -> dict[str, Hit]:
    """Map each fact to its record, preferring a vouched one.

    `records` are included because a model may know facts that the search did not find.
    """
    sources: dict[str, Hit] = {}
    for hit in sorted([*hits, *map(_as_hit, records)], key=lambda hit: not hit.trust.vouched):
        for fact in facts_in(hit.text):
            sources.setdefault(fact, hit)
    return sources


def _as_hit(record: Record) -> Hit:
    shared = {name: getattr(record, name) for name in Hit._fields if name in Record._fields}
    return Hit(freshness=Freshness.CURRENT, **shared)


def _fits(
    store: ArtifactStore, text: str, sources: Mapping[str, Hit], reciter: Reciter | None
) -> dict[str, Fit]:
    """Score the facts against the question, and return those that may be relevant."""
    question = PackQuestion(text, list(sources), store.owner.principal, likeness(store.context))
    studies = reciter.manifest.studies if reciter else {}
    fits = {f: question.fit(f, studies[f].topics if f in studies else ()) for f in sources}
    return {fact: fit for fact, fit in fits.items() if fit.bearing}


def _best(fits: Mapping[str, Fit], sources: Mapping[str, Hit]) -> str | None:
    """Return the best clearly relevant fact, preferring vouched and non-stale ones, or None."""

    def rank(fact: str) -> tuple[bool, bool, float]:
        hit = sources[fact]
        return hit.trust.vouched, hit.freshness is not Freshness.STALE, fits[fact].score

    clear = [fact for fact in fits if fits[fact].bearing is Relevance.CLEAR]
    best = max(clear, key=rank, default=None)
    if best and _disputed(sources[best]):
        # Among conflicting records, recall has put the newest first.
        return next(
            f for f in clear if _disputed(sources[f]) and fits[f].shared >= fits[best].shared
        )
    return best


def _accepts_model_choice(
    recited: str, best: str | None, fits: Mapping[str, Fit], sources: Mapping[str, Hit]
) -> bool:
    """Return whether to answer with the fact that the model recited.

    Its choice must be relevant, loses to a plainly better match, and never settles a conflict.
    """
    if best is None or best == recited or recited not in fits:
        return recited in fits
    theirs, ours = fits[recited], fits[best]
    return (
        theirs.bearing is Relevance.CLEAR
        and theirs.shared >= ours.shared
        and not _disputed(sources[recited])
    )


def _disputed(hit: Hit) -> bool:
    return hit.freshness is Freshness.CONFLICTING


def _may_choose(reciter: Reciter, best: str | None, fits: Mapping[str, Fit]) -> bool:
    """Return whether the model was trained on the best fact or, without one, any candidate."""
    return any(fact in reciter.manifest.studies for fact in ([best] if best else fits))


def _supporting_records(
    fact: str | None, sources: Mapping[str, Hit], fits: Mapping[str, Fit]
) -> tuple[Hit, ...]:
    """Return a fact's record and, if that is in conflict, the relevant conflicting ones."""
    if fact is None:
        return ()
    hits = [sources[fact]]
    if _disputed(sources[fact]):
        hits += filter(_disputed, (sources[other] for other in fits))
    return tuple({hit.id: hit for hit in hits}.values())
