"""Syncs one exchange: inspects it, receives new batches and then publishes pending events."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

from onrecord.files.folders import FOLDER_MODE
from onrecord.files.os_failures import file_errors
from onrecord.model.canonical import timestamp
from onrecord.model.errors import OnrecordError
from onrecord.sync.exchange_folder import HEAD, ExchangeFolder, subfolder
from onrecord.sync.exchange_journal import Journal, Journals
from onrecord.sync.exchange_link import ExchangeLink
from onrecord.sync.file_discovery import Discovery
from onrecord.sync.publisher import Publisher
from onrecord.sync.rclone import Rclone
from onrecord.sync.receiver import Receiver
from onrecord.sync.recovery import Listing, Recovery
from onrecord.sync.sync_health import mark_forgotten
from onrecord.sync.tombstone_files import TombstoneFiles
from onrecord.vault.context import Context
from onrecord.vault.import_batches import clear_abandoned


class ExchangeRun:
    """The part of a sync run that deals with one exchange.

    A step that fails records that in the journal, and the later steps then do nothing.
    """

    def __init__(
        self, context: Context, principal: str, journals: Journals, journal: Journal, *, purge: bool
    ) -> None:
        self._context, self._principal = context, principal
        self._journals, self._journal = journals, journal
        self._purge = purge
        self._remote: Rclone | None = None
        self._scan: tuple[ExchangeLink, Discovery] | None = None
        self.received = self.sent = self.purged = 0

    def discover(self) -> None:
        """Open the exchange's folder and inspect it. For a remote, first download it."""
        journal = self._journal
        with self._step():
            path = self._journals.local_folder(journal)
            if journal["rclone"]:
                self._remote = Rclone(journal["rclone"])
                with file_errors(path):
                    os.makedirs(path, FOLDER_MODE, exist_ok=True)
            own = subfolder(self._principal, self._context.key.replica)
            private = bool(self._remote) or not journal["encrypted"]
            folder = ExchangeFolder(path, own, private=private)
            if self._remote:
                self._remote.download(path, own)
            self._inspect(folder)

    def whole_listing(self) -> Listing | None:
        """Return the names of all files, fetching this device's own from a remote too."""
        with self._step():
            if self._scan:
                link, _ = self._scan
                if self._remote:
                    self._remote.download(link.folder.root)
                return link, list(link.folder.listing([link.folder.own])[0])
        return None

    def discover_again(self) -> None:
        """Inspect the folder anew, now that the ledger and the keys have changed."""
        with self._step():
            if self._scan:
                self._inspect(self._scan[0].folder)

    def finish(self, recovery: Recovery) -> None:
        """Receive and publish, unless this device's own chain has forked. Note the outcome."""
        with self._step():
            if not self._scan:
                return
            link, found = self._scan
            for key_id in recovery.unknown_keys:
                link.report("key_lost", key_id)
            if link.keyring.own not in self._journal["forks"]:
                self._exchange(link, found)
            # A copied vault must not overwrite the other copy's batches, or add to the fork.
            elif recovery.obstacle:
                link.report(recovery.obstacle, link.keyring.own_key)
                if recovery.obstacle == "behind":
                    Publisher(link).ask_for_own_chain()
                    self._upload_head(link)
            problems = [list(each) for each in link.problems]
            self._journal.update(
                {"failure": [], "problems": problems, "last_run": timestamp(link.now)}
            )

    @contextmanager
    def _step(self) -> Iterator[None]:
        try:
            yield
        except OnrecordError as error:
            self._journal["failure"], self._scan = [error.code, error.message], None

    def _inspect(self, folder: ExchangeFolder) -> None:
        link = ExchangeLink(self._context, self._principal, self._journal, folder)
        forks = self._journal["forks"]
        for replica in list(filter(link.keyring.is_revoked, forks)):
            del forks[replica]
        found = Discovery(link)
        found.run()
        self._scan = link, found

    def _exchange(self, link: ExchangeLink, found: Discovery) -> None:
        # Another exchange's round may have adopted a revocation since this one was inspected.
        link.read_keys()
        tombstones, receiver = TombstoneFiles(link), Receiver(link, found)
        tombstones.receive()
        try:
            receiver.run()
        finally:
            self.received = receiver.received
        self._publish(link, found)
        written = tombstones.publish()
        if self._remote and written:
            self._remote.upload(link.folder.root, list(written))
        self._journal["tombstones"] |= written

    def _publish(self, link: ExchangeLink, found: Discovery) -> None:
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
        if self._remote:
            self._upload_batches(link, publisher, self._remote)
        publisher.announce()
        return self._upload_head(link)

    def _upload_head(self, link: ExchangeLink) -> None:
        if self._remote and not self._journal["head"]["uploaded"]:
            self._remote.upload(link.folder.root, [f"{link.folder.own}/{HEAD}"])
            self._journal["head"]["uploaded"] = True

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
