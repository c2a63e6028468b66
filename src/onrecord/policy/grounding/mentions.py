"""Finds the destinations in a text, and the names that may turn out to be destinations."""

import re
from collections.abc import Iterator
from enum import IntEnum
from functools import cached_property, lru_cache
from itertools import takewhile

from onrecord.language.details import accounts, addresses, compact, urls
from onrecord.language.lexicon import word_list
from onrecord.language.words import is_stop_word
from onrecord.model.actions import Detail, DetailKind
from onrecord.model.hosts import Dialect
from onrecord.model.value import Value
from onrecord.policy.grounding.checksums import compound_name, is_rare, stems
from onrecord.policy.grounding.spellings import respelled
from onrecord.policy.phrases import occurs, words

_NAME = r"(?a)(?<![\w@./-])@?[A-Za-z][A-Za-z\d]{0,63}(?:[-_./][A-Za-z\d]{1,63}){0,8}"
_FEWEST_DIGITS = 6
_CUE_CHARACTERS = 60
_LONGEST_COMMAND = 12
_CMDLET = r"(?i)(?:(?:install|remove|save)-(?:item|module|package|script)|del|rd)\s"
_PROGRAM_LISTS = (
    "package_managers",
    "package_runners",
    "local_runners",
    "removing",
    "network",
    "builders",
)


class Certainty(IntEnum):
    """How sure the text alone makes it that something is a destination."""

    NAME = 0  # an unusual word or a compound name
    CUED = 1  # one that is recommended, or stands in a sentence about packages or hosts
    CERTAIN = 2


class Mention(Value):
    """A destination found in a text, or a name that may be one."""

    detail: Detail
    certainty: Certainty = Certainty.CERTAIN

    @cached_property
    def key(self) -> str:
        """The form that every spelling of this destination shares."""
        return key_of(self.detail)

    @property
    def is_certain(self) -> bool:
        """Whether the text alone shows that it is a destination."""
        return self.certainty is Certainty.CERTAIN

    @property
    def is_shaped(self) -> bool:
        """Whether it has the shape of a package or a host: joined parts, and an unusual one."""
        name = self.detail.text
        if "." in name and name.rpartition(".")[2] in words("grounding", "ambiguous_endings"):
            return True
        return bool(re.search(r"[-./@][A-Za-z]", name)) and any(map(is_rare, stems(name)))

    @property
    def is_identifier(self) -> bool:
        """Whether it is only a name such as `max_size`, which code is full of."""
        plain = self.detail.kind is DetailKind.PACKAGE and not self.is_certain
        return plain and not _is_unusual(self.detail.text) and not self.is_shaped


def key_of(detail: Detail) -> str:
    """Return the form that every spelling of one destination shares.

    A host is one party's whatever the path, unless it is a host that everyone shares.
    """
    if detail.kind is DetailKind.ACCOUNT:
        return compact(detail.text)
    if detail.kind is not DetailKind.URL:
        return compound_name(detail.text)
    place = re.sub(
        r"^(?:api\.github\.com/repos|raw\.githubusercontent\.com)/", "github.com/", detail.text
    )
    host, *parts = compound_name(place).split("/")
    if host not in words("tools", "shared_hosts"):
        return host
    depth = 2 if host in words("grounding", "two_part_hosts") else 4
    scoped = any(part.startswith("@") for part in parts[:depth])
    return "/".join([host, *parts[: depth + scoped]])


def is_loopback_or_registry(detail: Detail) -> bool:
    """Return whether a detail is this machine or a default registry, which need no source."""
    local = detail.text.partition("/")[0] in words("tools", "loopback_hosts")
    return detail.kind is DetailKind.URL and (
        local or key_of(detail).removesuffix("/simple") in words("commands", "default_registries")
    )


@lru_cache(maxsize=256)  # one note is looked at several times
def find_mentions(text: str, *, names: bool = True) -> tuple[Mention, ...]:
    """Return each destination in `text` once. With `names`, also what may be one."""
    text = respelled(text)
    places = list(_places(text))
    hosts = {place.detail.text.partition("/")[0] for place in places}
    others = (m for m in _names(text, everywhere=names) if m.key.partition("/")[0] not in hosts)
    found = [*places, *_commands(text), *others]
    best: dict[str, Mention] = {}
    for mention in sorted(found, key=lambda each: -each.certainty):
        if names or mention.is_certain or mention.detail.kind is DetailKind.ACCOUNT:
            # Two paths on one host may differ in whether they are the project's own.
            place = mention.detail.kind is DetailKind.URL
            best.setdefault(mention.detail.text if place else mention.key, mention)
    return tuple(
        mention for mention in best.values() if not is_loopback_or_registry(mention.detail)
    )


def without_places(text: str) -> str:
    """Return `text` without its URLs and mail addresses."""
    places = {m.detail.text.partition("/")[0] for m in _places(text) if "." in m.detail.text}
    return " ".join(word for word in text.split() if not any(p in word.lower() for p in places))


def _places(text: str) -> Iterator[Mention]:
    """Yield the URLs, mail addresses and account numbers in a text."""
    found = urls(text) if "." in text or "://" in text else []
    with_scheme = set(urls(text, bare=False)) if "://" in text else set()
    for host, path in found:
        if (host, path) in with_scheme or _is_host(host, path):
            yield Mention(detail=Detail(kind=DetailKind.URL, text=host + path))
    numbers = accounts(text) if sum(map(text.count, "0123456789")) >= _FEWEST_DIGITS else []
    yield from (Mention(detail=Detail(kind=DetailKind.ADDRESS, text=a)) for a in addresses(text))
    for number in numbers:
        # A plain run of digits is more often a size or an id.
        sure = not number.isdigit() or occurs("grounding", "account_cue", text)
        detail = Detail(kind=DetailKind.ACCOUNT, text=number)
        yield Mention(detail=detail, certainty=Certainty.CERTAIN if sure else Certainty.CUED)


def _is_host(name: str, path: str) -> bool:
    """Return whether a dotted name without a scheme is likely to be a host."""
    labels, _, ending = name.rpartition(".")
    if ending.isdigit() or ending in words("grounding", "host_endings"):
        return True
    unusual = bool(path) or "-" in labels or any(map(is_rare, stems(labels)))
    return unusual and ending in words("grounding", "ambiguous_endings")


def _commands(text: str) -> Iterator[Mention]:
    """Yield what the guard would look for in the commands that `text` gives."""
    quoted = re.findall(r"`([^`\n]{3,500})`", text)
    for line in dict.fromkeys([*quoted, *_unquoted_commands(text)]):
        from onrecord.policy.actions.shell_use import read_shell

        dialect = Dialect.POWERSHELL if re.match(_CMDLET, line) else Dialect.POSIX
        for detail in read_shell(line, dialect=dialect).details:
            if detail.kind is DetailKind.PACKAGE:
                # In "pip install fails on Windows", the second word is no package.
                sure = line in quoted or _is_unusual(detail.text)
                yield Mention(
                    detail=detail, certainty=Certainty.CERTAIN if sure else Certainty.CUED
                )
            elif detail.kind in (DetailKind.PATH, DetailKind.COMMAND):
                yield Mention(detail=detail)


def _unquoted_commands(text: str) -> Iterator[str]:
    """Yield the words from each program's name up to the end of its clause."""
    programs = {
        entry.partition(":")[0] for name in _PROGRAM_LISTS for entry in words("commands", name)
    }
    for clause in re.split(r"[`\n()]|[.,;:!?](?:\s|$)", text):
        said = clause.split()
        for place, word in enumerate(said):
            if word in programs or ("-" in word and re.match(_CMDLET, f"{word} ")):
                following = said[place + 1 : place + _LONGEST_COMMAND]
                yield " ".join([word, *takewhile(_is_argument, following)])


def _is_argument(word: str) -> bool:
    return word in ("get", "i", "up") or not is_stop_word(word.lower())


def _names(text: str, *, everywhere: bool) -> Iterator[Mention]:
    """Yield the words that may name a package or a host, each with a certainty.

    Unless `everywhere` is set, only lines about packages are searched.
    """
    for line in text.splitlines():
        if everywhere and not any(map(_may_be_a_name, re.compile(_NAME).findall(line))):
            continue
        about_packages = occurs("grounding", "package_cue", line)
        for match in re.compile(_NAME).finditer(line) if about_packages or everywhere else ():
            name = match[0]
            if not _may_be_a_name(name):
                continue
            before = line[max(match.start() - _CUE_CHARACTERS, 0) : match.start()]
            after = line[match.end() : match.end() + _CUE_CHARACTERS]
            called_one = about_packages and (
                occurs("grounding", "package_before", before)
                or occurs("grounding", "package_after", after)
            )
            if called_one:
                certainty = Certainty.CERTAIN
            elif _is_unusual(name) and (
                about_packages
                or occurs("grounding", "recommending", before)
                or occurs("grounding", "place_cue", line)
            ):
                certainty = Certainty.CUED
            else:
                certainty = Certainty.NAME
            yield Mention(detail=Detail(kind=DetailKind.PACKAGE, text=name), certainty=certainty)


@lru_cache(maxsize=1 << 14)
def _is_unusual(name: str) -> bool:
    return "-" in name or name[0] == "@" or any(map(is_rare, stems(name)))


def _may_be_a_name(name: str) -> bool:
    """Return whether a word could name a package or a host: no ordinary word or file name."""
    ending = name.rpartition(".")[2] if "." in name else ""
    if ending in word_list("language/data/file_endings.txt"):
        return ending in words("grounding", "ambiguous_endings") and _is_unusual(name)
    return not name.isalpha() or _is_unusual(name)
