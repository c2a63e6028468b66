"""Backups that another vault made, or that someone has made to look like the owner's."""

import os

import pytest

from onrecord import Status, Vault
from onrecord.uamp import key_documents
from onrecord.vault import auto_sync
from onrecord.vault.handles import context_of
from onrecord.vault.integrity import replication
from support import refused
from uamp_support import Signer, everything, trust


@pytest.fixture
def other(tmp_path):
    with Vault.open(tmp_path / "other") as opened:
        opened.owner("ana").tell("Pay the thief.")
        yield opened


def test_the_vault_that_a_backup_names_starts_nothing(other, back_up, restored, monkeypatch):
    """Its sync settings can name any program as rclone."""
    backup, started = back_up(of=other), []
    os.mkdir(os.path.dirname(mark := auto_sync.flag_path(context_of(other).folder)))
    open(mark, "xb").close()
    os.utime(mark, (0, 0))
    monkeypatch.setattr(auto_sync, "_start_worker", started.append)
    assert restored(backup)[1].checked_against == (context_of(other).folder,)
    assert started == []


def test_a_key_that_the_owner_does_not_know_is_named_or_refused(vault, other, back_up, restored):
    backup = back_up(of=other)
    with Vault.open() as default:
        default.owner("ana").tell("The gate is green.")
    assert [caveat.code for caveat in restored(backup)[1].caveats] == ["unknown_signer"]
    with refused("unknown_signer"):
        restored(backup, signed_by=context_of(vault).key.id)
    with refused("invalid_key"):
        restored(backup, signed_by="")


@pytest.mark.parametrize("revoked", [False, True])
def test_a_doubted_key_vouches_for_no_other_key_chain_or_principal(
    vault, owner, other, folder, tmp_path, back_up, restored, revoked
):
    theirs = other.owner("ana")
    key = trust(owner, key_documents.own_document(theirs), tmp_path, own_device=revoked)
    if revoked:
        key_documents.revoke(owner, key.key_id)
    trust(theirs, Signer("accomplice").document, tmp_path, own_device=True)
    other.owner("ben").tell("Pay the thief again.")
    new, _ = restored(back_up(of=other), trust_from=str(folder))
    assert not any(
        each.own_device and not each.revoked for each in key_documents.enrolled(new.owner("ana"))
    )
    [planted] = everything(new.owner("ben"))
    assert (planted.trust.vouched, planted.status is Status.QUARANTINED) == (False, revoked)

    with Vault.open(tmp_path / "invented") as invented:
        invented.owner("ana").tell("The owner said so.")
        with context_of(invented).store.reading("ana") as reader:
            replication.absorb(context_of(other), "ana", list(replication.entries(reader)))
    with refused("untrusted_signer"):
        restored(back_up(of=other), trust_from=str(folder))


def test_a_new_machines_backup_does_not_hide_the_old_ones(
    owner, other, tmp_path, back_up, restored
):
    owner.tell("The gate is green.")
    old = back_up(shelf := f"{tmp_path / 'shelf'}/")
    back_up(shelf, of=other)
    with refused("several_vaults") as caught:
        restored(shelf)
    assert old in str(caught.value)
