"""Imports a bundle or share, and reports what became of its records."""

import os
import stat
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from onrecord.files.os_failures import input_file_errors
from onrecord.ledger.verified_records import resolve
from onrecord.model import inputs
from onrecord.model.errors import InputError
from onrecord.model.packs import named_pack
from onrecord.model.portable import Arrival
from onrecord.model.value import Value
from onrecord.model.vocabulary import Reason, Status
from onrecord.store.spool import Spool
from onrecord.uamp.bundle_reader import CheckedFile, RecordPosition
from onrecord.uamp.intake import IntakeResult
from onrecord.uamp.staged_import import BundleImportTerms, import_arrivals
from onrecord.uamp.translation import name_of
from onrecord.vault.handles import owner_parts
from onrecord.vault.integrity import trusted_keys
from onrecord.vault.owner import Owner
from onrecord.vault.writes.names import refuse_credential

_MOST_FINDINGS = 1_000
_UNREMARKABLE = {Reason.UNSIGNED, Reason.COPIED_DATA}


class BundleFinding(Value):
    """A record that was held, refused or changed."""

    place: str
    memory_id: str  # the record's UAMP id in the file
    id: str | None
    status: Status
    reasons: tuple[Reason, ...]
    secrets: tuple[str, ...]


class Imported(Value):
    """The result of an import or a dry run: counts by outcome, and the notable records."""

    state: str  # "imported", or "checked" after a dry run
    bundle: str
    admission: str  # "verified" if every record is signed, or else what the unsigned ones got
    records_seen: int
    records_added: int = 0
    in_use: int = 0  # this and the next three add up to the records seen
    held: int = 0
    duplicates: int = 0
    refused: int = 0
    unsigned_held: int = 0
    secrets_removed: int = 0
    rewritten: int = 0  # records with a new id because a secret or a relation was removed
    in_other_pack: int = 0  # records that already exist, and stay outside the requested pack
    findings: tuple[BundleFinding, ...] = ()
    findings_omitted: int = 0


def import_bundle(
    owner: Owner,
    path: str,
    *,
    accept_unsigned: bool = False,
    pack: str | None = None,
    preview: bool = False,
) -> Imported:
    """Check a whole bundle or share, and then import all of it or nothing.

    Args:
        accept_unsigned: Do not quarantine records just because they are unsigned.
        pack: Put new records in this pack, whichever pack they came from.
        preview: Only check the file.
    """
    context, author = owner_parts(owner)
    if pack := named_pack(inputs.pack(pack), author.projects):
        refuse_credential(pack, "pack")
    with _opened(path) as file, Spool[RecordPosition]() as places:
        trusted = trusted_keys.verification_keys(context, author.principal)
        checked = CheckedFile(file, path, places, trusted)
        with context.store.reading(author.principal) as reader:
            checked.check_relations(lambda name: resolve(reader, name) is not None)
        unsigned = "accepted_unsigned" if accept_unsigned else "quarantined"
        admission = "verified" if 0 < checked.signed == checked.layout.records else unsigned
        result = Imported(
            state="checked", bundle=path, admission=admission, records_seen=checked.layout.records
        )
        if preview:
            return result
        terms = BundleImportTerms(
            keys=trusted, accept_unsigned=accept_unsigned, pack=pack, name_of=name_of
        )
        tally = _Tally(pack)
        import_arrivals(context, author, checked.arrivals(), terms, tally.add)
    return result.replace(state="imported", findings=tuple(tally.findings), **tally.counts)


class _Tally:
    """Accumulates the counts and findings of an import."""

    def __init__(self, pack: str | None) -> None:
        self._pack = pack
        self.counts: Counter[str] = Counter(records_seen=0)
        self.findings: list[BundleFinding] = []

    def add(self, arrival: Arrival, intake_result: IntakeResult) -> None:
        """Count one record's outcome, and list it as a finding if it is notable."""
        others = {Status.DUPLICATE: "duplicates", Status.REJECTED: "refused"}
        self.counts.update(
            {
                others.get(
                    intake_result.status, "held" if intake_result.status.held else "in_use"
                ): 1
            },
            records_seen=1,
            records_added=intake_result.new,
            unsigned_held=Reason.UNSIGNED in intake_result.reasons,
            secrets_removed=bool(intake_result.secrets),
            rewritten=intake_result.renamed,
            in_other_pack=self._pack is not None and intake_result.pack not in (None, self._pack),
        )
        stopped = (
            intake_result.status is not Status.ACTIVE and set(intake_result.reasons) - _UNREMARKABLE
        )
        if not (stopped or intake_result.secrets):
            return
        if len(self.findings) == _MOST_FINDINGS:
            self.counts["findings_omitted"] += 1
            return
        verdict = {
            name: getattr(intake_result, name) for name in ("id", "status", "reasons", "secrets")
        }
        self.findings.append(
            BundleFinding(place=arrival.place, memory_id=arrival.alias.name, **verdict)
        )


@contextmanager
def _opened(path: str) -> Iterator[BinaryIO]:
    """Open a regular file for reading, refusing links and special files.

    An import opens its file only once, so the file that is checked is the file that is read.
    """
    if os.path.islink(path):
        raise InputError(
            "symbolic_link",
            f"{path} is a symbolic link, which could be pointed elsewhere. Give the real file.",
        )
    guards = getattr(os, "O_NOFOLLOW", 0) | getattr(os, "O_NONBLOCK", 0)
    with (
        input_file_errors(Path(path)),
        open(path, "rb", opener=lambda name, how: os.open(name, how | guards)) as file,
    ):
        if not stat.S_ISREG(os.fstat(file.fileno()).st_mode):
            raise InputError("unreadable", f"{path} is not a plain file. Save it as one.")
        yield file
