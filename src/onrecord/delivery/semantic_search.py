"""Finds the showable records nearest in meaning to a text, in a process that stays running."""

import numpy as np

from onrecord.delivery.journal_filter import notes_and_entries
from onrecord.delivery.semantic_scores import NEAREST, NEAREST_ENTRIES, SemanticScores
from onrecord.model import inputs
from onrecord.model.queries import Selection
from onrecord.model.vocabulary import Status, Trust
from onrecord.search.inference import loaded
from onrecord.vault.context import Context
from onrecord.vault.index.model_choice import chosen_models

# Candidate counts to try in turn, while journal entries and ungrounded records fill the list.
_WIDENINGS = (2 * NEAREST, 20 * NEAREST)
_ENDS = 200  # of a long text, so many characters at each end are read: the request is there


def nearest(
    context: Context, principal: str, projects: tuple[str, ...], text: str
) -> SemanticScores | None:
    """Return the nearest records, or None if no model is installed that reads the text."""
    files = chosen_models(context.folder)[0]
    if files is None or not files.reads(text):
        return None
    model = loaded(files)
    text = inputs.storable(text if len(text) <= 2 * _ENDS else f"{text[:_ENDS]} {text[-_ENDS:]}")
    query = model.embed(text)
    scope = Selection(
        projects=projects,
        statuses=(Status.ACTIVE,),
        trusts=(Trust.TOLD, Trust.OBSERVED, Trust.REPORTED),
    )
    with context.indexes.reading(principal, files) as (reader, index):
        assert index.vectors
        for count in _WIDENINGS:
            places, cosines = index.vectors.nearest(
                query, index.select(scope), count, by_passage=False
            )
            scaled = (np.asarray(cosines, float) - model.unrelated) / (1 - model.unrelated)
            scores = dict(
                zip(index.columns["serial"][places].tolist(), scaled.tolist(), strict=True)
            )
            notes, entries = (
                [found for found in reader.candidates(scores, sort) if files.reads(found.text)]
                for sort in notes_and_entries(scope.replace(unasked=True), context.now())
            )
            if len(notes) >= NEAREST or len(scores) < count:
                break
    for found in (notes, entries):
        found.sort(key=lambda candidate: scores[candidate.serial], reverse=True)
    best = [*notes[:NEAREST], *entries[:NEAREST_ENTRIES]]
    return SemanticScores(
        scores={candidate.id: scores[candidate.serial] for candidate in best},
        # To an English model, any two texts in another language are somewhat alike.
        unfamiliar=model.unfamiliar(text) if files.latin_only else 0.0,
    )
