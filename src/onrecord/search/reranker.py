"""Reranks the best candidates with a cross-encoder, which reads each with the query."""

import re
from collections.abc import Mapping, Sequence

from onrecord.model.queries import Candidate
from onrecord.search.inference import OnnxModel

RERANKED = 30

# The model's logits run from about -12 to 12. They add to the better informed first score.
_LOWEST_LOGIT = -12.0
_WEIGHT = 0.3
_SENTENCE_END = re.compile(r"[.!?:\n]")
_LONGEST_QUESTION = 300


class Reranker:
    """Adds a cross-encoder's score to candidates for one query, caching it for each text."""

    def __init__(self, model: OnnxModel, query: str) -> None:
        self._model, self._query = model, query
        self._gains: dict[str, float] = {}

    def reorder(self, ranked: Sequence[Candidate], asking: Mapping[int, str]) -> list[Candidate]:
        """Rescore and sort the first `RERANKED` candidates. The rest follow unchanged.

        Args:
            asking: By a candidate's serial, the text before it in its thread, if that is a
                question.
        """
        read = [
            each.replace(score=each.score + self._gain(each, asking.get(each.serial, "")))
            for each in ranked[:RERANKED]
        ]
        return [
            *sorted(read, key=lambda each: each.score, reverse=True),
            *ranked[RERANKED:],
        ]

    def _gain(self, candidate: Candidate, before: str) -> float:
        """Return what the model adds to a candidate's score, read after any question before it."""
        text = ": ".join(filter(None, (candidate.subject, candidate.text)))
        text = _last_question(before) + text
        if text not in self._gains:
            logit = self._model.relevance(self._query, text)
            self._gains[text] = _WEIGHT * max(logit - _LOWEST_LOGIT, 0)
        return self._gains[text]


def _last_question(text: str) -> str:
    """Return the last question in a text with a trailing space, or "" if it has none."""
    asked, mark, _ = text.rpartition("?")
    return f"{_SENTENCE_END.split(asked[-_LONGEST_QUESTION:])[-1].strip()}? " if mark else ""
