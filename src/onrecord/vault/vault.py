"""Opens a vault and gives out its handles."""

import os
from collections.abc import Callable
from contextlib import suppress
from typing import Self

from onrecord.model import inputs, limits
from onrecord.model.errors import StoreError
from onrecord.model.results import Verification
from onrecord.store import folder
from onrecord.vault.context import Context
from onrecord.vault.context_factory import open_context
from onrecord.vault.erasure import file_cleanup
from onrecord.vault.index import model_choice
from onrecord.vault.integrity.rebuild import rebuild
from onrecord.vault.integrity.verification import BROKEN_CHAIN, verify
from onrecord.vault.owner import Owner
from onrecord.vault.session import Session
from onrecord.vault.workspace.roots import Workspace
from onrecord.vault.writes.pipeline import refuse_credential

Folder = str | os.PathLike[str]


class Vault:
    """A store of memories, one for each principal. Threads and processes may share it."""

    def __init__(self, context: Context) -> None:
        self._context = context

    @classmethod
    def open(cls, location: Folder | None = None) -> Self:
        """Open the vault in an absolute folder or at a `postgresql://` URL, creating it if need be.

        Without one it is `ONRECORD_VAULT`, or else `onrecord` in the user's data folder.
        """
        context = open_context(
            location if folder.database_url(location) else folder.resolve(location)
        )
        # Damage must not keep anyone from `verify`, and `status` shows what is still pending.
        with suppress(StoreError):
            file_cleanup.settle_all(context)
        return cls(context)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._context.finish_erasure()
        self._context.store.close()

    def owner(self, principal: str, *, workspace: Folder | None = None) -> Owner:
        """The handle of the person whose memory this is, optionally within a project."""
        roots = Workspace(self._context.folder, _folders(workspace)).roots
        return Owner(self._context, _name(principal, "principal"), tuple(roots))

    def session(
        self,
        principal: str,
        *,
        agent: str = "agent",
        watched: bool | None = None,
        id: str | None = None,
        workspace: Folder | None = None,
    ) -> Session:
        """A handle for one conversation of an agent.

        `watched` promises that the caller reports every prompt to `heard` and all outside content
        to `saw`. `id` resumes a session as it was; one that the vault does not know is exposed.
        If `workspace` is in a git repository, notes go to that project's pack by default.
        """
        return Session(
            self._context,
            _name(principal, "principal"),
            _name(agent, "agent"),
            os.urandom(16).hex() if id is None else inputs.text(id, "id", limits.LABEL_BYTES),
            watched=None if watched is None else inputs.flag(watched, "watched"),
            resumed=id is not None,
            workspace=Workspace(self._context.folder, _folders(workspace)),
        )

    def verify(self, *, repair: bool = False) -> Verification:
        """Check every chain, record, index entry and checkpoint.

        `repair` first rebuilds the index of each principal whose chains are whole. It never
        changes the ledger.
        """
        with suppress(StoreError):
            self._context.witness()
        if not inputs.flag(repair, "repair"):
            return verify(self._context)
        self._context.store.mend_index()
        result = verify(self._context)
        broken = {problem.principal for problem in result.problems if problem.code in BROKEN_CHAIN}
        for principal in set(self._context.store.principals()) - broken:
            rebuild(self._context, principal)
        self._context.indexes.clear()
        return verify(self._context)

    def update_index(self, progress: Callable[[int, int], None] | None = None) -> None:
        """Finish the indexing that writes leave for later. Words are found without it.

        `progress` is told how many of a principal's records are done, and of how many.
        """
        model, _ = model_choice.chosen_models(self._context.folder)
        for principal in self._context.store.principals():
            for done, total in self._context.indexes.embed_all(principal, model) if model else ():
                if progress:
                    progress(done, total)
        self._context.store.compact_index()

    def fetch_model(self) -> None:
        """Download the models that are not there yet. Nothing else uses the network."""
        model_choice.fetch_models(self._context.folder)


def _name(value: object, field: str) -> str:
    return refuse_credential(inputs.name(value, field), field)


def _folders(workspace: Folder | None) -> list[str]:
    if workspace is None:
        return []
    written = os.fspath(workspace) if isinstance(workspace, os.PathLike) else workspace
    return [inputs.string(written, "workspace").replace("\0", "")]
