"""A team server's request saves round trips, and gives up nothing for them."""

from functools import partial

import pytest

from onrecord.mcp.calls import McpCall
from onrecord.model.queries import Selection
from onrecord.model.tokens import TokenKind
from onrecord.store.postgres.pipeline import Pipeline
from onrecord.store.prefetching import prefetch
from onrecord.team.callers import session_for
from onrecord.team.token_service import Tokens
from onrecord.vault.handles import context_of
from postgres_server import run
from support import refused

KILN = "The kiln is in the shed."
OTHERS = "FROM pg_stat_activity WHERE datname = current_database() AND pid <> pg_backend_pid()"
CUT_OFF = f"SELECT pg_terminate_backend(pid, 5000) {OTHERS}"


@pytest.fixture
def location(postgres):
    return postgres.emptied_database()


@pytest.fixture
def call(vault):
    token = Tokens(vault).create("ana", TokenKind.AGENT, "codex", 1)[1]

    def call(tool, **arguments):
        with context_of(vault).serving_request():
            asked = McpCall(tool=tool, arguments=arguments, id=None)
            return asked.run(partial(session_for, vault, token)).data

    return call


@pytest.fixture
def trips(monkeypatch):
    made, send = [], Pipeline.run
    monkeypatch.setattr(Pipeline, "run", lambda self: (made.append(1), send(self)))
    return made


def test_a_request_leaves_no_transaction_open(call, location):
    call("remember", text=KILN)
    assert run(location, f"SELECT state {OTHERS} AND state <> 'idle'") == []
    [hit] = call("recall", query="kiln")["hits"]
    assert run(location, "SELECT records FROM reads") == [(hit["id"],)]


def test_a_request_outlasts_connections_that_died_while_idle(call, location):
    call("remember", text=KILN)
    run(location, CUT_OFF)
    assert len(call("recall", query="kiln")["hits"]) == 1


def test_principals_stay_apart_on_a_kept_connection(vault):
    for name in ("ana", "bo"):
        vault.owner(name).tell(KILN)
    database, sql = context_of(vault).store.database, "SELECT DISTINCT principal FROM events"
    with context_of(vault).serving_request():
        for name in ("ana", "bo"):
            assert database.query(name, f"{sql} WHERE $1::text IS NOT NULL") == [(name,)]
            assert database.value(sql) is None
            with database.reading(name) as scope:
                assert scope.connection.rows(sql) == [(name,)]
            assert database.value(sql) is None


def test_a_vault_that_is_replaced_during_a_request_is_neither_read_nor_changed(vault, location):
    database = context_of(vault).store.database
    for opening in (database.reading, database.changing):
        run(location, "UPDATE vault SET id = %s", [database.vault_id])
        with context_of(vault).serving_request():
            Tokens(vault).of("ana")
            run(location, "UPDATE vault SET id = 'another'")
            sql = "INSERT INTO tombstones VALUES ($1, 'code')"
            with refused("closed"), opening("ana") as scope:
                scope.rows(sql if opening == database.changing else "SELECT $1::text")
    assert run(location, "SELECT count(*) FROM tombstones") == [(0,)]


def test_each_request_reads_the_settings_once_and_sees_its_own_change(vault, location, trips):
    context = context_of(vault)
    for text in ("strict = true", "strict = false"):
        run(location, "UPDATE vault SET settings = %s", [text])
        with context_of(vault).serving_request():
            trips.clear()
            Tokens(vault).of("ana")
            assert (context.settings_text(), len(trips)) == (text, 1)
            context.save_settings("")
            assert context.settings_text() == ""


def test_an_erasure_within_a_request_is_finished(vault, owner, location):
    told = owner.tell(KILN)
    with context_of(vault).serving_request():
        owner.recall("kiln")
        assert owner.forget(told.id).status == "erased"
    assert run(location, "SELECT count(*) FROM erasures WHERE due <= now()") == [(0,)]


def test_prefetched_answers_take_one_round_trip_and_are_the_same(vault, owner, trips):
    ids = [owner.tell(KILN).id]

    def ask(reader):
        return reader.records(ids), reader.standings(ids), reader.tick(), reader.foreign.keys()

    with context_of(vault).store.reading("ana") as reader:
        expected = ask(reader)
    with context_of(vault).store.reading("ana") as reader:
        trips.clear()
        prefetch(reader, lambda: ask(reader))
        assert (ask(reader), len(trips)) == (expected, 1)


def test_a_writer_sees_its_own_change_to_what_it_prefetched(vault, owner):
    told = owner.tell(KILN)
    with context_of(vault).store.writing("ana") as writer:
        pinned = partial(writer.find, Selection(pinned=True))
        standing = writer.standings([told.id])[told.id]
        prefetch(writer, pinned)
        assert pinned() == []
        writer.set_standing(told.id, standing.replace(pinned=True))
        assert pinned() == [told.id]


def test_a_writer_knows_its_seals_and_tick_whatever_it_asks_first(vault, owner):
    told, store = owner.tell(KILN), context_of(vault).store
    with store.reading("ana") as reader:
        tick, standing = reader.tick(), reader.standings([told.id])[told.id]
    with store.writing("ana") as writer:
        writer.set_standing(told.id, standing)
        writer.set_seal("replica", '"sealed"')
        assert (writer.seal("replica"), writer.seal("other")) == ('"sealed"', None)
    with store.writing("ana") as writer:
        assert writer.seal("replica") == '"sealed"'
        assert (writer.tick(), writer.last_change()[2]) == (tick + 1, tick + 1)
