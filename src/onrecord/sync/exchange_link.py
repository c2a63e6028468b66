"""Holds the state that the steps of a sync run share for one exchange."""

from onrecord.ledger.checkpoints import Checkpoint
from onrecord.model.canonical import canonical, sha256
from onrecord.store.interface import Reader
from onrecord.sync.decisions import DeviceKeyring
from onrecord.sync.exchange_folder import ExchangeFolder
from onrecord.sync.exchange_journal import Journal
from onrecord.sync.signed_manifests import Batch, DeviceHead
from onrecord.sync.wire_format import SyncFileSealer
from onrecord.vault.context import Context
from onrecord.vault.integrity import trusted_keys


class ExchangeLink:
    """One exchange during a run: its folder, journal, keys, accepted heads and problems."""

    def __init__(
        self, context: Context, principal: str, journal: Journal, folder: ExchangeFolder
    ) -> None:
        self.context, self.principal = context, principal
        self.journal, self.folder = journal, folder
        self.now = context.now()
        self.problems: dict[tuple[str, str], None] = {}
        self.heads: dict[str, DeviceHead] = {}  # the accepted ones, by replica
        self.read_keys()

    def read_keys(self) -> None:
        """Reload the keyring, and with it the encryption recipients and the audience digest."""
        self.keyring = keyring_of(self.context, self.principal)
        readers = self.readers() if self.journal["encrypted"] else None
        self.wrapper = SyncFileSealer(self.context.key, readers)
        self.audience = sha256(canonical([readers, self.keyring.revoked]))[:16]

    def readers(self) -> list[str]:
        """Return the public keys of this device and the owner's others, in hex."""
        devices = sorted(device.public_key for device in self.keyring.devices.values())
        return [self.context.key.public_key.hex(), *devices]

    def report(self, code: str, about: str) -> None:
        """Note a problem for this run. Repeats are ignored."""
        self.problems[code, about] = None

    def open(self, name: str) -> tuple[Batch | DeviceHead, bytes]:
        """Read, decrypt and verify a file, and return its manifest and body.

        Raises:
            UnusableError: Any of these steps fails.
        """
        return self.wrapper.unwrap(self.folder.read(name, self.journal["budget_mb"] << 20))

    def lengths(self) -> dict[str, int]:
        """Return the current length of each chain in the ledger, by replica."""
        with self.context.store.reading(self.principal) as reader:
            return lengths_in(reader)

    def proof(self, reader: Reader, replica: str) -> tuple[Checkpoint, str] | None:
        """Return the chain's latest signed checkpoint that matches the ledger, with its text."""
        kept = (reader.seal(replica), self.context.checkpoints.signed(self.principal, replica))
        read = [(c, text) for text in kept if text and (c := Checkpoint.read(text.encode()))]
        held = [(c, text) for c, text in read if c.replica == replica and c.matches_ledger(reader)]
        return max(held, key=lambda pair: pair[0].position, default=None)


def keyring_of(context: Context, principal: str) -> DeviceKeyring:
    """Load the principal's keyring."""
    return DeviceKeyring(
        principal=principal, own_key=context.key.id, keys=trusted_keys.known(context, principal)
    )


def lengths_in(reader: Reader) -> dict[str, int]:
    """Return the length of each chain in a snapshot, by replica."""
    return {head.replica: head.position for head in reader.heads()}
