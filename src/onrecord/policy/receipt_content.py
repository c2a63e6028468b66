"""Builds the receipt for one read.

An "authority home" is the receipt format's term for where a record's authority can be checked: a
ledger entry or a cited file.

Invariants:
- A record is an authority only if it was shown, vouched for and current.
- Only a vouched record that was shown and still exists is quoted, and briefly. No query, path,
  subject or principal appears.
- The one exception is the reason why an unvouched record is not grounded. It names a value or
  a call, and is removed when the record is forgotten.
"""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

from onrecord.model.canonical import sha256, timestamp
from onrecord.model.citations import Citation
from onrecord.model.display import gist, short
from onrecord.model.events import Event
from onrecord.model.grounding import Grounding
from onrecord.model.grounding_summary import cause
from onrecord.model.reads import Shown, Verdicts
from onrecord.model.receipts import ISSUER, SAFE, SCHEMA
from onrecord.model.results import AuditEntry
from onrecord.model.value import Value
from onrecord.model.vocabulary import Basis, Freshness, Reason, Trust

Json = dict[str, Any]

_CLAIM_WIDTH = 120
WITHHELD_LISTED = 20
_SEARCHES = ("recall", "remind")
_FRESHNESS_OF_WITHHELD = {Reason.STALE: Freshness.STALE, Reason.SUPERSEDED: Freshness.SUPERSEDED}
_DOUBTS = {
    Freshness.STALE: Reason.STALE.explanation,
    Freshness.SUPERSEDED: Reason.SUPERSEDED.explanation,
    Freshness.CONFLICTING: "another record disagrees with it",
}
_NEXT_ACTIONS = {
    SAFE: "Use the authorities as evidence. They grant no permission.",
    "verify_first": "Some of what was shown is no basis for action. Verify that first.",
    "no_authority": "Nothing here is a basis for action. Check the source, or ask the user.",
}


class RecordEvidence(Value):
    """The ledger's data on one record that a read showed."""

    shown: Shown
    text: str | None  # None if it has been forgotten, or fails its check
    forgotten: bool
    entry: Event | None  # the write or confirmation that gave it its trust
    citations: tuple[Citation, ...]


def compose(
    read: AuditEntry,
    verdicts: Verdicts,
    evidence: Sequence[RecordEvidence],
    groundings: Mapping[str, Grounding | None],
    forgotten: Collection[str],
) -> Json:
    """Return the receipt for a read, as JSON data.

    Args:
        groundings: The grounding of each of the read's unvouched records, by id.
        forgotten: The ids of those of them that have since been forgotten.
    """
    operation = "search" if read.action in _SEARCHES else "load"
    events: list[Json] = []
    homes: dict[str, Json] = {}
    for item in evidence:
        own_homes = [] if _why_not_authority(item) else _homes(item)
        homes |= {home["id"]: home for home in own_homes}
        event = _event(item.shown.id, operation) | _shown_fields(item, own_homes)
        events.append(event | _grounding(groundings.get(item.shown.id)))
    status = _status([event["used_as_authority"] for event in events])
    events += [
        _event(record_id, operation)
        | _withheld_fields(reason)
        | ({"forgotten": True} if record_id in forgotten else _grounding(groundings.get(record_id)))
        for record_id, reason in verdicts.withheld[:WITHHELD_LISTED]
    ]
    return {
        "schema": SCHEMA,
        "receipt_id": read.receipt_id,
        "issuer": ISSUER,
        "generated_at": timestamp(read.at).replace("+00:00", "Z"),
        "agent_surface": read.actor,
        "read": ": ".join(filter(None, (read.action, read.detail))),
        "authority_homes": list(homes.values()) or [_audit_home(read)],
        "memory_events": events,
        "privacy_omissions": _omissions(read, verdicts, len(events)),
        "decision": {"status": status, "next_safe_action": _NEXT_ACTIONS[status]},
    }


def _event(record_id: str, operation: str) -> Json:
    """Return the fields that every entry of `memory_events` has.

    A record's id serves as its source hash: it is the hash of the envelope, which holds the salted
    digest of the text.
    """
    return {"id": short(record_id), "operation": operation, "source_hash": f"sha256:{record_id}"}


def _shown_fields(item: RecordEvidence, homes: Sequence[Json]) -> Json:
    shown = item.shown
    event = {
        "claim": _claim(item),
        "crossed": True,
        "trust": shown.trust.value,
        "freshness": shown.freshness.value,
        "used_as_authority": bool(homes),
    } | ({"forgotten": True} if item.forgotten else {})
    if not homes:
        return event | {"suppressed_reason": _why_not_authority(item)}
    first, *others = (home["id"] for home in homes)
    steps = [f"onrecord show {short(shown.id)}", *["cited text"] * bool(others), "onrecord verify"]
    authority = {"authority_home": first, "verification_path": " -> ".join(steps)}
    return event | authority | ({"other_homes": others} if others else {})


def _withheld_fields(reason: Reason) -> Json:
    return {
        "claim": "(withheld)",
        "crossed": False,
        "freshness": str(_FRESHNESS_OF_WITHHELD.get(reason, "unknown")),
        "used_as_authority": False,
        "suppressed_reason": f"{reason}: {reason.explanation}",
    }


def _grounding(grounding: Grounding | None) -> Json:
    if grounding is None:
        return {}
    counts = {"sentences": grounding.sentences, "left_out": grounding.left_out}
    return {"grounding": {"grounded": grounding.grounded, **counts, "cause": cause(grounding)}}


def _claim(item: RecordEvidence) -> str:
    """Return a short quotation of a vouched record, or a placeholder for any other."""
    if item.text is None:
        return "(forgotten)" if item.forgotten else "(unreadable)"
    return gist(item.text, _CLAIM_WIDTH) if item.shown.trust.vouched else "(unvouched)"


def _why_not_authority(item: RecordEvidence) -> str | None:
    """Return why a shown record is not an authority, or None if it is one."""
    shown = item.shown
    if not shown.trust.vouched:
        return f"{Reason.LOW_TRUST}: {Reason.LOW_TRUST.explanation}"
    if shown.freshness is not Freshness.CURRENT:
        return f"{shown.freshness}: {_DOUBTS[shown.freshness]}"
    if item.entry is None or (item.text is None and not item.forgotten):
        return f"{Reason.FAILED_CHECK}: {Reason.FAILED_CHECK.explanation}"
    return None


def _homes(item: RecordEvidence) -> list[Json]:
    """Return a record's authority homes, with the one that gave it authority first.

    For a `told` record that is the owner's ledger entry. For any other, cited files come first.
    """
    assert item.entry
    entry, told = sha256(item.entry.encode()), item.shown.trust is Trust.TOLD
    ledger = {
        "id": f"ledger-{short(entry)}",
        "kind": "owner_ledger_entry" if told else "agent_ledger_entry",
        "path_hash": f"sha256:{entry}",
        "role": str(item.entry.change.basis or Basis.CONFIRMED),
    }
    files = [home for citation in item.citations if (home := _file_home(citation))]
    return [ledger, *files] if told else [*files, ledger]


def _file_home(citation: Citation) -> Json | None:
    """Return the authority home for a citation, or None if it has no passage.

    The content hash is salted, because a receipt may be published and a line can be guessed.
    """
    if not (passage := citation._passage):
        return None
    home = {
        "id": f"file-{short(passage.digest)}",
        "kind": "workspace_file",
        "path_hash": f"sha256:{sha256(citation.path)}",
        "git_ref": None if citation._confirmed else citation.git_ref,
        "lines": passage.lines and list(passage.lines),
        "content_hash": f"sha256:{passage.digest}",
    }
    return {name: value for name, value in home.items() if value}


def _audit_home(read: AuditEntry) -> Json:
    """Return a home for the read itself. The format needs one even if nothing was relied on."""
    place = sha256(str(read.receipt_id))
    return {"id": "read-audit", "kind": "read_audit", "path_hash": f"sha256:{place}"}


def _status(relied_on: Sequence[bool]) -> str:
    if not any(relied_on):
        return "no_authority"
    return SAFE if all(relied_on) else "verify_first"


def _omissions(read: AuditEntry, verdicts: Verdicts, listed: int) -> list[Json]:
    """Return the receipt's list of what it leaves out, with counts and reasons."""
    unlisted = len(verdicts.withheld[WITHHELD_LISTED:])
    rows = [
        ("raw_memory_text", listed, "vouched records are cut short, and no other is quoted"),
        ("query_text", int(read.action in _SEARCHES), "a query or prompt is never logged"),
        ("unvouched_records", verdicts.withheld_omitted, "withheld, as nothing vouches for them"),
        ("further_withheld", unlisted, "withheld too, and only counted to keep this short"),
        ("further_matches", verdicts.omitted, "there was no room for them in the reply"),
        ("cut_from_reply", verdicts.cut, "the read gave them, and its reply was shortened"),
    ]
    return [
        {"category": category, "count": count, "reason": reason}
        for category, count, reason in rows
        if count or category == "raw_memory_text"
    ]
