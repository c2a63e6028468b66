"""Has a cross-encoder read the query together with each of the best candidates."""

from collections.abc import Sequence

from onrecord.model.queries import Candidate
from onrecord.search.inference import Model

RERANKED = 30

# The model's logits run from about -12 to 12. It adds to the first score, which knows more.
_LOWEST_LOGIT = -12.0
_WEIGHT = 0.3


class Reranker:
    def __init__(self, model: Model, query: str) -> None:
        self._model, self._query = model, query
        self._gains: dict[str, float] = {}

    def reorder(self, ranked: Sequence[Candidate]) -> list[Candidate]:
        read = [each.replace(score=each.score + self._gain(each)) for each in ranked[:RERANKED]]
        return [*sorted(read, key=lambda each: each.score, reverse=True), *ranked[RERANKED:]]

    def _gain(self, candidate: Candidate) -> float:
        if candidate.id not in self._gains:
            text = ": ".join(filter(None, (candidate.subject, candidate.text)))
            logit = self._model.relevance(self._query, text)
            self._gains[candidate.id] = _WEIGHT * max(logit - _LOWEST_LOGIT, 0)
        return self._gains[candidate.id]
