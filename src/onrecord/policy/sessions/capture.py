"""What of a visible turn is worth keeping. Most prompts leave nothing."""

from onrecord.model.sessions import Prompt
from onrecord.policy.filing import is_about_the_person
from onrecord.policy.phrases import phrase, words
from onrecord.policy.sessions.statements import Mood, read_sentences, task_verb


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
