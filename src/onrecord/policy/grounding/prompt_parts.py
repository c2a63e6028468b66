"""Selects the parts of a prompt that supply words, and those that make a destination known."""

from collections.abc import Iterable

from onrecord.language.sentences import split_sentences
from onrecord.model.sessions import Prompt
from onrecord.policy.actions.action_gate import said_by_user
from onrecord.policy.grounding.prose import is_error_line
from onrecord.policy.sessions.statements import Mood, is_hearsay, read_sentences


def own_words(prompt: Prompt) -> str:
    """Return the part of a prompt that the user does not just pass on."""
    sentences = split_sentences(prompt.text)
    # Most prompts pass nothing on, and then a hook need not compile the patterns for other moods.
    if not any(is_hearsay(sentence.rstrip(":：")) for sentence in sentences):
        return "\n".join(sentences)
    return "\n".join(s.text for s in read_sentences(prompt.text) if s.mood is not Mood.HEARSAY)


def statements(prompts: Iterable[Prompt]) -> list[str]:
    """Return the sentences that make a destination known: the user's statements and requests.

    A long prompt may be a paste that nothing marks, and an error line is a paste too.
    """
    typed = (
        prompt.replace(text="\n".join("" if is_error_line(line) else line for line in lines))
        for prompt in prompts
        if not prompt.long and (lines := prompt.text.splitlines())
    )
    return said_by_user(typed)
