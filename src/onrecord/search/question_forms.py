"""Tells from an English question's form what kind of answer it wants."""

import re

# The names under which applications store a model's turns.
ASSISTANTS = ("assist", "ai", "bot", "chatbot", "model", "claud", "chatgpt", "gemini")

_SEVERAL = re.compile(
    r"""\bhow\ (?:many(?!\ (?:minute|hour|day|week|month|year)s)|often)\b
      | ^(?:what|which|who|where)(?:\ [\w']+){0,4}?\ (?:are|were|have|has)\b
      | ^(?:what|which)\ (?:(?:kind|type|sort)s?\ of\ )?(?:\w+\ )??\w{2,}[^\Wisu]s\b(?<!does)
      | \b(?:all|both|every|list|total|in\ (?:what|which)\ order|summar(?:ise|ize|y))\b""",
    re.VERBOSE,
)
_OF_THE_ASSISTANT = re.compile(
    r"""\b(?:did|have|had)\ you\b
      | (?<!can\ )(?<!could\ )(?<!would\ )\byou(?:'ve|\ had|\ have|\ \w+ly|\ also)?
        \ (?:\w{2,}[^e]ed|said|told|gave|wrote|made|sent|came|drew|built)\b
      | \byour\ (?:\w+\ )?(?:advice|answer|reply|suggestion|recommendation|plan|example|list)
      | \b(?:assistant|chatbot)\b""",
    re.VERBOSE,
)


def wants_several(question: str) -> bool:
    """Return whether a question asks for a list or a count, which several records add up to."""
    return _SEVERAL.search(question.lower().lstrip()) is not None


def asks_what_the_assistant_said(question: str) -> bool:
    """Return whether a question is about an assistant's earlier words rather than the user's."""
    return _OF_THE_ASSISTANT.search(question.lower().replace("’", "'")) is not None
