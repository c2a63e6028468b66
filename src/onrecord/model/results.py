"""The results that the handles return. `--json` prints these objects field for field."""

from collections.abc import Mapping
from datetime import datetime
from typing import Any

from onrecord.model.canonical import timestamp
from onrecord.model.citations import Citation
from onrecord.model.derived_files import ErasedFile
from onrecord.model.expiry import Dates
from onrecord.model.grounding import Grounding
from onrecord.model.records import NO_ATTACHMENTS
from onrecord.model.value import Value
from onrecord.model.vocabulary import Basis, Kind, Reason, Source, Status, Trust

_PLAIN = frozenset((str, int, float, bool, type(None)))


class Outcome(Value):
    """What the write gate did with one write.

    Attributes:
        id: The new record's id or, for a repeat, the existing one's. None if the write was refused.
        status: `active`, `duplicate`, `rejected`, or `quarantined` or `review` if it is held for
            the owner.
        trust: The trust that the gate gave it.
        basis: Why it has that trust.
        reasons: Why the write was changed, held or refused.
        text: The text that was stored, if it differs from what was given.
        secrets: The kinds of credential that were removed.
        replaces: The ids of the records that it replaced.
        clashes: The ids of the records that it is held for contradicting.
        grounding: The grounding verdict, for a new record that nothing vouches for.
        expires_at: The last moment at which the record holds, if it has one.
        dates: The record's words such as "tomorrow", each with the day or days that it means.
    """

    id: str | None
    status: Status
    trust: Trust
    basis: Basis
    reasons: tuple[Reason, ...] = ()
    text: str | None = None
    secrets: tuple[str, ...] = ()
    replaces: tuple[str, ...] = ()
    clashes: tuple[str, ...] = ()
    grounding: Grounding | None = None
    expires_at: datetime | None = None
    dates: Dates = ()


class Record(Value):
    """A record that has been verified against the ledger.

    Attributes:
        id: The record's id, a SHA-256 in hex.
        text: What it states.
        status: Whether it is in use, replaced, held or rejected.
        trust: How far it can be relied on.
        basis: Why it has that trust.
        reasons: Why it was changed or held.
        source: Where its writer said that it came from.
        writer: Who wrote it, such as `owner` or `agent:NAME`.
        session: A digest that identifies the session that wrote it, if one did.
        kind: What sort of thing it states.
        pack: The pack that it is in.
        subject: The key by which a later record in the pack replaces it.
        origin: The URL or file that it came from.
        thread: The name that groups it with the other records of a conversation.
        provenance: The references that its writer supplied, by name.
        at: When it happened or was stated.
        recorded_at: When it was stored.
        pinned: Whether the owner has pinned it.
        forget_requested: Whether an agent's request to forget it awaits the owner.
        derived_from: The ids of the records that it rests on.
        replaces: The ids of the records that it replaced or, if it is held, that approving it would
            replace.
        replaced_by: The ids of the records that replaced it.
        clashes: The ids of the records that it was held for contradicting. `Owner.get` and
            `Owner.pending` give their present versions.
        cites: The files or lines that it rests on.
        stale_because: Why it may no longer be true. Set by `get`, `records` and `confirm`.
        grounding: The grounding verdict, if nothing vouches for the record.
        expires_at: The last moment at which it holds, as its writer stated or its words say.
        dates: Its words such as "tomorrow", each with the day or days that it means.
    """

    id: str
    text: str
    status: Status
    trust: Trust
    basis: Basis
    reasons: tuple[Reason, ...]
    source: Source
    writer: str
    session: str | None
    kind: Kind
    pack: str
    subject: str | None
    origin: str | None
    thread: str | None
    provenance: Mapping[str, str]
    at: datetime
    recorded_at: datetime
    pinned: bool
    forget_requested: bool
    derived_from: tuple[str, ...]
    replaces: tuple[str, ...]
    replaced_by: tuple[str, ...]
    clashes: tuple[str, ...]
    cites: tuple[Citation, ...] = ()
    stale_because: str | None = None
    grounding: Grounding | None = None
    expires_at: datetime | None = None
    dates: Dates = ()
    _attachments: Mapping[str, str] = NO_ATTACHMENTS


class Page(Value):
    """One page of a list of records, as `Owner.records` returns it.

    Attributes:
        records: The records, newest first.
        omitted: How many more follow this page.
        damaged: The ids on this page that failed verification, and so are not in `records`.
    """

    records: tuple[Record, ...]
    omitted: int
    damaged: tuple[str, ...]


class ErasedRecord(Value):
    """One record that `Owner.forget` erased or would erase.

    Attributes:
        id: The record's id.
        relation: Why it is included: `target`, `earlier_version`, `derived`, or `copy` for a copy
            that capture made.
        text: Its text, in a preview only.
    """

    id: str
    relation: str
    text: str | None


class Erasure(Value):
    """What `Owner.forget` erased or, in a preview, would erase.

    Attributes:
        status: `preview`, `erased`, or `pending` while an old database log or a file is still left.
        count: How many records there are in `records`.
        records: The erased records.
        reactivated: The ids of the other inputs of an erased merge, which return to use.
        remaining: The ids of records that stay but may say the same, such as later or proposed
            versions and separate records with the same text.
        scratch: How many prompts and fingerprints were removed from session scratch.
        files: The exports and other files that were made from the records.
    """

    status: str
    count: int
    records: tuple[ErasedRecord, ...]
    reactivated: tuple[str, ...]
    remaining: tuple[str, ...]
    scratch: int
    files: tuple[ErasedFile, ...] = ()


class Merge(Value):
    """A record that consolidation made or would make in place of several others.

    Attributes:
        id: The new record's id, or None in a preview.
        text: Its text.
        trust: Its trust.
        inputs: The ids of the records that it was made from.
    """

    id: str | None
    text: str
    trust: Trust
    inputs: tuple[str, ...]


class Contradiction(Value):
    """A group of records that seem to disagree. All of them stay in use.

    Attributes:
        records: Their ids, newest first.
        texts: Their texts, in the same order.
        trusts: Their trusts, in the same order.
    """

    records: tuple[str, ...]
    texts: tuple[str, ...]
    trusts: tuple[Trust, ...]


class Consolidation(Value):
    """What a consolidation did or would do, or what was undone.

    Attributes:
        merges: The merges of records that say the same.
        applied: Whether the changes were made, as opposed to previewed or proposed.
        rules: Proposed rules, which are in use only once the owner approves them.
        archived: The ids of the records moved to their pack's `archive` topic.
        contradictions: The groups of records that seem to disagree.
        skipped: How many merges the gate would not pass, or had records that changed meanwhile.
        summary: The outcome of the summary that an agent proposed, if it did.
    """

    merges: tuple[Merge, ...]
    applied: bool
    rules: tuple[Merge, ...] = ()
    archived: tuple[str, ...] = ()
    contradictions: tuple[Contradiction, ...] = ()
    skipped: int = 0
    summary: Outcome | None = None


class Backlog(Value):
    """How many items await the owner's review, and whether to announce them."""

    pending: int  # held writes and requests to forget
    announce: bool = True  # False if the user was told of them lately


class AuditEntry(Value):
    """One read or write in the audit log. It names records, and quotes no record or query.

    Attributes:
        at: When it happened.
        actor: Who did it, such as `owner` or `agent:NAME`.
        action: What was done, such as `recall`, `get`, `write` or `forget`.
        records: The ids of the records that were shown or changed.
        withheld: The ids of the records that a read withheld.
        detail: A recall's purpose, a write's status, trust and reasons, or what was declared.
        receipt_id: The id to give `Owner.receipt`, if the read has a receipt.
    """

    at: datetime
    actor: str
    action: str
    records: tuple[str, ...]
    withheld: tuple[str, ...] = ()
    detail: str | None = None
    receipt_id: str | None = None
    _verdicts: str = ""  # what a receipt needs beyond the ids
    _session: str | None = None  # the session that read, for its page in the console


class Summary(Value):
    """The figures of one principal's memory, as `Owner.summary` returns them.

    Attributes:
        location: The vault's folder or database.
        principal: Whose memory it is.
        records: How many records are active.
        by_status: How many records have each status.
        by_trust: How many active records have each trust.
        by_pack: How many active records each pack has.
        pending: How many held writes and requests to forget await review.
        erasure_pending: Whether forgotten text may still be in a database log or a file.
        model: The embedding model's name, or None while recall searches by words alone.
        unembedded: How many records the model has yet to embed.
        capture: Whether capture is on.
        off_in: The projects and folders on this device where memory is switched off.
    """

    location: str
    principal: str
    records: int
    by_status: Mapping[str, int]
    by_trust: Mapping[str, int]
    by_pack: Mapping[str, int]
    pending: int
    erasure_pending: bool
    model: str | None
    unembedded: int
    capture: bool = False
    off_in: tuple[str, ...] = ()


class Problem(Value):
    """One fault that `Vault.verify` found.

    Attributes:
        code: An identifier of the kind of fault.
        message: A description for people.
        principal: Whose memory it is in, if known.
        replica: The replica whose chain it is in, if it is in one.
        position: The position in that chain, counted from 1.
        record: The id of the record that it affects, if any.
    """

    code: str
    message: str
    principal: str | None = None
    replica: str | None = None
    position: int | None = None
    record: str | None = None


class Verification(Value):
    """The result of `Vault.verify`.

    Attributes:
        ok: Whether no problem was found.
        complete: False if some events have no checkpoint, so that their removal could not be
            detected.
        events: How many events were checked.
        records: How many records were checked.
        problems: The faults found. For each chain, the first bad position comes first.
        problems_omitted: How many more faults were found than are listed.
    """

    ok: bool
    complete: bool
    events: int
    records: int
    problems: tuple[Problem, ...]
    problems_omitted: int


def to_json(value: object) -> Any:
    """Return a result, or a collection of results, as plain JSON data."""
    if type(value) in _PLAIN:
        return value
    if isinstance(value, Value):
        value = value.as_dict()
    if isinstance(value, Mapping):
        return {str(key): to_json(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [to_json(item) for item in value]
    if isinstance(value, datetime):
        return timestamp(value)
    return str(value) if isinstance(value, str) else value
