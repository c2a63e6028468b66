"""Shows, enrolls and revokes public keys, which are exchanged as JSON key documents."""

import os
from pathlib import Path

from onrecord.files import paste_cleanup, text_files
from onrecord.files.os_failures import input_file_errors
from onrecord.files.reads import read_bounded
from onrecord.ledger.device_key import key_id_of
from onrecord.model.errors import InputError
from onrecord.model.keys import Key
from onrecord.model.value import Value
from onrecord.uamp import proofs, strict_json
from onrecord.uamp.record_format import Json
from onrecord.vault.handles import context_of
from onrecord.vault.integrity import trusted_keys
from onrecord.vault.owner import Owner

_DOCUMENT_BYTES = 16 << 10


class KeyTrust(Value):
    """The owner's trust in one enrolled key."""

    key_id: str
    own_device: bool
    revoked: bool


class Revocation(KeyTrust):
    """The result of revoking a key."""

    withdrawn: int  # the records that it took out of use


def own_document(owner: Owner) -> Json:
    """Return the key document of this vault's public key."""
    return proofs.key_document(context_of(owner).key.public_key)


def document(owner: Owner, given: str) -> Json:
    """Return an enrolled key's document, for whoever will import records that it signed.

    Raises:
        InputError: The key is unknown or revoked.
    """
    key = trusted_keys.named(context_of(owner), owner.principal, given)
    if key.revoked:
        raise InputError("key_revoked", "You have revoked that key, so do not pass it on.")
    return proofs.key_document(bytes.fromhex(key.public_key))


def enrolled(owner: Owner) -> list[KeyTrust]:
    """Return every key that the owner has enrolled or revoked."""
    return [
        _trust_in(key) for key in trusted_keys.known(context_of(owner), owner.principal).values()
    ]


def trust(owner: Owner, path: str, *, own_device: bool) -> KeyTrust:
    """Enroll the key in the key document at `path`."""
    context = context_of(owner)
    return _trust_in(
        trusted_keys.trust(context, owner.principal, _read_key(path), own_device=own_device)
    )


def revoke(owner: Owner, given: str) -> Revocation:
    """Revoke a key, given as its id, a prefix of its id, or the path of its document."""
    key_id = key_id_of(_read_key(given)) if os.path.isfile(given) else given
    key, withdrawn = trusted_keys.revoke(context_of(owner), owner.principal, key_id)
    return Revocation(**_trust_in(key).as_dict(), withdrawn=withdrawn)


def _read_key(path: str) -> bytes:
    with input_file_errors(Path(path)), open(path, "rb") as file:
        data = read_bounded(
            file, _DOCUMENT_BYTES, f"{path} is too large to be a public key. Check the path."
        )
    # Unlike a bundle, it is mailed and pasted, and Windows shells redirect it as UTF-16.
    text = paste_cleanup.clean(text_files.decode(data, path))
    try:
        return proofs.public_key_in(strict_json.parse(text.encode()))
    except InputError as error:
        raise InputError(error.code, f"{path}: {error}") from None


def _trust_in(key: Key) -> KeyTrust:
    return KeyTrust(key_id=key.id, own_device=key.own_device, revoked=key.revoked)
