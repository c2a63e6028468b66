"""`Context`, the parts of an open vault that the operations behind the handles use."""

import os
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from datetime import UTC, datetime, timedelta
from functools import cached_property
from typing import TYPE_CHECKING, TypeVar

from onrecord.files.locks import exclusive_lock
from onrecord.ledger.checkpoints import Checkpoints
from onrecord.ledger.device_key import DeviceKey, inherit, key_file_stamp, load_device_key
from onrecord.ledger.transaction import Transaction
from onrecord.model.errors import DISK_FAULTS, InputError, StoreError
from onrecord.model.records import OWNER
from onrecord.model.results import AuditEntry
from onrecord.model.sessions import KNOWN_FOR, SCRATCH_KEPT_FOR, Prompt, SeenContent
from onrecord.store.interface import Store
from onrecord.store.source_log import expire_logs
from onrecord.vault.auto_sync import (
    DELAY_SECONDS,
    READ_SECONDS,
    start_sync_if_due,
    want_sync,
)
from onrecord.vault.scratch.unsaved_turns import UnsavedTurns
from onrecord.vault.settings import Settings, read_settings, read_settings_text, write_settings

if TYPE_CHECKING:
    from onrecord.store.urls import DatabaseUrl
    from onrecord.vault.index.cache import Indexes
    from onrecord.vault.index.sharing import SharedIndex

READ_LOG_DAYS = 90

_LONGEST_RETENTION_DAYS = 100_000
_EXPIRY_SECONDS = 0.1

_Kind = TypeVar("_Kind", bound=Transaction)


class Context:
    """An open local vault: its store, device key, checkpoints, settings and clock.

    `SharedContext` overrides the parts on which several hosts must agree.
    """

    shared = False
    starts_sync = True  # False in a hook, which must start no process

    def __init__(self, folder: str, store: Store) -> None:
        self.folder = folder
        self.location: str | DatabaseUrl = folder
        self.store = store
        self.checkpoints = Checkpoints(folder)
        self.shared_index: SharedIndex | None = None
        self._loaded_key: tuple[object, DeviceKey] | None = None

    def now(self) -> datetime:
        """Return the current time in UTC."""
        return datetime.now(UTC)

    @property
    def key(self) -> DeviceKey:
        """The key that signs this replica's chains, created on first use.

        It is loaded again whenever its file changes, as when the vault is replaced.
        """
        stamp, loaded = self._key_stamp(), self._loaded_key
        if stamp is None or loaded is None or loaded[0] != stamp:
            # No key may be made where a vault once was.
            self.store.follow()
            loaded = self._loaded_key = stamp, self._load_key()
        return loaded[1]

    @cached_property
    def indexes(self) -> "Indexes":
        """The cache of search indexes, created on first use."""
        from onrecord.vault.index.cache import Indexes

        return Indexes(self.store)

    def inherit(self, secrets: Iterable[bytes]) -> None:
        """Keep other devices' tombstone keys with this one's key."""
        inherit(self.folder, secrets)

    def settings(self) -> Settings:
        """Return the owner's current settings. Raises `InputError` if they are invalid."""
        return read_settings(self.folder)

    def settings_text(self) -> str:
        """Return the settings as unparsed TOML text."""
        return read_settings_text(self.folder)

    def save_settings(self, text: str) -> None:
        """Replace the settings with this TOML text, without validating it."""
        write_settings(self.folder, text)

    def exclusive_lock(self, name: str, timeout: float) -> AbstractContextManager[bool]:
        """Return a context manager that takes the named lock and yields whether it got it.

        It waits up to `timeout` seconds. A crash releases the lock. The work that it guards fails
        if the vault is replaced meanwhile, rather than end up half in each.
        """
        return self._pinned_lock(os.path.join(self.folder, f"{name}.lock"), timeout)

    def serving_request(self) -> AbstractContextManager[None]:
        """Return a context in which this thread serves one request, in fewer round trips."""
        return nullcontext()

    def checkpoint_other_hosts(self) -> None:
        """Checkpoint what other hosts have written. A local vault has nothing to do."""

    def start_sync_if_due(self, unless_within: float = READ_SECONDS) -> None:
        """Start automatic sync, if it is on and was not started in `unless_within` seconds."""
        if self.starts_sync:
            start_sync_if_due(self.folder, unless_within)

    def transaction(
        self, principal: str, before_commit: Callable[[], None] = lambda: None
    ) -> AbstractContextManager[Transaction]:
        """Yield a write transaction on a principal's ledger, then seal and commit it.

        After the commit this advances the checkpoint, starts automatic sync and retries pending
        erasures.

        Args:
            before_commit: Called after sealing, just before the commit.
        """
        return self.transaction_of(Transaction, principal, before_commit)

    @contextmanager
    def transaction_of(
        self, kind: type[_Kind], principal: str, before_commit: Callable[[], None] = lambda: None
    ) -> Iterator[_Kind]:
        """Do as `transaction` does, with a subclass of `Transaction`."""
        key = self.key  # loading it is slow, so that is done before the lock is taken
        with self.store.writing(principal) as writer:
            key = self.key
            transaction = kind(writer, key.replica, self.now())
            yield transaction
            head = transaction.appended
            checkpoint = head and self.checkpoints.seal(writer, transaction.found, head, key)
            before_commit()
        # The work is durable, so it must not be reported as failed. Until the next write signs
        # them, `verify` says that these events have no checkpoint.
        with suppress(StoreError):
            if checkpoint:
                self.checkpoints.advance(self.store, checkpoint, key)
        if checkpoint and self.starts_sync:
            self.start_sync_if_due(DELAY_SECONDS)
        elif checkpoint:
            want_sync(self.folder)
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
        session: str | None = None,
    ) -> None:
        """Log that `actor` read these records now, in a session if one is named."""
        entry = AuditEntry(
            at=self.now(),
            actor=actor,
            action=action,
            records=tuple(records),
            withheld=tuple(withheld),
            detail=detail,
            _session=session,
        )
        self.log_read(principal, entry)

    def log_read(self, principal: str, entry: AuditEntry) -> bool:
        """Write a read to the audit log, and return whether it was logged.

        An agent is shown nothing that is not logged, so a failure raises `StoreError`. The one
        exception is a read by the owner while the disk cannot be written, which returns False.
        """
        try:
            self.store.activity.log_read(principal, entry)
        except StoreError as error:
            if entry.actor == OWNER and error.code in DISK_FAULTS:
                return False
            raise
        self.finish_erasure()
        self.start_sync_if_due()
        return True

    def finish_erasure(self, *, own: bool = False) -> bool:
        """Try to complete pending erasures, and return whether none is left.

        One that cannot finish now stays recorded for a later try.

        Args:
            own: Allow the store to ignore what others have erased since this thread's last erasure.
        """
        try:
            return self.store.finish_erasure(own=own)
        except StoreError:
            return False

    def purge_scratch(self, principal: str, doomed: Callable[[Prompt | SeenContent], bool]) -> int:
        """Delete the drafts, unsaved turns, prompts and fingerprints that `doomed` matches.

        Returns how many items were deleted, not counting drafts.
        """
        from onrecord.vault.scratch.drafts import Drafts

        Drafts(self.folder, principal).purge(lambda text: doomed(Prompt(text=text, long=False)))
        unsaved = UnsavedTurns(self.folder, principal)
        return self.store.activity.purge(principal, doomed) + unsaved.purge(doomed)

    def expire_scratch(self) -> None:
        """Delete the scratch, sessions, source logs and reads that are past their retention."""
        now = self.now()
        self.store.activity.expire(now - SCRATCH_KEPT_FOR, now - KNOWN_FOR)
        expire_logs(self.folder, SCRATCH_KEPT_FOR.total_seconds())
        self._expire_reads(now)
        self.finish_erasure()

    def _expire_reads(self, now: datetime) -> None:
        """Delete old entries from the log of reads, for no longer than a hook can spare.

        Whole days expire together, so that only the first use of a day has anything to write.
        """
        try:
            chosen = self.settings().read_log_days
        except InputError:
            return  # the owner may have meant to keep them
        days = timedelta(days=min(chosen or READ_LOG_DAYS, _LONGEST_RETENTION_DAYS))
        before = (now - days).replace(hour=0, minute=0, second=0, microsecond=0)
        deadline, more = time.monotonic() + _EXPIRY_SECONDS, True
        while more and time.monotonic() < deadline:
            more = self.store.activity.expire_reads(before, inherited=chosen is not None)

    def _key_stamp(self) -> object:
        """Return a value that changes with the key file, or None if there is no such file."""
        return key_file_stamp(self.folder)

    def _load_key(self) -> DeviceKey:
        return load_device_key(self.folder)

    @contextmanager
    def _pinned_lock(self, path: str, timeout: float) -> Iterator[bool]:
        with self.store.pinned(), exclusive_lock(path, timeout) as alone:
            yield alone
