"""Keeps what a laptop's `exclude` patterns match out of all that it sends to its team server."""

import hmac
import os
import re
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property

from onrecord.model.actions import Detail, DetailKind
from onrecord.model.errors import InputError
from onrecord.model.packs import PROJECT_PREFIX
from onrecord.store.flags import FlagFiles
from onrecord.vault.settings import read_settings

_FLAGS, _SECRET = "exclusions", "secret"


class LaptopExclusions:
    """The `exclude` patterns of a folder that is linked to a team server.

    Attributes:
        mistake: What is wrong with the folder's settings, if anything. Then everything is excluded.
    """

    def __init__(self, folder: str) -> None:
        self._folder = folder
        self.mistake: InputError | None = None
        try:
            self._patterns = read_settings(folder).exclusions
        except InputError as mistake:
            self._patterns, self.mistake = (re.compile(".+"),), mistake

    def match(self, value: object) -> bool:
        """Return whether any name or value in some JSON is excluded."""
        return any(pattern.search(text) for pattern in self._patterns for text in _texts(value))

    def project(self, pack: str) -> str:
        """Return a project's pack, without the repository's name if that is excluded."""
        name, _, digest = pack.removeprefix(PROJECT_PREFIX).rpartition("-")
        return f"{PROJECT_PREFIX}excluded-{digest}" if self.match(name) else pack

    def stand_ins(self, details: Iterable[Detail], source: object) -> dict[Detail, Detail]:
        """Return what to send in place of each destination that is excluded.

        A destination always gets the same code, so that the server can still mark it, check it and
        allow it. The code is keyed, so the server cannot test a guess against it.

        Args:
            source: The JSON in which the destinations were found. They have been normalised since,
                so a pattern may match only there.
        """
        patterns = self._patterns
        texts = list(_texts(source)) if patterns else []
        matches = {m.group() for p in patterns for text in texts for m in p.finditer(text)}
        passages = set(map(_bare, matches))
        urls = tuple(filter(None, (_bare(match) for match in matches if "://" in match)))

        def is_excluded(text: str) -> bool:
            bare = _bare(text)
            return self.match(text) or bare.startswith(urls) or any(bare in p for p in passages)

        def stand_in(detail: Detail) -> Detail:
            host = _host_of(detail)
            return host if host and not is_excluded(host.text) else self._coded(detail)

        return {detail: stand_in(detail) for detail in details if is_excluded(detail.text)}

    def _coded(self, detail: Detail) -> Detail:
        from onrecord.policy.grounding.mentions import key_of

        code = hmac.digest(self._secret, key_of(detail).encode(errors="replace"), "sha256")
        return detail.replace(text=f"excluded{code[:12].hex()}")

    @cached_property
    def _secret(self) -> bytes:
        """This laptop's key for codes. Of hooks that race to make it, the first to append wins."""
        flags = FlagFiles(self._folder, _FLAGS)
        if not flags.get(_SECRET):
            flags.append(_SECRET, f"{os.urandom(32).hex()}\n")
        return (flags.get(_SECRET) or "").partition("\n")[0].encode()


def _host_of(detail: Detail) -> Detail | None:
    """Return a URL's host, if the guard takes that for the same destination."""
    from onrecord.policy.grounding.mentions import key_of

    host = detail.replace(text=detail.text.partition("/")[0])
    return host if detail.kind is DetailKind.URL and key_of(host) == key_of(detail) else None


def _bare(text: str) -> str:
    """Return the letters and digits of a text, after any URL scheme."""
    return "".join(filter(str.isalnum, re.sub(r"^\w+://", "", text).lower()))


def _texts(value: object) -> Iterator[str]:
    """Yield every key, string and number in some JSON as text that a pattern can search."""
    pending = [value]
    while pending:
        item = pending.pop()
        if isinstance(item, Mapping):
            pending += [*item, *item.values()]
        elif isinstance(item, list | tuple):
            pending += item
        elif item is not None and not isinstance(item, bool):
            yield str(item).encode(errors="replace").decode()
