"""The report that ends an import. `--json` prints it field for field."""

from collections.abc import Sequence
from datetime import datetime

from onrecord.importers.entry_writer import Written
from onrecord.importers.own_files import OwnFile
from onrecord.importers.sources import Remark, SourceEntries
from onrecord.model.expiry import has_expired
from onrecord.model.imports import IMPORT_AGENT, ImportEntry
from onrecord.model.results import Outcome, Record
from onrecord.model.value import Value
from onrecord.model.vocabulary import Reason, Status, Trust
from onrecord.policy.staleness.status_claims import is_old_status_claim


class SourceSummary(Value):
    """One imported file or folder, with its counts of files by format and of entries."""

    path: str
    tool: str | None
    project_folder: str | None
    formats: dict[str, int]
    entries: int


class ImportFinding(Value):
    """One entry that the owner may want to look at."""

    file: str
    place: str
    id: str | None  # None if nothing was stored
    at: datetime | None
    text: str | None  # only as it was stored: never with a credential, and never if refused
    reasons: tuple[Reason, ...]
    secrets: tuple[str, ...]


class Audit(Value):
    """The report of an import, or of a preview if `applied` is false.

    Each entry counts as exactly one of: stored, duplicate, held directive, held conflict, refused.
    """

    applied: bool
    sources: tuple[SourceSummary, ...]
    entries: int
    stored: int
    duplicates: int
    confirmed: int  # duplicates that became `told`, because the owner wrote the file
    reworded: int  # duplicates whose records gained their file's name or headings
    undated: int
    retired: tuple[ImportFinding, ...]  # earlier records whose lines were deleted or edited
    directives_held: tuple[ImportFinding, ...]
    conflicts_held: tuple[ImportFinding, ...]
    refused: tuple[ImportFinding, ...]
    secrets_stopped: tuple[ImportFinding, ...]
    old_status_claims: tuple[ImportFinding, ...]
    skipped: tuple[Remark, ...]
    warnings: tuple[Remark, ...]
    next: tuple[str, ...]  # suggested commands
    _own_files: tuple[OwnFile, ...] = ()

    @property
    def own_files(self) -> tuple[OwnFile, ...]:
        """The files that the owner may want to vouch for. They are not part of the JSON."""
        return self._own_files


def summarise(haul: SourceEntries) -> SourceSummary:
    """Return the summary of one source for the report."""
    return SourceSummary(**haul.source.as_dict(), formats=haul.formats, entries=len(haul.entries))


def audit(
    hauls: Sequence[SourceEntries], written: Written, now: datetime, *, applied: bool
) -> Audit:
    """Build the report of an import.

    Args:
        hauls: The entries that were read from each source.
        written: What became of those entries, and of earlier ones from their files.
        now: The time against which the age of status claims is measured.
        applied: False for a preview.
    """
    outcomes = written.outcomes
    pairs = list(zip((entry for haul in hauls for entry in haul.entries), outcomes, strict=True))

    def with_status(status: Status) -> tuple[ImportFinding, ...]:
        return tuple(_finding(e, outcome) for e, outcome in pairs if outcome.status is status)

    return Audit(
        applied=applied,
        sources=tuple(map(summarise, hauls)),
        entries=len(pairs),
        stored=sum(outcome.status is Status.ACTIVE for outcome in outcomes),
        duplicates=sum(outcome.status is Status.DUPLICATE for outcome in outcomes),
        confirmed=len({outcome.id for outcome in outcomes if Reason.VOUCHED in outcome.reasons}),
        reworded=written.reworded,
        retired=tuple(map(_retirement, written.retired)),
        undated=sum(haul.undated for haul in hauls),
        directives_held=with_status(Status.QUARANTINED),
        conflicts_held=with_status(Status.REVIEW),
        refused=with_status(Status.REJECTED),
        secrets_stopped=tuple(_finding(e, outcome) for e, outcome in pairs if outcome.secrets),
        old_status_claims=tuple(_finding(e, o) for e, o in pairs if _is_old_claim(e, o, now)),
        skipped=tuple(remark for haul in hauls for remark in haul.skipped),
        warnings=(*written.warnings, *(remark for haul in hauls for remark in haul.warnings)),
        next=_next_commands(written) if applied else (),
    )


def _finding(entry: ImportEntry, outcome: Outcome) -> ImportFinding:
    stored = outcome.status is Status.ACTIVE or outcome.status.held
    return ImportFinding(
        file=entry.origin,
        place=entry.place,
        id=outcome.id,
        at=entry.at,
        text=(outcome.text or entry.text) if stored else None,
        reasons=outcome.reasons,
        secrets=outcome.secrets,
    )


def _retirement(record: Record) -> ImportFinding:
    return ImportFinding(
        file=record.origin or "",
        place=record.provenance.get("source_ref", ""),
        id=record.id,
        at=record.at,
        text=record.text,
        reasons=(Reason.SUPERSEDED,),
        secrets=(),
    )


def _is_old_claim(entry: ImportEntry, outcome: Outcome, now: datetime) -> bool:
    """Return whether a stored entry has expired, or is a status claim too old to rely on."""
    if outcome.status is not Status.ACTIVE:
        return False
    if outcome.expires_at:
        return has_expired(outcome, now)
    return is_old_status_claim(entry.text, entry.at or now, now)


def _next_commands(written: Written) -> tuple[str, ...]:
    """Return the commands to suggest to the owner after the import."""
    outcomes = written.outcomes
    new = (Status.ACTIVE, Status.DUPLICATE) if written.reworded else (Status.ACTIVE,)
    commands = {
        "onrecord review": any(outcome.status.held for outcome in outcomes),
        f"onrecord confirm --agent {IMPORT_AGENT}": any(
            outcome.status in new and outcome.trust is Trust.REPORTED for outcome in outcomes
        ),
    }
    return tuple(command for command, due in commands.items() if due) or ("onrecord list",)
