"""Flag files: small facts that a hook can read or change with no database and no lock."""

import os
import time
from contextlib import suppress

from onrecord.files import sharing
from onrecord.files.atomic import atomic_write
from onrecord.files.folders import make_folder, sync_folder
from onrecord.files.os_failures import file_errors
from onrecord.files.permissions import FILE_MODE
from onrecord.files.reads import read_file
from onrecord.model.digests import digest_of

MARKS_FOLDER = "marks"


class FlagFiles:
    """A folder of flag files of one kind. Their names are digests, and so safe as file names."""

    def __init__(self, vault_folder: str, kind: str) -> None:
        self._vault_folder = vault_folder
        self._folder = os.path.join(vault_folder, MARKS_FOLDER, kind)
        self._sync_failed = False

    def put(self, name: str, text: str | bytes = "", *, durable: bool = False) -> None:
        """Write a flag file atomically. With `durable`, it survives a power cut."""
        path = self._path(name)
        temporary = self._path(f".{os.urandom(8).hex()}")
        data = text.encode() if isinstance(text, str) else text
        with file_errors(path):
            make_folder(self._folder, inside=self._vault_folder)
            atomic_write(path, data, temporary=temporary, durable=durable)
        if durable:
            self.sync()

    def append(self, name: str, text: str) -> None:
        """Append a short text to a flag file. Concurrent appends are all kept."""
        path = self._path(name)
        with file_errors(path):
            make_folder(self._folder, inside=self._vault_folder)
            descriptor = os.open(path, os.O_CREAT | os.O_APPEND | os.O_WRONLY, FILE_MODE)
            with open(descriptor, "wb") as file:
                # Only a full disk leaves a rest, and writing that raises the error.
                data = text.encode()
                file.write(data[sharing.append(descriptor, data) :])

    def sync(self) -> None:
        """Make the current set of flag files survive a power cut."""
        self._sync_failed = True
        with file_errors(self._folder), suppress(FileNotFoundError):
            sync_folder(self._folder)
        self._sync_failed = False

    def get(self, name: str) -> str | None:
        """Return a flag file's text, or None if it does not exist."""
        with file_errors(self._folder):
            data = read_file(self._path(name))
        return None if data is None else data.decode(errors="replace")

    @property
    def exists(self) -> bool:
        """Whether any flag file of this kind has ever been written."""
        return os.path.isdir(self._folder)

    def has(self, name: str) -> bool:
        """Return whether a flag file exists."""
        return os.path.exists(self._path(name))

    def age(self, name: str) -> float:
        """Return the seconds since a flag file was written, or infinity if it is missing."""
        modified = self.modified(name)
        return float("inf") if modified is None else time.time() - modified

    def modified(self, name: str) -> float | None:
        """Return when a flag file was written, or None if it does not exist."""
        try:
            return os.path.getmtime(self._path(name))
        except OSError:
            return None

    def drop(self, name: str, *, durable: bool = False) -> bool:
        """Delete a flag file, and return whether it existed.

        If several processes drop the same file, exactly one gets True.
        """
        with file_errors(self._folder):
            try:
                sharing.when_free(lambda: os.unlink(self._path(name)))
            except FileNotFoundError:
                dropped = False
            else:
                dropped = True
        if durable and (dropped or self._sync_failed):
            self.sync()
        return dropped

    def names(self) -> list[str]:
        """Return the names of the completely written flag files."""
        return [name for name in self._listing() if not name.startswith(".")]

    def unfinished(self) -> list[str]:
        """Return the names of temporary files: writes in progress, or left by a crash."""
        return [name for name in self._listing() if name.startswith(".")]

    def expire(self, seconds: float) -> None:
        """Delete the files that are older than `seconds`, including temporary ones."""
        for name in self._listing():
            if self.age(name) > seconds:
                self.drop(name)

    def _listing(self) -> list[str]:
        with file_errors(self._folder), suppress(FileNotFoundError):
            return os.listdir(self._folder)
        return []

    def _path(self, name: str) -> str:
        return os.path.join(self._folder, name)


class Exposure:
    """Tracks which sessions are exposed. A session is unexposed only while it has a flag file.

    So exposing one needs no lock and no free space, and a lost or unknown session is exposed.
    """

    def __init__(self, vault_folder: str) -> None:
        self._unexposed = FlagFiles(vault_folder, "unexposed")

    def begin(self, principal: str, session: str) -> None:
        """Record a new session as unexposed."""
        self._unexposed.put(digest_of(principal, session))

    def expose(self, principal: str, session: str) -> None:
        """Mark a session as exposed, durably."""
        self._unexposed.drop(digest_of(principal, session), durable=True)

    def expire(self, seconds: float) -> None:
        """Delete the flag files older than `seconds`, which exposes their sessions.

        This is for a folder with no database to say when a session is over.
        """
        self._unexposed.expire(seconds)

    def is_exposed(self, principal: str, session: str) -> bool:
        """Return whether a session is exposed or unknown."""
        return not self._unexposed.has(digest_of(principal, session))
