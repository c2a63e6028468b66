"""Selects the parts of a prompt that supply words, and those that make a destination known."""

from collections.abc import Iterable

from onrecord.model.sessions import Prompt
from onrecord.policy.grounding.prose import is_error_line
from onrecord.policy.sessions.statements import find_hearsay


def own_words(prompt: Prompt) -> str:
    """Return the part of a prompt that the user does not just pass on."""
    return "\n".join(text for text, is_hearsay in find_hearsay(prompt.text) if not is_hearsay)


def statements(prompts: Iterable[Prompt], user: str) -> list[str]:
    """Return the sentences that make a destination known: the user's statements and requests.

    A long prompt may be a paste that nothing marks, and an error line is a paste too.
    """
    # Imported late: every prompt's hook loads this module, and few get here.
    from onrecord.policy.actions.action_gate import said_by_user

    typed = (
        prompt.replace(text="\n".join("" if is_error_line(line) else line for line in lines))
        for prompt in prompts
        if not prompt.long and (lines := prompt.text.splitlines())
    )
    return said_by_user(typed, user)
