"""Chooses the sentences of a reply that carry its outcome and the reason for it."""

import re
from collections.abc import Sequence
from itertools import groupby

from onrecord.language.words import content_words
from onrecord.policy.journal.reply_sentences import ReplySentence, read_reply
from onrecord.policy.phrases import occurs

_CHARACTERS = 560
_LONGEST_SENTENCE = 400
_LONGEST_LEAD_IN = 90
_MOST_WEIGHED = 60
_FEWEST_WORDS = 2
_SIGNS = {"reason": 3.0, "decision": 2.5, "open": 2.0, "milestone": 2.0, "change": 1.5}
# The score needed if no file was changed: in general, and if the prompt was a question.
_NEWS, _ANSWER = 2.4, 1.9
_WORTH_SAYING = 0.9
_NAME = r"`[^`]+`|\w[_/]\w|\w\.[a-z]{2,4}\b|[a-z][A-Z]|\d|\b[A-Z]{2,}|(?<!\S)--?[a-z]"
# A sentence about the checks or about git is kept if it says how, or which.
_BEYOND_ROUTINE = r"`[a-z][^`]* [^`]+`|(?:#|\bPR ?|/pull/|\bMR ?!?)\d|\bv?\d+\.\d+\.\d"


def select(reply: str, asked: str, *, worked: bool) -> str:
    """Return the chosen sentences as a list, in the reply's order, or nothing if it has no news.

    Args:
        asked: What the prompt asked, in a line.
        worked: The turn changed files or met a failure, so any account of it is news.
    """
    sentences = [s for s in read_reply(reply) if not _is_hypothetical(s)]
    if len(sentences) > _MOST_WEIGHED:
        sentences = sentences[: _MOST_WEIGHED - 10] + sentences[-10:]
    worth = _scores(sentences, content_words(asked))
    if not _has_news(sentences, worth, asked, worked=worked):
        return ""
    chosen: set[int] = set()
    for place in sorted(range(len(sentences)), key=lambda place: -worth[place]):
        if worth[place] < _WORTH_SAYING:
            break
        wider = chosen | _with_context(sentences, place)
        if len(_render([sentences[each] for each in sorted(wider)])) <= _CHARACTERS:
            chosen = wider
    return _render([sentences[each] for each in sorted(chosen)])


def _has_news(
    sentences: Sequence[ReplySentence], worth: Sequence[float], asked: str, *, worked: bool
) -> bool:
    """Return whether any sentence scores high enough to justify an entry."""
    if worked or occurs("journal", "question", asked):
        return max(worth, default=0) >= (_WORTH_SAYING if worked else _ANSWER)
    # Names and numbers alone make a report of progress look like news.
    return any(
        value >= _NEWS and any(occurs("journal", sign, sentence.text) for sign in _SIGNS)
        for sentence, value in zip(sentences, worth, strict=True)
    )


def _scores(sentences: Sequence[ReplySentence], topic: frozenset[str]) -> list[float]:
    """Return each sentence's score, with a bonus for coming early and for not being in a list.

    A reply tends to open with its outcome, and its paragraphs say more than its lists.
    """
    worths, earlier = [], 0
    for sentence in sentences:
        if worth := _score(sentence, topic):
            worth += 1 / (1 + earlier) + 0.5 * (not sentence.is_item)
            earlier += 1
        worths.append(worth)
    return worths


def _score(sentence: ReplySentence, topic: frozenset[str]) -> float:
    """Return a sentence's score from its wording, or 0 for a question, chatter or routine."""
    text = sentence.text
    asks = text.rstrip("*) ").endswith(("?", "？"))
    if asks or len(text) > _LONGEST_SENTENCE or len(words := content_words(text)) < _FEWEST_WORDS:
        return 0
    signs = {name for name in _SIGNS if occurs("journal", name, text)}
    explains = bool(signs & {"reason", "decision"})
    if occurs("journal", "chatter", text) or (occurs("journal", "courtesy", text) and not explains):
        return 0
    if occurs("journal", "routine", text) and not explains:
        if re.compile(_BEYOND_ROUTINE).search(text):
            signs.add("change")
        elif "change" not in signs or len(words) < 6:
            return 0
    above = (w / 2 for name, w in _SIGNS.items() if occurs("journal", name, sentence.lead_in))
    best, *others = sorted([0.1, *map(_SIGNS.__getitem__, signs), *above], reverse=True)
    named = 0.7 * bool(re.compile(_NAME).search(text))
    worth = best + 0.25 * sum(others) + named + 0.3 * min(len(words & topic), 3)
    return worth * min(1, 0.4 + 0.15 * len(words))


def _is_hypothetical(sentence: ReplySentence) -> bool:
    return sentence.is_item and occurs("journal", "hypothetical", sentence.lead_in)


def _with_context(sentences: Sequence[ReplySentence], place: int) -> set[int]:
    """Return `place` and the indexes of the neighbours without which it would mislead."""

    def joins_previous(at: int, *signs: str) -> bool:
        return (
            0 < at < len(sentences)
            and sentences[at - 1].line == sentences[at].line
            and any(occurs("statements", sign, sentences[at].text) for sign in signs)
        )

    first = last = place
    while joins_previous(first, "leans_back", "fragment"):
        first -= 1
    while joins_previous(last + 1, "fragment"):
        last += 1
    return set(range(first, last + 1))


def _render(sentences: Sequence[ReplySentence]) -> str:
    """Return the sentences as a Markdown list, below their lead-ins."""
    lines, lead_in = [], ""
    for _, group in groupby(sentences, key=lambda sentence: sentence.line):
        together = list(group)
        above = _telling_lead_in(together[0])
        if above != lead_in and above:
            lines.append(above if above.endswith((":", "：")) else f"{above.replace(':**', '**')}:")
        # What is not below the lead-in must not seem to be.
        marker = "- " if above or not lead_in else "\n"
        lines.append(marker + " ".join(sentence.text for sentence in together).rstrip(":："))
        lead_in = above
    return "\n".join(lines)


def _telling_lead_in(sentence: ReplySentence) -> str:
    """Return a list item's lead-in if it is worth showing, or else ""."""
    lead_in = sentence.lead_in if sentence.is_item else ""
    says_nothing = len(lead_in) > _LONGEST_LEAD_IN or occurs("journal", "empty_lead_in", lead_in)
    return "" if says_nothing and not occurs("journal", "open", lead_in) else lead_in
