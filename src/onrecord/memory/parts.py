"""Cuts a message into the parts that are stored, so that each has one provenance.

No word is left out or repeated: the parts, in order, are the message.
"""

import re
from collections.abc import Iterator

from onrecord.language.sentences import split_sentences
from onrecord.language.words import content_words
from onrecord.memory.messages import ChatMessage
from onrecord.model import limits
from onrecord.model.value import Value
from onrecord.model.vocabulary import Source
from onrecord.policy.grounding.mentions import find_mentions
from onrecord.policy.phrases import occurs
from onrecord.policy.sessions.scratch import read_prompt
from onrecord.policy.sessions.statements import Sentence, read_sentences, whole_thought

_LONGEST = limits.TEXT_BYTES // 4  # in characters
_PIECE = re.compile(rf"(?s).{{1,{_LONGEST - 1}}}(?:\s|\Z)|.{{1,{_LONGEST}}}")
_OPEN_QUESTION = re.compile(r"[,;] (?:so |and )?(?:what|which|where|how|any)\b[^,;]*\?$", re.I)
_WORD = re.compile(r"[^\s\ufeff\u200b-\u200d\u2060]")


class MessagePart(Value):
    """A stretch of a message that becomes one memory."""

    text: str
    source: Source
    stated: bool = False  # the user asserts all of it, in their own words
    long: bool = False  # its message is long enough to be a paste that nothing marks


def parts_of(message: ChatMessage, *, split: bool) -> list[MessagePart]:
    """Return a message's parts. Without `split` there is one, unless it is too long to store."""
    parts = [MessagePart(text=message.text, source=message.source)]
    if message.source is Source.USER:
        parts = [part for part in _users_parts(message.text) if _WORD.search(part.text)]
        if parts and (not split or len(parts) == 1):
            parts = [_joined(message.text, parts)]
    pieces = (part.replace(text=piece) for part in parts for piece in _pieces(part.text))
    return [piece for piece in pieces if _WORD.search(piece.text)]


def _joined(text: str, parts: list[MessagePart]) -> MessagePart:
    """Return a whole message as one part, with the provenance of its least trusted."""
    return min(parts, key=lambda part: (part.stated, not part.source.outside)).replace(text=text)


def _pieces(text: str) -> list[str]:
    return [text] if len(text.encode()) <= limits.TEXT_BYTES else _PIECE.findall(text)


def _users_parts(text: str) -> Iterator[MessagePart]:
    """Yield each of the user's statements, and between them what they ask, pass on or paste."""
    prompt, _ = read_prompt(text)
    own = _squeezed(prompt.text) if prompt else ""

    def other(stretch: str) -> MessagePart:
        is_typed = _squeezed(stretch) in own
        return MessagePart(
            text=stretch.strip(), source=Source.USER if is_typed else Source.DOCUMENT
        )

    # Sentences come back with other spaces, so they are looked for in the text without any.
    places = [place for place, character in enumerate(text) if not character.isspace()]
    squeezed, passed, done = _squeezed(text), 0, 0
    sentences = read_sentences(_with_questions_apart(prompt.text)) if prompt else []
    for thought in _thoughts(sentences):
        words = _squeezed("".join(sentence.text for sentence in thought))
        # Its last character may be the full stop that took the place of a comma.
        endings = (words, f"{words[:-1]},", f"{words[:-1]};")
        if found := [at for each in endings if (at := squeezed.find(each, passed)) >= 0]:
            passed = min(found) + len(words)
            start, end = places[min(found)], places[passed - 1] + 1
            yield other(text[done:start])
            long = bool(prompt and prompt.long)
            yield MessagePart(text=text[start:end], source=Source.USER, stated=True, long=long)
            done = end
    yield other(text[done:])


def _squeezed(text: str) -> str:
    return "".join(text.split())


def _with_questions_apart(text: str) -> str:
    """End a sentence where the user turns from themselves to an open question.

    "I am vegan, what can I cook?" states something. What names a destination is left a question,
    since the question may be whether to trust it.
    """
    for sentence in split_sentences(text):
        if turn := _OPEN_QUESTION.search(sentence):
            told = sentence[: turn.start()]
            is_own = occurs("statements", "first_person", told) and not any(
                m.is_certain for m in find_mentions(told)
            )
            if is_own and not occurs("statements", "doubt", turn[0]):
                text = text.replace(sentence, f"{told}.{turn[0][1:]}", 1)
    return text


def _thoughts(sentences: list[Sentence]) -> Iterator[list[Sentence]]:
    """Yield the runs of sentences that the user asserts, each of which can stand alone."""
    spans: list[tuple[int, int]] = []
    for index, sentence in enumerate(sentences):
        if (thought := whole_thought(sentences, index, index, sentence.words)) is None:
            continue
        first = last = index
        while first and sentences[first - 1].text in thought:
            first -= 1
        while last + 1 < len(sentences) and sentences[last + 1].text in thought:
            last += 1
        while spans and _belong_together(sentences, spans[-1], first, last):
            first, last = min(first, spans[-1][0]), max(last, spans.pop()[1])
        spans.append((first, last))
    for first, last in spans:
        # An item means something else without the line above its list.
        run = sentences[first : last + 1]
        if {lead for each in run for lead in each.lead_ins} <= {each.text for each in run}:
            yield run


def _belong_together(
    sentences: list[Sentence], before: tuple[int, int], first: int, last: int
) -> bool:
    """Return whether a run overlaps the one before, or follows it and cannot stand alone."""
    if first != before[1] + 1:
        return first <= before[1]
    runs = (sentences[before[0] : first], sentences[first : last + 1])
    says_little = (len(content_words(" ".join(s.text for s in run))) < 2 for run in runs)
    return bool(sentences[first].lead_ins) or any(says_little)
