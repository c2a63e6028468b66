"""Tracks where onrecord is off: in a project or folder of this device, or for one session."""

import os
from collections.abc import Iterable, Iterator

from onrecord.files.real_paths import real_path
from onrecord.model.digests import digest_of
from onrecord.model.errors import InputError
from onrecord.store.flags import FlagFiles
from onrecord.vault.workspace.project_register import ProjectRegister
from onrecord.vault.workspace.projects import repository_root

OFF_VARIABLE = "ONRECORD_OFF"


def is_session_off() -> bool:
    """Return whether this process was started with the variable that switches onrecord off."""
    return os.environ.get(OFF_VARIABLE, "").strip().lower() not in ("", "0", "false", "no")


def off_refusal() -> InputError:
    """Return the answer to an agent's call where onrecord is off."""
    return InputError("switched_off", "The user has switched memory off here. Go on without it.")


class OffSwitch:
    """The places where a vault is off. A project's clones, worktrees and subfolders go with it."""

    def __init__(self, vault_folder: str) -> None:
        self._flags = FlagFiles(vault_folder, "off")
        self._register = ProjectRegister(vault_folder)
        self._sessions = FlagFiles(vault_folder, "off-sessions")

    def turn_off(self, folder: str) -> str:
        """Switch off the project that a folder is in, or else the folder. Return which it was."""
        top = _top(folder)
        for name in (top, *self._register.packs(top)):
            self._flags.put(digest_of(name), top, durable=True)
        return top

    def turn_on(self, folder: str) -> str:
        """Undo `turn_off`, also if that was done in another clone. Return the project or folder."""
        top = _top(folder)
        places = {top, *(self._flags.get(digest_of(pack)) for pack in self._register.packs(top))}
        for name in self._flags.names():
            if self._flags.get(name) in places:
                self._flags.drop(name, durable=True)
        return top

    def off_at(self, folders: Iterable[str | None]) -> str | None:
        """Return the place that was switched off, if any of these folders belongs to one."""
        if not self._flags.exists:
            return None
        names = (name for folder in filter(None, folders) for name in self._names_of(folder))
        return next(filter(None, (self._flags.get(digest_of(name)) for name in names)), None)

    def note_session(self, session: str) -> None:
        """Record that onrecord was off in a session, so that no import reads its log."""
        if not self._sessions.has(session):
            self._sessions.put(session)

    def was_off(self, session: str) -> bool:
        """Return whether `note_session` was called for a session."""
        return self._sessions.has(session)

    def places(self) -> list[str]:
        """Return all the places that are switched off."""
        return sorted(set(filter(None, map(self._flags.get, self._flags.names()))))

    def _names_of(self, folder: str) -> Iterator[str]:
        """Yield the names under which a folder can be off: its packs, path and ancestors."""
        yield from self._register.packs(folder)
        yield (path := real_path(folder))
        while path != os.path.dirname(path):
            yield (path := os.path.dirname(path))


def _top(folder: str) -> str:
    return repository_root(folder) or real_path(folder)
