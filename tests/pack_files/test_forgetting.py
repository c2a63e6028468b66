"""`forget` reaches an export through restores, moves and unplugged disks, but not from a copy."""

import shutil

import pytest

from onrecord import Vault
from onrecord.backup.backup_restore import restore
from onrecord.backup.backup_writer import take_backup
from onrecord.cli.app import run
from onrecord.pack_files.pack_export import export_packs
from onrecord.vault.handles import context_of
from support import files_holding

SECRET, OTHER = "I am interviewing at Quokkaworks.", "The kiln is in the shed."


@pytest.fixture
def export(tmp_path):
    return tmp_path / "disk" / "export"


@pytest.fixture
def secret(folder, export):
    """The id of a record that is in the export of a vault, which is closed."""
    with Vault.open(folder) as vault:
        owner = vault.owner("ana")
        owner.tell(OTHER)
        told = owner.tell(SECRET)
        export_packs(owner, export)
    return told.id


def forget(folder, record_id):
    with Vault.open(folder) as vault:
        erasure = vault.owner("ana").forget(record_id)
    return erasure.status, [file.outcome for file in erasure.files if file.kind == "pack_export"]


def is_pending(folder):
    with Vault.open(folder) as vault:
        return vault.owner("ana").summary().erasure_pending


def back_up(folder):
    with Vault.open(folder) as vault:
        return take_backup(context_of(vault), str(folder.parent / "saved.backup")).backup


def is_cleared(export):
    return bool(files_holding(export, "kiln")) and not files_holding(export, "Quokkaworks")


def test_a_restored_vault_clears_the_export_of_the_lost_one(folder, export, secret):
    saved = back_up(folder)
    shutil.rmtree(folder)
    restore(str(folder), saved)
    assert forget(folder, secret) == ("erased", ["refreshed"])
    assert is_cleared(export)


@pytest.mark.parametrize("lost", [False, True])
def test_it_clears_what_was_exported_after_the_backup(folder, export, secret, tmp_path, lost):
    with Vault.open(folder) as vault:
        owner = vault.owner("ana")
        later = owner.tell("The safe is behind the zorblat.")
        saved = back_up(folder)
        owner.tell("Only the export will still say wombat.")
        export_packs(owner, place := export if lost else tmp_path / "second")
    if lost:
        shutil.rmtree(folder)
    restore(str(tmp_path / "new"), saved)
    assert forget(tmp_path / "new", later.id) == ("erased", ["refreshed"])
    assert (files_holding(place, "zorblat"), bool(files_holding(place, "wombat"))) == ([], True)


@pytest.mark.parametrize("left", ["nothing", "an empty parent", "an empty folder"])
def test_an_export_is_cleared_when_its_disk_comes_back(folder, export, secret, tmp_path, left):
    away = export.parent.rename(tmp_path / "away")
    if left != "nothing":
        (export if left == "an empty folder" else export.parent).mkdir(parents=True)
    assert forget(folder, secret) == ("pending", ["failed"])
    assert is_pending(folder)
    with Vault.open(folder) as vault:
        unrelated = vault.owner("ana").tell("The gate is green.")
    assert forget(folder, unrelated.id) == ("erased", [])
    shutil.rmtree(export.parent, ignore_errors=True)
    away.rename(export.parent)
    assert not is_pending(folder)
    assert is_cleared(export)


def test_one_that_seems_deleted_is_not_pending_but_is_still_cleared(folder, export, secret):
    away = export.rename(export.with_name("away"))
    assert forget(folder, secret) == ("erased", ["missing"])
    assert not is_pending(folder)
    away.rename(export)
    Vault.open(folder).close()
    assert is_cleared(export)


def test_an_export_that_is_gone_for_good_can_be_unregistered(folder, export, secret):
    shutil.rmtree(export.parent)
    forget(folder, secret)
    unregister = ["--vault", str(folder), "--principal", "ana", "pack", "unregister", str(export)]
    assert (run(unregister), run(unregister)) == (0, 2)
    assert not is_pending(folder)


def test_a_copy_names_the_originals_export_and_clears_its_own(folder, export, secret, tmp_path):
    copy, own = shutil.copytree(folder, tmp_path / "copy"), tmp_path / "own"
    with Vault.open(copy) as vault:
        export_packs(vault.owner("ana"), own)
    assert forget(copy, secret) == ("erased", ["kept", "refreshed"])
    assert (is_cleared(export), is_cleared(own)) == (False, True)
    assert forget(folder, secret) == ("erased", ["refreshed"])


@pytest.mark.parametrize("copied_first", [False, True])
def test_a_moved_vault_keeps_its_export(folder, export, secret, tmp_path, copied_first):
    moved = shutil.copytree(folder, tmp_path / "moved")
    if copied_first:
        Vault.open(moved).close()
    shutil.rmtree(folder)
    Vault.open(folder).close()
    assert forget(moved, secret) == ("erased", ["refreshed"])
    assert is_cleared(export)
