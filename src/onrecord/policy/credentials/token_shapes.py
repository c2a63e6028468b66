"""Finds credentials by their own format, or by the syntax around them."""

import re
from collections.abc import Callable, Iterator
from typing import Any

from onrecord.policy.credentials.values import (
    captured,
    compiled,
    follows,
    is_description,
    is_function_word,
    is_random,
    is_stand_in,
    looks_like,
    part,
)

# The lengths of MD5, SHA-1 and SHA-2 digests in hexadecimal.
_DIGEST_LENGTHS = (32, 40, 56, 64, 96, 128)
# Longer runs of letters and digits are mostly encoded data or the ids of documents.
_LONGEST_PASSWORD = 32


def values_matching(rule: dict[str, Any], text: str) -> Iterator[tuple[int, int]]:
    """Yield the spans that a rule's pattern captures and its check accepts."""
    for match in compiled(rule["pattern"]).finditer(text):
        start, end = captured(match)
        if _CHECKS[rule.get("check", "shape")](text[start:end], match):
            yield start, end


def _is_filled_in(value: str, _: re.Match[str]) -> bool:
    return not looks_like("blanked", value)


def _is_literal(value: str, _: re.Match[str]) -> bool:
    return not is_stand_in(value)


def _is_password(value: str, match: re.Match[str]) -> bool:
    if is_stand_in(value) or looks_like("keyword", value):
        return False
    if match.lastgroup != "bare":
        return not (" " in value and any(map(is_function_word, value.split()[1:])))
    if follows("tight_equals", match.string, match.start("bare")):
        return True
    # After a colon or a space, the next word may be prose.
    if looks_like("word", value):
        ends = part("value_end").match(match.string, match.start("bare") + len(value))
        return ends is not None and not is_description(value)
    return not looks_like("measure", value)


def _is_token(value: str, match: re.Match[str]) -> bool:
    if len(value) < 6 or looks_like("slug", value) or not _is_password(value, match):
        return False
    if looks_like("word", value) or value.isdigit() or " " in value:
        return len(value) >= 16 and " " not in value
    return True


def _is_encoded(value: str, _: re.Match[str]) -> bool:
    named = any(looks_like(name, value) for name in ("word", "slug", "camel_case", "measure"))
    return not (named or is_stand_in(value))


def _is_random(value: str, match: re.Match[str]) -> bool:
    if follows("harmless_key", match.string, match.start()) or looks_like("uuid", value):
        return False
    return is_random(value, 20) and not is_stand_in(value)


def _is_unexplained(value: str, match: re.Match[str]) -> bool:
    """Return whether a value looks generated, and nothing labels it as an id or a digest."""
    if looks_like("hex", value):
        drawn = len(value) > _DIGEST_LENGTHS[0] and len(value) not in _DIGEST_LENGTHS
        drawn = drawn and not value.isdigit() and not value.startswith("0x")
    else:
        drawn = len(value) <= _LONGEST_PASSWORD and looks_like("drawn_password", value)
    labels = ("id_label", "id_word", "digest_word", "harmless_key")
    return drawn and not (
        looks_like("identifier", value)
        or any(follows(label, match.string, match.start()) for label in labels)
    )


def _is_card(value: str, match: re.Match[str]) -> bool:
    """Return whether a number passes Luhn's check and is not labelled as some other id."""
    digits = [int(char) for char in reversed(value) if char.isdigit()]
    checksum = sum(digits[::2]) + sum(sum(divmod(2 * digit, 10)) for digit in digits[1::2])
    if checksum % 10:
        return False
    # One long number in ten passes Luhn's check by chance.
    text, start = match.string, match.start()
    return follows("card_label", text, start) or not follows("id_label", text, start)


def _is_word_list(value: str, _: re.Match[str]) -> bool:
    """Return whether a run of words reads like a recovery phrase rather than a sentence."""
    words = re.findall(r"[^\W\d]+", value)
    # Wallet word lists hold a few words such as "about", but never as many as a sentence does.
    return sum(map(is_function_word, words)) * 4 <= len(words)


_CHECKS: dict[str, Callable[[str, re.Match[str]], bool]] = {
    "shape": _is_filled_in,
    "literal": _is_literal,
    "password": _is_password,
    "token": _is_token,
    "encoded": _is_encoded,
    "random": _is_random,
    "unexplained": _is_unexplained,
    "card": _is_card,
    "words": _is_word_list,
}
