"""The parts of an open vault, as the operations behind the handles use them."""

import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from datetime import UTC, datetime
from functools import cached_property
from typing import TYPE_CHECKING

from onrecord.files.locks import exclusive_lock
from onrecord.ledger.checkpoints import Checkpoints
from onrecord.ledger.device_key import DeviceKey, load_device_key
from onrecord.ledger.transaction import Transaction
from onrecord.model.errors import DISK_FAULTS, StoreError
from onrecord.model.records import OWNER
from onrecord.model.results import AuditEntry
from onrecord.model.sessions import KNOWN_FOR, SCRATCH_KEPT_FOR, Prompt, SeenContent
from onrecord.store.interface import Store
from onrecord.store.source_log import expire_logs
from onrecord.vault.auto_sync import DELAY_SECONDS, READ_SECONDS, nudge
from onrecord.vault.scratch.unsaved_turns import UnsavedTurns
from onrecord.vault.settings import Settings, read_settings, read_settings_text, write_settings

if TYPE_CHECKING:
    from onrecord.store.urls import DatabaseUrl
    from onrecord.vault.index.cache import Indexes


class Context:
    """Of a vault in a folder. `SharedContext` differs where several hosts must agree."""

    shared = False
    starts_sync = True  # a hook starts no process

    def __init__(self, folder: str, store: Store) -> None:
        self.folder = folder
        self.location: str | DatabaseUrl = folder
        self.store = store
        self.checkpoints = Checkpoints(folder)

    def now(self) -> datetime:
        return datetime.now(UTC)

    @cached_property
    def key(self) -> DeviceKey:
        return load_device_key(self.folder)

    @cached_property
    def indexes(self) -> "Indexes":
        from onrecord.vault.index.cache import Indexes

        return Indexes(self.store)

    def settings(self) -> Settings:
        return read_settings(self.folder)

    def settings_text(self) -> str:
        return read_settings_text(self.folder)

    def save_settings(self, text: str) -> None:
        write_settings(self.folder, text)

    def exclusive_lock(self, name: str, timeout: float) -> AbstractContextManager[bool]:
        """Whether the lock of this name was got within so many seconds. A crash releases it."""
        return exclusive_lock(os.path.join(self.folder, f"{name}.lock"), timeout)

    def witness(self) -> None:
        """Takes checkpoints of what other hosts have written."""

    def nudge(self, unless_within: float = READ_SECONDS) -> None:
        if self.starts_sync:
            nudge(self.folder, unless_within)

    @contextmanager
    def transaction(
        self, principal: str, before_commit: Callable[[], None] = lambda: None
    ) -> Iterator[Transaction]:
        key = self.key
        with self.store.writing(principal) as writer:
            transaction = Transaction(writer, key.replica, self.now())
            yield transaction
            head = transaction.appended
            checkpoint = head and self.checkpoints.seal(writer, transaction.found, head, key)
            before_commit()
        # The work is durable, so it must not be reported as failed. Until the next write signs
        # them, `verify` says that these events have no checkpoint.
        with suppress(StoreError):
            if checkpoint:
                self.checkpoints.advance(self.store, checkpoint, key)
        if checkpoint:
            self.nudge(DELAY_SECONDS)
        self.finish_erasure()

    def audit_read(
        self,
        principal: str,
        actor: str,
        action: str,
        records: Iterable[str],
        *,
        withheld: Iterable[str] = (),
        detail: str | None = None,
    ) -> None:
        entry = AuditEntry(
            at=self.now(),
            actor=actor,
            action=action,
            records=tuple(records),
            withheld=tuple(withheld),
            detail=detail,
        )
        self.log_read(principal, entry)

    def log_read(self, principal: str, entry: AuditEntry) -> bool:
        """An agent is shown nothing that is not logged. The owner is, if the disk takes no more."""
        try:
            self.store.activity.log_read(principal, entry)
        except StoreError as error:
            if entry.actor == OWNER and error.code in DISK_FAULTS:
                return False
            raise
        self.finish_erasure()
        self.nudge()
        return True

    def finish_erasure(self, *, own: bool = False) -> bool:
        """Whether no erasure is pending. One that cannot finish now stays on record for later."""
        try:
            return self.store.finish_erasure(own=own)
        except StoreError:
            return False

    def purge_scratch(self, principal: str, doomed: Callable[[Prompt | SeenContent], bool]) -> int:
        from onrecord.vault.scratch.drafts import Drafts

        Drafts(self.folder, principal).purge(lambda text: doomed(Prompt(text=text, long=False)))
        unsaved = UnsavedTurns(self.folder, principal)
        return self.store.activity.purge(principal, doomed) + unsaved.purge(doomed)

    def expire_scratch(self) -> None:
        now = self.now()
        self.store.activity.expire(now - SCRATCH_KEPT_FOR, now - KNOWN_FOR)
        expire_logs(self.folder, SCRATCH_KEPT_FOR.total_seconds())
        self.finish_erasure()
