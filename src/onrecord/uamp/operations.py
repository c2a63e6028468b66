"""Implements the protocol's operations. Each takes a validated request and returns a result."""

from collections.abc import Callable
from datetime import UTC, datetime
from importlib.metadata import version

from onrecord.model.errors import InputError
from onrecord.model.recall import Hit
from onrecord.search.terms import index_terms, read_query
from onrecord.uamp import change_pages as change_log
from onrecord.uamp import proofs, record_format, reply_parts, request_forms, stats
from onrecord.uamp.file_layouts import LINE_BYTES, Bundle, Share
from onrecord.uamp.portable_forms import time_of
from onrecord.uamp.protocol_session import IdempotentRequest, ProtocolSession
from onrecord.uamp.record_format import Json
from onrecord.uamp.snapshot import View
from onrecord.uamp.strict_json import HASH_PROFILE, encode
from onrecord.uamp.translation import to_portable, to_record

_RANKING = "onrecord/1"
_STAMPS = {"source_type": "agent_supplied", "confidence": "assistant_inferred"}
_SPAN_CHARACTERS = 1_600
_ANCHORED_BYTES = 48 << 10
# Room for a share's wrapper and proof, so that whatever is stored can be exported.
_RECORD_BYTES = LINE_BYTES - 1_024


def capabilities() -> Json:
    """Return the operations, schemas and defaults that this implementation supports."""
    return {
        "protocol": request_forms.SCHEMA,
        "version": version("onrecord"),
        "implementation": "onrecord",
        "profiles": ["core-v1"],
        "operations": list(request_forms.OPERATIONS),
        "record_schema": record_format.SCHEMA,
        "hash_profile": HASH_PROFILE,
        "portable_bundle": Bundle.schema,
        "portable_share": Share.schema,
        "unsigned_import_default": "quarantined",
        "memory_model": "taskless_content_addressed_append_only",
        "signature_is_authorization": False,
    }


def remember(protocol: ProtocolSession, request: Json, retry: IdempotentRequest | None) -> Json:
    """Store a record, and return its UAMP id and standing."""
    body = {name: request[name] for name in ("kind", "text", "entities", "relations")}
    body |= {
        "provenance": request["provenance"] | _STAMPS,
        "created_at": time_of(datetime.now(UTC)),
    }
    if len(encode(body)) > _RECORD_BYTES:
        raise InputError("record_too_large", "The record would not fit on a bundle's line.")
    state, view = protocol.remember(to_portable(body), retry)
    return {
        "state": state,
        "memory_id": view.named.alias.name,
        "kind": view.named.portable.kind,
        "verification": reply_parts.verification(view),
        "onrecord": reply_parts.standing(view),
    }


def observe(protocol: ProtocolSession, request: Json, retry: IdempotentRequest | None) -> Json:
    """Store a user message and the assistant's reply as one episode."""
    text = f"User:\n{request['user']}\n\nAssistant:\n{request['assistant']}"
    record_format.check_text(text)
    episode = {"kind": "episode", "text": text, "entities": [], "relations": []}
    return remember(protocol, request | episode, retry)


def recall(protocol: ProtocolSession, request: Json) -> Json:
    """Return the hits for a query."""
    return _search(protocol, request, [])


def handoff(protocol: ProtocolSession, request: Json) -> Json:
    """Return the current goal, continuity, decision and summary, followed by search hits."""
    with protocol.reading() as ledger_view:
        views = stats.anchored(ledger_view, max(32, 8 * request["limit"]))[: request["limit"]]
        freshness = protocol.freshness(ledger_view, views)
    protocol.audit("handoff", views)
    anchored = [
        reply_parts.hit(view, record_format.clipped(view.named.record.text, _ANCHORED_BYTES), fresh)
        | {"score_milli": 0, "matched_tokens": 0}
        for view, fresh in zip(views, freshness, strict=True)
    ]
    return _search(protocol, request, anchored)


def get(protocol: ProtocolSession, request: Json) -> Json:
    """Return one whole record by its UAMP id."""
    view = protocol.get(request["memory_id"])
    return {
        "record": to_record(view.named.portable),
        "status": view.status,
        "verification": reply_parts.verification(view),
        "onrecord": reply_parts.standing(view),
    }


def status(protocol: ProtocolSession, _: Json) -> Json:
    """Return the store's id and the counts of the records that the agent can read."""
    with protocol.reading() as ledger_view:
        count_records = stats.count_records(ledger_view)
    return {
        "state": "ready",
        "store_id": protocol.store_id,
        "records": sum(count_records.by_kind.values()),
        "by_kind": count_records.by_kind,
        "latest_at": count_records.latest and time_of(count_records.latest),
        "admissions": count_records.admissions,
        "context_eligible_records": count_records.in_use,
        "current_trust_checked": True,
    }


def changes(protocol: ProtocolSession, request: Json) -> Json:
    """Return the next page of admitted records after the cursor, with their dependencies."""
    if request["store_id"] not in (None, protocol.store_id):
        raise InputError("store_identity_changed", "That is another store. Start again from 0.")
    wanted = change_log.ChangesRequest(
        after=request["after"],
        limit=request["limit"],
        most_bytes=request["maximum_bytes"],
        only_signed=request["require_verified"],
    )
    dead_import = protocol.dead_import()
    with protocol.reading() as ledger_view:

        def proof(view: View) -> Json | None:
            return proofs.unrevoked_proof(view.named.alias.proof, ledger_view.keys)

        def weigh(view: View) -> int:
            return len(
                encode([to_record(view.named.portable), {view.named.alias.name: proof(view)}])
            )

        page = change_log.ChangePage(
            ledger_view, wanted, weigh, lambda view: proof(view) is not None
        )
        page.fill(dead_import)
    views = page.views.values()
    protocol.audit("changes", views)
    return {
        "store_id": protocol.store_id,
        "after": wanted.after,
        "cursor": page.cursor,
        "has_more": page.has_more,
        "records": [to_record(view.named.portable) for view in views],
        "attestations": {view.named.alias.name: proof(view) for view in views if proof(view)},
        "blocked": [
            {"memory_id": b.view.named.alias.name, "sequence": b.sequence, "reason": b.reason}
            for b in page.blocked
        ],
        "dependency_closure_included": True,
    }


WRITES = {"remember": remember, "observe": observe}
READS: dict[str, Callable[[ProtocolSession, Json], Json]] = {
    operation.__name__: operation for operation in (recall, handoff, get, status, changes)
}


def _search(protocol: ProtocolSession, request: Json, first: list[Json]) -> Json:
    """Run the query, and return a result in which the hits in `first` lead."""
    found, views = protocol.recall(request["query"], request["limit"])
    terms, listed = set(read_query(request["query"]).terms), {h["memory_id"] for h in first}
    ranked = [h for h in found.hits if h.id in views and views[h.id].named.alias.name not in listed]
    searched = [
        reply_parts.hit(views[hit.id], _excerpt(hit), hit.freshness)
        | {
            "score_milli": 1_000 // place,
            "matched_tokens": len(terms.intersection(index_terms(_excerpt(hit)))),
        }
        for place, hit in enumerate(ranked, start=1)
    ]
    hits = [*first, *searched][: request["limit"]]
    withheld = len(found.withheld) + found.withheld_omitted
    return {
        "hits": hits,
        "evidence_context": reply_parts.evidence_context(hits, request["maximum_context_bytes"]),
        "retrieval": {"profile": _RANKING, "withheld": withheld, "receipt_id": found.receipt_id},
    }


def _excerpt(hit: Hit) -> str:
    """Return a bounded part of the hit's text around its best match."""
    start = max(min(hit._focus - _SPAN_CHARACTERS // 4, len(hit.text) - _SPAN_CHARACTERS), 0)
    return hit.text[start : start + _SPAN_CHARACTERS]
