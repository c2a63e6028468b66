"""What a session's scratch may keep, and what must leave it."""

from collections.abc import Callable, Iterable, Sequence
from datetime import timedelta

from onrecord.language.sentences import split_sentences
from onrecord.language.words import content_words, fold
from onrecord.model.limits import TEXT_BYTES
from onrecord.model.sessions import Prompt, Sighting
from onrecord.policy.credentials import redact
from onrecord.policy.overlap import could_confirm
from onrecord.policy.pastes import GAP, own_text

KEPT_FOR = timedelta(hours=24)
# After this long without use a session is unknown, and so exposed if it is resumed.
KNOWN_FOR = timedelta(days=30)

_LONG_PROMPT_BYTES = 1_000


def read_prompt(text: str) -> tuple[Prompt | None, bool]:
    """The user's own part of a prompt, if any, and whether there was also someone else's."""
    size = len(text.encode())
    if size > TEXT_BYTES:
        return None, True
    own = own_text(redact(text).text)
    prompt = Prompt(text=own, long=size > _LONG_PROMPT_BYTES)
    return prompt if own.replace(GAP, "").strip() else None, GAP in own


def without_excluded(prompt: Prompt, excluded: Callable[[str], bool]) -> Prompt | None:
    """What the owner keeps out of memory is kept out of scratch as well."""
    if not excluded(prompt.text):
        return prompt
    sentences = split_sentences(prompt.text)
    text = "\n\n".join(GAP if excluded(sentence) else sentence for sentence in sentences)
    return None if excluded(text) else prompt.replace(text=text)


def quotes_any(prompt: Prompt, values: Iterable[str]) -> bool:
    heard = fold(prompt.text)
    return any(fold(value) in heard for value in values)


def has_trace_of(kept: Prompt | Sighting, texts: Sequence[str]) -> bool:
    """One shared word is enough in a prompt, as nothing says which word was the sensitive one."""
    if isinstance(kept, Sighting):
        return could_confirm(kept, texts) or (kept.origin is not None and kept.origin in texts)
    heard = content_words(kept.text)
    return any(heard & content_words(text) for text in texts) or quotes_any(kept, texts)
