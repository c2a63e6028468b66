"""What the handles give back. `--json` prints these objects field for field."""

from collections.abc import Mapping
from datetime import datetime
from typing import Any

from onrecord.model.canonical import timestamp
from onrecord.model.citations import Citation
from onrecord.model.derived_files import ErasedFile
from onrecord.model.grounding import Grounding
from onrecord.model.records import NO_ATTACHMENTS
from onrecord.model.value import Value
from onrecord.model.vocabulary import Basis, Kind, Reason, Source, Status, Trust


class Outcome(Value):
    """What the write gate did with one write."""

    id: str | None  # None if rejected
    status: Status
    trust: Trust
    basis: Basis
    reasons: tuple[Reason, ...] = ()
    text: str | None = None  # what was stored, where that is not what was given
    secrets: tuple[str, ...] = ()  # the kinds of credential that were removed
    replaces: tuple[str, ...] = ()
    clashes: tuple[str, ...] = ()  # the records that it is held for contradicting
    grounding: Grounding | None = None  # of a new record that nothing vouches for


class Record(Value):
    """A record that has passed its check against the ledger."""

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
    replaces: tuple[str, ...]  # for a held record: what approving it would replace
    replaced_by: tuple[str, ...]
    clashes: tuple[str, ...]
    cites: tuple[Citation, ...] = ()
    stale_because: str | None = None  # set by `get` and `records`
    grounding: Grounding | None = None  # of a record that nothing vouches for
    _attachments: Mapping[str, str] = NO_ATTACHMENTS


class Page(Value):
    """Part of a list of records, newest first."""

    records: tuple[Record, ...]
    omitted: int  # how many follow
    damaged: tuple[str, ...]  # ids in this part that failed their check


class ErasedRecord(Value):
    id: str
    relation: str  # "target", "earlier_version" or "derived"
    text: str | None  # only in a preview


class Erasure(Value):
    """What `forget` erased or, with the status `preview`, would erase."""

    status: str  # "preview", "erased", or "pending" while an old log or a file is left
    count: int
    records: tuple[ErasedRecord, ...]
    reactivated: tuple[str, ...]  # the other inputs of an erased merge
    remaining: tuple[
        str, ...
    ]  # later or proposed versions, and separate records with the same text
    scratch: int  # prompts and fingerprints removed from session scratch
    files: tuple[ErasedFile, ...] = ()  # exports and other files that were made from the records


class Merge(Value):
    id: str | None  # None in a preview
    text: str
    trust: Trust
    inputs: tuple[str, ...]


class Contradiction(Value):
    """Records that seem to disagree, newest first. All of them stay in use."""

    records: tuple[str, ...]
    texts: tuple[str, ...]
    trusts: tuple[Trust, ...]


class Consolidation(Value):
    """What a consolidation did or would do, or what was undone."""

    merges: tuple[Merge, ...]
    applied: bool
    rules: tuple[Merge, ...] = ()  # proposed, and in use only once the owner approves them
    archived: tuple[str, ...] = ()
    contradictions: tuple[Contradiction, ...] = ()
    skipped: int = 0  # merges that the gate would not pass, or whose records changed meanwhile
    summary: Outcome | None = None  # what became of an agent's own


class Backlog(Value):
    """What awaits the owner."""

    pending: int  # held writes and requests to forget
    announce: bool = True  # False if the user was told of them lately


class AuditEntry(Value):
    """One read or write. It names records and never quotes them, nor a query."""

    at: datetime
    actor: str
    action: str
    records: tuple[str, ...]
    withheld: tuple[str, ...] = ()
    detail: str | None = None  # a recall's purpose, or a write's status and reasons
    receipt_id: str | None = None
    _verdicts: str = ""  # what a receipt needs beyond the ids


class Summary(Value):
    """One principal's memory in figures."""

    location: str
    principal: str
    records: int  # active ones
    by_status: Mapping[str, int]
    by_trust: Mapping[str, int]
    by_pack: Mapping[str, int]
    pending: int
    erasure_pending: bool
    model: str | None  # None while recall goes by words alone
    unembedded: int  # records that the model has yet to index
    capture: bool = False
    off_in: tuple[str, ...] = ()  # the projects and folders of this device where it is off


class Problem(Value):
    code: str
    message: str
    principal: str | None = None
    replica: str | None = None
    position: int | None = None
    record: str | None = None


class Verification(Value):
    ok: bool
    complete: bool  # False if some events have no checkpoint, so that a cut could not be seen
    events: int
    records: int
    problems: tuple[Problem, ...]  # for each chain, the first bad position leads
    problems_omitted: int


def to_json(value: object) -> Any:
    """`value` as plain JSON data."""
    if isinstance(value, Value):
        value = value.as_dict()
    if isinstance(value, Mapping):
        return {str(key): to_json(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [to_json(item) for item in value]
    if isinstance(value, datetime):
        return timestamp(value)
    return str(value) if isinstance(value, str) else value
