"""Answers a question from a pack, at the deepest tier that can be relied on.

A model only ever chooses among the pack's facts: its reply counts if it is one of them word for
word, and that fact bears on the question. So an answer may be beside the point, but not invented.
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
    """An artifact that is in order. Its model is loaded only when it is asked something."""

    def __init__(self, tier: Tier, files: Files) -> None:
        self.tier = tier
        self.manifest = ArtifactManifest.among(files)
        self._files = files

    def recite(self, question: str, load: Loader) -> str | None:
        learner = load(self.manifest.model)
        if learner.fingerprint != self.manifest.fingerprint:
            raise InputError("model_changed", "Its model has changed. Promote the pack again.")
        with learner.using(self.tier, self._files):
            return learner.recite([question], self.manifest.studies.keys())[0]


def ask(
    shelf: ArtifactStore,
    question: str,
    tier: Tier | None = None,
    load: Loader = torch_import.load_learner,
) -> PackAnswer:
    inputs.text(question, "question", _QUESTION_BYTES)
    hits = shelf.owner.recall(question, pack=shelf.pack, k=_HITS).hits
    reciter, notes = _reciter(shelf, tier)
    sources = _sources(hits, shelf.promotable().values() if reciter else ())
    fits = _fits(shelf, question, sources, reciter)
    fact, used = _best(fits, sources), Tier.TEXT
    if reciter and _may_choose(reciter, fact, fits):
        try:
            recited = reciter.recite(question, load)
        except OnrecordError as error:
            notes.append(f"The {reciter.tier} tier was not used. {error}")
        else:
            if recited and _stands(recited, fact, fits, sources):
                fact, used = recited, reciter.tier
    records = _behind(fact, sources, fits)
    shelf.context.audit_read(
        shelf.owner.principal, OWNER, "ask", (hit.id for hit in records), detail=used
    )
    return PackAnswer(
        known=bool(fact), text=fact or UNKNOWN, tier=used, records=records, notes=tuple(notes)
    )


def _reciter(shelf: ArtifactStore, tier: Tier | None) -> tuple[Reciter | None, list[str]]:
    artifacts = {} if tier is Tier.TEXT else shelf.artifacts()
    if tier not in (None, Tier.TEXT, *artifacts):
        raise InputError(
            "no_artifact",
            f"Run `onrecord promote {shelf.pack} --to {tier}` first, or leave out --tier.",
        )
    notes: list[str] = []
    for artifact in (artifact for artifact in artifacts.values() if tier in (None, artifact.tier)):
        if artifact.state is ArtifactState.CURRENT and (files := shelf.read(artifact.tier)):
            return Reciter(artifact.tier, files), notes
        notes.append(_passed_over(artifact))
    return None, notes


def _passed_over(artifact: Artifact) -> str:
    changed = counted(len(artifact.stale_records), "record")
    flaw = f"stale ({changed} changed)" if artifact.state is ArtifactState.STALE else "damaged"
    again = f"onrecord promote {artifact.pack} --to {artifact.tier}"
    return f"The {artifact.tier} tier is {flaw} and was not used. Run `{again}`."


def _sources(hits: Iterable[Hit], records: Iterable[Record]) -> dict[str, Hit]:
    """Each fact with its record. A model may know of some that the search did not find."""
    sources: dict[str, Hit] = {}
    for hit in sorted([*hits, *map(_as_hit, records)], key=lambda hit: not hit.trust.vouched):
        for fact in facts_in(hit.text):
            sources.setdefault(fact, hit)
    return sources


def _as_hit(record: Record) -> Hit:
    shared = {name: getattr(record, name) for name in Hit._fields if name in Record._fields}
    return Hit(freshness=Freshness.CURRENT, **shared)


def _fits(
    shelf: ArtifactStore, text: str, sources: Mapping[str, Hit], reciter: Reciter | None
) -> dict[str, Fit]:
    """The facts that may bear on the question."""
    question = PackQuestion(text, list(sources), shelf.owner.principal, likeness(shelf.context))
    studies = reciter.manifest.studies if reciter else {}
    fits = {f: question.fit(f, studies[f].topics if f in studies else ()) for f in sources}
    return {fact: fit for fact, fit in fits.items() if fit.bearing}


def _best(fits: Mapping[str, Fit], sources: Mapping[str, Hit]) -> str | None:
    def rank(fact: str) -> tuple[bool, bool, float]:
        hit = sources[fact]
        return hit.trust.vouched, hit.freshness is not Freshness.STALE, fits[fact].score

    clear = [fact for fact in fits if fits[fact].bearing is Relevance.CLEAR]
    best = max(clear, key=rank, default=None)
    if best and _disputed(sources[best]):
        # Recall has put the newest of them first.
        return next(
            f for f in clear if _disputed(sources[f]) and fits[f].shared >= fits[best].shared
        )
    return best


def _stands(
    recited: str, best: str | None, fits: Mapping[str, Fit], sources: Mapping[str, Hit]
) -> bool:
    """The model's choice gives way to a plainly better match, and settles no disagreement."""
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
    """Not if the best match is a record that the model has never seen."""
    return any(fact in reciter.manifest.studies for fact in ([best] if best else fits))


def _behind(
    fact: str | None, sources: Mapping[str, Hit], fits: Mapping[str, Fit]
) -> tuple[Hit, ...]:
    if fact is None:
        return ()
    hits = [sources[fact]]
    if _disputed(sources[fact]):
        hits += filter(_disputed, (sources[other] for other in fits))
    return tuple({hit.id: hit for hit in hits}.values())
