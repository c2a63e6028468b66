"""A server that is down, unfit or lost in the middle, and a password that must never show."""

import copy
import pickle
import sys
import traceback

import pytest

from onrecord import StoreError, Vault
from onrecord.store.postgres.connection import PostgresConnection
from onrecord.store.urls import DatabaseUrl
from onrecord.vault.handles import context_of
from postgres_server import run
from support import onrecord, refused

PASSWORD = "zebra" + "quilt"
CUT_OFF = """SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity
    WHERE datname = current_database() AND pid <> pg_backend_pid()"""


def test_a_restart_loses_nothing_acknowledged_and_the_pool_recovers(postgres):
    with Vault.open(postgres.emptied_database()) as vault:
        owner = vault.owner("ana")
        first = owner.tell("The kiln is in the shed.")
        postgres.stop(crash=True)
        try:
            with refused("unavailable"):
                owner.tell("The wheel is in the barn.")
            with refused("unavailable"):
                owner.recall("kiln")
        finally:
            postgres.start()
        assert [hit.id for hit in owner.recall("kiln wheel").hits] == [first.id]
        run(context_of(vault).location.whole, CUT_OFF)
        assert owner.tell("The wheel is in the barn.").status == "active"
        assert vault.verify().ok


def test_a_write_that_is_cut_off_at_its_commit_is_not_acknowledged(postgres, monkeypatch):
    url, commit = postgres.emptied_database(), PostgresConnection.commit

    def cut_off_writers(connection):
        if connection.script("SELECT pg_current_xact_id_if_assigned()"):
            run(url, CUT_OFF)
        commit(connection)

    with Vault.open(url) as vault:
        owner = vault.owner("ana")
        owner.tell("The kiln is in the shed.")
        with monkeypatch.context() as patch, refused("unavailable") as caught:
            patch.setattr(PostgresConnection, "commit", cut_off_writers)
            owner.tell("The wheel is in the barn.")
        assert "may or may not" in caught.value.message
        assert owner.tell("The wheel is in the barn.").status == "active"
        assert vault.verify().ok


def test_a_transaction_that_swallowed_an_error_is_not_acknowledged(postgres):
    with Vault.open(postgres.emptied_database()) as vault:
        database = context_of(vault).store.database
        with refused("busy"), database.changing("ana") as scope, pytest.raises(StoreError):
            scope.connection.script("SELECT 1 / 0")


def test_work_stops_when_its_lock_is_lost(postgres):
    url = postgres.emptied_database()
    with Vault.open(url) as vault, context_of(vault).exclusive_lock("import", 0) as first:
        with context_of(vault).exclusive_lock("import", 0) as second:
            assert (first, second) == (True, False)
        run(url, CUT_OFF)
        with refused("unavailable"):
            vault.owner("ana").tell("The kiln is in the shed.")


def test_an_unfit_database_is_refused_with_the_cause(postgres):
    with refused("no_database"):
        Vault.open(postgres.url("absent"))
    with refused("not_utf8"):
        Vault.open(postgres.bare_database("ENCODING LATIN1 TEMPLATE template0"))
    url = postgres.bare_database()
    name = url.rpartition("/")[2]
    run(url, f"CREATE ROLE {name} LOGIN PASSWORD 'p'; ALTER DATABASE {name} OWNER TO {name}")
    with refused("no_pgvector"):
        Vault.open(postgres.url(name, f"{name}:p"))
    run(url, "CREATE SCHEMA onrecord; CREATE TABLE onrecord.vault (plums integer)")
    with refused("not_a_vault"):
        Vault.open(url)
    run(url, "ALTER TABLE vault ADD format integer; INSERT INTO vault VALUES (0, 99)")
    with refused("newer_format"):
        Vault.open(url)


def test_without_the_driver_the_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "psycopg", None)
    with refused("missing_extra") as caught:
        Vault.open("postgresql:///vault")
    assert "onrecord[postgres]" in caught.value.message


@pytest.mark.parametrize(
    ("pattern", "code"),
    [
        ("postgresql://nobody:{0}@{1}/postgres", "access_denied"),
        ("postgres://{1}/postgres?user=nobody&password={0}", "access_denied"),
        ("postgresql://admin:{0}@{1}/absent", "no_database"),
        ("postgresql://admin:a@{0}@{1}/postgres", "invalid_location"),
        ("postgresql://admin:{0}/x@{1}/postgres", "invalid_location"),
        ("postgresql://admin:{0}%zz@{1}/postgres", "invalid_location"),
        ("postgresql://admin:{0} x@{1}/postgres", "invalid_location"),
        ("postgresql://{1}/postgres?password=a&{0}", "invalid_location"),
        ("postgresql://admin:{0}@{1}/postgres?sslmode=sometimes", "invalid_location"),
        ("postgresql+psycopg://admin:{0}@{1}/postgres", "invalid_location"),
        ("postgresql:/admin:{0}@{1}/postgres", "invalid_location"),
        (" postgresql://admin:{0}@{1}/postgres", "invalid_location"),
        ("dbname=postgres password={0}", "invalid_location"),
    ],
)
def test_no_error_shows_the_password(postgres, pattern, code):
    with refused(code) as caught:
        Vault.open(pattern.format(PASSWORD, f"127.0.0.1:{postgres.port}"))
    assert PASSWORD not in "".join(traceback.format_exception(caught.value))


def test_no_output_or_result_shows_the_password(postgres, home):
    plain = postgres.emptied_database()
    url = plain.replace("admin@", f"admin:{PASSWORD}@")
    with Vault.open(url) as vault:
        vault.owner("ana").tell("The kiln is in the shed.")
        recall = vault.owner("ana").recall("kiln")
        assert vault.owner("ana").summary().location == plain
    assert PASSWORD.encode() not in pickle.dumps(recall) + repr(recall).encode()
    assert copy.deepcopy(recall).receipt().keys() == recall.receipt().keys()
    for arguments in (["status", url], ["--vault", url, "setup", "--dry-run"]):
        result = onrecord(*arguments, "--json")
        assert result.returncode == 2
        assert PASSWORD not in result.stdout + result.stderr
    assert not [p for p in home.rglob("*") if p.is_file() and PASSWORD.encode() in p.read_bytes()]


@pytest.mark.parametrize(
    "url",
    [
        "postgresql://",
        "postgresql:///vault?host=/run/postgresql&port=5433",
        "postgresql://ana@[::1]:5432,db.example:5433/vault?target_session_attrs=read-write",
        "postgres://%2Frun%2Fpostgresql/vault?options=-c%20work_mem%3D8MB",
    ],
)
def test_every_form_of_url_is_kept_as_written(url):
    assert (str(DatabaseUrl(url)), DatabaseUrl(url).has_password) == (url, False)
