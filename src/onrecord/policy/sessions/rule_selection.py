"""Picks the user's lasting statements out of a prompt. Most prompts have none.

A wrong pick would be repeated to every later session as the user's rule, so doubt means no.
"""

import re
from collections.abc import Iterable, Sequence

from onrecord.language.sentences import is_list_item, split_sentences
from onrecord.language.words import word_sequence
from onrecord.model.packs import PROJECT_PREFIX
from onrecord.model.sessions import Prompt
from onrecord.policy.default_pack import is_about_the_person
from onrecord.policy.phrases import occurs, phrase
from onrecord.policy.sessions.own_words import Conversation
from onrecord.policy.sessions.rule_score import core, score
from onrecord.policy.sessions.speech_features import language_of, read_words
from onrecord.policy.sessions.speech_marks import attributes
from onrecord.policy.sessions.statements import Mood, Sentence, read_sentences, task_verb

_PRONOUN = r"(?i)^(?:\S+ ){0,3}(?:it|them|that|those)\b"
_POLITE = r"(?i)(?:\w+,? )?(?:can|could|would|will) you\b"
_FILE_OR_CODE = r"\w/|/\w|\w\.[a-z]{2,4}\b|`"
_GENERAL_FORMS = ("general_order", "custom", "correction", "complaint")
# The score that a sentence needs, in log-odds. Rules are rare among real prompts, so it is high.
_LEAST_IF_PARTICULAR, _LEAST, _LEAST_IF_GENERAL, _LEAST_IF_STANDING = 4.0, 1.5, 0.0, -1.0
_LEAST_BESIDE_A_RULE = -2.0
_FEWEST_WORDS, _MOST_WORDS = 2, 28
_FRAGMENT_WORDS, _CLAUSE_WORDS = 4, 3


def lasting_statements(prompt: Prompt) -> list[str]:
    """Return the user's rules, corrections and preferences, each with what it needs around it."""
    sentences = _read(prompt)
    spans: list[range] = []
    for place in (n for n, sentence in enumerate(sentences) if _lasts(sentence)):
        span = _with_context(sentences, place)
        opening = sentences[span.start].text
        goes_on = not (_says("new_topic", opening) or _says("request", opening))
        if _asked_to_keep(sentences[place]) and not re.compile(_PRONOUN).search(
            _claim(sentences[place].text)
        ):
            # Alone, it is the very text that an agent's note on it is stored as, and so a repeat.
            span, goes_on = range(place, place + 1), False
        if spans and span.start < spans[-1].stop + goes_on:
            span = range(spans.pop().start, span.stop)
        spans.append(span)
    return _as_said(prompt, ["\n\n".join(sentences[n].text for n in span) for span in spans])


def possible_changes(prompt: Prompt) -> list[str]:
    """Return the statements that are worth keeping if they change one of the user's records."""
    if not any(_says("change", text) for text in split_sentences(prompt.text)):
        return []
    sure = (s.text for s in _read(prompt) if s.mood is Mood.STATEMENT and s.is_sure)
    cued = (text for text in sure if _says("change", text) and not task_verb(text))
    return _as_said(prompt, [t for t in cued if not (_says("temporary", t) or _says("aside", t))])


def applies_to_all_projects(statement: str, projects: Iterable[str]) -> bool:
    """Return whether a statement holds in every project, given the names of this one's packs."""
    names = {pack.removeprefix(PROJECT_PREFIX).rpartition("-")[0] for pack in projects}
    is_local = re.compile(_FILE_OR_CODE).search(statement) or names & {*word_sequence(statement)}
    return not is_local and (is_about_the_person(statement) or _says("manners", statement))


def _read(prompt: Prompt) -> list[Sentence]:
    """Return the sentences that capture may choose from, with each that names a source as hearsay.

    A note that leaves out "Bo says" is caught by what it leaves out. Capture takes sentences whole,
    so it has to look for the source itself.
    """
    if prompt.long or _says("boilerplate", prompt.text.lstrip()):
        return []
    return [
        each.replace(mood=Mood.HEARSAY)
        if attributes(read_words(_claim(each.text), language_of(each.text)))
        else each
        for each in read_sentences(prompt.text)
    ]


def _as_said(prompt: Prompt, texts: Sequence[str]) -> list[str]:
    """Return those of the texts that the write gate will take for the user's own statements."""
    said = map(Conversation([prompt], "").said, texts) if texts else ()
    return list(dict.fromkeys(each.text for each in said if each))


def _claim(text: str) -> str:
    """Return a sentence without its opening request to remember."""
    return phrase("capture", "request").sub("", text) if _says("request", text) else text


def _asked_to_keep(sentence: Sentence) -> bool:
    """Return whether the user asks outright that a fact be remembered."""
    text = sentence.text
    if not any(_says("request", each) for each in (text, *sentence.lead_ins)):
        return False
    claim = _claim(text)
    is_question = text.endswith(("?", "？")) and not re.match(_POLITE, text)
    is_clause = len(claim.split()) >= _CLAUSE_WORDS or not claim.isascii()
    is_task = _says("reminder", claim) or task_verb(claim)
    return is_clause and not (is_question or is_task or _says("aside", claim))


def _lasts(sentence: Sentence) -> bool:
    """Return whether a sentence is a statement that is likely to hold in later sessions."""
    if sentence.mood is not Mood.STATEMENT or len(sentence.words) < _FEWEST_WORDS:
        return False
    texts = [text := core(sentence.text), *sentence.lead_ins]
    if any(_says("temporary", each) for each in texts) or _says("aside", text):
        return False
    if _asked_to_keep(sentence):
        return True
    if any(_says("standing", each) for each in texts):
        return score(sentence.text) >= _LEAST_IF_STANDING
    # A list is a task's specification more often than a set of rules.
    if is_list_item(sentence.text):
        return False
    if any(_says(name, text) for name in _GENERAL_FORMS):
        return score(sentence.text) >= _LEAST_IF_GENERAL
    is_plain = len(text.split()) <= _MOST_WORDS and not _says("one_off", sentence.text)
    least = _LEAST_IF_PARTICULAR if _says("particular", text) else _LEAST
    return is_plain and score(sentence.text) >= least


def _with_context(sentences: Sequence[Sentence], place: int) -> range:
    """Return the places of a lasting sentence and of the neighbours that it may need.

    "We're on pixi. Never use pip." says too little without its first half.
    """
    sentence, text = sentences[place], core(sentences[place].text)

    def belongs(at: int, *, needed: bool) -> bool:
        if not 0 <= at < len(sentences) or sentences[at].mood is not Mood.STATEMENT:
            return False
        other = sentences[at]
        if task_verb(other.text) or _says("temporary", other.text) or _says("aside", other.text):
            return False
        joined = not _says("new_topic", sentences[max(at, place)].text)
        is_plain = len(other.words) >= _FEWEST_WORDS and not _says("one_off", other.text)
        return needed or (joined and is_plain and score(other.text) >= _LEAST_BESIDE_A_RULE)

    # "Remember this for the future." only announces a rule, or points back at one.
    is_bare = len(sentence.words) <= _FRAGMENT_WORDS and _says("standing", text)
    before = belongs(place - 1, needed=is_bare or bool(re.compile(_PRONOUN).search(text)))
    after = belongs(place + 1, needed=_says("complaint", text) or (is_bare and not before))
    return range(place - before, place + 1 + after)


def _says(name: str, text: str) -> bool:
    return occurs("capture", name, text)
