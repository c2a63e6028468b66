"""Groups logs by project, and tracks which of them an import has read to their end."""

import os
from collections.abc import Iterable

from onrecord.files.real_paths import real_path
from onrecord.model.digests import digest_of
from onrecord.model.value import Value
from onrecord.store.flags import FlagFiles
from onrecord.transcripts.logs import Log
from onrecord.vault.handles import owner_parts
from onrecord.vault.owner import Owner
from onrecord.vault.workspace.off_switch import OffSwitch
from onrecord.vault.workspace.project_register import ProjectRegister
from onrecord.vault.workspace.projects import pack_of_missing, repository_root


class Project(Value):
    """The sessions that were held in one repository or folder."""

    folder: str | None  # None if the logs do not say
    packs: tuple[str, ...]
    off: bool  # onrecord is switched off there
    logs: tuple[Log, ...]
    new: tuple[Log, ...]  # those that no import has read as they are now


class Bookmarks:
    """Remembers the size and modification time at which each log was imported.

    Bookmarks only save time. It is the ledger that keeps a turn from being stored twice.
    """

    def __init__(self, vault_folder: str, principal: str) -> None:
        self._flags, self._principal = FlagFiles(vault_folder, "imported"), principal

    def has(self, log: Log) -> bool:
        """Return whether the log has been imported and has not changed since."""
        return self._flags.get(self._name(log)) == _state(log)

    def put(self, log: Log) -> None:
        """Record that the log has been imported as it is now."""
        self._flags.put(self._name(log), _state(log))

    def _name(self, log: Log) -> str:
        return digest_of(self._principal, os.path.realpath(log.path))


def by_project(owner: Owner, logs: Iterable[Log]) -> list[Project]:
    """Return the projects of the user's own sessions, the one with the most first."""
    context, author = owner_parts(owner)
    bookmarks = Bookmarks(context.folder, author.principal)
    groups: dict[str | None, list[Log]] = {}
    for log in logs:
        if not log.header.by_agent:
            groups.setdefault(project_folder_of(log.header.folder), []).append(log)
    projects = (
        Project(
            folder=folder,
            packs=_packs(ProjectRegister(context.folder), folder),
            off=OffSwitch(context.folder).off_at([folder]) is not None,
            logs=tuple(held),
            new=tuple(log for log in held if not bookmarks.has(log)),
        )
        for folder, held in groups.items()
    )
    return sorted(projects, key=lambda project: -len(project.logs))


def project_folder_of(folder: str | None) -> str | None:
    """Return the repository that a folder is in, or else the folder."""
    return folder and (repository_root(folder) or real_path(folder))


def _packs(register: ProjectRegister, folder: str | None) -> tuple[str, ...]:
    """Return a project folder's packs.

    A folder that is gone still gets a pack, or its records would be shown in every other project.
    """
    return (
        register.joined_with(pack_of_missing(folder))
        if folder and not os.path.isdir(folder)
        else register.packs(folder)
    )


def _state(log: Log) -> str:
    return f"{log.size} {log.modified}"
