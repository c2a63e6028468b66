"""What `forget` leaves in the server's files, by a search for the bytes."""

import random
import threading

import psycopg
import pytest

from onrecord import Vault
from onrecord.memory import Memory
from onrecord.store.postgres import eraser
from onrecord.store.postgres.schema import shard_of
from onrecord.vault.erasure import file_cleanup
from onrecord.vault.handles import context_of
from postgres_server import Server, run
from support import DEADLINE

WORD = "xylocarp"


@pytest.fixture
def on_disk(postgres, database_url):
    """Whether the database's own files, catalogs and statistics included, hold these bytes."""
    [(oid,)] = run(database_url, "SELECT oid FROM pg_database WHERE datname = current_database()")

    def holds(needle):
        run(database_url, "CHECKPOINT")
        files = (postgres.data / "base" / str(oid)).iterdir()
        return any(needle in file.read_bytes() for file in files)

    return holds


def test_forget_leaves_no_byte_in_tables_toast_indexes_or_statistics(
    postgres, database_url, on_disk
):
    # Too long for its page, and too random to be compressed.
    text = f"The {WORD} is ripe. " + " ".join(f"{random.getrandbits(20):x}" for _ in range(1_200))
    with Vault.open(database_url) as vault:
        owner, ended = vault.owner("ana"), vault.session("ana", watched=True)
        ended.heard(f"The {WORD} is ripe.")
        ended.end()
        owner.tell("The kiln is in the shed.")
        record = owner.tell(text, subject=f"{WORD} crop", thread=WORD)
        vector = bytes(range(40, 72))
        with context_of(vault).store.writing("ana") as writer:
            [code] = writer.codes([WORD])
            writer.add_vectors("m", [(int(writer.postings(WORD)[0]), vector)])
        run(database_url, "ANALYZE")
        [(sent,)] = run(database_url, f"SELECT halfvec_send(vector) FROM vectors_{shard_of('ana')}")
        stored = b"".join(sent[i : i + 2][::-1] for i in range(4, len(sent), 2))
        traces = [WORD.encode(), text[-40:].encode(), code.encode(), stored]
        assert all(map(on_disk, traces))
        assert owner.forget(record.id).status == "erased"
        assert not any(map(on_disk, traces))
        assert vault.verify().ok
    # What the manual says stays.
    assert any(WORD.encode() in log.read_bytes() for log in postgres.data.glob("pg_wal/0*"))
    assert WORD.encode() not in (postgres.folder / "log").read_bytes()


def test_an_applications_user_is_erased_with_their_ids_and_metadata(database_url, on_disk):
    traces = [b"xylocarp", b"ana@example.com", b"trip-to-oslo", b"platinum"]
    with Memory(database_url, watched=True) as memory:
        ids = {"user_id": "ana@example.com", "run_id": "trip-to-oslo"}
        memory.add(f"My {WORD} is ripe.", metadata={"plan": "platinum"}, **ids)
        assert all(map(on_disk, traces))
        assert "pending" not in memory.delete_all(user_id=ids["user_id"])
        assert not any(map(on_disk, traces))


def test_a_standby_loses_the_bytes_when_it_replays_the_rewrite(postgres):
    with (
        Server(postgres.programs) as primary,
        primary.standby() as standby,
        Vault.open(primary.url("postgres")) as vault,
    ):

        def on_standby():
            standby.catch_up_with(primary)
            return any(WORD.encode() in file.read_bytes() for file in standby.data.glob("base/*/*"))

        record = vault.owner("ana").tell(f"The {WORD} is ripe.")
        assert on_standby()
        assert vault.owner("ana").forget(record.id).status == "erased"
        assert not on_standby()


def test_a_user_who_may_not_rewrite_leaves_the_erasure_to_the_owner(
    postgres, database_url, on_disk
):
    name = database_url.rpartition("/")[2]
    run(
        database_url,
        f"""CREATE ROLE {name} LOGIN PASSWORD 'p'; GRANT USAGE ON SCHEMA onrecord TO {name};
            GRANT SELECT, INSERT, UPDATE, DELETE ON ALL TABLES IN SCHEMA onrecord TO {name};
            GRANT USAGE ON SEQUENCE numbers TO {name}""",
    )
    with Vault.open(postgres.url(name, f"{name}:p")) as vault:
        record = vault.owner("ana").tell(f"The {WORD} is ripe.")
        assert vault.owner("ana").forget(record.id).status == "pending"
    assert on_disk(WORD.encode())
    Vault.open(database_url).close()
    assert not on_disk(WORD.encode())


def test_an_older_snapshot_keeps_an_erasure_pending(database_url, on_disk):
    with Vault.open(database_url) as vault, psycopg.connect(database_url) as other:
        record = vault.owner("ana").tell(f"The {WORD} is ripe.")
        other.isolation_level = psycopg.IsolationLevel.REPEATABLE_READ
        other.execute("SELECT 1")
        assert vault.owner("ana").forget(record.id).status == "pending"
        assert not vault.owner("ana").recall(WORD).hits
        assert on_disk(WORD.encode())
    with Vault.open(database_url) as vault:
        assert not vault.owner("ana").summary().erasure_pending
    assert not on_disk(WORD.encode())


def test_a_rewrite_does_not_queue_behind_a_long_reader(postgres):
    url, table = postgres.emptied_database(), f"contents_{shard_of('ana')}"
    timeouts = (postgres.folder / "log").read_text("utf-8").count("lock timeout")
    with Vault.open(url) as vault, psycopg.connect(url) as other:
        record = vault.owner("ana").tell(f"The {WORD} is ripe.")
        # A lock without a snapshot, as a dump's is to an erasure that came before it.
        other.execute(f"LOCK onrecord.{table} IN ACCESS SHARE MODE; SELECT pg_sleep(0.25)")
        assert vault.owner("ana").forget(record.id).status == "pending"
        assert run(url, "SELECT relation FROM erasures") == [(table,)]
    assert (postgres.folder / "log").read_text("utf-8").count("lock timeout") == timeouts
    with Vault.open(url) as vault:
        assert not vault.owner("ana").summary().erasure_pending


def test_a_bystander_leaves_the_rewrite_to_whoever_erased(postgres):
    url = postgres.emptied_database()
    with Vault.open(url) as one, Vault.open(url) as other:
        record = one.owner("ana").tell(f"The {WORD} is ripe.")
        with context_of(one).store.writing("ana") as writer:
            writer.erase(record.id)
        other.owner("bo").tell("Bo keeps bees.")
        assert run(url, "SELECT relation FROM erasures")
        assert context_of(one).finish_erasure()


def test_forget_waits_for_a_rewrite_that_is_under_way(postgres):
    url = postgres.emptied_database()
    with Vault.open(url) as vault, psycopg.connect(url, autocommit=True) as other:
        record = vault.owner("ana").tell(f"The {WORD} is ripe.")
        other.execute(f"SELECT pg_advisory_lock({eraser._LOCK})")
        threading.Timer(eraser._READERS_END_WITHIN_SECONDS + 0.3, other.close).start()
        assert vault.owner("ana").forget(record.id).status == "erased"


def test_forget_holds_no_snapshot_while_it_waits_for_a_rewrite(postgres):
    url = postgres.emptied_database()
    queued = "SELECT pid FROM pg_locks WHERE locktype = 'advisory' AND NOT granted"
    with Vault.open(url) as vault, psycopg.connect(url, autocommit=True) as other:
        record = vault.owner("ana").tell(f"The {WORD} is ripe.")
        other.execute(f"SELECT pg_advisory_lock({eraser._LOCK})")
        forgetting = threading.Thread(target=vault.owner("ana").forget, args=(record.id,))
        forgetting.start()
        while forgetting.is_alive() and not run(url, "SELECT relation FROM erasures"):
            forgetting.join(0.02)
        forgetting.join(1)
        waiters = run(url, queued)
        other.close()
        forgetting.join(DEADLINE)
    assert not waiters


@pytest.mark.parametrize("step", [(eraser, "_rewrite_due"), (file_cleanup, "settle")])
def test_a_later_erasure_by_another_does_not_make_forget_pending(postgres, monkeypatch, step):
    url, real = postgres.emptied_database(), getattr(*step)
    with Vault.open(url) as one, Vault.open(url) as other, psycopg.connect(url) as reader:
        mine = one.owner("ana").tell(f"The {WORD} is ripe.")
        theirs = other.owner("bo").tell("Bo keeps bees.")

        def then_another_erases(*arguments):
            result = real(*arguments)
            monkeypatch.setattr(*step, real)
            reader.execute("SELECT pg_current_xact_id()")
            with context_of(other).store.writing("bo") as writer:
                writer.erase(theirs.id)
            return result

        monkeypatch.setattr(*step, then_another_erases)
        assert one.owner("ana").forget(mine.id).status == "erased"
        assert other.owner("bo").summary().erasure_pending


def test_a_file_on_another_host_stays_overdue_until_that_host_opens(
    postgres, tmp_path, monkeypatch
):
    url, file = postgres.emptied_database(), tmp_path / "map.md"
    with Vault.open(url) as vault:
        record = vault.owner("ana").tell(f"The {WORD} is ripe.")
        with file_cleanup.writing(context_of(vault), "ana", "map", str(file), [record.id]):
            file.write_text(WORD, "utf-8")
    with monkeypatch.context() as patch:
        patch.setattr("platform.node", lambda: "another")
        with Vault.open(url) as vault:
            erasure = vault.owner("ana").forget(record.id)
    assert (erasure.status, erasure.files[0].outcome, file.exists()) == ("pending", "failed", True)
    with Vault.open(url) as vault:
        assert (vault.owner("ana").summary().erasure_pending, file.exists()) == (False, False)
