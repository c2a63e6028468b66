"""Decides what a session's scratch data may keep, and what must be removed from it."""

import re
from collections.abc import Callable, Iterable, Sequence

from onrecord.language.details import accounts, addresses, urls
from onrecord.language.sentences import split_sentences
from onrecord.language.words import content_words, fold, is_stop_word
from onrecord.model.limits import TEXT_BYTES
from onrecord.model.sessions import Prompt, SeenContent
from onrecord.policy.credentials.redaction import redact
from onrecord.policy.sessions.overlap import could_confirm
from onrecord.policy.sessions.pastes import GAP, own_text
from onrecord.policy.sessions.statements import find_hearsay

_LONG_PROMPT_BYTES = 1_000


def read_prompt(text: str) -> tuple[Prompt | None, bool]:
    """Return the user's own part of a prompt, if any, and whether it had third-party content.

    Credentials are removed. An oversized prompt counts entirely as third-party content.
    """
    size = len(text.encode())
    if size > TEXT_BYTES:
        return None, True
    own = own_text(redact(text).text)
    prompt = Prompt(text=own, long=size > _LONG_PROMPT_BYTES)
    return prompt if own.replace(GAP, "").strip() else None, GAP in own or _passes_on_a_detail(own)


def _passes_on_a_detail(text: str) -> bool:
    """Return whether the user relays someone else's address, URL or account.

    An address that "the caller gave" is outside content, even after the prompt is erased.
    """
    relayed = (sentence for sentence, is_hearsay in find_hearsay(text) if is_hearsay)
    return any(addresses(s) or urls(s) or accounts(s) for s in relayed)


def without_excluded(prompt: Prompt, excluded: Callable[[str], bool]) -> Prompt | None:
    """Return the prompt without its excluded sentences, or None if the rest is still excluded.

    What the owner keeps out of memory is kept out of scratch as well.
    """
    if not excluded(prompt.text):
        return prompt
    sentences = split_sentences(prompt.text)
    text = "\n\n".join(GAP if excluded(sentence) else sentence for sentence in sentences)
    return None if excluded(text) else prompt.replace(text=text)


def quotes_any(prompt: Prompt, values: Iterable[str]) -> bool:
    """Return whether a prompt contains any of the values, compared in folded form."""
    heard = fold(prompt.text)
    return any(fold(value) in heard for value in values)


def has_trace_of(kept: Prompt | SeenContent, texts: Sequence[str]) -> bool:
    """Return whether a stored prompt or piece of seen content could reveal part of `texts`.

    One shared word is enough in a prompt, as nothing says which word was the sensitive one.
    """
    if isinstance(kept, SeenContent):
        return could_confirm(kept, texts) or _shares_a_word(kept.origin or "", texts)
    return _shares_a_word(kept.text, texts) or quotes_any(kept, texts)


def _shares_a_word(kept: str, texts: Sequence[str]) -> bool:
    """Return whether `kept` has a word of the texts, even within a word, path or address."""
    folded, stems = fold(kept), content_words(kept)
    parts = {part for text in texts for part in re.findall(r"[^\W_]{4,}", fold(text))}
    return any(stems & content_words(text) for text in texts) or any(
        part in folded for part in parts if not is_stop_word(part)
    )
