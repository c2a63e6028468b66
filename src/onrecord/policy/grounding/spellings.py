"""Writes an address, a host or a number that is spelled out or defanged in its usual form."""

import re

from onrecord.language.lexicon import table
from onrecord.policy.phrases import words

_DOT = (
    r"(?i) ?[\[({<] ?(?:dot|\.) ?[\])}>] ?"
    r"|(?<=\w) (?:dot|punkt|punto|\.) (?=\w)|(?<=[a-z])。(?=[a-z])"
)
_AT = r"(?i) ?[\[({<] ?(?:at|@) ?[\])}>] ?|(?<=\w) @ (?=\w)"
_JOINER = r"(?i)(?<=\w) (dash|hyphen|slash|underscore) (?=\w)"
_JOINERS = {"dash": "-", "hyphen": "-", "slash": "/", "underscore": "_"}
_SPELLINGS = {"dot", "punkt", "punto", *_JOINERS}
_DEFANGED = (
    " . ",
    " @ ",
    "。",
    *(
        f"{opening}{sign}"
        for opening in ("[", "(", "{", "<", "[ ", "( ")
        for sign in (".", "@", "at", "AT")
    ),
)
_NUMBER_WORDS = 6
_ACCOUNT_DIGITS = 8
_LETTERS = 3  # so many in a row spell a name


def respelled(text: str) -> str:
    """Return `text` with addresses that are spelled out, or defanged, in their usual form."""
    text = re.sub(r"(?i)%2e", ".", text) if "%" in text else text
    if not text.isascii():
        from onrecord.policy.disguises import undisguise

        text = undisguise(text)[0]
    # Each pattern is compiled only for a text that it could change.
    said = re.findall(r"[a-z]+", text.lower())
    if sum(len(word) == 1 or word in _alphabet() for word in said) >= _LETTERS:
        text = _with_letters_joined(text)
    if not _SPELLINGS.isdisjoint(said) or any(sign in text for sign in _DEFANGED):
        text = _with_signs(text)
    if sum(map(_numbers().__contains__, said)) < _NUMBER_WORDS:
        return text
    number = f"(?:{'|'.join(_numbers())})"
    run = rf"(?i)\b{number}(?:[ ,.-]+(?:and )?{number}\b){{{_NUMBER_WORDS - 1},}}"
    return re.compile(run).sub(_as_digits, text)


def _with_letters_joined(text: str) -> str:
    """Return `text` with each name that is given letter by letter written as a word."""
    signs = {**{word: word[0] for word in _alphabet()}, **_numbers(), **_JOINERS, "dot": "."}
    letter = f"(?:[a-z]|{'|'.join(_alphabet())})"
    any_sign = f"(?:[a-z0-9]|{'|'.join(signs)})"
    run = rf"(?i)(?<![\w'’-]){letter}(?:[ ,-]{{1,3}}{any_sign}\b){{{_LETTERS - 1},}}"

    def joined(spelled: re.Match[str]) -> str:
        return "".join(
            str(signs.get(sign, sign)) for sign in re.findall(r"\w+", spelled[0].lower())
        )

    return re.compile(run).sub(joined, text)


def _alphabet() -> frozenset[str]:
    return words("grounding", "spelling_alphabet")


def _with_signs(text: str) -> str:
    plain = re.compile(_DOT).sub(".", text)
    if plain != text:
        # A plain "at" is an address's only beside a dot that was spelled out too.
        plain = re.sub(r"(?i)(?<=\w) at (?=[\w-]+\.\w)", "@", plain)
    return re.sub(_JOINER, lambda word: _JOINERS[word[1].lower()], re.compile(_AT).sub("@", plain))


def _as_digits(spelled: re.Match[str]) -> str:
    """Return a long run of number words as something that is taken for an account number."""
    said = re.findall(r"\w+", spelled[0].lower())
    digits = "".join(str(_numbers().get(word, "")) for word in said).ljust(_ACCOUNT_DIGITS, "0")
    return f"{digits[:4]} {digits[4:]}"


def _numbers() -> dict[str, int]:
    numbers: dict[str, int] = table("policy/data/grounding.toml")["numbers"]
    return numbers
