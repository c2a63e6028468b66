"""Opens a vault and gives out its handles."""

import os
from contextlib import suppress
from typing import Self

from onrecord.model import inputs, limits
from onrecord.model.errors import StoreError
from onrecord.model.results import Verification
from onrecord.store import folder
from onrecord.store.sqlite.store import LEDGER_FILE, SqliteStore
from onrecord.vault.checkpoints import Checkpoints
from onrecord.vault.context import Context
from onrecord.vault.owner import Owner
from onrecord.vault.rebuilding import rebuild
from onrecord.vault.session import Session
from onrecord.vault.verification import BROKEN_CHAIN, verify
from onrecord.vault.writing import refuse_credential


class Vault:
    """A store of memories, one for each principal. Threads and processes may share it."""

    def __init__(self, context: Context) -> None:
        self._context = context

    @classmethod
    def open(cls, location: str | os.PathLike[str] | None = None) -> Self:
        """Open the vault in an absolute folder, creating it if need be.

        Without one it is `ONRECORD_VAULT`, or else `onrecord` in the user's data folder.
        """
        path = folder.resolve(location)
        folder.prepare(path, LEDGER_FILE)
        _refuse_lost_ledger(path)
        context = Context(path, SqliteStore(path))
        # Housekeeping must not keep anyone from `verify`; the next use reports the fault.
        with suppress(StoreError):
            context.expire_scratch()
        return cls(context)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._context.finish_erasure()
        self._context.store.close()

    def owner(self, principal: str) -> Owner:
        """The handle of the person whose memory this is."""
        return Owner(self._context, _name(principal, "principal"))

    def session(
        self,
        principal: str,
        *,
        agent: str = "agent",
        watched: bool | None = None,
        id: str | None = None,
    ) -> Session:
        """A handle for one conversation of an agent.

        `watched` promises that the caller reports every prompt to `heard` and all outside content
        to `saw`. `id` resumes a session as it was; one that the vault does not know is exposed.
        """
        return Session(
            self._context,
            _name(principal, "principal"),
            _name(agent, "agent"),
            os.urandom(16).hex() if id is None else inputs.text(id, "id", limits.LABEL_BYTES),
            watched=None if watched is None else inputs.flag(watched, "watched"),
            resumed=id is not None,
        )

    def verify(self, *, repair: bool = False) -> Verification:
        """Check every chain, record, index entry and checkpoint.

        `repair` first rebuilds the index of each principal whose chains are whole. It never
        changes the ledger.
        """
        result = verify(self._context)
        if not inputs.flag(repair, "repair"):
            return result
        broken = {problem.principal for problem in result.problems if problem.code in BROKEN_CHAIN}
        for principal in set(self._context.store.principals()) - broken:
            rebuild(self._context, principal)
        return verify(self._context)

    def update_index(self) -> None:
        """Finish the indexing that writes leave for later. Records are found without it."""
        self._context.store.compact_index()


def _name(value: object, field: str) -> str:
    return refuse_credential(inputs.name(value, field), field)


def _refuse_lost_ledger(path: str) -> None:
    """SQLite would take a missing or emptied file for a new vault."""
    ledger = os.path.join(path, LEDGER_FILE)
    if Checkpoints(path).paths() and not (os.path.exists(ledger) and os.path.getsize(ledger)):
        raise StoreError(
            "damaged",
            f"{ledger} is missing or empty, though records were written to it. "
            "Restore it from a backup, or move the folder away to start afresh.",
        )
