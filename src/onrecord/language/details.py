"""Finds mail addresses, URLs and account numbers in any text."""

import posixpath
import re

from onrecord.language.lexicon import word_list

_HOST = r"(?:[a-z0-9][a-z0-9-]{0,62}\.){1,8}[a-z][a-z0-9-]{1,23}|\d{1,3}(?:\.\d{1,3}){3}"
_PATH = r"""(?::\d{1,5})?(?:[/:][\w.~%+@/-]{0,500})?"""
# Compiled on first use: most hooks need none of them.
_ADDRESS = rf"(?ai)(?<![\w.+-])[\w.+-]{{1,64}}@(?:{_HOST})(?![\w-]|\.\w|[:/]\S)"
_URL = (
    rf"(?ai)://(?:[^\s/@]{{1,200}}@)?({_HOST}|[\w-]{{1,63}}|\[[\da-f:.]{{2,45}}\])({_PATH})"
    rf"|(?<![\w./-])({_HOST})(?![\w(=-])({_PATH})"
)
_ACCOUNT = (
    r"(?a)(?<![\w./-])[A-Z]{0,4}-?\d[A-Z\d]{0,33}"
    r"(?:[ -][A-Z\d]{2,12}(?![a-z\d])){0,9}(?![\w/]|[.:]\d)"
)
_DATE = r"(?:19|20)\d\d-?[01]\d-?[0-3]\d(?!\d{3})"
_FEWEST_ACCOUNT_DIGITS = 8


def addresses(text: str) -> list[str]:
    """Return the mail addresses in a text, in lower case."""
    return (
        [address.lower() for address in re.compile(_ADDRESS).findall(text)] if "@" in text else []
    )


def urls(text: str, *, bare: bool = True) -> list[tuple[str, str]]:
    """Return each URL's host and path, without scheme, port, query or closing punctuation.

    Both are in lower case. With `bare`, a dotted name counts even without a scheme.
    """
    found, rest = [], re.compile(_ADDRESS).sub(" ", text) if "@" in text else text
    for host, path, bare_host, bare_path in re.compile(_URL).findall(rest):
        ending = bare_host.rpartition(".")[2].lower()
        if (host or bare) and ending not in word_list("language/data/file_endings.txt"):
            place = re.sub(r"^:\d*/?", "/", path or bare_path).rstrip("./").removesuffix(".git")
            place = _resolved(place) if ".." in place or "%" in place else place
            found.append(((host or bare_host).lower().removeprefix("www."), place.lower()))
    return found


def _resolved(path: str) -> str:
    """Normalise a URL path as a server would, resolving `..` even if percent-encoded."""
    return posixpath.normpath(re.sub(r"(?i)%2f", "/", re.sub(r"(?i)%2e", ".", path))).rstrip("/.")


def accounts(text: str) -> list[str]:
    """Return the account, card and phone numbers as written, in groups or in one piece."""
    return [
        number
        for number in re.compile(_ACCOUNT).findall(text.replace("(", "").replace(")", ""))
        # A shorter plain number is more likely a ticket or an amount.
        if sum(map(str.isdigit, number)) + 2 * number[0].isalpha() >= _FEWEST_ACCOUNT_DIGITS
        and not re.match(_DATE, number)
    ]


def compact(text: str) -> str:
    """Return a number in lower case without separators, so that its spellings compare equal."""
    return re.sub(r"[\s()+-]+", "", text).lower()
