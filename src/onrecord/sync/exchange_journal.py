"""What this device remembers of one exchange: names, numbers and hashes, and never any text.

The true cursor for each chain is its head in the ledger, which moves in the transaction that
takes the events in. So a journal that is lost, or older than the ledger, costs only some rereading.
"""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from typing import Annotated, Any, TypedDict

from onrecord.files.atomic import replace_file
from onrecord.files.folders import FOLDER_MODE
from onrecord.files.locks import exclusive_lock
from onrecord.files.os_failures import file_errors
from onrecord.files.reads import read_file
from onrecord.model.canonical import MALFORMED
from onrecord.model.digests import name_for
from onrecord.model.errors import StoreError
from onrecord.model.shapes import fits
from onrecord.vault.auto_sync import SYNC_FOLDER
from onrecord.vault.context import Context

FORMAT = "onrecord-sync-journal/1"
DEFAULT_BUDGET_MB = 16

_WAIT_SECONDS = 30.0


def _are_paths(*texts: str) -> bool:
    return all(b"\0" not in os.fsencode(text) for text in texts)


_Time = Annotated[str, lambda text: datetime.fromisoformat(text).tzinfo]
_Pair = Annotated[list[str], lambda items: len(items) == 2]
_PairIfAny = Annotated[list[str], lambda items: len(items) in (0, 2)]
_HEAD = {"version": int, "gist": str, "uploaded": bool, "stamp": str, "issued_at": _Time}


class Published(TypedDict):
    replica: str
    first: int
    last: int
    digest: str  # of the file
    stamp: str
    audience: str  # a digest of who can read it, and of who was revoked
    withheld: dict[str, str]  # the guard's objection to each record
    forgotten: bool  # it holds the text of a record that has been forgotten since
    uploaded: bool
    full: bool
    spare: bool  # a merged batch has all of its events, so the next batch may take its name


class Receipt(TypedDict):
    """For a file that needs no more reading while it, the keys and the ledger stay as they are."""

    stamp: str
    refusal: str  # empty if it was taken in
    replica: str
    last: int


class Peer(TypedDict):
    """From the last head that was accepted."""

    version: int
    issued_at: _Time
    lengths: dict[str, int]


class Journal(TypedDict):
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
    forgotten: int  # how many records were, when the batches were last held against them
    published: Annotated[dict[str, Published], lambda names: _are_paths(*names)]
    receipts: Annotated[dict[str, Receipt], lambda names: _are_paths(*names)]
    peers: dict[str, Peer]
    forks: dict[str, list[str]]  # by replica, the signed checkpoints that disagree
    problems: list[_Pair]  # the last run's, as code and subject
    contested: list[str]  # records that two devices have each replaced
    outlived: list[str]  # revisions that arrived after what they revise was forgotten here


def blank(place: str, replica: str) -> Journal:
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
    )


class Journals:
    """One principal's, in the vault's folder."""

    def __init__(self, context: Context, principal: str) -> None:
        self._context = context
        self.folder = os.path.join(context.folder, SYNC_FOLDER, name_for(principal))

    def all(self) -> list[Journal]:
        return sorted(filter(None, map(self._read, self._paths())), key=lambda each: each["place"])

    def exist(self) -> bool:
        return bool(self._paths())

    def at(self, place: str) -> Journal | None:
        return self._read(self.path(place))

    def path(self, place: str) -> str:
        return os.path.join(self.folder, f"{name_for(place)}.json")

    def mirror(self, place: str) -> str:
        """The private folder that stands in for a remote."""
        return os.path.join(self.folder, name_for(place))

    def local_folder(self, journal: Journal) -> str:
        return self.mirror(journal["place"]) if journal["rclone"] else journal["place"]

    def save(self, journal: Journal) -> None:
        path = self.path(journal["place"])
        with file_errors(path):
            replace_file(path, json.dumps(journal))

    @contextmanager
    def alone(self) -> Iterator[None]:
        """One run at a time. No save or recall ever asks for this lock."""
        with file_errors(self.folder):
            os.makedirs(os.path.dirname(self.folder), FOLDER_MODE, exist_ok=True)
            os.makedirs(self.folder, FOLDER_MODE, exist_ok=True)
        with exclusive_lock(os.path.join(self.folder, "lock"), _WAIT_SECONDS) as alone:
            if not alone:
                raise StoreError("busy", "Another sync is running. Try again when it has ended.")
            yield

    def _paths(self) -> list[str]:
        with file_errors(self.folder):
            names = os.listdir(self.folder) if os.path.isdir(self.folder) else []
        return [os.path.join(self.folder, name) for name in names if name.endswith(".json")]

    def _read(self, path: str) -> Journal | None:
        with file_errors(path):
            if (data := read_file(path)) is None:
                return None
        try:
            journal: Journal = json.loads(data)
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
