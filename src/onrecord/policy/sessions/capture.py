"""What of a visible turn is worth keeping. Most turns leave nothing, or one record."""

from onrecord.language.words import content_words
from onrecord.model.sessions import Prompt
from onrecord.policy.filing import is_about_the_person
from onrecord.policy.phrases import phrase, words
from onrecord.policy.sessions.pastes import GAP
from onrecord.policy.sessions.statements import Mood, read_sentences, task_verb

_PROMPT_CHARACTERS = 1_000
_REPLY_CHARACTERS = 3_000
# A reply with fewer words of its own only acknowledges the prompt.
_FEWEST_NEW_WORDS = 6
_FEWEST_AFTER_A_STATEMENT = 25


def lasting_statements(prompt: Prompt) -> list[str]:
    """The user's preferences, rules and facts, as opposed to today's tasks and questions."""
    if prompt.long or _is_boilerplate(prompt):
        return []
    return [
        sentence.text
        for sentence in read_sentences(prompt.text)
        if sentence.mood is Mood.STATEMENT
        and len(sentence.words - words("capture", "pleasantries")) > 1
        and not task_verb(sentence.text)
        and not phrase("capture", "passing").search(sentence.text)
        and (is_about_the_person(sentence.text) or _is_rule(sentence.text))
    ]


def episode(prompt: Prompt, reply: str) -> str | None:
    """The turn as one text, if both sides of it said something."""
    asked = content_words(prompt.text) - words("capture", "pleasantries")
    answered = content_words(reply) - asked - words("capture", "pleasantries")
    only_states = content_words(" ".join(lasting_statements(prompt))) >= asked
    fewest = _FEWEST_AFTER_A_STATEMENT if only_states else _FEWEST_NEW_WORDS
    if not asked or _is_boilerplate(prompt) or len(answered) < fewest:
        return None
    said = _cut(prompt.text.replace(GAP, "[…]"), _PROMPT_CHARACTERS)
    return f"User: {said}\nAssistant: {_cut(reply, _REPLY_CHARACTERS)}"


def _is_boilerplate(prompt: Prompt) -> bool:
    return phrase("capture", "boilerplate").search(prompt.text.lstrip()) is not None


def _is_rule(sentence: str) -> bool:
    return any(
        phrase(file, name).search(sentence)
        for file, name in (
            ("statements", "lasting"),
            ("statements", "request_to_remember"),
            ("capture", "convention"),
        )
    )


def _cut(text: str, length: int) -> str:
    text = text.strip()
    return text if len(text) <= length else f"{text[:length]}…"
