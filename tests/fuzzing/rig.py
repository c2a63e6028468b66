"""What a fuzz target works in, and the property that all of them share."""

from collections.abc import Callable
from itertools import count
from pathlib import Path
from typing import NamedTuple

import apsw

from onrecord import OnrecordError, Vault


class Target(NamedTuple):
    read: Callable  # gets a rig and bytes, and asserts whatever else must hold
    seeds: Callable  # gets a rig, and gives inputs that are read without a refusal


class Rig:
    """A vault and a workspace in a scratch folder. The caller has made HOME a scratch one too."""

    def __init__(self, folder):
        self.folder = folder
        self.workspace = folder / "api"
        (self.workspace / ".git").mkdir(parents=True)
        self.vault = Vault.open(folder / "vault")
        self.owner = self.vault.owner("ana")
        self._ledger = apsw.Connection(str(folder / "vault" / "ledger.db"))
        self._numbers = count()
        self._saved = {}
        self._version = self._ledger.pragma("data_version")

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._ledger.close()
        self.vault.close()

    def newcomer(self):
        """The owner of an empty memory."""
        return self.vault.owner(f"p{next(self._numbers)}")

    def save(self, name, data):
        """Saves the input. From here on, a refusal must change neither it nor the ledger."""
        path = Path(self.folder, name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(data)
        self._saved[path] = data
        self._version = self._ledger.pragma("data_version")
        return path

    def unused(self, name):
        path = self.folder / name
        path.unlink(missing_ok=True)
        return path

    def attempt(self, target, data):
        """The refusal, if there is one. Any other exception is a fault."""
        self._saved, self._version = {}, self._ledger.pragma("data_version")
        try:
            target.read(self, data)
        except OnrecordError as error:
            refusal = error
        else:
            return None
        assert len(refusal.message.split("\n")) == 1
        assert len(refusal.message) < 1_000
        assert self._ledger.pragma("data_version") == self._version
        assert all(path.read_bytes() == saved for path, saved in self._saved.items())
        return refusal


def must(step, *arguments, **options):
    """For the way back of a round trip, where a refusal is a fault as well."""
    try:
        return step(*arguments, **options)
    except OnrecordError as error:
        raise AssertionError(f"What was written is refused: {error.code}") from error
