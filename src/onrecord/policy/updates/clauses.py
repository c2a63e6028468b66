"""Cuts an English sentence into the clauses that assert something, each as subject, verb and rest.

What is asked, supposed, wished, planned or reported gives no clause.
"""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import chain
from typing import NamedTuple

from onrecord.language.words import fold, stem
from onrecord.policy.updates.vocabulary import vocabulary

_TOKEN = re.compile(r"[$€£+]?\w+(?:(?:[-.:@/&+]+|,(?=\d{3}\b))\w+)*(?:%|'\w+)?|[,;:()?—–]| - ")
_EXPANDED = {
    "won't": "will not",
    "can't": "can not",
    "im": "i am",
    "ive": "i have",
    "dont": "do not",
}
_ENDINGS = {
    "n't": "not",
    "'m": "am",
    "'ve": "have",
    "'re": "are",
    "'ll": "will",
    "'d": "would",
    "'s": "'s",
}
_BREAKS = frozenset((*",;:()?—–", " - "))
_LONGEST_SUBJECT = 7
_REFERRED = 5  # so many words before "it" are taken for what it means
_APPOSITION = re.compile(r", ((?:(?!I\b)[A-Z][\w.]* ?){1,3}),(?= [a-z])")


class Word(NamedTuple):
    """A word in the three forms that reading needs."""

    plain: str
    stem: str
    capital: bool


class Assertion(NamedTuple):
    """A clause that states something."""

    subject: list[Word]
    verb: str  # the stem of its base form
    rest: list[Word]
    past: bool = False  # the simple past, or a participle on its own
    perfect: bool = False
    ongoing: bool = False  # "am moving"
    negated: bool = False
    begun: bool = False  # "started working"
    words: frozenset[str] = frozenset()  # all of them, and those of any aside next to it


REFERS = "it"  # the verb of a clause that is about the one before it
MENTIONS = ""  # the verb of words that assert nothing, but may mention something
LONG_AGO = "long ago"  # among the words of a clause that ends in "when I was"
_GAP = Word(",", ",", False)
_SELF = [Word("i", "i", False)]


def words_of(sentence: str) -> list[Word]:
    """Return a sentence's words and breaks, with contractions written out."""
    joined = _APPOSITION.sub(r" \1", sentence).replace(" any more", " anymore")
    return list(chain.from_iterable(map(_words_in, _TOKEN.findall(joined))))


@lru_cache(maxsize=1 << 16)
def _words_in(token: str) -> tuple[Word, ...]:
    if not (plain := fold(token)):
        return ()
    if plain not in _EXPANDED and (ending := next(filter(plain.endswith, _ENDINGS), None)):
        return (*_words_in(token[: -len(ending)]), *_spelled(_ENDINGS[ending]))
    if plain in _EXPANDED:
        return _spelled(_EXPANDED[plain])
    return (Word(plain, stem(plain), token[0].isupper() or token[1:2].isupper()),)


def _spelled(text: str) -> tuple[Word, ...]:
    return tuple(Word(word, stem(word), False) for word in text.split())


def assertions(words: list[Word]) -> Iterator[Assertion]:
    """Yield the clauses of a sentence that state something."""
    known, parts = vocabulary(), _parts(words)
    subject: list[Word] | None = _SELF  # of a clause that opens with its verb
    unreal, supposed, aside = False, False, frozenset[str]()
    for place, (lead, part, end) in enumerate(parts):
        before = parts[place - 1][1] if place else []
        if lead in ("but", "so", ";", "since", "because"):
            unreal = supposed = False
        # "Should I", "do you know" and "I wish" all end just before the clause that they govern.
        governing = {lead, *(w.plain for w in before[-2:] if lead in ("", "that", ":"))}
        inverted = not lead and bool(before) and before[-1].plain in known.auxiliaries
        supposed = supposed or bool(governing & known.supposing - known.modals)
        unreal = unreal or supposed or inverted or part[0].plain in known.supposing
        opener = before[-1].plain if lead == "that" and before else lead
        asked = end == "?" and opener not in known.presupposing
        clause = None if unreal or asked else _referring(lead, part, before) or _read(part, subject)
        plain = frozenset([word.plain for word in part])
        if clause:
            following = parts[place + 1][1] if place + 1 < len(parts) else []
            near = {w.plain for w in following if len(following) <= 2} | aside
            later = [
                w.plain for opens, run, _ in parts[place + 1 :] if opens == "when" for w in run
            ]
            if "was" in later or "were" in later:
                near.add(LONG_AGO)
            yield clause._replace(words=plain | near)
            subject, aside = clause.subject, frozenset()
        elif plain & known.of_a_clause:
            # Even a question about "my new job" takes the job for granted.
            if "new" in plain and not (supposed or plain & known.supposing - known.modals):
                yield Assertion(_SELF, MENTIONS, part, words=plain)
            subject, aside = None, frozenset()
        else:
            aside = plain
        if lead in ("when", "whenever", "once", "before") and end == ",":
            unreal, supposed, aside = False, False, plain & known.bygone


def _parts(words: list[Word]) -> list[tuple[str, list[Word], str]]:
    """Return the runs between breaks and joiners, each with what opens and what ends it."""
    joiners, lead = vocabulary().joiners, ""
    parts: list[tuple[str, list[Word], str]] = []
    run: list[Word] = []
    for place, word in enumerate(words):
        so_far = word.plain == "so" and [w.plain for w in words[place + 1 : place + 2]] == ["far"]
        breaks = word.plain in _BREAKS or (word.plain in joiners and not so_far)
        if run and (breaks or word.plain in ("i", "we")):
            parts.append((lead, run, word.plain))
            run, lead = [], ""
        if breaks:
            lead = word.plain
        else:
            run.append(word)
    return [*parts, (lead, run, "")] if run else parts


def _referring(lead: str, part: list[Word], before: list[Word]) -> Assertion | None:
    """Read "which is at six" or "it's every week" as said of the words just before it."""
    if part[0].plain in ("it", "that") or lead in ("which", "that"):
        said = part[part[0].plain in ("it", "that") :]
        if said and said[0].plain in ("is", "'s") and any(w.plain in ("i", "my") for w in before):
            clause = _predicate(_SELF, said)
            if clause and clause.verb == "be":
                return clause._replace(verb=REFERS, rest=[*before[-_REFERRED:], _GAP, *clause.rest])
    return None


def _read(part: list[Word], implied: list[Word] | None) -> Assertion | None:
    """Return a run of words as a clause, if it has a subject and a verb."""
    known = vocabulary()
    start = next((n for n, word in enumerate(part) if word.plain not in known.adverbs), len(part))
    if [word.plain for word in part[start : start + 2]] == ["the", "user"]:
        start += 1
    if len(part := part[start:]) < 2 or part[0].plain in known.others:
        return None
    if part[0].plain in known.selves and part[1].plain != "'s":
        return _predicate(_SELF if part[0].plain == "user" else part[:1], part[1:])
    reach = range(1, min(len(part), _LONGEST_SUBJECT + 1))
    helped = next((n for n in reach if part[n].plain in known.auxiliaries), None)
    if helped is None and (_base(part[0]) in known.verbs or part[0].plain == "no"):
        noun = part[0].plain == part[0].stem and _is_past(part[1])
        if not noun:
            return _predicate(implied, part) if implied else None
    verb = helped or next((n for n in reach if _is_verb(part, n)), None)
    if verb is None or part[0].plain in known.auxiliaries:
        return None
    while verb > 1 and part[verb - 1].plain in known.helping:
        verb -= 1
    return _predicate(part[:verb], part[verb:])


def _is_verb(part: list[Word], place: int) -> bool:
    """Return whether a word after a noun is its verb, as "moved" is and "move" may not be."""
    known, word = vocabulary(), part[place]
    if word.plain == "'s":
        after = part[place + 1].plain if place + 1 < len(part) else ""
        return after in known.prepositions or after in ("now", "a", "an") or after[:1].isdigit()
    inflected = word.plain.endswith("s") or _is_past(word)
    follows_noun = part[place - 1].plain not in known.determiners and part[place - 1].plain != "'s"
    agrees = inflected or word.plain in ("set", "cut") or part[place - 1].plain.endswith("s")
    return follows_noun and agrees and _base(word) in known.verbs


def _predicate(subject: list[Word], words: list[Word]) -> Assertion | None:
    """Return the clause that has this subject, unless it is a wish, a plan or a former state."""
    known, place = vocabulary(), 0
    while place < len(words) and (
        words[place].plain in known.helping or words[place].plain == "'s"
    ):
        place += 1
    helpers = {word.plain for word in words[:place]}
    if place == len(words) or helpers & known.modals:
        return None
    word, rest = words[place], words[place + 1 :]
    if word.plain == "got" and rest and _is_past(rest[0]):
        if rest[0].plain in known.conditions:
            return Assertion(
                subject, "becom", rest, past=True, negated=bool(helpers & known.negations)
            )
        word, *rest = rest
    verb, ongoing = _base(word), word.plain.endswith("ing") and not word.capital
    participle = _is_past(word)
    is_verb = ongoing or participle or word.plain in ("set", "cut", "read", "run", "put", "become")
    linked = bool(helpers & {"am", "is", "are", "'s", "was", "were", "been"})
    perfect = bool(helpers & known.perfect)
    if linked and (not is_verb or word.plain in known.conditions or (word.capital and rest == [])):
        verb, rest, ongoing, participle = "be", words[place:], False, False
    elif (perfect and not is_verb) or (word.plain == "got" and perfect):
        verb, rest, perfect, participle = "have", words[place:], False, False
    to = bool(rest) and rest[0].plain == "to"
    if verb in known.wishing or (verb == "have" and to):
        return None
    if to and verb in known.wishing_to and (verb != "go" or ongoing):
        return None
    past = bool(helpers & known.past) or (participle and not perfect and not linked)
    negated, begun = bool(helpers & known.negations), False
    phase = verb in known.starting | known.stopping
    if phase and rest and rest[0].plain.endswith("ing") and not ongoing and not negated:
        negated, begun, past = verb in known.stopping, True, False
        verb, rest = rest[0].stem, rest[1:]
    return Assertion(subject, verb, rest, past, perfect, ongoing, negated, begun)


def _is_past(word: Word) -> bool:
    regular = word.plain.endswith("ed") and not word.plain.endswith("eed") and len(word.plain) > 3
    return regular or word.plain in vocabulary().irregular


def _base(word: Word) -> str:
    base = "go" if word.plain == "goes" else vocabulary().irregular.get(word.plain)
    return stem(base) if base else word.stem
