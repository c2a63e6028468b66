"""Forgets some records, or all that came from one source, and never more than was previewed."""

import re
import unicodedata
from collections.abc import Sequence
from contextlib import suppress
from enum import StrEnum
from functools import cache
from urllib.parse import unquote, urlsplit

from onrecord.admin.browser import STATUSES
from onrecord.admin.record_pages import PAGE, audit_shown
from onrecord.ledger.verified_records import load
from onrecord.model import inputs, limits
from onrecord.model.canonical import sha256
from onrecord.model.errors import InputError
from onrecord.model.queries import Selection
from onrecord.model.records import agent_actor
from onrecord.model.results import ErasedRecord, Erasure, Record
from onrecord.model.value import Value
from onrecord.model.vocabulary import Status
from onrecord.store.interface import Reader
from onrecord.vault.erasure import file_cleanup, record_erasure
from onrecord.vault.handles import context_of
from onrecord.vault.owner import Owner

IN_FULL = 200

_PUNYCODE = "xn--"
# A URL, or a word without the brackets, quotes and commas that mail headers and prose add to it.
_WORD = r"""\w+://[^\s<>"]*[^\s<>"'(),;.]|[^\s<>"'(),;\[\]]+"""
_AFTER_HOST = re.compile(r"""(://[^\s<>"/?#]*[/?#])[^\s<>"]*""")
_PRESENT = Selection(statuses=STATUSES["all"])


class SourceKind(StrEnum):
    """The ways of naming a source, narrowest first."""

    ORIGIN = "origin"  # one page, file or tool, matched exactly
    SITE = "site"  # a host, with its subdomains
    SESSION = "session"
    AGENT = "agent"
    PACK = "pack"


class Removal(Value):
    """What to forget: either the records in `ids`, or all that came from one source."""

    ids: Sequence[str] = ()
    by: SourceKind | None = None
    source: str = ""
    most: int | None = None  # if set, only this many of the source's newest records


def sources_of(record: Record) -> dict[SourceKind, str]:
    """Return the origin, site, session and agent of a record, as far as it has them."""
    agent = record.writer.removeprefix(agent_actor(""))
    found = {
        SourceKind.ORIGIN: record.origin,
        SourceKind.SITE: next(map(_address_host, _addresses(record.origin or "")), None),
        SourceKind.SESSION: record.session,
        SourceKind.AGENT: agent if agent != record.writer else None,
    }
    return {by: source for by, source in found.items() if source}


def preview(owner: Owner, removal: Removal) -> Erasure:
    """Return what a removal would erase, without erasing anything."""
    return record_erasure.preview(context_of(owner), owner.principal, _choice(removal))


def forget(owner: Owner, removal: Removal, shown: Erasure) -> Erasure:
    """Carry out a removal, erasing no more than the preview `shown` listed."""
    return record_erasure.forget(context_of(owner), owner.principal, _choice(removal), shown)


def preview_page(owner: Owner, removal: Removal, offset: int = 0) -> Erasure:
    """Return `preview`'s result, or a cheaper one if over `IN_FULL` records would go.

    The cheaper preview still lists every id, but has the text of only the page at `offset`, and
    does not look for records that remain or are reactivated.
    """
    context = context_of(owner)
    with context.store.reading(owner.principal) as reader:
        doomed = _records_to_erase(reader, removal)
        page = list(doomed)[offset : offset + PAGE]
        texts = {i: row.content.text for i, row in reader.records(page).items() if row.content}
        files = file_cleanup.planned(context, reader, doomed)
    if len(doomed) <= IN_FULL:
        return preview(owner, removal)
    audit_shown(owner, "preview_forget", page)
    return Erasure(
        status="preview",
        count=len(doomed),
        records=tuple(ErasedRecord(id=i, relation=r, text=texts.get(i)) for i, r in doomed.items()),
        reactivated=(),
        remaining=(),
        scratch=0,
        files=files,
    )


def surviving_records(owner: Owner, erasure: Erasure) -> dict[str, Record]:
    """Return, by id, the first page of the records that remain and that are reactivated."""
    ids = [*erasure.remaining[:PAGE], *erasure.reactivated[:PAGE]]
    with context_of(owner).store.reading(owner.principal) as reader:
        records = load(reader, ids)
    audit_shown(owner, "preview_forget", list(records))
    return records


def fingerprint(shown: Erasure) -> str:
    """Return a digest of the ids in a preview.

    It stands in for the preview where that cannot be kept, as between two HTTP requests.
    """
    return sha256(" ".join(sorted(item.id for item in shown.records)))


def forget_as_previewed(owner: Owner, removal: Removal, seen: str) -> Erasure:
    """Carry out a removal if its preview still has the fingerprint `seen`.

    Raises:
        InputError: If what would be erased has changed since that preview.
    """
    shown = preview_page(owner, removal)
    if fingerprint(shown) != seen:
        raise InputError("changed", "What would go has changed since the preview. Look again.")
    return forget(owner, removal, shown)


def count_from(owner: Owner, by: SourceKind, source: str) -> int:
    """Return how many stored records came from a source."""
    with context_of(owner).store.reading(owner.principal) as reader:
        selection = _selection(by, source)
        return reader.count(selection) if selection else len(_by_origin(reader, by, source))


def _records_to_erase(reader: Reader, removal: Removal) -> dict[str, str]:
    """Return the ids that a removal would erase, each with its relation to the target."""
    chosen = _choice(removal)(reader)
    relations = chosen | dict.fromkeys(record_erasure.descendants(reader, chosen), "derived")
    gone = {i for i, s in reader.standings(relations).items() if s.status is Status.FORGOTTEN}
    return {i: relation for i, relation in relations.items() if i not in gone}


def _choice(removal: Removal) -> record_erasure.Choice:
    """Return the function with which the erasure selects a removal's target records."""
    if (by := removal.by) is None:
        return record_erasure.named(*removal.ids)

    # Earlier versions stay: what a bad source has replaced did not come from it.
    def choose(reader: Reader) -> dict[str, str]:
        if selection := _selection(by, removal.source):
            return dict.fromkeys(reader.find(selection, removal.most), "target")
        return dict.fromkeys(_by_origin(reader, by, removal.source)[: removal.most], "target")

    return choose


def _selection(by: SourceKind, source: str) -> Selection | None:
    """Return the `Selection` for an agent, pack or session, or None for other sources."""
    if by is SourceKind.AGENT:
        return _PRESENT.replace(writer=agent_actor(inputs.name(source, by)))
    if by is SourceKind.PACK:
        if (pack := inputs.pack(source)) is None:
            raise InputError("invalid_name", "Name the pack. `onrecord pack list` shows them.")
        return _PRESENT.replace(pack=pack)
    if by is not SourceKind.SESSION:
        return None
    # The store takes it as a prefix, and one digit would match a sixteenth of all sessions.
    if (session := inputs.id_prefix(source)) is None:
        raise InputError("invalid_name", "Give at least the first six digits of the session.")
    return _PRESENT.replace(session=session)


def _by_origin(reader: Reader, by: SourceKind, source: str) -> list[str]:
    """Return the ids of the records from an exact origin, or a site and its subdomains."""
    source = inputs.text(source, by, limits.LABEL_BYTES).strip()
    if by is SourceKind.ORIGIN:
        return [i for i, origin in reader.origins(source).items() if origin == source]
    site, *others = _hosts(source) or [""]
    if not site or others:
        raise InputError("invalid_name", "Give the site as a host name, like vendor.example.")
    # A store can look for one spelling only, and an international name has many.
    origins = reader.origins(site if site.isascii() else "")

    @cache
    def is_on_site(origin: str) -> bool:
        return any(f".{host}".endswith(f".{site}") for host in _hosts(origin))

    return [i for i, origin in origins.items() if is_on_site(_up_to_hosts(origin))]


def _up_to_hosts(origin: str) -> str:
    """Return an origin without its URLs' paths, so that a site's pages are looked at only once."""
    return _AFTER_HOST.sub(lambda url: url[1], origin)


def _hosts(origin: str) -> list[str]:
    """Return the hosts that an origin names: those of its addresses, or else its plain words.

    So the display name in `Sales <sales@site.example>` is not taken for a host.
    """
    return list(filter(None, map(_address_host, _addresses(origin) or re.findall(_WORD, origin))))


def _addresses(origin: str) -> list[str]:
    """Return the URLs and mail addresses in an origin."""
    return [word for word in re.findall(_WORD, origin) if re.search(r"://|^[^/]+@", word)]


def _address_host(address: str) -> str:
    """Return the normalised host name of an address, which need not have a scheme.

    Agents also give origins like vendor.example/faq and billing@vendor.example.
    """
    host = _host(address) or _host(f"//{address.strip()}")
    plain = unicodedata.normalize("NFKC", unquote(host)).lower().replace("\u3002", ".")
    return ".".join(map(_decoded, plain.rstrip(".").split(".")))


def _decoded(label: str) -> str:
    """Decode a Punycode label of a host name, and return any other label unchanged.

    The `idna` codec is not used, since its old rules refuse names such as straße.example.
    """
    if label.startswith(_PUNYCODE):
        with suppress(UnicodeError):
            return label.removeprefix(_PUNYCODE).encode("ascii").decode("punycode")
    return label


def _host(origin: str) -> str:
    with suppress(ValueError):
        return (urlsplit(origin).hostname or "").rstrip(".")
    return ""
