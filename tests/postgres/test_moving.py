from datetime import UTC, datetime

import pytest

from onrecord import Vault
from onrecord.ledger.tombstones import Tombstones
from onrecord.model.foreign import Alias, Link, Retry
from onrecord.model.records import Content
from onrecord.model.tokens import Token, TokenKind
from onrecord.move.vault_move import move
from onrecord.store.postgres.tables import PostgresTables
from onrecord.store.sqlite.tables import layout, sqlite_tables
from onrecord.vault.erasure import file_cleanup
from onrecord.vault.handles import context_of
from onrecord.vault.integrity import trusted_keys
from postgres_server import run
from support import onrecord_json, refused, tamper, texts

NOW = datetime(2026, 1, 1, tzinfo=UTC)
GONE = Content(text="The code is plum.", subject=None, origin=None, thread=None, provenance={})
SETTINGS = "exclude = ['badger']\n"


@pytest.fixture
def source(folder, tmp_path):
    """A vault with a row in every table."""
    with Vault.open(folder) as vault:
        context, owner = context_of(vault), vault.owner("ana")
        context.save_settings(SETTINGS)
        first = owner.tell("The kiln is in the barn.", subject="kiln", pinned=True)
        second = owner.revise(first.id, 'The kiln is in the "shed" \\ 窯 🔥.')
        owner.forget(owner.tell(GONE.text).id)
        owner.recall("kiln")
        session = vault.session("bo", watched=True)
        session.heard("I keep bees.")
        session.saw("Bees like clover and thyme.", source="web")
        session.remember("Bees like clover.")
        trusted_keys.trust(context, "ana", bytes(32), own_device=False)
        with file_cleanup.writing(context, "ana", "map", str(folder / "map.md"), [second.id]):
            (folder / "map.md").write_text("kiln", "utf-8")
        with context.store.writing("ana") as writer:
            writer.add_vectors("m", [(int(writer.postings("shed")[0]), bytes([0, 127, 128, 255]))])
            link = Link(source=second.id, type="continues", target=first.id)
            writer.foreign.set_alias(second.id, Alias(name="n", hash="h", proof="p"), [link])
            writer.foreign.add_retry("r", Retry(record=first.id, digest="d", state="s"))
            writer.foreign.set_open_import("batch")
        dates = {"created_at": NOW, "expires_at": NOW}
        token = Token(id="t", principal="cy", kind=TokenKind.OWNER, agent=None, **dates)
        context.store.access.add_token(token, "digest")
        context.store.access.put_ticket("cy", "name", "text", NOW)
    return str(folder)


def contents(folder):
    with sqlite_tables(str(folder), writing=False) as tables:
        return {
            table: {row for page in tables.read(table, columns) for row in page}
            for table, columns in layout().items()
        }


def test_a_vault_moves_there_and_back_whole(source, database_url, tmp_path):
    before, back = contents(source), tmp_path / "back"
    assert all(before.values())
    [recalled] = {row[-4] for row in before["reads"]} - {""}
    there = onrecord_json("--vault", source, "move", database_url)
    assert (there["principals"], there["records"], there["target"]) == (2, 4, database_url)
    move(database_url, str(back))
    assert contents(back) == contents(source) == before
    for name in ("device-key.json", "settings.toml", "map.md"):
        assert (back / name).read_bytes() == (tmp_path / "vault" / name).read_bytes()
    for location in (database_url, back):
        with Vault.open(location) as vault:
            context, owner = context_of(vault), vault.owner("ana")
            assert (vault.verify().ok, vault.verify().complete) == (True, True)
            assert context.store.activity.reads("ana", 1, None, recalled)
            [hit] = owner.recall("kiln").hits
            assert owner.tell("A badger lives here.").status == "rejected"
            assert owner.tell("The wheel is new.").status == "active"
            assert texts(owner.recall("wheel")) == ["The wheel is new."]
            with context.store.reading("ana") as reader:
                assert Tombstones(context.key, "ana").bar(reader, GONE)
            assert [file.outcome for file in owner.forget(hit.id).files] == ["deleted"]
            assert vault.verify().ok
    assert (tmp_path / "vault" / "map.md").exists()


def test_a_target_in_use_or_a_missing_source_is_refused(source, postgres, tmp_path):
    url = postgres.emptied_database()
    with Vault.open(url) as vault:
        vault.owner("cy").tell("Cy keeps hens.")
    for origin, target in [(source, url), (url, url), (url, source), (source, f"{source}/in")]:
        with refused("not_empty"):
            move(origin, target)
    for absent in (str(tmp_path / "absent"), postgres.url("postgres")):
        with refused("no_vault"):
            move(absent, str(tmp_path / "new"))
    assert [path.name for path in tmp_path.iterdir()] == ["vault"]


def test_a_damaged_source_is_not_moved(source, folder, postgres):
    tamper(folder, "UPDATE contents SET text = 'changed'")
    with refused("damaged"):
        move(source, postgres.emptied_database())


@pytest.mark.parametrize("code", ["damaged", "busy"])
def test_a_copy_that_is_not_whole_leaves_the_target_empty(source, postgres, monkeypatch, code):
    url, write = postgres.emptied_database(), PostgresTables.write

    def spoiled(tables, table, columns, page):
        if table == "tombstones" and code == "damaged":
            return
        if table == "tombstones":
            with Vault.open(source) as vault:
                vault.owner("ana").tell("The wheel is new.")
        write(tables, table, columns, page)

    monkeypatch.setattr(PostgresTables, "write", spoiled)
    with refused(code):
        move(source, url)
    assert run(url, "SELECT * FROM events") == []


def test_a_process_that_had_the_empty_target_open_must_open_it_again(source, postgres):
    url = postgres.emptied_database()
    with Vault.open(url) as early:
        move(source, url)
        with refused("closed"):
            early.owner("ana").tell("The wheel is new.")
