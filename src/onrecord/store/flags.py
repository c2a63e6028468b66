"""Small facts kept as files, which a hook can read or change with no database and no lock."""

import os
import time
from contextlib import suppress

from onrecord.files.atomic import atomic_write
from onrecord.files.folders import make_folder, sync_folder
from onrecord.files.os_failures import file_errors
from onrecord.files.permissions import FILE_MODE
from onrecord.files.reads import read_file
from onrecord.model.digests import name_for

MARKS_FOLDER = "marks"


class FlagFiles:
    """One kind of mark. Names are digests, and so safe as file names."""

    def __init__(self, vault_folder: str, kind: str) -> None:
        self._vault_folder = vault_folder
        self._folder = os.path.join(vault_folder, MARKS_FOLDER, kind)
        self._sync_failed = False

    def put(self, name: str, text: str | bytes = "", *, durable: bool = False) -> None:
        """Whole or not at all."""
        path = self._path(name)
        temporary = self._path(f".{os.urandom(8).hex()}")
        data = text.encode() if isinstance(text, str) else text
        with file_errors(path):
            # A mark must not bring a vault's folder into being.
            if os.path.isdir(self._vault_folder):
                make_folder(self._folder)
            atomic_write(path, data, temporary=temporary, durable=durable)
        if durable:
            self.sync()

    def append(self, name: str, text: str) -> None:
        """Add a short text to a mark. What several processes add at once is all kept."""
        path = self._path(name)
        with file_errors(path):
            if os.path.isdir(self._vault_folder):
                make_folder(self._folder)
            descriptor = os.open(path, os.O_CREAT | os.O_APPEND | os.O_WRONLY, FILE_MODE)
            with open(descriptor, "wb") as file:
                file.write(text.encode())

    def sync(self) -> None:
        """Which marks there are now will survive a power cut."""
        self._sync_failed = True
        with file_errors(self._folder), suppress(FileNotFoundError):
            sync_folder(self._folder)
        self._sync_failed = False

    def get(self, name: str) -> str | None:
        with file_errors(self._folder):
            data = read_file(self._path(name))
        return None if data is None else data.decode(errors="replace")

    @property
    def exists(self) -> bool:
        """Whether any mark of this kind has ever been put."""
        return os.path.isdir(self._folder)

    def has(self, name: str) -> bool:
        return os.path.exists(self._path(name))

    def age(self, name: str) -> float:
        """In seconds, and infinite if there is no such mark."""
        modified = self.modified(name)
        return float("inf") if modified is None else time.time() - modified

    def modified(self, name: str) -> float | None:
        """Return when the mark was put, or None if there is no such mark."""
        try:
            return os.path.getmtime(self._path(name))
        except OSError:
            return None

    def drop(self, name: str, *, durable: bool = False) -> bool:
        """Of several processes that drop one mark, exactly one gets True."""
        with file_errors(self._folder):
            try:
                os.unlink(self._path(name))
            except FileNotFoundError:
                dropped = False
            else:
                dropped = True
        if durable and (dropped or self._sync_failed):
            self.sync()
        return dropped

    def names(self) -> list[str]:
        return [name for name in self._listing() if not name.startswith(".")]

    def unfinished(self) -> list[str]:
        """What is being put now, or was when a process died."""
        return [name for name in self._listing() if name.startswith(".")]

    def expire(self, seconds: float) -> None:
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
    """A session is unexposed only while it has a mark.

    So exposing one needs no lock and no free space, and whatever is lost or unknown is exposed.
    """

    def __init__(self, vault_folder: str) -> None:
        self._unexposed = FlagFiles(vault_folder, "unexposed")

    def begin(self, principal: str, session: str) -> None:
        self._unexposed.put(name_for(principal, session))

    def expose(self, principal: str, session: str) -> None:
        self._unexposed.drop(name_for(principal, session), durable=True)

    def expire(self, seconds: float) -> None:
        """For a folder with no database, which would otherwise say when a session is over."""
        self._unexposed.expire(seconds)

    def is_exposed(self, principal: str, session: str) -> bool:
        return not self._unexposed.has(name_for(principal, session))
