"""Builds the replies of the `load` and `consolidate` tools."""

from typing import Any

from onrecord import Consolidation, Pack, PackIndex
from onrecord.mcp.replies import Reply, page_reply
from onrecord.model.display import counted, printable, short
from onrecord.model.recall import NOTICE
from onrecord.model.results import to_json

_MOST_GROUPS = 10
_MOST_IDS = 12
_HIT_FIELDS = (
    "trust",
    "source",
    "at",
    "freshness",
    "kind",
    "pinned",
    "clipped",
    "stale_because",
    "expires_at",
    "dates",
)


def index_reply(index: PackIndex) -> Reply:
    """Return the reply that lists packs, dropping the last packs until it fits."""
    while True:
        packs = [
            {
                "name": pack.name,
                "records": pack.records,
                "description": printable(pack.manifest.description) if pack.manifest else "",
                "topics": list(pack.topics),
            }
            for pack in index.packs
        ]
        data = {"notice": NOTICE, "packs": packs, "omitted": index.omitted}
        if (reply := Reply(text=index.render(), data=data)).fits:
            return reply
        index = index.replace(packs=index.packs[:-1], omitted=index.omitted + 1)


def pack_reply(pack: Pack, offset: int) -> Reply:
    """Return the reply with one page of a pack, which starts at `offset`."""
    return page_reply(pack, _pack_data, "load", offset)


def consolidation_reply(plan: Consolidation) -> Reply:
    """Return the reply that summarises a consolidation plan.

    It names records but quotes none, so it cannot expose a session.
    """
    groups = {
        "merges": [merge.inputs for merge in plan.merges],
        "rules": [rule.inputs for rule in plan.rules],
        "contradictions": [contradiction.records for contradiction in plan.contradictions],
    }
    named = {
        name: [list(map(short, ids[:_MOST_IDS])) for ids in found[:_MOST_GROUPS]]
        for name, found in groups.items()
    }
    message = (
        f"Nothing was changed. If the user runs `onrecord consolidate`, it makes "
        f"{counted(len(plan.merges), 'merge')}, proposes {counted(len(plan.rules), 'rule')}, "
        f"archives {counted(len(plan.archived), 'record')} and shows "
        f"{counted(len(plan.contradictions), 'contradiction')}."
    )
    lines = [f"First {name}: {'; '.join(map(' '.join, ids))}" for name, ids in named.items() if ids]
    data = {"notice": NOTICE, "message": message, **named}
    return Reply(text="\n".join([NOTICE, message, *lines]), data=data)


def _pack_data(pack: Pack) -> dict[str, Any]:
    """Return a pack's structured content, with few fields for each of its many hits."""
    hits = [
        {"id": short(hit.id), "text": printable(hit.text)}
        | {name: to_json(getattr(hit, name)) for name in _HIT_FIELDS if getattr(hit, name)}
        for hit in pack.hits
    ]
    manifest = printable(pack.manifest.text) if pack.manifest and not pack.topic else None
    data: dict[str, Any] = to_json(pack.replace(hits=(), manifest=None))
    return {"notice": NOTICE, **data, "hits": hits, "manifest": manifest}
