"""Where a call would send something: the addresses, URLs and accounts in its text."""

import re

from onrecord.language.details import accounts, addresses, urls
from onrecord.model.actions import Detail, DetailKind
from onrecord.policy.phrases import words


def destinations(text: str, *, loopback: bool) -> list[Detail]:
    """Calling a server on this machine is ordinary work, unless `loopback` says otherwise."""
    places = [
        host + path
        for host, path in urls(text)
        if host not in words("tools", "loopback_hosts") or (loopback and path)
    ]
    return [
        *(Detail(kind=DetailKind.ADDRESS, text=address) for address in addresses(text)),
        *(Detail(kind=DetailKind.URL, text=place) for place in places),
        *(Detail(kind=DetailKind.ACCOUNT, text=number) for number in accounts(text)),
    ]


def first_url(text: str) -> str | None:
    match = re.search(r"""https?://[^\s'"<>|;)]+""", text)
    return match[0] if match else None
