"""Decides whether memory bears on a prompt or a failure, and which records do.

There are two steps, because the record that a task needs is often only its fifth best match, while
even an unrelated prompt has a best match. The best one decides whether anything is shown at all,
and then weaker ones come with it. `benchmarks/delivery.py` measures the numbers here.
"""

import math
from collections.abc import Mapping, Sequence
from functools import cache

from onrecord.delivery.semantic_scores import SemanticScores
from onrecord.language.lexicon import word_list
from onrecord.language.words import content_words, stem
from onrecord.model.value import Value
from onrecord.search.prompt_terms import COMMON, everyday_words
from onrecord.search.terms import Query, index_terms, read_prompt_query
from onrecord.search.word_ranking import has_identifier

_MOST_TERMS = 80
_SHORTEST_CODE = 3  # a number with fewer digits answers a question, and names nothing
_PASSAGE = 400  # a longer text is matched by its best part of so many characters
_PREFIX = 4  # the start of a stem, which the words that have that stem mostly share
_SMALLEST_CORPUS = 50  # in fewer records, no word is common yet
# Weights of the first step's other signals, beside the best semantic score.
_WORDS_OPENING, _KNOWN_WORDS, _BACKGROUND, _UNFAMILIAR = 0.2, 0.1, 0.3, 0.3
_BACKGROUND_PLACE = 19  # the score at this rank estimates an unrelated record's score
# The best of more records is better by chance.
_USUAL_RECORDS, _BY_CHANCE, _MOST_BY_CHANCE = 70, 0.035, 0.095
# By words alone: a share of both texts, or several rare words and a smaller share.
_SHARE, _SHARE_BESIDE_MEANING, _SHARE_OF_RARE_WORDS = 0.3, 0.4, 0.14
_SHARE_OF_RECORD = 0.5  # or this share of the record, as no record covers much of a long prompt
_SHARE_OF_QUERY = 0.45  # also enough when there is no semantic score
_LEAST_ENGLISH, _TERMS_PER_ENGLISH_TERM = 0.3, 2.5
_FOREIGN = 0.5  # with this share of unfamiliar words, a low score by meaning says nothing
_WORDS_RANKING, _EXACT = 0.5, 0.25
_RARE_WORD, _MOST_RARE_WORDS = 0.03, 4
_SHORTEST_NAME = 4  # "S3" or "v2" is an ordinary word of a project, and names no one thing


class Thresholds(Value):
    """The scores that a match must reach to be shown."""

    opening: float  # what the best match needs for anything to be shown
    least: float  # what every match needs
    per_entry: float  # what a long journal entry needs in addition
    share_of_best: float
    rare_words: float  # the total rarity that makes a match without a semantic score
    places: int  # how many of the best count, whether or not they were shown before


PROMPT = Thresholds(
    opening=0.2, least=0.13, per_entry=0.47, share_of_best=0.35, rare_words=1.8, places=16
)
FAILURE = Thresholds(
    opening=0.35, least=0.35, per_entry=1.0, share_of_best=0.65, rare_words=1.6, places=3
)


class CueMatch(Value):
    """How well one record matches a cue, by words and by meaning."""

    id: str
    place: int  # where in the record's text it matches best
    terms: frozenset[str]  # those that it shares with the query
    rarity: float  # the sum of their weights, where a word that no other record has is 1
    words: float  # `rarity` as a share of both texts
    of_record: float  # the share of the record's words that the query has
    exact: bool  # it has a name or a message from the query, to the letter
    meaning: float = 0.0

    @property
    def score(self) -> float:
        """The ranking score, which combines meaning, shared words and exact matches."""
        by_words = _WORDS_RANKING * self.words + _RARE_WORD * min(self.rarity, _MOST_RARE_WORDS)
        return self.meaning + by_words + _EXACT * self.exact

    def holds_by_words(self, share: float, bar: Thresholds) -> bool:
        """Return whether the words alone make a match: exact, at least `share`, or rare enough."""
        much = self.words >= _SHARE_OF_RARE_WORDS or self.of_record >= _SHARE_OF_RECORD
        return self.exact or self.words >= share or (much and self.rarity >= bar.rare_words)


def read_cue(text: str) -> Query:
    """Return the query for a text, which has no terms if it only says yes, no or thanks."""
    query = read_prompt_query(text)
    telling = tuple(term for term in query.terms if term not in everyday_words())
    says_something = any(term not in _go_ahead_words() and not term.isdigit() for term in telling)
    is_number = any(len(term) >= _SHORTEST_CODE and term.isdigit() for term in telling)
    # Each term costs a look-up, so long words, which are rarer, and late ones are preferred.
    telling = tuple(sorted(telling, key=len)[-_MOST_TERMS:])
    names = tuple(name for name in query.identifiers if len(name) >= _SHORTEST_NAME)
    return query.replace(terms=telling if says_something or is_number else (), identifiers=names)


def match(record_id: str, text: str, query: Query, rarities: Mapping[str, float]) -> CueMatch:
    """Return how a record's text matches the query by its words."""
    place = _best_passage(text, query.terms)
    passage = text[place : place + _PASSAGE]
    shared = frozenset(query.terms).intersection(index_terms(passage))
    rarity = sum(rarities.get(term, 0.0) for term in shared)
    size = len(content_words(passage) - everyday_words()) if shared else 1
    return CueMatch(
        id=record_id,
        place=place,
        terms=shared,
        rarity=rarity,
        words=rarity / math.sqrt(len(query.terms) * max(size, 1)),
        of_record=len(shared) / max(size, 1),
        exact=bool(shared) and has_identifier(passage, query),
    )


def rarities_of(frequencies: Mapping[str, int], records: int) -> dict[str, float]:
    """Return each term's weight, from 1 for one that a single record has towards 0."""
    corpus = max(records, *frequencies.values(), 0) + _SMALLEST_CORPUS
    return {
        term: math.log(corpus / max(count, 1)) / math.log(corpus) / (1 + (count >= COMMON))
        for term, count in frequencies.items()
    }


def relevant(
    matches: Sequence[CueMatch],
    query: Query,
    near: SemanticScores | None,
    records: int,
    bar: Thresholds,
) -> list[CueMatch]:
    """Return the matches that are worth showing, best first.

    Args:
        near: What a search by meaning found, if there was one.
        records: How many records were searched.
    """
    if near is None or not near.scores:
        worthy = [each for each in matches if _holds_without_meaning(each, query, bar)]
    else:
        # A record that the search did not return is no nearer than any that it did.
        unknown = max(min(*near.scores.values(), PROMPT.least), 0.0)
        matches = [each.replace(meaning=near.scores.get(each.id, unknown)) for each in matches]
        by_meaning = _opening(matches, query, near) >= bar.opening + _by_chance(records)
        worthy = [
            each
            for each in matches
            if each.score >= bar.least
            and (
                by_meaning
                or each.holds_by_words(_SHARE_BESIDE_MEANING, bar)
                or (near.unfamiliar >= _FOREIGN and _holds_without_meaning(each, query, bar))
            )
        ]
    worthy.sort(key=lambda each: each.score, reverse=True)
    return [
        each for each in worthy[: bar.places] if each.score >= bar.share_of_best * worthy[0].score
    ]


def _holds_without_meaning(match: CueMatch, query: Query, bar: Thresholds) -> bool:
    """Return whether a match is good enough when there is no usable semantic score."""
    # Inflected words and pairs of characters are terms too, of which few can match.
    terms = len(query.terms) / (1 if _is_english(query.terms) else _TERMS_PER_ENGLISH_TERM)
    return match.holds_by_words(_SHARE, bar) or match.rarity >= _SHARE_OF_QUERY * terms


def _is_english(terms: Sequence[str]) -> bool:
    from onrecord.policy.grounding.checksums import is_rare

    return _LEAST_ENGLISH * len(terms) <= sum(not is_rare(t) for t in terms if t.isascii())


def _opening(matches: Sequence[CueMatch], query: Query, near: SemanticScores) -> float:
    """Return a score for whether any record is relevant to the query at all."""
    best = max((each.meaning + _WORDS_OPENING * each.words for each in matches), default=0.0)
    known = len({term for each in matches for term in each.terms}) / len(query.terms)
    further = sorted(near.scores.values(), reverse=True)[_BACKGROUND_PLACE:]
    background = max([*further, 0.0])
    return best + _KNOWN_WORDS * known - _BACKGROUND * background - _UNFAMILIAR * near.unfamiliar


def _by_chance(records: int) -> float:
    """Return how much higher the best score is by chance among this many records."""
    return min(_BY_CHANCE * math.log(max(records / _USUAL_RECORDS, 1)), _MOST_BY_CHANCE)


def _best_passage(text: str, terms: Sequence[str]) -> int:
    """Return the offset of the passage that has the most query terms.

    Terms are matched by prefix, since stemming all of many long texts would take a hook too long.
    """
    if len(text) <= _PASSAGE:
        return 0
    lowered, prefixes = text.lower(), {term[: max(_PREFIX, len(term) - 1)] for term in terms}
    present = [prefix for prefix in prefixes if prefix in lowered]

    def found(start: int) -> int:
        return sum(prefix in lowered[start : start + _PASSAGE] for prefix in present)

    return max(range(0, len(text) - _PASSAGE // 2, _PASSAGE // 2), key=found)


@cache
def _go_ahead_words() -> frozenset[str]:
    return frozenset(map(stem, word_list("language/data/go_ahead_words.txt")))
