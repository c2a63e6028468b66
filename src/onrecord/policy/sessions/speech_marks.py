"""Recognises the marks of the user's own voice, and the sentences that are harmless beside a claim.

Commentary on someone else's claim can be worded in any way, but requests and statements about
oneself take few forms. So those are recognised, and whatever is left counts as commentary.
"""

from collections.abc import Sequence
from functools import cache
from itertools import dropwhile

from onrecord.language.lexicon import table
from onrecord.policy.sessions.speech_features import DISTRUST, ORIGINS, PLACE, TELLING, Word

_SPEAKER = frozenset({"I", "WE", "MY", "OUR"})
_VOUCHING = frozenset({"ASIDE", "CORRECTION", "KEEP", "CHECKED", "OWNCHECKED", "OWNKEEP"})
_MARKS = _SPEAKER | _VOUCHING | {"ME", "RULE"}
_OPENERS = frozenset({"OK", "GREETING", "ASIDE", "CORRECTION", "AND", "SO", "NOW", "JUST", "NOT"})
_SMALL_TALK = _OPENERS | _VOUCHING | {"PLEASE", "RULE", "THIS", "THAT", "IT"}
_POINTING = frozenset({"THIS", "THAT", "IT", "HE", "HIM", "HIS"})
_VALUES = frozenset({PLACE, "NUMBER", "TIME", "FILE"})
_REPORTING = frozenset({"SAID", "THINKS", "HEARD", "EVIDENTLY"})
_WARNINGS = _REPORTING | DISTRUST | {"QUOTE", "VERIFY"}
_ONLY_FOR_SOURCES = frozenset({"according", "apparently", "supposedly", "reportedly"})
_CLAUSE_ENDS = frozenset({*",;:-()¶", "SO", "BUT", "ASIDE"})


def marks(words: Sequence[Word]) -> set[str]:
    """Return the features that say in which voice a sentence is, and whether it is commentary."""
    body = _body(words)
    voice = "MARKED" if is_marked(words) else "BARE"
    if _is_order(body):
        voice = "ORDER"
    elif body and body[0][1] in _SPEAKER:
        voice = "SPEAKER"
    kind = "HARMLESS" if is_harmless(words) else "COMMENT"
    return {voice, kind, f"{voice}{kind}"}


def is_marked(words: Sequence[Word]) -> bool:
    """Return whether a claim is in the first person, an order, an aside or a correction."""
    return _is_order(_body(words)) or any(form in _MARKS for _, form in words)


def is_harmless(words: Sequence[Word]) -> bool:
    """Return whether a sentence is small talk, a request, or a statement that stands by itself."""
    forms, body = {form for _, form in words}, _body(words)
    if not forms.isdisjoint(_WARNINGS):
        return False
    if all(form in _SMALL_TALK for _, form in body) or _is_order(body):
        return True
    is_impersonal = forms.isdisjoint(TELLING | ORIGINS | {"HE", "HIM", "HIS"})
    if body[0][1] == "WH" or words[-1][1] == "?":
        return is_impersonal and not forms.isdisjoint(_SPEAKER | {"YOU"})
    if body[0][1] in _SPEAKER and not forms.isdisjoint({"DECIDED", "CHECKED", "OWNCHECKED"}):
        return True
    if points_back(words):  # "She lives at number 12." adds to a claim, and is not about it
        adds = body[0][1] in ("HE", "HIS") and not forms.isdisjoint(_VALUES)
        return adds and forms.isdisjoint(TELLING | ORIGINS)
    if body[0][1] in ("I", "WE"):
        return forms.isdisjoint(TELLING)
    gives_value = not forms.isdisjoint(_VALUES) or forms >= {"BE", "NAME"}
    return is_impersonal and (body[0][1] in _SPEAKER or gives_value)


def is_request(words: Sequence[Word]) -> bool:
    """Return whether the words ask for something to be done, other than to check a claim."""
    return _is_order(_body(words)) and _WARNINGS.isdisjoint(form for _, form in words)


def points_back(words: Sequence[Word]) -> bool:
    """Return whether a sentence has a word that may stand for what was said before it."""
    return any(form in _POINTING for _, form in words)


def reports(opening: Sequence[Word]) -> bool:
    """Return whether the start of a sentence ends in a clause that reports what follows it."""
    ends = [place for place, (_, form) in enumerate(opening) if form in _CLAUSE_ENDS]
    clause = opening[ends[-1] + 1 if ends else 0 :]
    forms = {form for _, form in clause}
    return not forms.isdisjoint(_REPORTING) and "IF" not in forms and not _is_order(_body(clause))


def attributes(words: Sequence[Word]) -> bool:
    """Return whether any clause gives someone other than the speaker as its source."""
    clause: list[Word] = []
    for word in words:
        form, body = word[1], _body(clause)
        if form in ("SAID", "THINKS"):
            is_own = any(each in ("I", "WE", "YOU") for _, each in body[-2:])
            is_report = bool(body) and not is_own and body[0][0] not in ("when", "whenever")
        else:  # "per" names a source in "Per Bo, …", and none in "one check per test"
            is_report = form == "HEARD" or not body or word[0] in _ONLY_FOR_SOURCES
        if form in _REPORTING and is_report and reports([*clause, word]):
            return True
        clause = [] if form in _CLAUSE_ENDS else [*clause, word]
    return False


def _body(words: Sequence[Word]) -> list[Word]:
    """Return the words without punctuation, and without the fillers or condition before them."""
    forms = [form for _, form in words]
    if words and words[0][0] in ("if", "when") and "," in forms:  # the order follows its trigger
        words = words[forms.index(",") :]
    spoken = (word for word in words if word[0][0].isalnum())
    return list(dropwhile(lambda word: word[1] in _OPENERS and word[0] != "update", spoken))


def _is_order(body: Sequence[Word]) -> bool:
    """Return whether the words open with a request. The verb is a noun in "Call from Sam"."""
    if not body:
        return False
    (text, form), following = body[0], {form for _, form in body[1:2]}
    is_verb = form in ("TASK", "KEEP", "FETCH") or text in _verbs()
    return form in ("PLEASE", "RULE") or (is_verb and following.isdisjoint({"FROM", "BE", "of"}))


@cache
def _verbs() -> frozenset[str]:
    return frozenset(table("policy/data/moods.toml")["words"]["verbs"].split())
