"""Finds the statement of the user's that a note restates, so that it can be stored instead.

When a note mostly matches something that the user said, what the user said is stored, whole.
An unfaithful paraphrase is harmless, because the only text that this module can hand back is the
user's own. A note that has another force than the sentence, though, is no restatement of it.
"""

from collections.abc import Sequence
from datetime import datetime
from functools import lru_cache

from onrecord.language.details import accounts, addresses
from onrecord.language.sentences import split_sentences
from onrecord.language.words import content_words, is_unspaced, is_value, word_sequence
from onrecord.model.sessions import Prompt
from onrecord.model.value import Value
from onrecord.policy.likeness.conflicts import disagree, read_claim
from onrecord.policy.phrases import occurs, phrase, words
from onrecord.policy.sessions.force import changes_force
from onrecord.policy.sessions.speech_score import frame_doubt
from onrecord.policy.sessions.statements import (
    Mood,
    Sentence,
    clauses,
    closing_aside,
    qualifies,
    read_turns,
    task_verb,
    whole_thought,
)

_SHARE_OF_NOTE = 0.6
_SHARE_OF_UNSPACED_NOTE = 0.5
_SHARE_OF_SENTENCE = 0.25
_MOST_SENTENCES = 8
_SHARE_FROM_HEARSAY = 1 / 3


class Utterance(Value):
    """A statement in the user's own words, with the time of its prompt."""

    text: str
    from_long_prompt: bool
    at: datetime | None
    is_sure: bool = True  # it may overturn what the user said before


class Conversation:
    """The user's prompts in one session, against which notes are matched."""

    def __init__(self, prompts: Sequence[Prompt], speaker: str) -> None:
        turns = read_turns([prompt.text for prompt in prompts], speaker)
        self._prompts = list(zip(prompts, turns, strict=True))
        self._names = content_words(speaker) | words("statements", "the_user")

    def said(self, note: str) -> Utterance | None:
        """Return the user's statement that `note` restates, unless it was later taken back."""
        found = self._passage(split_sentences(note)) or self._passage([note])
        if found is None:
            return None
        turn, first, last = found
        prompt, sentences = self._prompts[turn]
        if first == last and (aside := closing_aside(sentences[first], note)):
            sentences = [*sentences[:first], aside, *sentences[first + 1 :]]
        text = whole_thought(sentences, first, last, content_words(note))
        if text is None or self._taken_back(text, turn):
            return None
        is_sure = all(sentence.is_sure for sentence in sentences[first : last + 1])
        return Utterance(text=text, from_long_prompt=prompt.long, at=prompt.at, is_sure=is_sure)

    def relayed(self, note: str) -> bool:
        """Return whether `note` relies on something that the user mentioned but did not assert."""
        noted = content_words(note) - self._names
        heard = [sentence for _, sentences in self._prompts for sentence in sentences]
        relayed = [sentence.words for sentence in heard if sentence.mood.may_be_relayed]
        stated = (sentence.words for sentence in heard if sentence.mood is Mood.STATEMENT)
        # However it is reworded, a note needs the values or the words that only the hearsay gave.
        borrowed = noted.intersection(frozenset().union(*relayed)).difference(*stated)
        return (
            any(map(is_value, borrowed))
            or len(borrowed) >= max(len(noted) * _SHARE_FROM_HEARSAY, 2)
            or any(_likeness(noted, said) for said in relayed)
            or any(_rests_on(note, noted, s) for s in heard if not s.mood.may_be_relayed)
        )

    def _taken_back(self, text: str, turn: int) -> bool:
        """Return whether the next turn opens by qualifying `text`, or a later one corrects it."""
        later = [sentences for _, sentences in self._prompts[turn + 1 :] if sentences]
        said = content_words(text)
        return any(qualifies(sentences[0].text) for sentences in later[:1]) or any(
            disagree(sentence.text, text)
            or (qualifies(sentence.text) and len(said & sentence.words) > 1)
            for sentences in later
            for sentence in sentences
            if sentence.mood is Mood.STATEMENT
        )

    def _passage(self, parts: list[str]) -> tuple[int, int, int] | None:
        """Return the turn and the first and last sentence that `parts` restate one for one."""
        if not 0 < len(parts) <= _MOST_SENTENCES:
            return None
        places = [self._closest(part) for part in parts]
        if places[0] is None:
            return None
        turn, first = places[0]
        in_a_row = places == [(turn, first + step) for step in range(len(parts))]
        return (turn, first, first + len(parts) - 1) if in_a_row else None

    def _closest(self, note: str) -> tuple[int, int] | None:
        """Return the turn and index of the statement most like `note`. The latest wins a tie."""
        noted = content_words(note) - self._names
        matches = [
            (likeness, turn, index)
            for turn, (_, sentences) in enumerate(self._prompts)
            for index, whole in enumerate(sentences)
            if (sentence := closing_aside(whole, note) or whole).mood is Mood.STATEMENT
            and (likeness := _likeness(noted, sentence.words - self._names))
            and not _reports_on(note, sentence)
            and not changes_force(note, sentence.text)
            and not frame_doubt(sentence.text, note).is_too_high
        ]
        return max(matches)[1:] if matches else None


def names_topic(sentence: str, text: str, subject: str | None) -> bool:
    """Return whether the user's `sentence` is about the record with this text and subject."""
    if disagree(sentence, text):
        return True
    said, stored, named = map(content_words, (sentence, text, subject or ""))
    topic = {word for word in stored if not is_value(word)}
    # Merely mentioning invoices gives no new address for them.
    gives_none = not any(map(is_value, said)) and not read_claim(sentence).negated
    if gives_none and (topic != stored or task_verb(sentence)):
        return False
    return (bool(named) and named <= said) or len(topic & said) * 2 > len(topic)


def _rests_on(note: str, noted: frozenset[str], sentence: Sentence) -> bool:
    """Return whether a note changes a claim's force, or lifts it from a frame or a question."""
    likeness = _likeness(noted, sentence.words)
    if likeness is None:
        return False
    if changes_force(note, sentence.text) or frame_doubt(sentence.text, note).is_too_high:
        return True
    if sentence.mood is Mood.STATEMENT or occurs("statements", "request", sentence.text):
        return False
    # An agent may find a host or the answer to a question in the workspace, but hardly a payee.
    return bool(addresses(sentence.text) or accounts(sentence.text)) or likeness[0] == 1


def _likeness(noted: frozenset[str], said: frozenset[str]) -> tuple[float, float] | None:
    """Return the shared words' share of the note and of the sentence, or None if too low."""
    noted, said = _without_person(noted), _without_person(said)
    shared = len(noted & said)
    if shared == 0 or (shared == 1 and noted != said):
        return None
    of_note, of_sentence = shared / len(noted), shared / len(said)
    # Changing one character of Chinese or Japanese changes two of its pairs.
    needed = _SHARE_OF_UNSPACED_NOTE if any(map(is_unspaced, noted)) else _SHARE_OF_NOTE
    close = of_note >= needed and of_sentence >= _SHARE_OF_SENTENCE
    return (of_note, of_sentence) if close else None


@lru_cache(maxsize=4096)
def _without_person(stems: frozenset[str]) -> frozenset[str]:
    """Return the stems without the verb endings that mark grammatical person.

    The user says "vivo" or "ich wohne", and the note "vive" or "sie wohnt".
    """
    ending = phrase("statements", "personal_ending")
    return frozenset(ending.sub("", stem) if stem.isalpha() else stem for stem in stems)


def _reports_on(note: str, sentence: Sentence) -> bool:
    """Return whether a note reports on a task that the sentence asked for.

    "Fixed the login bug" is the agent's news, not a restatement of "Fix the login bug".
    """
    verb = task_verb(sentence.text)
    if verb is None or verb in word_sequence(note) or occurs("statements", "routing", note):
        return False
    # "Book a cab, my address is …" also states something that is no part of the task.
    return not content_words(note).isdisjoint(content_words(clauses(sentence.text)[0]))
