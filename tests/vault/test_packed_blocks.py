"""A new process loads a large index from blocks, which must never disagree with the rows."""

import zlib

import numpy as np
import pytest

from onrecord import Vault
from onrecord.search.signs import signs_of
from onrecord.store.sqlite.blocks import BLOCK_SERIALS
from onrecord.vault.handles import context_of
from onrecord.vault.index import packed_blocks
from onrecord.vault.index.stored_vectors import StoredVectors
from support import database, texts

FACT, QUESTION = "I am allergic to peanuts.", "which foods make me sick?"


@pytest.fixture
def packed(model, folder, monkeypatch):
    """The id of a fact in a full, stored block. Another principal's records fill the block."""
    monkeypatch.setattr(packed_blocks, "FEWEST_PACKED", 1)
    with Vault.open(folder) as vault:
        fact = vault.owner("ana").tell(FACT).id
        vault.owner("ana").tell("The build takes four minutes.")
        vault.owner("bo").tell("Gluten makes me ill.")
        vault.update_index()
    with database(folder) as connection:
        connection.execute("INSERT INTO records VALUES (?, 'cy', 'filler', '')", (BLOCK_SERIALS,))
    with Vault.open(folder) as vault:
        vault.owner("ana").tell("Shellfish gives me stomach cramps.")
        vault.update_index()
    assert len(blocks(folder)) == 2
    return fact


def blocks(folder):
    with database(folder) as connection:
        return connection.execute("SELECT data FROM blocks WHERE principal = 'ana'").fetchall()


def first_recall(folder, question=QUESTION):
    with Vault.open(folder) as vault:
        return texts(vault.owner("ana").recall(question))


def test_the_first_recall_leaves_the_vectors_stored_and_finds_what_later_ones_do(packed, folder):
    with Vault.open(folder) as vault:
        found = []
        for left_stored in (True, False):
            found.append(vault.owner("ana").recall(QUESTION).hits)
            index = context_of(vault).indexes._kept["ana"]
            assert isinstance(index.vectors, StoredVectors) == left_stored
    assert found[0] == found[1]
    assert {hit.text for hit in found[0]} == {FACT, "Shellfish gives me stomach cramps."}


def test_a_change_drops_the_block_and_the_next_process_makes_it_again(packed, folder):
    with Vault.open(folder) as vault:
        vault.owner("ana").revise(packed, "I am allergic to walnuts.")
    assert blocks(folder) == []
    assert "I am allergic to walnuts." in (found := first_recall(folder))
    assert FACT not in found
    assert len(blocks(folder)) == 2


def test_forget_erases_the_signs_of_its_vector(packed, folder):
    with database(folder) as connection:
        vector = connection.execute("SELECT vector FROM vectors WHERE record = 1").get
    signs = [word.tobytes() for word in signs_of(np.frombuffer(vector, np.int8)[None])]
    assert all(word in (folder / "ledger.db").read_bytes() for word in signs)
    with Vault.open(folder) as vault:
        vault.owner("ana").forget(packed)
    assert FACT not in first_recall(folder)
    stored = b"".join(path.read_bytes() for path in folder.glob("ledger.db*"))
    assert not any(word in stored for word in signs)


def test_a_damaged_block_or_a_busy_store_changes_no_result(packed, folder):
    expected = first_recall(folder)
    with database(folder) as connection:
        connection.execute("UPDATE blocks SET data = substr(data, 9)")
        assert first_recall(folder) == expected
        connection.execute("DELETE FROM blocks; BEGIN IMMEDIATE")
        assert first_recall(folder) == expected


def test_update_index_replaces_a_damaged_block(packed, folder):
    before = blocks(folder)
    with database(folder) as connection:
        connection.execute("UPDATE blocks SET data = substr(data, 9)")
    with Vault.open(folder) as vault:
        vault.update_index()
    assert sorted(blocks(folder)) == sorted(before)


def test_verify_finds_a_block_that_hides_records(packed, folder):
    with database(folder) as connection:
        data = connection.execute("SELECT data FROM blocks WHERE kind = 'outlines'").fetchone()[0]
        forged = data[:-4].replace(b"active", b"staged")
        forged += zlib.crc32(forged).to_bytes(4)
        connection.execute("UPDATE blocks SET data = ? WHERE data = ?", (forged, data))
    assert FACT not in first_recall(folder)
    with Vault.open(folder) as vault:
        assert any("packed" in problem.message for problem in vault.verify().problems)
        vault.verify(repair=True)
    assert FACT in first_recall(folder)
