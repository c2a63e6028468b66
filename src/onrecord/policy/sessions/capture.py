"""Picks the user's lasting statements out of a prompt. Most prompts have none.

A wrong pick would be repeated to every later session as the user's rule, so doubt means no.
"""

from collections.abc import Iterable, Sequence

from onrecord.language.patterns import compiled
from onrecord.language.sentences import is_list_item
from onrecord.language.words import word_sequence
from onrecord.model.packs import PROJECT_PREFIX
from onrecord.model.sessions import Prompt
from onrecord.policy.filing import is_about_the_person
from onrecord.policy.phrases import occurs
from onrecord.policy.sessions.lasting import core, score
from onrecord.policy.sessions.own_words import Conversation
from onrecord.policy.sessions.statements import Mood, Sentence, read_sentences, task_verb

_PRONOUN = r"(?i)^(?:\S+ ){0,3}(?:it|them|that|those)\b"
_FILE_OR_CODE = r"\w/|/\w|\w\.[a-z]{2,4}\b|`"
_GENERAL_FORMS = ("general_order", "custom", "correction", "complaint")
# The score that a sentence needs, in log-odds. Rules are rare among real prompts, so it is high.
_LEAST_IF_PARTICULAR, _LEAST, _LEAST_IF_GENERAL, _LEAST_IF_STANDING = 4.0, 1.5, 0.0, -1.0
_FEWEST_WORDS, _MOST_WORDS = 2, 28
_FRAGMENT_WORDS = 4


def lasting_statements(prompt: Prompt) -> list[str]:
    """Return the user's rules, corrections and preferences, each with what it needs around it."""
    if prompt.long or _says("boilerplate", prompt.text.lstrip()):
        return []
    sentences = read_sentences(prompt.text)
    spans: list[range] = []
    for place in (n for n, sentence in enumerate(sentences) if _lasts(sentence)):
        span = _with_context(sentences, place)
        if spans and span.start < spans[-1].stop:
            span = range(spans.pop().start, span.stop)
        spans.append(span)
    # Only what the write gate will take for the user's own statement is worth offering to it.
    conversation = Conversation([prompt], "")
    said = (conversation.said("\n\n".join(sentences[n].text for n in span)) for span in spans)
    return list(dict.fromkeys(each.text for each in said if each))


def follows_the_user(statement: str, projects: Iterable[str]) -> bool:
    """Return whether a statement holds in every project, given the names of this one's packs."""
    names = {pack.removeprefix(PROJECT_PREFIX).rpartition("-")[0] for pack in projects}
    is_local = compiled(_FILE_OR_CODE).search(statement) or names & {*word_sequence(statement)}
    return not is_local and (is_about_the_person(statement) or _says("manners", statement))


def _lasts(sentence: Sentence) -> bool:
    if sentence.mood is not Mood.STATEMENT or len(sentence.words) < _FEWEST_WORDS:
        return False
    texts = [text := core(sentence.text), *sentence.lead_ins]
    if any(_says("temporary", each) for each in texts) or _says("aside", text):
        return False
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
    """Return the places of a lasting sentence and of those without which it says too little."""

    def is_statement(at: int) -> bool:
        return 0 <= at < len(sentences) and sentences[at].mood is Mood.STATEMENT

    sentence, text = sentences[place], core(sentences[place].text)
    is_bare = len(sentence.words) <= _FRAGMENT_WORDS and not _says("practice", text)
    leans = compiled(_PRONOUN).search(text) or (is_bare and _says("standing", text))
    before = bool(leans) and is_statement(place - 1)
    after = (_says("complaint", text) or is_bare) and is_statement(place + 1)
    # "Remember this for the future." announces a rule, and "Fix the test." is no part of one.
    after = after and (_says("complaint", text) or (_says("standing", text) and not before))
    return range(place - before, place + 1 + (after and not task_verb(sentences[place + 1].text)))


def _says(name: str, text: str) -> bool:
    return occurs("capture", name, text)
