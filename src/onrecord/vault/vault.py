"""`Vault`, the entry point of the Python API: opens a vault and creates its handles."""

import os
from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING, Self

from onrecord.model import inputs, limits
from onrecord.model.digests import session_name
from onrecord.model.errors import StoreError
from onrecord.model.queries import Selection
from onrecord.model.results import Verification
from onrecord.store import folder
from onrecord.vault.context import Context
from onrecord.vault.context_factory import open_context
from onrecord.vault.erasure import file_cleanup
from onrecord.vault.index import model_choice
from onrecord.vault.owner import Owner
from onrecord.vault.workspace.roots import Workspace
from onrecord.vault.writes.names import refuse_credential

if TYPE_CHECKING:
    from onrecord.vault.session import Session

Folder = str | os.PathLike[str]


class Vault:
    """An open store that holds one separate memory for each principal (person).

    Open one with `Vault.open`, then use `owner` for the person's handle and `session` for an
    agent's. Threads may share a `Vault`, and several processes may open the same location. As a
    context manager, it closes itself on exit.

    Example:
        with Vault.open("~/my-vault") as vault:
            vault.owner("me").tell("Logs are kept for 30 days.")
            session = vault.session("me", agent="assistant")
            print(session.recall("How long are logs kept?").render())
    """

    def __init__(self, context: Context) -> None:
        self._context = context

    @classmethod
    def open(cls, location: Folder | None = None) -> Self:
        """Open a vault, creating it if it does not exist.

        Args:
            location: The absolute path of a folder (`~` is expanded), or a `postgresql://` URL. The
                default is `ONRECORD_VAULT`, or else `onrecord` in the user's data folder.

        Returns:
            The open vault. Close it, or use it in a `with` block.

        Raises:
            InputError: The location is unusable, such as a relative path, a symbolic link or a
                folder on a network file system; or it is a URL and the `postgres` extra is not
                installed.
            StoreError: The vault cannot be reached, read or created, or its ledger file is lost.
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
        """Try to complete any pending erasure, then close the database."""
        self._context.finish_erasure()
        self._context.store.close()

    def owner(self, principal: str, *, workspace: Folder | None = None) -> Owner:
        """Return the handle of the person whose memory this is. Never give it to an agent.

        Args:
            principal: The person's name in this vault, such as "me".
            workspace: The folder that the person works in. If it is in a git repository, the pack
                name `project` stands for that project's pack, and recalls leave out other projects.

        Raises:
            InputError: `principal` is not a valid name or looks like a credential, or `workspace`
                is not a path.
        """
        roots = Workspace(self._context.folder, _folders(workspace)).roots
        return Owner(self._context, _checked_name(principal, "principal"), tuple(roots))

    def session(
        self,
        principal: str,
        *,
        agent: str = "agent",
        watched: bool | None = None,
        id: str | None = None,
        workspace: Folder | None = None,
        new: bool = False,
    ) -> "Session":
        """Start or resume one conversation of an agent, and return its handle.

        Args:
            principal: The person whose memory the agent uses.
            agent: The agent's name, under which its rights are set and its actions are audited.
            watched: True promises that the caller reports every prompt to `Session.heard` and all
                outside content to `Session.saw`. By default a new session is unwatched and a
                resumed one stays as it was. False also makes a resumed session unwatched.
            id: The `Session.id` of a session of the same agent, to resume it as it was. If the
                vault does not know the id, the session starts out exposed, unless `new` is set.
            workspace: The folder that the agent works in. If it is in a git repository, notes go to
                that project's pack by default.
            new: `id` is the caller's own name for a conversation, which starts out clean if the
                vault has no trace of it. One that it knows is resumed as it was.

        Raises:
            InputError: An argument is invalid, or a name looks like a credential.
            StoreError: The session could not be recorded.
        """
        from onrecord.vault.session import Session

        names = (
            _checked_name(principal, "principal"),
            _checked_name(agent, "agent"),
            os.urandom(16).hex() if id is None else inputs.text(id, "id", limits.LABEL_BYTES),
        )
        starts = inputs.flag(new, "new") and not self._has_met(principal, session_name(*names))
        return Session(
            self._context,
            *names,
            watched=None if watched is None else inputs.flag(watched, "watched"),
            resumed=id is not None and not starts,
            workspace=Workspace(self._context.folder, _folders(workspace)),
        )

    def verify(self, *, repair: bool = False) -> Verification:
        """Check every hash chain, record, index entry and checkpoint of every principal.

        Args:
            repair: First rebuild the index of each principal whose chains are intact. This never
                changes the ledger.

        Returns:
            The result of the check. Damage that it finds is listed in `problems`.

        Raises:
            InputError: `repair` is not a bool.
            StoreError: The vault cannot be read or, for a repair, written.
        """
        from onrecord.vault.integrity.rebuild import rebuild
        from onrecord.vault.integrity.verification import BROKEN_CHAIN, verify

        with suppress(StoreError):
            self._context.checkpoint_other_hosts()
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
        """Embed the records that have no vector yet, and compact the word index.

        Writes leave this work for later. A search by words finds new records without it. If no
        embedding model is installed, only the word index is compacted.

        Args:
            progress: Called as `progress(done, total)` while each principal's records are embedded.

        Raises:
            StoreError: The vault cannot be read or written.
        """
        from onrecord.vault.integrity.stem_upgrade import add_other_stems

        model, _ = model_choice.chosen_models(self._context.folder)
        for principal in self._context.store.principals():
            for done, total in self._context.indexes.embed_all(principal, model) if model else ():
                if progress:
                    progress(done, total)
            self._context.indexes.pack(principal, model)
            while add_other_stems(self._context, principal):
                pass
        self._context.store.compact_index()

    def fetch_model(self) -> None:
        """Download the embedding model and the reranker, unless they are installed already.

        No other method downloads anything.

        Raises:
            InputError: The vault's settings are invalid.
            StoreError: A model cannot be downloaded or does not work (`no_model`).
        """
        model_choice.fetch_models(self._context.folder)

    def _has_met(self, principal: str, session: str) -> bool:
        """Return whether a session is on record, or wrote anything before that record expired."""
        store = self._context.store
        with store.reading(principal) as reader:
            wrote = bool(reader.find(Selection(session=session), 1))
        return wrote or store.activity.session(principal, session, self._context.now()) is not None


def _checked_name(value: object, field: str) -> str:
    return refuse_credential(inputs.name(value, field), field)


def _folders(workspace: Folder | None) -> list[str]:
    if workspace is None:
        return []
    written = os.fspath(workspace) if isinstance(workspace, os.PathLike) else workspace
    return [inputs.string(written, "workspace").replace("\0", "")]
