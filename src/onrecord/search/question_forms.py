"""Tells from an English question's form what kind of answer it wants."""

import re

# The names under which applications store a model's turns. All but the first also label notes.
ASSISTANTS = ("assist", "ai", "bot", "chatbot", "model", "claud", "chatgpt", "gemini")

# The least similarity of a weak match. Advice hangs on preferences that share little with the
# request, and a question about nobody in particular is seldom one for a memory.
_FOR_ADVICE, _FOR_OTHERS, _FOR_IMPERSONAL = 0.08, 0.14, 0.24

_ADVICE = re.compile(
    r"\b(?:recommend|suggest|advi[cs]e|should (?:i|we)|for me|tips|ideas|are some)"
)
_QUESTION = re.compile(r"(?:who|what|when|where|which|why|how|explain|define)\b")
_PERSON = re.compile(r"\b(?:i|me|my|we|us|our|you|your|s?he|her|his|user)\b")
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


def least_plausible(query: str) -> float:
    """Return how similar the nearest record must be, from 0 to 1, for any to be a weak match."""
    query = query.lower().lstrip()
    if _ADVICE.search(query):
        return _FOR_ADVICE
    return _FOR_IMPERSONAL if _QUESTION.match(query) and not _PERSON.search(query) else _FOR_OTHERS
