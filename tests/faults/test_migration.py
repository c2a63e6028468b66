"""An upgrade, played with migrations that no release has."""

import stat

import pytest

from faults.scenarios import FORMAT, SECRET, upgrade
from onrecord import Vault
from support import database, files_holding, onrecord, refused, texts

BACKUP = f"ledger.db.format-{FORMAT}"


@pytest.fixture
def ids(folder):
    with Vault.open(folder) as vault:
        return {"ana": vault.owner("ana").tell("Tea.").id, "bo": vault.owner("bo").tell(SECRET).id}


def test_a_new_vault_needs_no_backup(folder, monkeypatch):
    upgrade(monkeypatch)
    Vault.open(folder).close()
    assert list(folder.glob("*.format-*")) == []


def test_the_backup_is_private_and_goes_with_any_principals_record(folder, ids, monkeypatch):
    upgrade(monkeypatch)
    with Vault.open(folder) as vault:
        bo = vault.owner("bo")
        assert bo.forget(bo.tell("Told since the upgrade.").id).files == ()
        assert stat.S_IMODE((folder / BACKUP).stat().st_mode) == 0o600
        [file] = bo.forget(ids["bo"]).files
        assert (file.kind, file.outcome) == ("migration_backup", "deleted")
        assert files_holding(folder, "quokkaportrait") == []
        assert vault.owner("ana").forget(ids["ana"]).status == "erased"


def test_the_old_release_can_use_the_backup(folder, ids):
    with pytest.MonkeyPatch.context() as patch:
        upgrade(patch)
        Vault.open(folder).close()
    (folder / BACKUP).replace(folder / "ledger.db")
    with Vault.open(folder) as vault:
        assert texts(vault.owner("bo").recall("safe")) == [SECRET]
        assert (vault.verify().ok, vault.verify().complete) == (True, True)
    with database(folder) as ledger:
        assert ledger.pragma("journal_mode") == "wal"


def test_a_failed_migration_undoes_those_before_it(folder, ids):
    with pytest.MonkeyPatch.context() as patch, refused("damaged"):
        upgrade(patch, "INSERT INTO nowhere VALUES (1);")
        Vault.open(folder)
    with Vault.open(folder) as vault:
        assert vault.owner("bo").forget(ids["bo"]).status == "erased"
    assert files_holding(folder, "quokkaportrait") == []


def test_an_older_release_stops_even_if_it_is_running(vault, owner, folder, ids, monkeypatch):
    upgrade(monkeypatch)
    Vault.open(folder).close()
    for use in (lambda: owner.tell("More."), lambda: owner.recall("tea")):
        with refused("newer_format"):
            use()
    result = onrecord("--vault", folder, "list")
    assert (result.returncode, result.stderr.count("\n")) == (3, 1)
    assert "Upgrade onrecord" in result.stderr
