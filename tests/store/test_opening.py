import stat

import pytest

from onrecord import Vault
from onrecord.store import folder as locations
from onrecord.store.sqlite.database import Schema, SqliteDatabase
from onrecord.vault.handles import context_of
from support import database, refused


def mode(path):
    return stat.S_IMODE(path.stat().st_mode)


def test_everything_in_a_vault_is_private(owner, folder):
    owner.tell("I prefer tabs.")
    paths = [folder, *folder.rglob("*")]
    assert {"ledger.db-wal", "device-key.json", "checkpoints"} <= {path.name for path in paths}
    assert {(path.is_dir(), mode(path)) for path in paths} == {(True, 0o700), (False, 0o600)}


def test_a_loosened_vault_is_made_private_again(folder):
    Vault.open(folder).close()
    folder.chmod(0o755)
    (folder / "ledger.db").chmod(0o644)
    Vault.open(folder).close()
    assert (mode(folder), mode(folder / "ledger.db")) == (0o700, 0o600)


def test_someone_elses_open_folder_is_left_alone(folder):
    folder.mkdir()
    folder.chmod(0o755)
    (folder / "thesis.tex").touch()
    with refused("not_private"):
        Vault.open(folder)
    assert (mode(folder), len(list(folder.iterdir()))) == (0o755, 1)


def test_the_key_is_made_on_first_use_and_kept(folder):
    for text in ("One.", "Two."):
        with Vault.open(folder) as vault:
            vault.owner("ana").tell(text)
    with database(folder) as connection:
        assert connection.execute("SELECT count(DISTINCT replica) FROM events").get == 1


@pytest.mark.sqlite
def test_connections_are_durable_and_strict(vault):
    names = ("journal_mode", "synchronous", "foreign_keys", "secure_delete")
    with context_of(vault).store._ledger.writing() as connection:
        assert [connection.pragma(name) for name in names] == ["wal", 2, 1, 1]


@pytest.mark.parametrize("path", ["memory", "./memory", ""])
def test_a_relative_path_is_refused(path):
    with refused("relative_path"):
        Vault.open(path)


@pytest.mark.parametrize("suffix", ["", "/"])
def test_a_symbolic_link_is_refused(tmp_path, suffix):
    (tmp_path / "real").mkdir()
    (tmp_path / "link").symlink_to(tmp_path / "real")
    with refused("symbolic_link"):
        Vault.open(f"{tmp_path / 'link'}{suffix}")
    Vault.open(tmp_path / "link" / "inside").close()


def test_a_database_that_is_a_link_is_refused(folder, tmp_path):
    folder.mkdir(0o700)
    (folder / "ledger.db").symlink_to(tmp_path / "elsewhere")
    with refused("symbolic_link"):
        Vault.open(folder)
    assert not (tmp_path / "elsewhere").exists()


def test_a_file_is_no_vault(folder):
    folder.touch()
    with refused("not_a_vault"):
        Vault.open(folder)


@pytest.mark.parametrize("kind", ["nfs4", "cifs", "fuse.sshfs"])
def test_a_network_file_system_is_refused(tmp_path, monkeypatch, kind):
    mounts = [
        *locations._mounts(),
        (str(tmp_path / "net"), kind),
        (str(tmp_path / "net/disk"), "ext4"),
    ]
    monkeypatch.setattr(locations, "_mounts", lambda: mounts)
    with refused("network_file_system"):
        Vault.open(tmp_path / "net" / "vault")
    assert not (tmp_path / "net").exists()
    Vault.open(tmp_path / "net" / "disk" / "vault").close()
    Vault.open(tmp_path / "network").close()


def test_the_real_mount_table_is_read(tmp_path):
    assert locations._file_system(str(tmp_path))


def test_a_newer_format_is_refused_untouched(folder):
    Vault.open(folder).close()
    with database(folder) as connection:
        connection.pragma("user_version", 999)
    before = (folder / "ledger.db").read_bytes()
    with refused("newer_format"):
        Vault.open(folder)
    assert (folder / "ledger.db").read_bytes() == before


def test_another_programs_database_is_refused(folder):
    folder.mkdir(0o700)
    with database(folder) as connection:
        connection.execute("CREATE TABLE accounts (name)")
    with refused("not_a_vault"):
        Vault.open(folder)


def test_migrations_run_once_each_and_atomically(tmp_path):
    path = tmp_path / "ledger.db"
    path.touch()
    first, second = "CREATE TABLE a (x); INSERT INTO a VALUES (1);", "INSERT INTO a VALUES (2);"

    def migrate(*migrations):
        SqliteDatabase(str(path), Schema(application_id=1, migrations=migrations)).close()

    def stored():
        with database(tmp_path) as connection:
            return connection.pragma("user_version"), connection.execute("SELECT sum(x) FROM a").get

    migrate(first)
    with refused("damaged"):
        migrate(first, second + "INSERT INTO nowhere VALUES (3);")
    assert stored() == (1, 1)
    migrate(first, second)
    migrate(first, second)
    assert stored() == (2, 3)
