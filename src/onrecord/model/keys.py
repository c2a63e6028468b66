"""The signing keys of other people and devices, with the owner's trust in each."""

from onrecord.model.value import Value

KEY_PREFIX = "ed25519_"

_REPLICA_DIGITS = 32


class Key(Value):
    """A public key that the owner has trusted, and may have revoked since.

    It is local to one vault: nothing that arrives from elsewhere can add or change one.
    """

    id: str  # the prefix, and the SHA-256 of the public key
    public_key: str  # in hex
    own_device: bool = False
    revoked_at: int | None = None  # on the ledger's clock, so that it has a place among events

    @property
    def revoked(self) -> bool:
        """Whether the owner has revoked the key."""
        return self.revoked_at is not None


def replica_of_key_id(key_id: str) -> str:
    """Return the name of the replica whose chains the key with this id signs."""
    return key_id.removeprefix(KEY_PREFIX)[:_REPLICA_DIGITS]
