"""The context of a vault in PostgreSQL, which several hosts share.

The database holds whatever the hosts must agree on. They share one key, and so one chain for each
principal. Each host keeps its own checkpoints.
"""

import os
import platform
from collections.abc import Iterable
from contextlib import AbstractContextManager, suppress

from onrecord.ledger.checkpoints import Checkpoint
from onrecord.ledger.device_key import DeviceKey, decode_key_file, new_key_file, with_inherited
from onrecord.model.errors import StoreError
from onrecord.store.postgres.database import PostgresDatabase
from onrecord.store.postgres.store import PostgresStore
from onrecord.store.urls import DatabaseUrl
from onrecord.vault.context import Context
from onrecord.vault.settings import SETTINGS_FILE, Settings, parse_settings, write_settings
from onrecord.vault.workspace import host_folder

_COPY = "# A copy, which is overwritten. Use `onrecord settings` to change the vault's own.\n"


class SharedContext(Context):
    """A `Context` whose key, settings and locks are in the database.

    `folder` is this host's local folder for the vault. Overrides are documented on `Context`.
    """

    shared = True
    store: PostgresStore

    def __init__(self, url: DatabaseUrl, timeout: float, *, hooked: bool, create: bool) -> None:
        database = PostgresDatabase(url, timeout, create=create)
        try:
            folder = host_folder.prepare_host_folder(url, database.vault_id)
            super().__init__(folder, PostgresStore(database, folder, this_host(), hooked=hooked))
            self.location = url
            self._copied: str | None = None
            self.settings_text()
        except BaseException:
            database.close()
            raise

    def inherit(self, secrets: Iterable[bytes]) -> None:
        self.store.change_device_key(lambda text: with_inherited(text, secrets))
        self.store.follow()

    def settings(self) -> Settings:
        return parse_settings(self.settings_text().encode(), f"The settings in {self.location}")

    def settings_text(self) -> str:
        """Return the settings' text from the database, and copy it to the local folder.

        Hooks and the choice of models read the copy.
        """
        if (text := self.store.settings()) != self._copied:
            with suppress(StoreError):
                if text or os.path.exists(os.path.join(self.folder, SETTINGS_FILE)):
                    write_settings(self.folder, _COPY + text)
                self._copied = text
        return text

    def save_settings(self, text: str) -> None:
        self.store.set_settings(text)
        self.settings_text()

    def exclusive_lock(self, name: str, timeout: float) -> AbstractContextManager[bool]:
        return self.store.database.exclusive_lock(name, timeout)

    def expire_scratch(self) -> None:
        # Every new session calls this, so even a server that only recalls refreshes its copy.
        self.settings_text()
        super().expire_scratch()

    def serving_request(self) -> AbstractContextManager[None]:
        return self.store.database.serving_request()

    def checkpoint_other_hosts(self) -> None:
        """Advance this host's checkpoints to each valid seal that the ledger agrees with."""
        replica = self.key.replica
        for principal in self.store.principals():
            with self.store.reading(principal) as reader:
                seal = Checkpoint.read((reader.seal(replica) or "").encode())
                sound = seal and (seal.principal, seal.replica) == (principal, replica)
                holds = seal and sound and seal.matches_ledger(reader)
            if seal and holds:
                self.checkpoints.advance(self.store, seal, self.key)

    def _key_stamp(self) -> object:
        return self.store.database.key_digest

    def _load_key(self) -> DeviceKey:
        return decode_key_file(self.store.device_key(new_key_file()), f"The key in {self.location}")


def this_host() -> str:
    """Return this machine's network name."""
    return platform.node()
