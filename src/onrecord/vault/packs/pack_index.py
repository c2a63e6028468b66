"""Builds the index of packs: all of them, or those that a task needs."""

from collections import Counter
from collections.abc import Mapping

from onrecord.model.manifests import Manifest, read_manifest
from onrecord.model.pack_results import PackEntry, PackIndex
from onrecord.model.packs import DEFAULT_PACK
from onrecord.model.queries import Selection
from onrecord.model.records import OWNER
from onrecord.model.sessions import Author
from onrecord.model.vocabulary import Status, Trust
from onrecord.policy.pack_routing import route, topics_for
from onrecord.search.prompt_terms import really_matches
from onrecord.search.terms import read_prompt_query
from onrecord.store.interface import Reader
from onrecord.vault import rights
from onrecord.vault.context import Context
from onrecord.vault.packs.manifest_records import manifest_records

_CANDIDATES = 15


def index(
    context: Context, author: Author, task: str | None, *, vouched_only: bool = False
) -> tuple[PackIndex, bool]:
    """Return the index of readable packs, and whether every name in it is vouched for.

    Args:
        task: If given, list only the packs that are relevant to it.
        vouched_only: Leave out, but count, the packs whose names nothing vouches for.
    """
    scope = Selection(projects=author.projects if author.session else None)
    with context.store.reading(author.principal) as reader:
        scope = rights.readable(reader, author, scope)
        sizes, records = _sizes(reader, scope), manifest_records(reader, scope)
        manifests = {name: read_manifest(record.text) for name, record in records.items()}
        names = sorted(sizes) if task is None else _needed(reader, scope, task, sizes, manifests)
        sound = [n for n in names if n in manifests or _is_vouched_name(reader, author, n)]
    shown = sound if vouched_only else names
    entries = tuple(
        PackEntry(
            name=name,
            records=sizes[name] - (name in manifests),
            manifest=manifests.get(name),
            topics=tuple(topics_for(task or "", manifests.get(name, Manifest()))),
        )
        for name in shown
    )
    read = (records[name].id for name in shown if name in records)
    context.audit_read(author.principal, author.actor, "route", read)
    return PackIndex(packs=entries, omitted=len(names) - len(shown)), shown == sound


def _sizes(reader: Reader, scope: Selection) -> Counter[str]:
    sizes: Counter[str] = Counter()
    for status, _, pack, count in reader.tally():
        if status == Status.ACTIVE and scope.covers(pack):
            sizes[pack] += count
    return sizes


def _needed(
    reader: Reader,
    scope: Selection,
    task: str,
    sizes: Mapping[str, int],
    manifests: Mapping[str, Manifest],
) -> list[str]:
    """Return the packs that are relevant to a task.

    A pack is also matched by its records if it has no manifest, or if no manifest matches.
    """
    routed = route(task, {name: manifests.get(name, Manifest()) for name in sizes})
    query = read_prompt_query(task)
    found = reader.search(query.terms, scope.replace(statuses=(Status.ACTIVE,)), _CANDIDATES)
    holding = (c.pack for c in found if c.pack in sizes and really_matches(c.text, query))
    others = (pack for pack in holding if not routed or pack not in manifests)
    return list(dict.fromkeys([*routed, *others]))


def _is_vouched_name(reader: Reader, author: Author, pack: str) -> bool:
    """Return whether a pack's name is built in, or was used by the owner or a clean session.

    A name is text too, and an exposed session can file the user's own words under any name.
    """
    here = Selection(pack=pack)
    return bool(
        pack in (DEFAULT_PACK, *author.projects)
        or reader.count(here.replace(trusts=(Trust.OBSERVED,)))
        or reader.find(here.replace(writer=OWNER), 1)
    )
