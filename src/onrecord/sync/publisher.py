"""Writes this device's batches, and then its head.

The queue is the ledger itself: whatever the journal does not list as published is pending. A batch
that is lost, altered, or encrypted to other devices than today's is made again under its old name.

Small batches are merged, and later ones overwrite them. So the folder grows with the events and not
with the runs, though nothing is deleted, which an rclone remote does not allow.
"""

from contextlib import suppress
from datetime import datetime, timedelta
from typing import Any

from onrecord.model.canonical import canonical, sha256, timestamp
from onrecord.model.errors import InputError
from onrecord.sync import decisions, wire_format
from onrecord.sync.batch_builder import Packed, ledger_mismatch_error, objection_to, pack
from onrecord.sync.decisions import Span
from onrecord.sync.exchange_folder import HEAD
from onrecord.sync.exchange_journal import Published
from onrecord.sync.exchange_link import ExchangeLink, lengths_in
from onrecord.sync.problems import UnusableError
from onrecord.sync.signed_manifests import Batch, DeviceHead, digest_of
from onrecord.vault.erasure import file_cleanup

# `forget` only reports a batch in a shared folder, but deletes one in the vault's own mirror.
_SHARED, _MIRRORED = "sync_batch", "sync_mirror"
_ATTEMPTS = 5
_HEAD_RENEWED = timedelta(days=1)


class Publisher:
    """Writes this device's files to one exchange during one run.

    Construction raises `StoreError` if this device's chain is longer than what it has signed.
    """

    def __init__(self, link: ExchangeLink) -> None:
        self._link = link
        self._published = link.journal["published"]
        self.sent = 0
        # A batch is overwritten only once the merged one has left this device.
        waiting = link.journal["rclone"] and not all(
            b["uploaded"] for b in self._published.values()
        )
        self._spares = [] if waiting else [n for n, b in self._published.items() if b["spare"]]
        with link.context.store.reading(link.principal) as reader:
            self._lengths = lengths_in(reader)
            self.importing = reader.foreign.open_import() is not None
            self._proofs = {r: proof for r in self._lengths if (proof := link.proof(reader, r))}
        own = link.keyring.own
        if self._lengths.get(own, 0) > (
            self._proofs[own][0].position if own in self._proofs else 0
        ):
            raise ledger_mismatch_error()

    def mend(self, stamps: dict[str, str]) -> None:
        """Rewrite batches that are lost, altered, for other readers, or withhold needlessly."""
        for name in list(self._published):
            batch = self._published[name]
            current = batch["audience"] == self._link.audience and self._is_intact(name, stamps)
            if not current or self._may_release(batch):
                self.rewrite(name)

    def publish(self) -> None:
        """Write batches for this device's unpublished events, and for those that need relaying."""
        link = self._link
        for replica, length in self._lengths.items():
            start = decisions.first_wanted(link.keyring, replica, length, link.heads)
            # A device that has forked needs what the others hold of its chain, to recover.
            start = 1 if replica in link.journal["forks"] else start
            spans = [(b["first"], b["last"]) for b in self._live(replica)]
            # A relay's batch has to end where the chain's own signature is.
            signed = self._proofs[replica][0].position if replica in self._proofs else 0
            for wanted in ((start, signed), (max(start, signed + 1), length)):
                for span in decisions.gaps(wanted, spans):
                    self._extend(replica, span)
                    self.sent += span[1] - span[0] + 1

    def rewrite(self, name: str) -> None:
        """Rebuild a published batch from the ledger, under the same name."""
        old = self._published[name]
        if old["last"] > self._lengths.get(old["replica"], 0):
            raise ledger_mismatch_error()
        end = self._write_batch(name, old["replica"], (old["first"], old["last"]))
        self._published[name].update({"full": old["full"], "spare": old["spare"]})
        # Text that is no longer withheld may not fit.
        if not old["spare"]:
            self._write_span(old["replica"], (end + 1, old["last"]))

    def announce(self) -> None:
        """Write a new head if its content has changed, or the old one is altered or a day old."""
        link = self._link
        others = [head for replica, head in link.heads.items() if replica != link.keyring.own]
        proofs = tuple(text for _, text in self._proofs.values())
        self._write_head(
            proofs=proofs, lacks=decisions.lacking(link.keyring, self._lengths, others)
        )

    def ask_for_own_chain(self) -> None:
        """Write a head that has the others relay this device's chain, and signs none of it."""
        own = self._link.keyring.own
        lengths = {replica: n for replica, n in self._lengths.items() if replica != own}
        self._write_head(proofs=(), lacks=(own,), lengths=lengths)

    def _write_head(self, **stated: Any) -> None:
        link, last = self._link, self._link.journal["head"]
        readers = tuple(sorted(link.keyring.devices))
        fields: dict[str, Any] = {**self._manifest_fields(), "readers": readers, **stated}
        name, gist = f"{link.folder.own}/{HEAD}", sha256(canonical([fields, link.audience]))
        found = link.heads.get(link.keyring.own)
        if found and (found.version, gist) == (last.get("version"), last.get("gist")):
            age = link.now - datetime.fromisoformat(last["issued_at"])
            if abs(age) < _HEAD_RENEWED and link.folder.stamp(name) == last["stamp"]:
                return
        # The clock keeps versions rising where the journal has been lost.
        floor = max(last.get("version", 0), found.version if found else 0)
        version = max(floor + 1, int(link.now.timestamp() * 1000))
        link.folder.write(
            name, link.wrapper.wrap(DeviceHead(**fields, version=version, issued_at=link.now))
        )
        link.journal["receipts"].pop(name, None)
        written = {"stamp": link.folder.stamp(name), "issued_at": timestamp(link.now)}
        link.journal["head"] = {"version": version, "gist": gist, "uploaded": False, **written}

    def passes_again(self, name: str) -> bool:
        """Return whether a batch file is valid, ours, and still passes the outbound check.

        It reads the exact bytes that are about to be uploaded.
        """
        try:
            batch, body = self._link.open(name)
            pairs = wire_format.decode(batch, body) if isinstance(batch, Batch) else None
        except UnusableError:
            return False
        if pairs is None or batch.author != self._link.keyring.own:
            return False
        encrypted = self._link.journal["encrypted"]
        return not any(objection_to(entry.record, encrypted=encrypted) for _, entry in pairs)

    def _is_intact(self, name: str, stamps: dict[str, str]) -> bool:
        """Return whether a published file is unchanged, by its stamp or else by its digest.

        A cloud client may touch a file without changing it.
        """
        batch, link = self._published[name], self._link
        if (stamp := stamps.get(name) or link.folder.stamp(name)) != batch["stamp"]:
            with suppress(UnusableError):
                data = link.folder.read(name, link.journal["budget_mb"] << 20)
                batch["stamp"] = stamp if digest_of(data) == batch["digest"] else batch["stamp"]
        return stamp == batch["stamp"]

    def _may_release(self, batch: Published) -> bool:
        """Return whether any record that the batch withheld now passes the outbound check."""
        if not batch["withheld"]:
            return False
        with self._link.context.store.reading(self._link.principal) as reader:
            rows = reader.records(batch["withheld"])
        sound = (row for i, row in rows.items() if batch["withheld"][i] != "failed_check")
        encrypted = self._link.journal["encrypted"]
        return not all(objection_to(row, encrypted=encrypted) for row in sound)

    def _live(self, replica: str) -> list[Published]:
        """Return the chain's published batches that no merged batch has replaced."""
        return [b for b in self._published.values() if b["replica"] == replica and not b["spare"]]

    def _extend(self, replica: str, span: Span) -> None:
        """Publish a span, merging the small batches before it and marking those as spare."""
        small = [batch for batch in self._live(replica) if not batch["full"]]
        first, last = decisions.merged(span, ((b["first"], b["last"]) for b in small))
        self._write_span(replica, (first, last))
        for batch in small:
            batch["spare"] = first <= batch["first"] <= last

    def _write_span(self, replica: str, span: Span) -> None:
        first, last = span
        while first <= last:
            first = self._write_batch(self._free_name(), replica, (first, last)) + 1

    def _free_name(self) -> str:
        """Return a spare batch's name to overwrite, or else a new name."""
        if self._spares:
            return self._spares.pop(0)
        return self._link.folder.batch_name(len(self._published) + 1)

    def _write_batch(self, name: str, replica: str, span: Span) -> int:
        """Write one batch and return its last position, retrying after a concurrent forget."""
        for _ in range(_ATTEMPTS):
            try:
                return self._try_batch(name, replica, span)
            except InputError as error:
                # A record was forgotten while its batch was being written.
                if error.code != "changed":
                    raise
        raise ledger_mismatch_error()

    def _try_batch(self, name: str, replica: str, span: Span) -> int:
        link, first = self._link, span[0]
        with link.context.store.reading(link.principal) as reader:
            packed = pack(reader, replica, span, encrypted=link.journal["encrypted"])
        data = link.wrapper.wrap(self._manifest(first, packed), packed.body)
        kind, path = _MIRRORED if link.journal["rclone"] else _SHARED, link.folder.path(name)
        with file_cleanup.writing(link.context, link.principal, kind, path, packed.texts):
            link.folder.write(name, data)
        link.journal["receipts"].pop(name, None)
        self._published[name] = Published(
            replica=replica,
            first=first,
            last=packed.end.position,
            digest=digest_of(data),
            stamp=link.folder.stamp(name),
            audience=link.audience,
            withheld=packed.withheld,
            forgotten=False,
            uploaded=False,
            full=packed.full,
            spare=False,
        )
        return packed.end.position

    def _manifest(self, first: int, packed: Packed) -> Batch:
        end, kept = packed.end, self._proofs.get(packed.end.replica)
        if end.replica == self._link.keyring.own:
            kept = end, end.signed_by(self._link.context.key)
        return Batch(
            **self._manifest_fields(),
            proofs=(kept[1],) if kept and kept[0] == end else (),
            replica=end.replica,
            first=first,
            last=end.position,
            previous=packed.previous,
            hash=end.hash,
            digest=digest_of(packed.body),
        )

    def _manifest_fields(self) -> dict[str, Any]:
        link = self._link
        return {
            "sender": link.context.key.public_key.hex(),
            "principal": link.principal,
            "revoked": link.keyring.revoked,
            "lengths": self._lengths,
        }
