"""Runs an import of past sessions, and reports what it did."""

import os
import shutil
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime

from onrecord.files.folders import make_folder
from onrecord.files.os_failures import file_errors
from onrecord.importers.sources import Remark
from onrecord.ledger.verified_records import load
from onrecord.model import inputs
from onrecord.model.errors import StoreError
from onrecord.model.queries import Selection
from onrecord.model.records import agent_actor
from onrecord.model.results import Record
from onrecord.model.sessions import Author
from onrecord.model.value import Value
from onrecord.model.vocabulary import Basis, Kind, Source, Status, Trust
from onrecord.store.interface import BATCH_RECORDS
from onrecord.transcripts.log_projects import Bookmarks, Project
from onrecord.transcripts.logs import Log, read_steps
from onrecord.transcripts.replay import SessionReplay, first_event
from onrecord.transcripts.replay_site import PastSite
from onrecord.transcripts.turn_archive import ImportRun, SessionWriter
from onrecord.vault.context import Context
from onrecord.vault.handles import owner_parts
from onrecord.vault.owner import Owner
from onrecord.vault.settings import write_settings

_SCRATCH = "replay"
_COUNTS = ("sessions", "entries", "rules", "duplicates", "held", "refused", "damaged_lines")


class ProjectSummary(Value):
    """One project in an import's report, with how many sessions it has and how many are new."""

    folder: str | None
    pack: str | None
    off: bool
    sessions: int
    new: int


class PastAudit(Value):
    """The report of an import of sessions. `--json` prints it field for field."""

    applied: bool
    projects: tuple[ProjectSummary, ...]
    sessions: int  # those that were read
    stored: int  # the entries and the rules
    entries: int
    rules: int
    duplicates: int
    held: int
    refused: int
    damaged_lines: int
    skipped: tuple[Remark, ...]


def import_sessions(
    owner: Owner,
    projects: Sequence[Project],
    *,
    pack: str | None = None,
    preview: bool = False,
    advance: Callable[[int], None] = lambda _: None,
) -> PastAudit:
    """Store what capture would have stored from the projects' new logs, and return a report.

    Each turn is committed by itself, so an interrupted import goes on from where it was.

    Args:
        pack: The pack for all records, in place of the one that each would get.
        preview: Count what would be stored, without storing it.
        advance: Called with the number of bytes after each read.

    Raises:
        StoreError: If another import of sessions is running.
    """
    context, author = owner_parts(owner)
    archive = ImportRun(context, author.principal, inputs.pack(pack), preview)
    # In the order in which they happened, since a session reads what an earlier one wrote.
    work = [(log, project) for project in projects if not project.off for log in project.new]
    work.sort(key=lambda pair: pair[0].header.started)
    with _scratch_folder(context) as scratch:
        player = _LogPlayer(archive, author.principal, scratch, advance)
        for log, project in work:
            player.play(log, project)
    counts = {name: archive.counts[name] for name in _COUNTS}
    return PastAudit(
        applied=not preview,
        projects=tuple(map(_summary, projects)),
        stored=counts["entries"] + counts["rules"],
        skipped=tuple(player.skipped),
        **counts,
    )


def unconfirmed_rules(owner: Owner) -> list[Record]:
    """Return the rules from logs that are in use and that the owner has not confirmed."""
    context, author = owner_parts(owner)
    notes = Selection(
        statuses=(Status.ACTIVE,), trusts=(Trust.REPORTED,), without_kind=Kind.EPISODE
    )
    rules: list[Record] = []
    with context.store.reading(author.principal) as reader:
        ids = reader.find(notes)
        for start in range(0, len(ids), BATCH_RECORDS):
            records = load(reader, ids[start : start + BATCH_RECORDS]).values()
            rules += (r for r in records if r.basis is Basis.IMPORTED and r.source is Source.USER)
    return sorted(rules, key=lambda rule: rule.at)


class _LogPlayer:
    """Replays the logs of one import in turn, and collects those that it had to skip."""

    def __init__(
        self, archive: ImportRun, principal: str, scratch: str, advance: Callable[[int], None]
    ) -> None:
        self._archive, self._principal, self._scratch = archive, principal, scratch
        self._advance = advance
        self._bookmarks = Bookmarks(archive.context.folder, principal)
        self._launches: list[tuple[datetime, datetime]] = []
        self.skipped: list[Remark] = []

    def play(self, log: Log, project: Project) -> None:
        """Replay and bookmark one log, unless onrecord was off in it or it cannot be read."""
        archive, principal = self._archive, self._principal
        site = PastSite(archive.context, self._scratch, principal, log.host, first_event(log))
        if site.switch.was_off(site.session):
            self.skipped.append(Remark(file=log.path, message="onrecord was off in this session."))
            return
        author = Author(
            principal=principal,
            actor=agent_actor(log.host),
            session=site.session,
            projects=project.packs,
            roots=site.ticket.roots,
        )
        by_agent = any(start <= log.header.started <= end for start, end in self._launches)
        replay = SessionReplay(site, SessionWriter(archive, author), by_agent=by_agent)
        try:
            replay.play(read_steps(log.path, log.host, self._advance))
        except OSError as error:
            self.skipped.append(Remark(file=log.path, message=f"{error.strerror}"))
            return
        self._launches += replay.launches
        archive.counts.update(sessions=1, damaged_lines=replay.damaged)
        if not archive.preview:
            self._bookmarks.put(log)


@contextmanager
def _scratch_folder(context: Context) -> Iterator[str]:
    """Lock the import, and yield a scratch folder for the hooks' checksums and flag files.

    Anything that a crash left there is removed first.
    """
    folder = os.path.join(context.folder, _SCRATCH)
    with context.exclusive_lock(_SCRATCH, 0) as alone:
        if not alone:
            raise StoreError("busy", "Another import of sessions is running. Wait until it ends.")
        try:
            shutil.rmtree(folder, ignore_errors=True)
            with file_errors(folder):
                make_folder(folder)
            # The owner has asked for these turns, whether or not the hooks may capture new ones.
            write_settings(folder, "capture = true\n")
            yield folder
        finally:
            shutil.rmtree(folder, ignore_errors=True)


def _summary(project: Project) -> ProjectSummary:
    return ProjectSummary(
        folder=project.folder,
        pack=next(iter(project.packs), None),
        off=project.off,
        sessions=len(project.logs),
        new=len(project.new),
    )
