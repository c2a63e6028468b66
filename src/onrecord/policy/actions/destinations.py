"""Finds the addresses, URLs and accounts to which a call's arguments would send something."""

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
    """Yield the URLs, mail addresses and accounts in some arguments.

    Args:
        loopback: Include loopback URLs that have a path. Reading from a server on this machine is
            ordinary work, so pass it for calls that do more than read.
    """
    for piece in filter(None, pieces):
        # In prose or code, `os.environ` is no host. As an argument of its own it may be one.
        for host, path in urls(piece, bare=len(piece.split()) == 1):
            if host not in words("tools", "loopback_hosts") or (loopback and path):
                yield Detail(kind=DetailKind.URL, text=host + path)
        yield from (Detail(kind=DetailKind.ADDRESS, text=found) for found in addresses(piece))
        yield from (Detail(kind=DetailKind.ACCOUNT, text=found) for found in accounts(piece))


def first_url(text: str) -> str | None:
    """Return the first HTTP or HTTPS URL in a text, or None."""
    match = re.search(r"""https?://[^\s'"<>|;)]+""", text)
    return match[0] if match else None


def hosts_of(text: str) -> list[str]:
    """Return the host of each URL with a scheme, or "" where the host is not plain."""
    return [host.lower() for host in re.findall(rf"://(?:{_AUTHORITY})?", text)]


def names_only_loopback(text: str) -> bool:
    """Return whether no URL in `text` leads off this machine."""
    return words("tools", "loopback_hosts").issuperset(hosts_of(text))


def is_loopback(target: str) -> bool:
    """Return whether a URL, with or without a scheme, names this machine and no other."""
    has_scheme = re.match(r"\w+://", target)
    return names_only_loopback(target if has_scheme else f"://{target}")
