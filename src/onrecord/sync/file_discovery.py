"""Finds out what the folder's files are. Only what is signed inside a file says so."""

from onrecord.ledger.device_key import key_id_of
from onrecord.model.canonical import canonical, sha256, timestamp
from onrecord.model.keys import replica_named
from onrecord.model.results import to_json
from onrecord.sync import decisions
from onrecord.sync.exchange_folder import subfolder
from onrecord.sync.exchange_journal import Peer, Receipt
from onrecord.sync.exchange_link import ExchangeLink
from onrecord.sync.problems import UnusableError
from onrecord.sync.signed_manifests import Batch, BatchManifest, DeviceHead
from onrecord.vault.integrity import trusted_keys

BYTES_PER_RUN = 2 << 30

# These can pass while the file stays as it is.
_TRIED_AGAIN = ("over_budget", "unreadable")


class Discovery:
    """After `run`, it holds the batches that are left to take in, by file name."""

    def __init__(self, link: ExchangeLink) -> None:
        self._link = link
        self._receipts = link.journal["receipts"]
        self._heads: dict[str, list[DeviceHead]] = {}
        self._revocations: set[str] = set()
        self.stamps: dict[str, str] = {}
        self.offers: dict[str, Batch] = {}

    def run(self) -> None:
        link, unread = self._link, BYTES_PER_RUN
        self._list()
        for name, stamp in self.stamps.items():
            if unread <= 0:
                link.report("unfinished", link.journal["place"])
            elif name not in self._receipts and not self._is_as_published(name, stamp):
                unread -= min(int(stamp.partition(":")[0]), link.journal["budget_mb"] << 20)
                self._inspect(name)
        self._judge_heads()
        self._hear_revocations()

    def settle(self, name: str, batch: Batch) -> None:
        self._receipts[name] = Receipt(
            stamp=self.stamps[name], refusal="", replica=batch.replica, last=batch.last
        )

    def refuse(self, name: str, code: str) -> None:
        if code in _TRIED_AGAIN:
            self._link.report(code, name)
        else:
            self._receipts[name] = Receipt(
                stamp=self.stamps[name], refusal=code, replica="", last=0
            )

    def strays(self) -> list[str]:
        """Batches of this device that the journal does not list, such as conflicted copies."""
        link = self._link
        return [
            name
            for name, receipt in self._receipts.items()
            if name not in link.journal["published"]
            and (
                receipt["replica"] == link.circle.own
                or (name.startswith(f"{link.folder.own}/") and receipt["refusal"] == "damaged")
            )
        ]

    def look_for_forks(self, manifest: BatchManifest) -> None:
        link = self._link
        with link.context.store.reading(link.principal) as reader:
            for signed, proof in manifest.checkpoints().items():
                held = reader.event(signed.replica, signed.position)
                if decisions.shows_fork(link.circle, signed, held.hash if held else None):
                    self.note_fork(signed.replica, proof)

    def note_fork(self, replica: str, proof: str) -> None:
        """Keeps both signed heads, as evidence."""
        link = self._link
        with link.context.store.reading(link.principal) as reader:
            ours = link.proof(reader, replica)
        link.journal["forks"].setdefault(replica, [proof, *([ours[1]] if ours else [])])

    def _list(self) -> None:
        link, journal = self._link, self._link.journal
        known = {subfolder(link.principal, r) for r in (link.circle.own, *link.circle.devices)}
        self.stamps, whole = link.folder.listing(known)
        if not whole:
            link.report("too_many_files", journal["place"])
        trust, lengths = sha256(canonical(to_json(link.circle.keys))), link.lengths()
        for name, receipt in list(self._receipts.items()):
            unchanged = trust == journal["keys"] and receipt["stamp"] == self.stamps.get(name)
            if not unchanged or receipt["last"] > lengths.get(receipt["replica"], 0):
                del self._receipts[name]
        journal["keys"] = trust

    def _is_as_published(self, name: str, stamp: str) -> bool:
        published = self._link.journal["published"].get(name)
        return published is not None and published["stamp"] == stamp

    def _inspect(self, name: str) -> None:
        link = self._link
        try:
            manifest, _ = link.open(name)
        except UnusableError as error:
            return self.refuse(name, error.code)
        if code := decisions.refusal(link.circle, manifest):
            return self.refuse(name, code)
        self.look_for_forks(manifest)
        self._revocations.update(manifest.revoked)
        if isinstance(manifest, DeviceHead):
            self._heads.setdefault(manifest.author, []).append(manifest)
        elif link.circle.own in (manifest.author, manifest.replica):
            self._receipts[name] = Receipt(
                stamp=self.stamps[name], refusal="", replica=manifest.author, last=0
            )
        else:
            self.offers[name] = manifest
        return None

    def _judge_heads(self) -> None:
        """A conflicted copy of a head is just one more head, and the latest counts."""
        link, peers = self._link, self._link.journal["peers"]
        for replica, heads in self._heads.items():
            head = max(heads, key=lambda head: head.version)
            remembered = peers[replica]["version"] if replica in peers else 0
            if replica == link.circle.own:
                link.heads[replica] = head
            elif code := decisions.head_objection(head, remembered, link.now):
                link.report(code, head.key_id)
            elif replica not in link.journal["forks"]:
                link.heads[replica] = head
                issued_at, lengths = timestamp(head.issued_at), dict(head.lengths)
                peers[replica] = Peer(version=head.version, issued_at=issued_at, lengths=lengths)

    def _hear_revocations(self) -> None:
        """A stolen device must not revoke the others, so a key that is known here is only named."""
        link = self._link
        for public_key in map(bytes.fromhex, sorted(self._revocations - {*link.circle.revoked})):
            replica = replica_named(key_id_of(public_key))
            with link.context.store.reading(link.principal) as reader:
                written_here = replica == link.circle.own or reader.seal(replica) is not None
            if written_here or link.circle.key_of(replica):
                link.report("revoked_elsewhere", link.circle.name_of(replica))
            else:
                trusted_keys.adopt_revocation(link.context, link.principal, public_key)
                link.read_keys()
