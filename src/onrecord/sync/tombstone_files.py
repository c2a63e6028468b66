"""Passes tombstones between devices, so that no import on any of them brings forgotten text back.

A tombstone is of use only with its key, and the two together can confirm a guess at the text. So
these files are encrypted even where batches are not, and the keys go into the key file and never
into the database. Their names begin with a dot, which makes release 0.1.0 pass over them.
"""

from collections.abc import Iterator
from itertools import count, takewhile
from typing import Any

from onrecord.ledger.device_key import key_id_of
from onrecord.ledger.tombstones import Tombstones
from onrecord.model.canonical import MALFORMED, canonical, sha256
from onrecord.sync import decisions, signed_manifests
from onrecord.sync.exchange_folder import TOMBSTONES, subfolder
from onrecord.sync.exchange_link import ExchangeLink
from onrecord.sync.problems import UnusableError
from onrecord.sync.wire_format import SyncFileSealer
from onrecord.vault.integrity.bulk_update import in_batches

FORMAT = "onrecord-sync-tombstones/1"
CODES_IN_A_FILE = 10_000

_CODE_BYTES, _SECRET_BYTES = 32, 64
# Every entry of an import is tested under every key.
_MOST_SECRETS = 1_000


class TombstoneFiles:
    """The files in which each device lists all the tombstones that it holds, with their keys."""

    def __init__(self, link: ExchangeLink) -> None:
        self._link, self._seen = link, link.journal["tombstones"]
        self._readers = link.readers()
        self._sealer = SyncFileSealer(link.context.key, self._readers)

    def receive(self) -> None:
        """Store the tombstones and keys in the files that have changed since they were read."""
        link = self._link
        for replica in (link.keyring.own, *link.keyring.devices):
            for name in takewhile(link.folder.stamp, _names(subfolder(link.principal, replica))):
                stamp = link.folder.stamp(name)
                if self._seen.get(name, "").partition(" ")[0] != stamp:
                    try:
                        self._store(*self._read(name))
                        self._seen[name] = stamp
                    except UnusableError as error:
                        # The sender's batches show that too, and say what to do.
                        if error.code != "not_for_this_device":
                            link.report(error.code, name)

    def publish(self) -> dict[str, str]:
        """Write this device's files that are outdated. Return the journal's entries for them.

        The caller adds those to the journal once the files have left this device.
        """
        link = self._link
        with link.context.store.reading(link.principal) as reader:
            codes = reader.tombstones()
        secrets = sorted(map(bytes.hex, Tombstones(link.context.key, link.principal).secrets))
        written = {}
        for name, some in zip(
            _names(link.folder.own), in_batches(codes, CODES_IN_A_FILE), strict=False
        ):
            gist = sha256(canonical([secrets, some, self._readers]))
            if self._seen.get(name) != f"{link.folder.stamp(name)} {gist}":
                fields = {"principal": link.principal, "secrets": secrets, "codes": some}
                link.folder.write(name, self._sealer.encrypt(self._signed(fields)))
                written[name] = f"{link.folder.stamp(name)} {gist}"
        return written

    def _signed(self, fields: dict[str, Any]) -> bytes:
        key = self._link.context.key
        return signed_manifests.signed_line(FORMAT, fields | {"sender": key.public_key.hex()}, key)

    def _read(self, name: str) -> tuple[set[bytes], set[str]]:
        """Return a file's keys and codes, or raise `UnusableError`."""
        link = self._link
        data = self._sealer.decrypt(link.folder.read(name, link.journal["budget_mb"] << 20))
        try:
            fields = signed_manifests.verified_fields(data, (FORMAT,))
            sender = key_id_of(bytes.fromhex(fields["sender"]))
            if code := decisions.sender_refusal(link.keyring, sender, fields["principal"]):
                raise UnusableError(code)
            secrets = _of_size(fields["secrets"], _SECRET_BYTES)
            codes = set(map(bytes.hex, _of_size(fields["codes"], _CODE_BYTES)))
        except MALFORMED:
            raise UnusableError("damaged") from None
        return secrets, codes

    def _store(self, secrets: set[bytes], codes: set[str]) -> None:
        context, principal = self._link.context, self._link.principal
        held = set(Tombstones(context.key, principal).secrets)
        if len(held | secrets) > _MOST_SECRETS:
            raise UnusableError("damaged")
        if secrets - held:
            context.inherit(secrets - held)
        with context.store.reading(principal) as reader:
            new = codes - {*reader.tombstones()}
        for some in in_batches(new):
            with context.store.writing(principal) as writer:
                for code in some:
                    writer.add_tombstone(code)


def _names(folder: str) -> Iterator[str]:
    return (f"{folder}/{TOMBSTONES}{number}" for number in count(1))


def _of_size(listed: list[str], size: int) -> set[bytes]:
    values = set(map(bytes.fromhex, listed))
    if any(len(value) != size for value in values):
        raise ValueError("not a code")
    return values
