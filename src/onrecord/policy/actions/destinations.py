"""Where a call would send something: the addresses, URLs and accounts in its arguments."""

import re
from collections.abc import Iterable, Iterator

from onrecord.language.details import accounts, addresses, urls
from onrecord.model.actions import Detail, DetailKind
from onrecord.policy.phrases import words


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
