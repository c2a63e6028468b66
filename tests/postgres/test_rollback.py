"""A database that is rolled back, dropped or misconfigured under a running server."""

import subprocess

import pytest

from onrecord import Vault
from onrecord.vault.handles import context_of
from postgres_server import run
from support import refused, texts

KILN, WHEEL, GLAZE = "The kiln is in the shed.", "The wheel is in the barn.", "The glaze is blue."


def found(vault):
    return sorted(texts(vault.owner("ana").recall("kiln wheel glaze")))


@pytest.fixture
def dump(postgres, database_url):
    """Call it to dump the vault. It gives the function that loads the dump."""

    def take():
        command = [postgres.programs / "pg_dump", "-n", "onrecord", database_url]
        script = subprocess.run(command, check=True, capture_output=True).stdout
        load = [postgres.programs / "psql", "-1", "-v", "ON_ERROR_STOP=1", database_url]
        return lambda: subprocess.run(load, input=script, check=True, capture_output=True)

    return take


@pytest.mark.parametrize("more", [0, 3])
def test_a_server_finds_what_is_written_after_a_rollback(database_url, dump, more):
    with Vault.open(database_url) as server:
        server.owner("ana").tell(KILN)
        load = dump()
        for text in (WHEEL, "The door is red."):
            server.owner("ana").tell(text)
        assert found(server) == [KILN, WHEEL]
        run(database_url, "DROP SCHEMA onrecord CASCADE")
        for use in (server.owner("ana").recall, server.owner("ana").tell):
            with refused("no_vault"):
                use("kiln")
        load()
        with Vault.open(database_url) as other:
            for text in (GLAZE, *(f"Jar {n} is full." for n in range(more))):
                other.owner("ana").tell(text)
        assert found(server) == [GLAZE, KILN]
        assert {problem.code for problem in server.verify().problems} <= {
            "history_replaced",
            "tail_missing",
        }


def test_a_server_takes_the_key_that_is_made_after_a_rollback(database_url, dump):
    load = dump()
    with Vault.open(database_url) as server:
        server.owner("ana").tell(WHEEL)
        run(database_url, "DROP SCHEMA onrecord CASCADE")
        load()
        with Vault.open(database_url) as other:
            other.owner("ana").tell(KILN)
            server.owner("ana").tell(GLAZE)
            assert context_of(server).key.id == context_of(other).key.id


def test_another_vault_at_the_url_is_refused_for_reads_too(database_url):
    with Vault.open(database_url) as server:
        server.owner("ana").tell(KILN)
        run(database_url, "DROP SCHEMA onrecord CASCADE")
        with Vault.open(database_url) as other:
            other.owner("ana").tell(GLAZE)
        for use in (server.owner("ana").recall, server.owner("ana").tell):
            with refused("closed"):
                use("glaze")


def test_pgvector_may_have_a_schema_of_its_own(postgres, model):
    url = postgres.bare_database()
    run(url, "CREATE SCHEMA extensions; CREATE EXTENSION vector SCHEMA extensions")
    with Vault.open(url) as vault:
        vault.owner("ana").tell(KILN)
        vault.update_index()
        assert (found(vault), vault.owner("ana").summary().unembedded) == ([KILN], 0)
        run(url, "REVOKE USAGE ON SCHEMA extensions FROM pg_database_owner")
        vault.owner("ana").tell(GLAZE)
        with refused("no_pgvector") as caught:
            vault.update_index()
        assert "GRANT USAGE" in caught.value.message


@pytest.mark.parametrize("other_backend", ["RESET ALL", "DEALLOCATE ALL"])
def test_a_pooler_in_transaction_mode_is_named(database_url, other_backend):
    """Such a pooler hands out connections without our settings, or without our statements."""
    with Vault.open(database_url) as vault:
        found(vault)
        context_of(vault).store.database.value(other_backend)
        with refused("transaction_pooling"):
            found(vault), found(vault)


def test_an_unknown_failure_is_not_called_damage(database_url):
    with Vault.open(database_url) as vault:
        database = context_of(vault).store.database
        with refused("database_error"):
            database.value("DO $$ BEGIN RAISE SQLSTATE '54000'; END $$")
        run(database_url, "ALTER TABLE ticks RENAME TO tocks")
        with refused("damaged"):
            found(vault)
