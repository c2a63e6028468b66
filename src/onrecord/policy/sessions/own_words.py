"""Finds the statement of the user's that a note restates, so that it can be stored instead.

When a note mostly matches something that the user said, what the user said is stored, whole.
Nothing here judges whether a paraphrase is faithful. An unfaithful one is harmless, because the
only text that this module can hand back is the user's own.
"""

from collections.abc import Sequence
from datetime import datetime
from functools import lru_cache

from onrecord.language.details import accounts, addresses, urls
from onrecord.language.sentences import split_sentences
from onrecord.language.words import content_words, is_unspaced, is_value, word_sequence
from onrecord.model.sessions import Prompt
from onrecord.model.value import Value
from onrecord.policy.likeness.conflicts import disagree, read_claim
from onrecord.policy.phrases import phrase, words
from onrecord.policy.sessions.frames import drops_a_frame, is_request
from onrecord.policy.sessions.statements import (
    Mood,
    Sentence,
    qualifies,
    read_sentences,
    task_verb,
    whole_thought,
)

_SHARE_OF_NOTE = 0.6
_SHARE_OF_UNSPACED_NOTE = 0.5
_SHARE_OF_SENTENCE = 0.25
_MOST_SENTENCES = 8


class Utterance(Value):
    """A statement in the user's own words, with the time of its prompt."""

    text: str
    from_long_prompt: bool
    at: datetime | None


class Conversation:
    """The user's prompts in one session, against which notes are matched."""

    def __init__(self, prompts: Sequence[Prompt], speaker: str) -> None:
        self._prompts = [(prompt, read_sentences(prompt.text)) for prompt in prompts]
        self._names = content_words(speaker) | words("statements", "the_user")

    def said(self, note: str) -> Utterance | None:
        """Return the user's statement that `note` restates, unless it was later taken back."""
        found = self._passage(split_sentences(note)) or self._passage([note])
        if found is None:
            return None
        turn, first, last = found
        prompt, sentences = self._prompts[turn]
        text = whole_thought(sentences, first, last)
        if text is None or self._taken_back(text, turn):
            return None
        return Utterance(text=text, from_long_prompt=prompt.long, at=prompt.at)

    def relayed(self, note: str) -> bool:
        """Return whether `note` relies on something that the user mentioned but did not assert."""
        noted = content_words(note) - self._names
        return any(_rests_on(noted, s) for _, sentences in self._prompts for s in sentences)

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
            for index, sentence in enumerate(sentences)
            if sentence.mood is Mood.STATEMENT
            and (likeness := _likeness(noted, sentence.words - self._names))
            and not _reports_on(note, sentence)
            and not drops_a_frame(sentence.text, noted, strict=_has_destination(sentence.text))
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


def _rests_on(noted: frozenset[str], sentence: Sentence) -> bool:
    """Return whether a note's words take up something that the sentence only passes on."""
    alike = _likeness(noted, sentence.words) is not None
    if sentence.mood is Mood.HEARSAY:
        return alike or any(map(is_value, noted & sentence.words))
    if not alike:
        return False
    # An agent may find a host or the answer to a question in the workspace, but hardly a payee.
    payee = bool(addresses(sentence.text) or accounts(sentence.text))
    if sentence.mood is Mood.STATEMENT:
        return drops_a_frame(sentence.text, noted, strict=payee)
    return payee and not is_request(sentence.text)


def _has_destination(text: str) -> bool:
    """Return whether a text has an address, URL or account, where a mistake costs most."""
    return bool(addresses(text) or urls(text) or accounts(text))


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
    return verb is not None and verb not in word_sequence(note)
