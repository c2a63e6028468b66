"""Tells the sentences that a user asserts from those that they ask, suppose or pass on."""

from enum import Enum, auto

from onrecord.language.sentences import split_sentences
from onrecord.language.words import content_words
from onrecord.model.value import Value
from onrecord.policy.pastes import GAP
from onrecord.policy.phrases import phrase


class Mood(Enum):
    STATEMENT = auto()
    HEARSAY = auto()
    UNASSERTED = auto()  # a question, a supposition, or the frame around a paste


class Sentence(Value):
    text: str
    mood: Mood
    words: frozenset[str]


def read_sentences(prompt: str) -> list[Sentence]:
    sentences = []
    supposing = False
    for text in split_sentences(prompt):
        # "Imagine that I moved." makes a supposition of whatever follows it, too.
        supposing = supposing or _says("scenario", text)
        mood = Mood.UNASSERTED if supposing else _mood(text)
        sentences.append(Sentence(text=text, mood=mood, words=content_words(text)))
    return sentences


def whole_thought(sentences: list[Sentence], first: int, last: int) -> list[Sentence] | None:
    """These sentences and the neighbours that they need, or None unless all are statements."""
    while _says("leans_back", sentences[first].text) or (
        first > 0 and _says("fragment", sentences[first].text)
    ):
        if first == 0:
            return None
        first -= 1
    while last + 1 < len(sentences) and _qualifies(sentences[last + 1].text):
        last += 1
    thought = sentences[first : last + 1]
    return thought if all(sentence.mood is Mood.STATEMENT for sentence in thought) else None


def task_verb(sentence: str) -> str | None:
    """The verb of a request to do one thing now, such as "Fix the login bug"."""
    match = phrase("statements", "task").search(sentence)
    return match["verb"].lower() if match and not _says("lasting", sentence) else None


def _mood(text: str) -> Mood:
    if GAP in text or text.endswith((":", "：")):
        return Mood.UNASSERTED
    if _says("request_to_remember", text):
        return Mood.STATEMENT
    if _says("hearsay", text):
        return Mood.HEARSAY
    if _says("question", text) or _says("supposition", text):
        return Mood.UNASSERTED
    return Mood.STATEMENT


def _qualifies(text: str) -> bool:
    return _says("fragment", text) or _says("correction", text)


def _says(name: str, text: str) -> bool:
    return phrase("statements", name).search(text) is not None
