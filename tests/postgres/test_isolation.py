"""Row security, and locks that are each principal's own."""

import threading

import pytest

from onrecord import Vault
from onrecord.vault.context_factory import open_context
from onrecord.vault.handles import context_of
from postgres_server import run
from support import DEADLINE, refused

TABLES = """SELECT table_name FROM information_schema.columns
    WHERE table_schema = 'onrecord' AND column_name = 'principal'"""


@pytest.fixture(params=["superuser", "owner", "exempt owner"])
def url(request, postgres):
    if request.param == "superuser":
        return postgres.emptied_database()
    admin = postgres.bare_database()
    name = admin.rpartition("/")[2]
    exempt = "BYPASSRLS" if request.param == "exempt owner" else ""
    run(admin, f"CREATE ROLE {name} LOGIN PASSWORD 'p' {exempt}; CREATE EXTENSION vector")
    run(admin, f"ALTER DATABASE {name} OWNER TO {name}")
    return postgres.url(name, f"{name}:p")


def test_a_query_without_a_filter_reaches_one_principal(url):
    with Vault.open(url) as vault:
        for principal in ("ana", "bo"):
            vault.session(principal, watched=True).heard("The kiln is hot.")
            vault.owner(principal).tell("The kiln is in the shed.")
            vault.owner(principal).recall("kiln")
        database = context_of(vault).store.database
        with database.reading("ana") as scope:
            query = scope.connection.rows
            seen = {t: query(f"SELECT DISTINCT principal FROM {t}") for (t,) in query(TABLES)}
        assert {name for rows in seen.values() for (name,) in rows} == {"ana"}
        assert sum(map(bool, seen.values())) >= 12
        assert database.value("SELECT count(*) FROM events") == 0
        with refused("access_denied"), database.changing("ana") as scope:
            scope.connection.rows("INSERT INTO tombstones VALUES ('bo', 'code')")
        with database.changing("ana") as scope:
            assert scope.connection.rows("DELETE FROM prompts RETURNING principal") == [("ana",)]
        record = vault.owner("bo").recall("kiln").hits[0]
        assert vault.owner("bo").forget(record.id).status == "erased"
        assert vault.verify().ok


def test_every_table_but_two_is_keyed_by_principal(postgres):
    sql = f"SELECT tablename FROM pg_tables WHERE schemaname = 'onrecord' EXCEPT {TABLES}"
    assert sorted(run(postgres.emptied_database(), sql)) == [("erasures",), ("vault",)]


def test_a_writer_holds_up_its_own_principal_only(postgres):
    url = postgres.emptied_database()
    with Vault(open_context(url)) as one, Vault(open_context(url, timeout=0.05)) as other:
        with context_of(one).store.writing("ana"):
            assert other.owner("bo").tell("Bo keeps bees.").status == "active"
            assert not other.owner("ana").recall("bees").hits
            with refused("busy"):
                other.owner("ana").tell("Ana keeps goats.")
            with refused("busy"), context_of(other).store.writing("ana", wait=False):
                pass
        assert other.owner("ana").tell("Ana keeps goats.").status == "active"


def test_hosts_write_one_chain_and_see_each_others_records(postgres, tmp_path, monkeypatch):
    url, vaults = postgres.emptied_database(), []
    for host in ("a", "b"):
        monkeypatch.setenv("HOME", str(tmp_path / host))
        vaults.append(Vault.open(url))

    def write(number):
        owner = vaults[number % 2].owner("ana")
        for crate in range(3):
            outcome = owner.tell(f"Crate c{number}x{crate} holds plums.")
            found.append(owner.recall(f"c{number}x{crate}").hits[0].id == outcome.id)

    found, threads = [], [threading.Thread(target=write, args=(n,)) for n in range(12)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join(DEADLINE)
    assert found == [True] * 36
    for vault in vaults:
        with vault:
            result = vault.verify()
            assert (result.ok, result.complete, result.records) == (True, True, 36)
            assert len(vault.owner("ana").recall("plums", k=50).hits) == 36


@pytest.mark.parametrize(
    ("sql", "code"),
    [
        ("ALTER TABLE catalog NO FORCE ROW LEVEL SECURITY", "damaged"),
        ("CREATE POLICY open ON seals USING (true)", "damaged"),
        ("DROP POLICY sought ON terms_3", "damaged"),
        ("ALTER POLICY sought ON read_ids USING (true)", "damaged"),
        ("ALTER TABLE events DISABLE TRIGGER guard", "damaged"),
        ("SET session_replication_role = replica; DELETE FROM events", "tail_missing"),
        ("SET session_replication_role = replica; UPDATE events SET event = '{'", "event_changed"),
    ],
)
def test_verify_finds_what_an_administrator_changed(database_url, sql, code):
    with Vault.open(database_url) as vault:
        vault.owner("ana").tell("The kiln is in the shed.")
        run(database_url, sql)
        assert code in {problem.code for problem in vault.verify().problems}
        vault.owner("ana").recall("kiln")


def test_the_ledger_is_append_only(postgres):
    url = postgres.emptied_database()
    for sql in (
        "DELETE FROM events",
        "UPDATE records SET id = ''",
        "TRUNCATE reads",
        "DELETE FROM reads",
    ):
        with pytest.raises(Exception, match="append-only"):
            run(url, sql)


def test_postings_come_from_the_gin_index_despite_row_security(postgres):
    with Vault.open(postgres.emptied_database()) as vault:
        vault.session("ana").remember_many({"text": f"Crate {n} is full."} for n in range(50))
        with context_of(vault).store.database.reading("ana") as scope:
            scope.seek(["abc"])
            plan = scope.column("EXPLAIN SELECT record FROM terms_# WHERE principal = $1")
    assert "_by_code" in " ".join(plan)
