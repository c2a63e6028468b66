"""Computes the terms under which a text is indexed, and those that a query looks for.

Stores see only finished terms, so every store finds the same things and no query is ever syntax.
"""

import re
from functools import lru_cache
from itertools import chain

from onrecord.language.details import accounts, compact
from onrecord.language.stems import languages_of, latin_languages, other_stems
from onrecord.language.words import fold, is_stop_word, is_unspaced, pairs, plain, stem, tokens
from onrecord.model.actions import Detail, DetailKind
from onrecord.model.limits import QUERY_CHARACTERS, QUERY_TERMS
from onrecord.model.value import Value

_PATH_SEPARATOR = re.compile(r"[/\\@:]+")
_JOINER = re.compile(r"[-._/\\@:]+")
_CAMEL_BOUNDARY = re.compile(
    r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})|(?<=[A-Za-z]{2})(?=\d)|(?<=\d)(?=[A-Z][a-z])"
)
_IDENTIFIER = re.compile(r"[_./\\@:+#]|\d\D|\D\d|[a-z][A-Z]")
# Everyday spellings that look like identifiers: a.m., 3rd, 10am, 1990s, and/or.
_ORDINARY = r"[ap]\.m|u\.[ks]|\d+(?:st|nd|rd|th|s|(?::\d\d)?[ap]m)|and/or|w/o"
_ASIDES = ("e.g", "i.e")
_GROUPED_DIGITS = re.compile(r"[A-Z\d][ -]\d\d")
_PROMPT_TERMS = 128


class Query(Value):
    """A parsed query: its text, search terms and exact identifiers."""

    text: str
    terms: tuple[str, ...]
    identifiers: tuple[str, ...]  # words that are worth matching to the letter


def index_terms(text: str) -> tuple[str, ...]:
    """Return the terms under which a text is indexed, in order and with repeats."""
    written = tokens(text)
    terms = list(chain.from_iterable(map(_indexed_as, written)))
    languages = languages_of(terms)
    # A number that is written in groups is also found in one piece.
    if _GROUPED_DIGITS.search(text):
        terms += (compact(number) for number in accounts(text) if not number.isalnum())
    if languages or not text.isascii():
        for token in written:
            # Where no word tells the language, an accent at least shows that it is not English.
            unknown = languages is None and not token.isascii()
            terms += other_stems(token, latin_languages() if unknown else languages or ())
    return tuple(terms)


def alternatives(query: Query) -> list[tuple[str, ...]]:
    """Return, for each of a query's terms, that term and its word's stems in other languages."""
    written = tokens(query.text)
    languages = languages_of(map(stem, map(plain, written)))
    if languages == () and query.text.isascii():
        return [(term,) for term in query.terms]
    # A few words may be in any language, and close languages share their commonest words.
    tried = () if languages == () else latin_languages()
    others = {stem(plain(token)): other_stems(token, tried) for token in written}
    return [(term, *others.get(term, ())) for term in query.terms]


def detail_terms(detail: Detail) -> tuple[str, ...]:
    """Return the terms to search for an address, account or command.

    Any record that contains it has at least one of them.
    """
    joined = (compact(detail.text),) if detail.kind is DetailKind.ACCOUNT else ()
    return (*joined, *read_query(detail.text).terms)


def read_prompt_query(prompt: str) -> Query:
    """Parse a user's prompt as a query.

    Unlike `read_query`, it keeps more terms of a long prompt, and none of one that has only stop
    words, such as "do it". A word whose script shows its language has that language's stem.
    """
    query = read_query(prompt, most_terms=_PROMPT_TERMS)
    written = tokens(query.text)
    if not any(not is_stop_word(plain(token)) for token in written if plain(token)):
        return query.replace(terms=())
    if query.text.isascii():
        return query
    native = {stem(plain(token)): each for token in written for each in other_stems(token, ())}
    return query.replace(terms=tuple(dict.fromkeys(native.get(t, t) for t in query.terms)))


def read_query(text: str, most_terms: int = QUERY_TERMS) -> Query:
    """Parse any string as a query. One without words has no terms, and finds nothing."""
    text = text[:QUERY_CHARACTERS]
    written = [token for token in tokens(text) if token.lower() not in _ASIDES] or tokens(text)
    everything = [word for token in written for word in _words_of(token)]
    # In capitals a stop word is a name: IT, US, WHO.
    shouted = [token for token in written if len(token) > 1 and token.isupper()]
    names = () if text.isupper() and len(written) > 1 else tuple(map(plain, shouted))
    telling = [word for word in everything if not is_stop_word(word) or word in names]
    terms = dict.fromkeys(map(stem, telling or everything))
    identifiers = [fold(token) for token in written if _is_identifier(token)]
    identifiers += [token for token in shouted if is_stop_word(plain(token)) and names]
    return Query(
        text=text,
        terms=tuple(terms)[:most_terms],
        identifiers=tuple(dict.fromkeys(identifiers))[:QUERY_TERMS],
    )


def _is_identifier(token: str) -> bool:
    return bool(_IDENTIFIER.search(token)) and not re.fullmatch(_ORDINARY, token.lower())


@lru_cache(maxsize=1 << 16)
def _indexed_as(token: str) -> tuple[str, ...]:
    """Return the index terms of one token."""
    # A single Han or Hangul character can be a word, and so a query.
    letters = tuple(token) if is_unspaced(token) and len(token) > 1 and token[0] >= "㐀" else ()
    return (*map(stem, _words_of(token)), *letters)


def _words_of(token: str) -> list[str]:
    """Return a token and its parts as plain words.

    `src/getUser.py` also gives `getuser.py`, `getuser`, `get` and `user`.
    """
    if is_unspaced(token):
        return pairs(token)
    parts = _JOINER.split(token)
    humps = [hump for part in parts for hump in _CAMEL_BOUNDARY.split(part)]
    pieces = (token, *_PATH_SEPARATOR.split(token), *parts, *humps)
    return [word for word in dict.fromkeys(map(plain, pieces)) if word]
