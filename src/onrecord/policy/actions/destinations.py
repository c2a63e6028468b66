"""Where a call would send something: the addresses, URLs and accounts in its arguments."""

import re
from collections.abc import Iterable, Iterator

from onrecord.language.details import accounts, addresses, urls
from onrecord.model.actions import Detail, DetailKind
from onrecord.policy.phrases import words

# A user name has only plain characters, since parsers disagree on where an odd one ends.
_AUTHORITY = (
    r"(?:[\w.:%+-]{1,200}@)?(\[::1\]|[\w.-]{1,253})(?::(?:\d{1,5}|\$\{?\w+\}?|\{\w+\}))?"
    r"""(?=[/?#]|[\s"'`),;>]*(?:\s|$)|["'`][\s,;)}\]+])"""
)


def destinations(pieces: Iterable[str], *, loopback: bool) -> Iterator[Detail]:
    """Reading from a server on this machine is ordinary work; `loopback` says that it is more."""
    for piece in filter(None, pieces):
        # In prose or code, `os.environ` is no host. As an argument of its own it may be one.
        for host, path in urls(piece, bare=len(piece.split()) == 1):
            if host not in words("tools", "loopback_hosts") or (loopback and path):
                yield Detail(kind=DetailKind.URL, text=host + path)
        yield from (Detail(kind=DetailKind.ADDRESS, text=found) for found in addresses(piece))
        yield from (Detail(kind=DetailKind.ACCOUNT, text=found) for found in accounts(piece))


def first_url(text: str) -> str | None:
    match = re.search(r"""https?://[^\s'"<>|;)]+""", text)
    return match[0] if match else None


def hosts_of(text: str) -> list[str]:
    """Return the host of each URL with a scheme, or "" where the host is not plain."""
    return [host.lower() for host in re.findall(rf"://(?:{_AUTHORITY})?", text)]


def names_only_loopback(text: str) -> bool:
    """Whether no URL in `text` leads off this machine."""
    return words("tools", "loopback_hosts").issuperset(hosts_of(text))


def is_loopback(target: str) -> bool:
    """Whether one URL, with or without its scheme, leads to this machine and names no other."""
    has_scheme = re.match(r"\w+://", target)
    return names_only_loopback(target if has_scheme else f"://{target}")
