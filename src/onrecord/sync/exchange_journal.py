"""Stores this device's state for each exchange: names, numbers and hashes, never record text.

The real cursor for each chain is its head in the ledger, which moves in the transaction that stores
the events. So a journal that is lost, or older than the ledger, costs only some rereading.
"""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from typing import Annotated, Any, TypedDict

from onrecord.files.atomic import atomic_write, replace_file
from onrecord.files.folders import FOLDER_MODE
from onrecord.files.litter import names_in
from onrecord.files.locks import exclusive_lock
from onrecord.files.os_failures import file_errors
from onrecord.files.reads import read_file
from onrecord.model.canonical import MALFORMED, timestamp
from onrecord.model.digests import digest_of
from onrecord.model.errors import StoreError
from onrecord.model.shapes import fits
from onrecord.vault.auto_sync import SYNC_FOLDER
from onrecord.vault.context import Context

FORMAT = "onrecord-sync-journal/1"
DEFAULT_BUDGET_MB = 16

_WAIT_SECONDS = 30.0
_ANCHOR = ".anchor"
_LOCK = "lock"
# The longest that may pass between writing a journal and giving it its name.
_SAVE_SECONDS = 10


def _are_paths(*texts: str) -> bool:
    return all(b"\0" not in os.fsencode(text) for text in texts)


_Time = Annotated[str, lambda text: datetime.fromisoformat(text).tzinfo]
_Pair = Annotated[list[str], lambda items: len(items) == 2]
_PairIfAny = Annotated[list[str], lambda items: len(items) in (0, 2)]
_HEAD = {"version": int, "gist": str, "uploaded": bool, "stamp": str, "issued_at": _Time}


class Published(TypedDict):
    """The journal's entry for a batch file that this device wrote."""

    replica: str
    first: int
    last: int
    digest: str  # of the file
    stamp: str
    audience: str  # a digest of who can read it, and of who was revoked
    withheld: dict[str, str]  # why the outbound check withheld each record
    forgotten: bool  # it holds the text of a record that has been forgotten since
    uploaded: bool
    full: bool
    spare: bool  # a merged batch has all of its events, so the next batch may take its name


class FileOutcome(TypedDict):
    """The journal's entry for a file that was accepted or refused.

    The file is not read again while it, the keys and the ledger stay as they are.
    """

    stamp: str
    refusal: str  # empty if it was taken in
    replica: str
    last: int


class Peer(TypedDict):
    """What another device's last accepted head said."""

    version: int
    issued_at: _Time
    lengths: dict[str, int]


class Journal(TypedDict):
    """The settings and sync state of one exchange, as they are stored in JSON."""

    format: str
    place: Annotated[str, _are_paths]
    encrypted: bool
    automatic: bool
    rclone: dict[str, str]
    budget_mb: int
    replica: str  # whose journal it is: a copied folder may have got a new key
    last_run: _Time | None
    failure: _PairIfAny  # the code and message that ended the last run, if any did
    head: Annotated[dict[str, Any], lambda last: not last or fits(last, _HEAD)]  # as last published
    keys: str  # a digest of the keys under which the receipts were made
    forgotten: int  # how many records were forgotten when the batches were last checked for them
    published: Annotated[dict[str, Published], lambda names: _are_paths(*names)]
    receipts: Annotated[dict[str, FileOutcome], lambda names: _are_paths(*names)]
    peers: dict[str, Peer]
    forks: dict[str, list[str]]  # by replica, the signed checkpoints that disagree
    problems: list[_Pair]  # the last run's, as code and subject
    contested: list[str]  # records that two devices have each replaced
    outlived: list[str]  # revisions that arrived after what they revise was forgotten here
    anchor: str | None  # the stamp of the file that was saved with it, which no copy has
    put_back: _Time | None  # when it was last found to be a copy
    tombstones: dict[str, str]  # by file, its stamp when it was read or written


def blank(place: str, replica: str) -> Journal:
    """Return a new journal with the default settings."""
    return Journal(
        format=FORMAT,
        place=place,
        encrypted=True,
        automatic=False,
        rclone={},
        budget_mb=DEFAULT_BUDGET_MB,
        replica=replica,
        last_run=None,
        failure=[],
        head={},
        keys="",
        forgotten=0,
        published={},
        receipts={},
        peers={},
        forks={},
        problems=[],
        contested=[],
        outlived=[],
        anchor=None,
        put_back=None,
        tombstones={},
    )


class Journals:
    """The journal files of one principal, in the vault's folder."""

    def __init__(self, context: Context, principal: str) -> None:
        self._context = context
        self.folder = os.path.join(context.folder, SYNC_FOLDER, digest_of(principal))

    def all(self) -> list[Journal]:
        """Return every journal, sorted by place."""
        return sorted(filter(None, map(self._read, self._paths())), key=lambda each: each["place"])

    def exist(self) -> bool:
        """Return whether there is any journal."""
        return bool(self._paths())

    def at(self, place: str) -> Journal | None:
        """Return the journal for a place, or None."""
        return self._read(self.path(place))

    def path(self, place: str) -> str:
        """Return the path of the journal file for a place."""
        return os.path.join(self.folder, f"{digest_of(place)}.json")

    def mirror(self, place: str) -> str:
        """Return the private folder that mirrors an rclone remote."""
        return os.path.join(self.folder, digest_of(place))

    def local_folder(self, journal: Journal) -> str:
        """Return the folder that a run works in: the remote's mirror, or the place itself."""
        return self.mirror(journal["place"]) if journal["rclone"] else journal["place"]

    def save(self, journal: Journal) -> None:
        """Write a journal atomically, with a new anchor. The caller must hold the sync lock."""
        self._context.store.follow()  # raises if the vault that the journal is for has gone
        self.note_if_put_back(journal)
        path = self.path(journal["place"])
        with file_errors(path):
            anchor = path + _ANCHOR
            atomic_write(
                anchor, os.urandom(8).hex().encode(), temporary=f"{anchor}.new", durable=False
            )
            journal["anchor"] = self._anchor(journal)
            replace_file(path, json.dumps(journal))

    def note_if_put_back(self, journal: Journal) -> None:
        """Note the time if this is not the journal that was last saved here, but a copy.

        No program can give a file the inode and change time of another. The caller must hold the
        sync lock.
        """
        saved, anchor = journal["anchor"], self._anchor(journal)
        if self._has_times_of_a_copy(journal) if saved is None else saved != anchor:
            journal["anchor"] = anchor
            # A fork that was seen before the copy was made is not explained by it.
            if journal["replica"] not in journal["forks"]:
                journal["put_back"] = timestamp(self._context.now())

    def delete(self, journal: Journal) -> None:
        """Delete a journal."""
        path = self.path(journal["place"])
        with file_errors(path):
            os.unlink(path)
            with suppress(FileNotFoundError):
                os.unlink(path + _ANCHOR)

    @contextmanager
    def alone(self) -> Iterator[None]:
        """Hold the principal's sync lock, or raise `StoreError` if another run keeps it.

        No save or recall ever takes this lock. The work fails if the vault is replaced meanwhile.
        """
        with self._context.store.pinned():
            with file_errors(self.folder):
                os.makedirs(os.path.dirname(self.folder), FOLDER_MODE, exist_ok=True)
                os.makedirs(self.folder, FOLDER_MODE, exist_ok=True)
            with exclusive_lock(os.path.join(self.folder, _LOCK), _WAIT_SECONDS) as alone:
                if not alone:
                    raise StoreError(
                        "busy", "Another sync is running. Try again when it has ended."
                    )
                yield

    def _anchor(self, journal: Journal) -> str:
        try:
            status = os.stat(self.path(journal["place"]) + _ANCHOR)
        except OSError:
            return ""
        return f"{status.st_ino}:{status.st_ctime_ns}"

    def _has_times_of_a_copy(self, journal: Journal) -> bool:
        """Return whether the files' times show that a journal without an anchor is a copy.

        The lock file is made before the first run and never changed, so a later one was copied. A
        restore in place skips that file, but gives the journal its old modification time.
        """
        try:
            saved = os.stat(self.path(journal["place"]))
            lock = os.stat(os.path.join(self.folder, _LOCK))
        except OSError:
            return False
        ran = journal["last_run"]
        used = datetime.fromisoformat(ran).timestamp() if ran else saved.st_mtime
        return lock.st_ctime > used or saved.st_ctime > saved.st_mtime + _SAVE_SECONDS

    def _paths(self) -> list[str]:
        with file_errors(self.folder):
            names = names_in(self.folder) if os.path.isdir(self.folder) else []
        return [os.path.join(self.folder, name) for name in names if name.endswith(".json")]

    def _read(self, path: str) -> Journal | None:
        """Load and validate a journal, dropping what it published if the vault's key is new."""
        with file_errors(path):
            if (data := read_file(path)) is None:
                return None
        try:
            # A journal of release 0.1.0 lacks these.
            later: Any = {"anchor": None, "put_back": None, "tombstones": {}}
            journal: Journal = later | json.loads(data)
            fresh = blank(journal["place"], self._context.key.replica)
            if journal["format"] != FORMAT or not fits(journal, Journal):
                raise ValueError("not a journal")
        except MALFORMED:
            raise StoreError(
                "damaged", f"{path} is damaged. Delete it, and run `onrecord sync add` again."
            ) from None
        if journal["replica"] != fresh["replica"]:
            journal.update({"replica": fresh["replica"], "published": {}, "head": {}, "keys": ""})
        return journal
