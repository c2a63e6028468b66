"""Picks the user's lasting statements out of a prompt. Most prompts have none.

A sentence lasts if it says so itself, or if it is general in form and does not point at the work in
hand. A wrong pick would be repeated to every later session as the user's rule, so doubt means no.
"""

from collections.abc import Iterable, Sequence

from onrecord.language.patterns import compiled
from onrecord.language.sentences import is_list_item
from onrecord.language.words import word_sequence
from onrecord.model.packs import PROJECT_PREFIX
from onrecord.model.sessions import Prompt
from onrecord.policy.filing import is_about_the_person
from onrecord.policy.phrases import occurs, phrase
from onrecord.policy.sessions.own_words import Conversation
from onrecord.policy.sessions.statements import Mood, Sentence, read_sentences, task_verb

_QUOTED = r"""["“`][^"”`]{12,}["”`]"""
_PRONOUN = r"(?i)^(?:\S+ ){0,3}(?:it|them|that|those)\b"
_FILE_OR_CODE = r"\w/|/\w|\w\.[a-z]{2,4}\b|`"
_FEWEST_WORDS = 2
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
    text = _core(sentence.text)
    if _says("temporary", text) or any(_says("temporary", each) for each in sentence.lead_ins):
        return False
    if _says("standing", text) or any(_says("standing", each) for each in sentence.lead_ins):
        return True
    # A list is a task's specification more often than a set of rules.
    if is_list_item(sentence.text) or _says("particular", _first_clause(text)):
        return False
    if any(_says(name, text) for name in ("general_order", "custom", "complaint")):
        return True
    if task_verb(text) or _says("particular", text):
        return False
    is_norm = _says("norm", text) and _says("practice", text)
    return is_norm or any(_says(name, text) for name in ("correction", "generic", "notice"))


def _with_context(sentences: Sequence[Sentence], place: int) -> range:
    """Return the places of a lasting sentence and of those without which it says too little."""

    def is_statement(at: int) -> bool:
        return 0 <= at < len(sentences) and sentences[at].mood is Mood.STATEMENT

    sentence, text = sentences[place], _core(sentences[place].text)
    is_bare = len(sentence.words) <= _FRAGMENT_WORDS and not _says("practice", text)
    leans = compiled(_PRONOUN).search(text) or (is_bare and _says("standing", text))
    before = bool(leans) and is_statement(place - 1)
    after = (_says("complaint", text) or is_bare) and is_statement(place + 1)
    # "Remember this for the future." announces a rule, and "Fix the test." is no part of one.
    after = after and (_says("complaint", text) or (_says("standing", text) and not before))
    return range(place - before, place + 1 + (after and not task_verb(sentences[place + 1].text)))


def _core(text: str) -> str:
    """Return a sentence without what leads into it, and without the words that it quotes."""
    return phrase("capture", "lead_in").sub("", compiled(_QUOTED).sub("quotation", text))


def _first_clause(text: str) -> str:
    """Return a sentence without its reason, which may well tell of something that went wrong."""
    return compiled(r"(?i),? (?:because|since|otherwise|or else)\b|(?<=.{25}), ").split(text)[0]


def _says(name: str, text: str) -> bool:
    return occurs("capture", name, text)
