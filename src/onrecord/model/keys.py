"""Other people's and devices' signing keys, as the owner has judged them."""

from onrecord.model.value import Value

KEY_PREFIX = "ed25519_"

_REPLICA_DIGITS = 32


class Key(Value):
    """It is local to one vault: nothing that arrives from elsewhere can add or change one."""

    id: str  # the prefix, and the SHA-256 of the public key
    public_key: str  # in hex
    own_device: bool = False
    revoked_at: int | None = None  # on the ledger's clock, so that it has a place among events

    @property
    def revoked(self) -> bool:
        return self.revoked_at is not None


def replica_named(key_id: str) -> str:
    """The replica whose chains the key signs."""
    return key_id.removeprefix(KEY_PREFIX)[:_REPLICA_DIGITS]
