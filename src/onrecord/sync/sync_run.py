"""Runs sync once: for each exchange, receives new batches and then publishes pending events."""

import os

from onrecord.files.folders import FOLDER_MODE
from onrecord.files.os_failures import file_errors
from onrecord.model.canonical import timestamp
from onrecord.model.errors import OnrecordError
from onrecord.sync import exchanges
from onrecord.sync.exchange_folder import HEAD, ExchangeFolder, subfolder
from onrecord.sync.exchange_journal import Journal, Journals
from onrecord.sync.exchange_link import ExchangeLink
from onrecord.sync.file_discovery import Discovery
from onrecord.sync.publisher import Publisher
from onrecord.sync.rclone import Rclone
from onrecord.sync.receiver import Receiver
from onrecord.sync.sync_health import SyncHealth, health_of, mark_forgotten
from onrecord.vault.context import Context
from onrecord.vault.handles import context_of
from onrecord.vault.import_batches import clear_abandoned
from onrecord.vault.owner import Owner


class Run(SyncHealth):
    """The result of a sync run: the status afterwards, and what was transferred."""

    received: int  # events
    sent: int  # events
    purged: int  # files


def run(
    owner: Owner, place: str | None = None, *, purge: bool = False, only_automatic: bool = False
) -> Run:
    """Sync through one place, or through all places.

    A place that fails does not keep the others from syncing. Its failure is in the result.

    Args:
        purge: Also rewrite this device's batches that hold forgotten text, and delete its strays.
        only_automatic: Skip the places that are not set to sync automatically.
    """
    context = context_of(owner)
    journals = Journals(context, owner.principal)
    rounds = []
    with journals.alone():
        chosen = exchanges.chosen(journals, place)
        exchanges.refuse_shared_private_files(context, chosen if place is None else journals.all())
        for journal in chosen:
            if journal["automatic"] or not only_automatic:
                rounds.append(
                    _ExchangeRun(context, owner.principal, journals, journal, purge=purge)
                )
                rounds[-1].run()
    return Run(
        **health_of(context, owner.principal, chosen).as_dict(),
        received=sum(each.received for each in rounds),
        sent=sum(each.sent for each in rounds),
        purged=sum(each.purged for each in rounds),
    )


class _ExchangeRun:
    """The part of a sync run that deals with one exchange."""

    def __init__(
        self, context: Context, principal: str, journals: Journals, journal: Journal, *, purge: bool
    ) -> None:
        self._context, self._principal = context, principal
        self._journals, self._journal = journals, journal
        self._purge = purge
        self.received = self.sent = self.purged = 0

    def run(self) -> None:
        """Sync the exchange, and save the outcome or the failure in its journal."""
        journal = self._journal
        try:
            remote = Rclone(journal["rclone"]) if journal["rclone"] else None
            link = ExchangeLink(self._context, self._principal, journal, self._folder(remote))
            self._exchange(link, remote)
            problems = [list(found) for found in link.problems]
            journal.update({"failure": [], "problems": problems, "last_run": timestamp(link.now)})
        except OnrecordError as error:
            journal["failure"] = [error.code, error.message]
        finally:
            self._journals.save(journal)

    def _folder(self, remote: Rclone | None) -> ExchangeFolder:
        """Open the exchange's folder. For a remote, first download it into the mirror."""
        path = self._journals.local_folder(self._journal)
        if remote:
            with file_errors(path):
                os.makedirs(path, FOLDER_MODE, exist_ok=True)
        own = subfolder(self._principal, self._context.key.replica)
        folder = ExchangeFolder(path, own, private=bool(remote) or not self._journal["encrypted"])
        if remote:
            remote.download(path, folder.own)
        return folder

    def _exchange(self, link: ExchangeLink, remote: Rclone | None) -> None:
        """Discover, receive and publish, unless this device's own chain has forked."""
        forks = self._journal["forks"]
        for replica in list(filter(link.keyring.is_revoked, forks)):
            del forks[replica]
        found = Discovery(link)
        found.run()
        # A copied vault must not overwrite the other copy's files, or add to the fork.
        if link.keyring.own in forks:
            return
        receiver = Receiver(link, found)
        try:
            receiver.run()
        finally:
            self.received = receiver.received
        self._publish(link, found, remote)

    def _publish(self, link: ExchangeLink, found: Discovery, remote: Rclone | None) -> None:
        """Write and upload the batches and then the head, unless an import is running."""
        clear_abandoned(self._context, self._principal)
        publisher = Publisher(link)
        if publisher.importing:
            return link.report("import_running", self._journal["place"])
        with self._context.store.reading(self._principal) as reader:
            mark_forgotten(self._context, reader, self._journal, link.folder.root)
        if self._purge:
            self._purge_own(link, found, publisher)
        publisher.mend(found.stamps)
        publisher.publish()
        self.sent = publisher.sent
        if remote:
            self._upload_batches(link, publisher, remote)
        publisher.announce()
        if remote and not self._journal["head"]["uploaded"]:
            remote.upload(link.folder.root, [f"{link.folder.own}/{HEAD}"])
            self._journal["head"]["uploaded"] = True
        return None

    def _purge_own(self, link: ExchangeLink, found: Discovery, publisher: Publisher) -> None:
        """Rewrite this device's batches that hold forgotten text, and delete its stray files."""
        holding = [name for name, b in self._journal["published"].items() if b["forgotten"]]
        for name in holding:
            publisher.rewrite(name)
        strays = found.strays()
        for name in strays:
            link.folder.delete(name)
            del self._journal["receipts"][name]
        self.purged = len(holding) + len(strays)

    def _upload_batches(self, link: ExchangeLink, publisher: Publisher, remote: Rclone) -> None:
        """Upload the pending batches, and again any that another device still lacks.

        Each is checked again first, since it may have waited for days in which the rules changed.
        """
        published = self._journal["published"]
        for batch in published.values():
            lost = (head for head in link.heads.values() if batch["replica"] in head.lacks)
            if any(head.lengths.get(batch["replica"], 0) < batch["last"] for head in lost):
                batch["uploaded"] = False
        for name, batch in list(published.items()):
            if not batch["uploaded"] and not publisher.passes_again(name):
                publisher.rewrite(name)
        if names := [name for name, batch in published.items() if not batch["uploaded"]]:
            remote.upload(link.folder.root, names)
        for name in names:
            published[name]["uploaded"] = True
