"""Classifies the shared folder's files by their signed content, never by their names."""

from onrecord.ledger.device_key import key_id_of
from onrecord.model.canonical import canonical, sha256, timestamp
from onrecord.model.keys import replica_of_key_id
from onrecord.model.results import to_json
from onrecord.sync import decisions
from onrecord.sync.exchange_folder import subfolder
from onrecord.sync.exchange_journal import FileOutcome, Peer
from onrecord.sync.exchange_link import ExchangeLink
from onrecord.sync.problems import UnusableError
from onrecord.sync.signed_manifests import Batch, BatchManifest, DeviceHead
from onrecord.vault.integrity import trusted_keys

BYTES_PER_RUN = 2 << 30

# These problems can go away without the file changing, so every run retries the file.
_TRIED_AGAIN = ("over_budget", "unreadable")


class Discovery:
    """One scan of the shared folder. After `run`, `offers` has the batches left to receive."""

    def __init__(self, link: ExchangeLink) -> None:
        self._link = link
        self._receipts = link.journal["receipts"]
        self._heads: dict[str, list[DeviceHead]] = {}
        self._revocations: set[str] = set()
        self.stamps: dict[str, str] = {}
        self.offers: dict[str, Batch] = {}

    def run(self) -> None:
        """Inspect new and changed files, choose each device's head, and handle revocations."""
        link, unread = self._link, BYTES_PER_RUN
        self._list()
        for name, stamp in self.stamps.items():
            if unread <= 0:
                link.report("unfinished", link.journal["place"])
            elif name not in self._receipts and not self._is_as_published(name, stamp):
                unread -= min(int(stamp.partition(":")[0]), link.journal["budget_mb"] << 20)
                self._inspect(name)
        self._judge_heads()
        self._handle_revocations()

    def settle(self, name: str, batch: Batch) -> None:
        """Record that a batch was fully received, so that it is not read again."""
        self._receipts[name] = FileOutcome(
            stamp=self.stamps[name], refusal="", replica=batch.replica, last=batch.last
        )

    def refuse(self, name: str, code: str) -> None:
        """Record that a file is refused. For a transient cause, only report it, to retry later."""
        if code in _TRIED_AGAIN:
            self._link.report(code, name)
        else:
            self._receipts[name] = FileOutcome(
                stamp=self.stamps[name], refusal=code, replica="", last=0
            )

    def strays(self) -> list[str]:
        """Return this device's batches that the journal does not list, like conflicted copies."""
        link = self._link
        return [
            name
            for name, receipt in self._receipts.items()
            if name not in link.journal["published"]
            and (
                receipt["replica"] == link.keyring.own
                or (name.startswith(f"{link.folder.own}/") and receipt["refusal"] == "damaged")
            )
        ]

    def look_for_forks(self, manifest: BatchManifest) -> None:
        """Note a fork for each signed checkpoint in the manifest that contradicts the ledger."""
        link = self._link
        with link.context.store.reading(link.principal) as reader:
            for signed, proof in manifest.checkpoints().items():
                held = reader.event(signed.replica, signed.position)
                if decisions.shows_fork(link.keyring, signed, held.hash if held else None):
                    self.note_fork(signed.replica, proof)

    def note_fork(self, replica: str, proof: str) -> None:
        """Record a fork in the journal, with both signed checkpoints as evidence."""
        link = self._link
        with link.context.store.reading(link.principal) as reader:
            ours = link.proof(reader, replica)
        link.journal["forks"].setdefault(replica, [proof, *([ours[1]] if ours else [])])

    def _list(self) -> None:
        """List the folder, and drop receipts that a changed file, key or ledger has outdated."""
        link, journal = self._link, self._link.journal
        known = {subfolder(link.principal, r) for r in (link.keyring.own, *link.keyring.devices)}
        self.stamps, whole = link.folder.listing(known)
        if not whole:
            link.report("too_many_files", journal["place"])
        trust, lengths = sha256(canonical(to_json(link.keyring.keys))), link.lengths()
        for name, receipt in list(self._receipts.items()):
            unchanged = trust == journal["keys"] and receipt["stamp"] == self.stamps.get(name)
            if not unchanged or receipt["last"] > lengths.get(receipt["replica"], 0):
                del self._receipts[name]
        journal["keys"] = trust

    def _is_as_published(self, name: str, stamp: str) -> bool:
        published = self._link.journal["published"].get(name)
        return published is not None and published["stamp"] == stamp

    def _inspect(self, name: str) -> None:
        """Verify one file, and sort it: refused, a head, this device's own batch, or an offer."""
        link = self._link
        try:
            manifest, _ = link.open(name)
        except UnusableError as error:
            return self.refuse(name, error.code)
        if code := decisions.refusal(link.keyring, manifest):
            return self.refuse(name, code)
        self.look_for_forks(manifest)
        self._revocations.update(manifest.revoked)
        if isinstance(manifest, DeviceHead):
            self._heads.setdefault(manifest.author, []).append(manifest)
        elif link.keyring.own in (manifest.author, manifest.replica):
            self._receipts[name] = FileOutcome(
                stamp=self.stamps[name], refusal="", replica=manifest.author, last=0
            )
        else:
            self.offers[name] = manifest
        return None

    def _judge_heads(self) -> None:
        """Accept each device's latest head, unless it is rolled back, expired or forked.

        A conflicted copy of a head is treated as one more head.
        """
        link, peers = self._link, self._link.journal["peers"]
        for replica, heads in self._heads.items():
            head = max(heads, key=lambda head: head.version)
            remembered = peers[replica]["version"] if replica in peers else 0
            if replica == link.keyring.own:
                link.heads[replica] = head
            elif code := decisions.head_objection(head, remembered, link.now):
                link.report(code, head.key_id)
            elif replica not in link.journal["forks"]:
                link.heads[replica] = head
                issued_at, lengths = timestamp(head.issued_at), dict(head.lengths)
                peers[replica] = Peer(version=head.version, issued_at=issued_at, lengths=lengths)

    def _handle_revocations(self) -> None:
        """Adopt other devices' revocations of unknown keys, and only report those of known keys.

        A stolen device must not be able to revoke the others.
        """
        link = self._link
        for public_key in map(bytes.fromhex, sorted(self._revocations - {*link.keyring.revoked})):
            replica = replica_of_key_id(key_id_of(public_key))
            with link.context.store.reading(link.principal) as reader:
                written_here = replica == link.keyring.own or reader.seal(replica) is not None
            if written_here or link.keyring.key_of(replica):
                link.report("revoked_elsewhere", link.keyring.name_of(replica))
            else:
                trusted_keys.adopt_revocation(link.context, link.principal, public_key)
                link.read_keys()
