"""A vault in PostgreSQL is one more device."""

import json

from onrecord import Vault
from onrecord.sync import exchanges, sync_run
from onrecord.uamp import key_documents
from onrecord.vault.handles import context_of
from postgres_server import run
from support import refused, texts


def test_it_syncs_with_a_laptop(device, database_url, tmp_path):
    laptop = device("laptop", encrypted=False)
    with Vault.open(database_url) as vault:
        server = vault.owner("ana")
        (tmp_path / "key").write_text(json.dumps(key_documents.own_document(server)))
        key_documents.trust(laptop.owner, str(tmp_path / "key"), own_device=True)
        key_documents.trust(server, str(laptop.key_file), own_device=True)
        with refused("usage"):
            exchanges.add(server, str(laptop.shared), automatic=True)
        exchanges.add(server, str(laptop.shared))
        withheld = laptop.tell("The notes are in /home/ana/notes.md.")
        laptop.owner.revise(withheld, "The notes are in the wiki.")
        doomed = server.tell("The quokka lives upstairs.").id
        sync_run.run(server)
        laptop.sync()
        laptop.owner.forget(doomed)
        laptop.sync()
        assert sync_run.run(server).exchanges[0].forgotten_in == 1
        assert texts(server.recall("notes quokka")) == ["The notes are in the wiki."]
        assert vault.verify().ok


def test_a_database_that_was_rolled_back_recovers(device, postgres, database_url, tmp_path):
    laptop, name = device("laptop"), database_url.rpartition("/")[2]
    with Vault.open(database_url) as vault:
        server = vault.owner("ana")
        (tmp_path / "key").write_text(json.dumps(key_documents.own_document(server)))
        key_documents.trust(laptop.owner, str(tmp_path / "key"), own_device=True)
        key_documents.trust(server, str(laptop.key_file), own_device=True)
        exchanges.add(server, str(laptop.shared))
    earlier = postgres.bare_database(f"TEMPLATE {name}").rpartition("/")[2]
    with Vault.open(database_url) as vault:
        server = vault.owner("ana")
        server.tell("Sent before the rollback.")
        sync_run.run(server)
        laptop.owner.forget(laptop.tell("The quokka lives upstairs."))
        laptop.sync()
        run(postgres.url("postgres"), f"DROP DATABASE {name} WITH (FORCE)")
        run(postgres.url("postgres"), f"ALTER DATABASE {earlier} RENAME TO {name}")
        server.tell("Saved after the rollback.")
        assert (sync_run.run(server).ok, sync_run.recover(server).ok) == (False, True)
        assert (laptop.sync().ok, len(laptop.texts())) == (True, 2)
        assert sorted(texts(server.recall("rollback"))) == laptop.texts()
        assert (vault.verify().problems, len(context_of(vault).key.inherited)) == ((), 1)
