"""Extracts the features of a query that do not depend on which records are selected."""

import re
from collections.abc import Callable, Collection, Sequence
from datetime import date
from functools import cache

from onrecord.language.lexicon import word_list
from onrecord.language.words import is_stop_word, plain, stem, tokens
from onrecord.model import inputs
from onrecord.model.value import Value
from onrecord.search.inference import OnnxModel
from onrecord.search.periods import Period, asks_when, period_in
from onrecord.search.prompt_terms import everyday_words
from onrecord.search.question_forms import (
    ASSISTANTS,
    asks_what_the_assistant_said,
    least_plausible,
    wants_several,
)
from onrecord.search.record_columns import Places, RecordColumns
from onrecord.search.terms import Query
from onrecord.search.traits import time_terms
from onrecord.search.vectors import Vector

_WORD = re.compile(r"(\w+)(?:['’]s\b)? ?")


class QueryTerm(Value):
    """One term of a query, with the records that have it."""

    places: Places  # of the records that have it
    telling: bool  # it is not an everyday word, so it is informative alone
    name: bool  # it is written as a name or an identifier


class QueryFeatures(Value):
    """What ranking needs to know of a query: its terms, speakers, period and vector."""

    terms: list[QueryTerm]
    speakers: list[int]  # the speakers that it names, as numbers in the `lead` column
    assistants: list[int]  # likewise those that are models, unless it asks what they said
    period: Period | None
    has_topic: bool  # it asks about more than a time and a speaker
    asks_when: bool
    wants_several: bool
    least_plausible: float
    vector: Vector | None = None
    unrelated: float = 0.0  # the model's cosine for texts with nothing in common


def read_query_features(
    query: Query,
    postings: Sequence[Places],
    codes_of: Callable[[Sequence[str]], list[str]],
    columns: RecordColumns,
    model: OnnxModel | None,
    today: date,
) -> QueryFeatures:
    """Return a query's features, with its vector if there is a model.

    Args:
        postings: For each of the query's terms, the places of the records that have it.
        codes_of: Gives the index codes of terms.
    """
    codes = codes_of(query.terms)
    usual, *others = codes_of(ASSISTANTS)
    named = (usual, *filter(columns.is_regular_speaker, others))
    assistants = [lead for lead, turns in map(columns.speaker, named) if turns]
    speakers = {term: columns.speaker(code) for term, code in zip(query.terms, codes, strict=True)}
    # These are left out of the query's vector, which a name would dominate.
    regulars = {
        t for t, code in zip(query.terms, codes, strict=True) if columns.is_regular_speaker(code)
    }
    names = _names(query)
    topic = set(query.terms) - regulars - everyday_words() - time_terms() - _occasion_words()
    features = QueryFeatures(
        terms=[
            QueryTerm(places=places, telling=term not in everyday_words(), name=term in names)
            for term, places in zip(query.terms, postings, strict=True)
        ],
        speakers=[lead for lead, turns in speakers.values() if turns],
        assistants=[] if assistants and asks_what_the_assistant_said(query.text) else assistants,
        wants_several=wants_several(query.text),
        least_plausible=least_plausible(query.text),
        period=period_in(query.text, today),
        has_topic=any(not term[0].isdigit() for term in topic),
        asks_when=asks_when(query.text),
    )
    if not (model and query.terms and columns.size):
        return features
    text = _without(query.text, regulars) if len(regulars) < len(query.terms) else query.text
    return features.replace(vector=model.embed(inputs.storable(text)), unrelated=model.unrelated)


def _names(query: Query) -> set[str]:
    """Return the query's terms that are written as names or identifiers."""
    words = tokens(query.text)
    # A sentence has a capital anyway. A list of keywords need not.
    is_sentence = any(is_stop_word(word.lower()) for word in words)
    capitalised = (stem(plain(word)) for word in words[is_sentence:] if not word.islower())
    return {*capitalised, *query.identifiers} - time_terms()


def _without(text: str, terms: Collection[str]) -> str:
    """Remove from a text the words whose stems are among `terms`."""
    return _WORD.sub(lambda word: "" if stem(plain(word[1])) in terms else word[0], text)


@cache
def _occasion_words() -> frozenset[str]:
    return frozenset(map(stem, word_list("language/data/occasion_words.txt")))
