"""The result of a semantic search. It holds no text, so a hook need not trust its sender."""

from collections.abc import Mapping

from onrecord.model.value import Value

NEAREST = 24
NEAREST_ENTRIES = 8  # journal entries, in addition to the nearest notes


class SemanticScores(Value):
    """The scores of the records that are nearest in meaning to a text."""

    # By id: 0 for a text with nothing in common, whatever the model, and 1 for the same text.
    scores: Mapping[str, float]
    unfamiliar: float = 0.0  # the share of the text's words that the model hardly knows
