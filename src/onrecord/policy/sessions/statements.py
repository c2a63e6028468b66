"""Tells the sentences that a user asserts from those that they ask, suppose or pass on."""

from collections.abc import Iterator
from enum import Enum, auto

from onrecord.language.sentences import is_lead_in, is_list_item, split_passages, split_sentences
from onrecord.language.words import content_words, is_value
from onrecord.model.value import Value
from onrecord.policy.phrases import occurs, phrase
from onrecord.policy.sessions.frames import embeds_a_claim
from onrecord.policy.sessions.pastes import GAP


class Mood(Enum):
    """Whether the user asserts a sentence, passes it on from someone else, or does neither."""

    STATEMENT = auto()
    HEARSAY = auto()
    UNASSERTED = auto()  # a question, a supposition, or the frame around a paste


class Sentence(Value):
    """One sentence of a prompt, with its mood and its content words."""

    text: str
    mood: Mood
    words: frozenset[str]
    lead_ins: tuple[str, ...] = ()  # such as "Never do any of these:", above the list that it is in


def read_sentences(prompt: str) -> list[Sentence]:
    """Split a prompt into sentences, and classify the mood of each."""
    sentences: list[Sentence] = []
    supposing = False
    for passage, lead_ins in _with_lead_ins(split_passages(prompt)):
        frame = {_mood(lead_in.rstrip(":：")) for lead_in in lead_ins} - {Mood.STATEMENT}
        for text in split_sentences(passage):
            # "Imagine that I moved." makes a supposition of whatever follows it, too.
            supposing = supposing or _says("scenario", text)
            mood = Mood.UNASSERTED if supposing else next(iter(frame), _mood(text))
            if mood is Mood.STATEMENT and _continues_hearsay(text, sentences):
                mood = Mood.HEARSAY
            sentences.append(
                Sentence(text=text, mood=mood, words=content_words(text), lead_ins=lead_ins)
            )
    return sentences


def whole_thought(sentences: list[Sentence], first: int, last: int) -> str | None:
    """Return the sentences from `first` to `last`, with the context that they need.

    Return None if that context is missing, or if any of it is not a statement or is a denial.
    """
    while _says("leans_back", sentences[first].text) or (
        first > 0 and _says("fragment", sentences[first].text)
    ):
        if first == 0:
            return None
        first -= 1
    while last + 1 < len(sentences) and qualifies(sentences[last + 1].text):
        last += 1
    thought = sentences[first : last + 1]
    # What the user denies, forbids or takes back is better not stored as theirs at all.
    frames = [*(s.text for s in thought[1:] if _retracts(s.text)), *thought[0].lead_ins]
    if any(s.mood is not Mood.STATEMENT for s in thought) or any(
        _says("denial", f) for f in frames
    ):
        return None
    return " ".join(dict.fromkeys(text for s in thought for text in (*s.lead_ins, s.text)))


def qualifies(text: str) -> bool:
    """Return whether a sentence narrows, doubts or takes back what was said just before it."""
    return _says("fragment", text) or _retracts(text)


def is_hearsay(text: str) -> bool:
    """Return whether a text has a claim that the user passes on or denies, and does not make."""
    return _says("hearsay", text) or _says("disowning", text) or embeds_a_claim(text)


def task_verb(sentence: str) -> str | None:
    """Return the verb of a one-off request, such as "Fix the login bug", or None."""
    match = phrase("statements", "task").search(sentence)
    return match["verb"].lower() if match and not _says("lasting", sentence) else None


def _mood(text: str) -> Mood:
    if GAP in text or text.endswith((":", "：")) or not text:
        return Mood.UNASSERTED
    if _says("request_to_remember", text) and not _says("disowning", text):
        return Mood.STATEMENT
    if _says("hearsay", text) or _says("disowning", text):
        return Mood.HEARSAY
    if _says("question", _before_request(text)) or _says("supposition", text):
        return Mood.UNASSERTED
    return Mood.HEARSAY if embeds_a_claim(text) else Mood.STATEMENT


def _before_request(text: str) -> str:
    """Return what the user says of themselves before a closing request, or else the whole text."""
    request = phrase("statements", "closing_request").search(text) if text[-1] in "?？" else None
    if request is None or _says("doubt", request[0]):
        return text
    told = text[: request.start()]
    return told if _says("first_person", told) and not _says("denial", told) else text


def _retracts(text: str) -> bool:
    return _says("correction", text) or _says("comment", text)


def _continues_hearsay(text: str, before: list[Sentence]) -> bool:
    """Return whether a sentence gives a value that belongs to the hearsay just before it.

    After "A caller told me something.", an address is the caller's unless it is "mine".
    """
    follows = bool(before) and before[-1].mood is Mood.HEARSAY
    return follows and any(map(is_value, content_words(text))) and not _says("first_person", text)


def _with_lead_ins(passages: list[str]) -> Iterator[tuple[str, tuple[str, ...]]]:
    """Yield each passage with its lead-ins. A lead-in covers the next passage, or a whole list."""
    lead_ins: tuple[str, ...] = ()
    previous = ""
    for passage in passages:
        if not is_lead_in(previous) and not (is_list_item(previous) and is_list_item(passage)):
            lead_ins = ()
        yield passage, lead_ins
        if is_lead_in(passage):
            lead_ins += (split_sentences(passage)[-1],)
        previous = passage


def _says(name: str, text: str) -> bool:
    return occurs("statements", name, text)
