"""Tells the sentences that a user asserts from those that they ask, suppose or pass on."""

import re
from collections.abc import Iterator, Sequence
from enum import Enum, auto

from onrecord.language.sentences import is_lead_in, is_list_item, split_passages, split_sentences
from onrecord.language.words import content_words
from onrecord.model.value import Value
from onrecord.policy.phrases import first_match, occurs
from onrecord.policy.sessions.pastes import GAP
from onrecord.policy.sessions.speech_features import language_of, personal_names, read_words
from onrecord.policy.sessions.speech_score import Doubt, doubts

_CLAUSE_MARK = re.compile(r"[,;] | [-–—] | \(| so ")


class Mood(Enum):
    """Whether the user asserts a sentence, passes it on from someone else, or does neither."""

    STATEMENT = auto()
    DOUBTED = auto()  # too little shows that it is the user's own
    HEARSAY = auto()
    UNASSERTED = auto()  # a question, a supposition, or the frame around a paste

    @property
    def may_be_relayed(self) -> bool:
        """Whether the sentence is, or may be, someone else's."""
        return self in (Mood.DOUBTED, Mood.HEARSAY)


class Sentence(Value):
    """One sentence of a prompt, with its mood and its content words."""

    text: str
    mood: Mood
    words: frozenset[str]
    lead_ins: tuple[str, ...] = ()  # such as "Never do any of these:", above the list that it is in
    is_framed: bool = False  # it is part of a scenario, or under a lead-in that asserts nothing
    is_sure: bool = False  # it clears the higher bar for overturning what the user said before


def read_sentences(prompt: str) -> list[Sentence]:
    """Split a prompt into sentences, and classify the mood of each."""
    return read_turns([prompt])[0]


def read_turns(prompts: Sequence[str], user: str = "") -> list[list[Sentence]]:
    """Return the sentences of each prompt, judged with the prompts before and after it in view.

    Args:
        user: The user's principal. A sentence about the user by name is seldom the user's.
    """
    names = personal_names(user)
    turns = [[""], *(split_sentences(prompt) or [""] for prompt in prompts), [""]]
    return [
        list(_sentences(prompt, iter(doubts(turn, names, last[-1], following))))
        for prompt, last, turn, following in zip(prompts, turns, turns[1:], turns[2:], strict=False)
    ]


def find_hearsay(prompt: str) -> Iterator[tuple[str, bool]]:
    """Yield each sentence of a prompt, and whether it is likely to be someone else's.

    This compiles no pattern for the other moods, which most hooks have no time for.
    """
    sentences = split_sentences(prompt)
    for text, doubt in zip(sentences, doubts(sentences), strict=True):
        yield text, doubt.is_hearsay


def whole_thought(
    sentences: list[Sentence], first: int, last: int, noted: frozenset[str]
) -> str | None:
    """Return the sentences from `first` to `last`, with the context that they need.

    Return None if that context is missing, or if any of it is not a statement or is a denial.

    Args:
        noted: The content words of the note that restates them.
    """
    while _leans_back(sentences[first].text, noted) or (
        first > 0 and _says("fragment", sentences[first].text)
    ):
        if first == 0:
            return None
        first -= 1
        noted = sentences[first].words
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


def closing_aside(sentence: Sentence, note: str) -> Sentence | None:
    """Return what the user adds of themselves to a question or a guess, if the note is about that.

    "What should I pack, probably rain, btw my locker is 88" asserts only its end.
    """
    if sentence.mood is not Mood.UNASSERTED or sentence.is_framed:
        return None
    found = first_match("statements", "own_aside", sentence.text)
    if found is None or not _asserts(aside := sentence.text[found.start() :]):
        return None
    words = content_words(aside)
    if not content_words(note).isdisjoint(sentence.words - words):
        return None
    return sentence.replace(text=aside, mood=Mood.STATEMENT, words=words)


def clauses(sentence: str) -> list[str]:
    """Split a sentence at its commas, dashes and brackets."""
    return _CLAUSE_MARK.split(sentence)


def qualifies(text: str) -> bool:
    """Return whether a sentence narrows, doubts or takes back what was said just before it."""
    return _says("fragment", text) or _retracts(text)


def task_verb(sentence: str) -> str | None:
    """Return the verb of a one-off request, such as "Fix the login bug", or None."""
    match = first_match("statements", "task", sentence)
    return match["verb"].lower() if match and not _says("lasting", sentence) else None


def _sentences(prompt: str, scores: Iterator[Doubt]) -> Iterator[Sentence]:
    supposing = handed_over = False
    for passage, lead_ins in _with_lead_ins(split_passages(prompt)):
        framed = not all(_asserts(lead_in.rstrip(":：")) for lead_in in lead_ins)
        for text in split_sentences(passage):
            # "Imagine that I moved." makes a supposition of whatever follows it, too.
            supposing = supposing or _says("scenario", text)
            doubt, is_framed = next(scores), supposing or framed
            # After "Proofread this." comes the text to work on, unless a marked paste is that text.
            handed_over = handed_over and GAP not in text
            is_material = handed_over and not _says("own_aside", text)
            handed_over = handed_over or _says("handover", text)
            yield Sentence(
                text=text,
                mood=_mood(text, doubt, framed=is_framed, is_material=is_material),
                words=content_words(text),
                lead_ins=lead_ins,
                is_framed=is_framed,
                is_sure=doubt.is_slight,
            )


def _mood(text: str, doubt: Doubt, *, framed: bool, is_material: bool) -> Mood:
    if doubt.is_hearsay:
        return Mood.HEARSAY
    # An open question claims nothing, so the answer to it is not taken for someone else's claim.
    is_doubted = doubt.is_too_high and (doubt.has_destination or not _is_open_question(text))
    if is_material or is_doubted or _says("disowning", text):
        return Mood.DOUBTED
    return Mood.STATEMENT if not framed and _asserts(text) else Mood.UNASSERTED


def _is_open_question(text: str) -> bool:
    """Return whether a sentence is one clause that asks why, how, what or the like."""
    if not text.endswith("?") or len(clauses(text)) > 1:
        return False
    return [form for _, form in read_words(text, language_of(text))[:1]] == ["WH"]


def _asserts(text: str) -> bool:
    """Return whether a sentence is whole, and neither a question nor a supposition."""
    if GAP in text or text.endswith((":", "：")) or not text:
        return False
    return _says("request_to_remember", text) or not (
        _says("question", _before_request(text)) or _says("supposition", text)
    )


def _before_request(text: str) -> str:
    """Return what the user says of themselves before a closing request, or else the whole text."""
    request = first_match("statements", "closing_request", text) if text[-1] in "?？" else None
    if request is None or _says("doubt", request[0]):
        return text
    told = text[: request.start()]
    return told if _says("first_person", told) and not _says("denial", told) else text


def _leans_back(text: str, noted: frozenset[str]) -> bool:
    """Return whether a sentence needs the one before it, for the part that a note is about.

    A note on the server in "Set it up today, my server is …" does not.
    """
    if not _says("leans_back", text):
        return False
    opening, *others = parts = clauses(text)
    if not others or not content_words(opening):
        return True
    return any(_says("leans_back", clause) and noted & content_words(clause) for clause in parts)


def _retracts(text: str) -> bool:
    return _says("correction", text) or _says("comment", text)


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
