"""What a search by meaning finds. It holds no text, so that a hook can take it from anyone."""

from collections.abc import Mapping

from onrecord.model.value import Value

NEAREST = 24
NEAREST_ENTRIES = 8  # of the journal, beside those


class SemanticScores(Value):
    """The records that are nearest in meaning to a text."""

    # By id: 0 for a text with nothing in common, whatever the model, and 1 for the same text.
    scores: Mapping[str, float]
    unfamiliar: float = 0.0  # the share of the text's words that the model hardly knows
