"""Statements that share a round trip."""

from contextlib import closing

import pytest

from onrecord.store.postgres import connection as connection_module
from onrecord.store.postgres.connection import PostgresConnection
from onrecord.store.postgres.database import PostgresDatabase
from onrecord.store.urls import DatabaseUrl
from support import refused


@pytest.fixture
def connection(postgres):
    with closing(PostgresConnection(DatabaseUrl(postgres.emptied_database()), 5)) as opened:
        opened.script("CREATE TEMPORARY TABLE plums (n bigint PRIMARY KEY)")
        yield opened


def test_deferred_statements_run_in_order_before_the_next(connection):
    seen = []
    for number in (1, 2):
        connection.defer("INSERT INTO plums VALUES ($1) RETURNING n", number, then=seen.extend)
    assert (seen, connection.is_idle) == ([], False)
    assert connection.script("SELECT count(*) FROM plums") == 2
    assert (seen, connection.is_idle) == ([(1,), (2,)], True)


def test_a_deferred_failure_stops_the_commit_and_leaves_the_connection_usable(connection):
    connection.defer("BEGIN")
    for _ in range(2):
        connection.defer("INSERT INTO plums VALUES ($1)", 1)
    connection.defer("SELECT 'never prepared'")
    with refused("damaged"):
        connection.commit()
    connection.abandon()
    assert connection.rows("SELECT count(*) FROM plums") == [(0,)]
    assert connection.rows("SELECT 'never prepared'") == [("never prepared",)]


def test_a_value_that_cannot_be_sent_loses_nothing_that_was_deferred(connection):
    connection.defer("INSERT INTO plums VALUES ($1)", 1)
    with refused("invalid_text"):
        connection.rows("SELECT $1::text", "\0")
    assert connection.rows("SELECT n FROM plums") == [(1,)]


def test_one_statement_takes_values_of_several_types(connection):
    values = (None, 7, "7", True)
    answers = [connection.rows("SELECT $1::text", value) for value in values]
    assert answers == [[(None,)], [("7",)], [("7",)], [("true",)]]


def test_a_round_trip_may_be_larger_than_the_sockets_buffers_both_ways(connection):
    text, echoes = "plum" * 1_000_000, []
    for _ in range(6):
        connection.defer("SELECT $1::text", text, then=echoes.extend)
    connection.flush()
    assert echoes == [(text,)] * 6


def test_an_interrupted_round_trip_is_not_taken_for_the_next(connection):
    def interrupt():
        raise KeyboardInterrupt

    connection._pipeline._selector.select = interrupt
    with pytest.raises(KeyboardInterrupt):
        connection.rows("SELECT 1")
    with refused("unavailable"):
        connection.rows("SELECT 2")


def test_a_connection_with_too_many_statements_is_replaced(postgres, monkeypatch):
    monkeypatch.setattr(connection_module, "_MOST_PREPARED", 5)
    with closing(PostgresDatabase(DatabaseUrl(postgres.emptied_database()), 5)) as database:
        assert len({database.value("SELECT pg_backend_pid()") for _ in range(8)}) == 1
        assert len({database.value(f"SELECT pg_backend_pid() + 0 * {n}") for n in range(8)}) == 2
