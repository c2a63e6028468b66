"""What `store.foreign` promises. `tests/stores.py` runs it on every store."""

import pytest

from onrecord import StoreError
from onrecord.model.foreign import Alias, Link, Retry
from onrecord.model.keys import Key
from onrecord.model.records import Content, StoredRecord

KEY = Key(id="k", public_key="00")


def add(writer, record_id, *targets):
    content = Content(text="plum", subject=None, origin=None, thread=None, provenance={})
    writer.add_record(StoredRecord(id=record_id, envelope="{}", content=content, salt="00"))
    links = [Link(source=record_id, type="continues", target=target) for target in targets]
    writer.foreign.set_alias(record_id, Alias(name=f"mem_{record_id}", hash="h", proof="p"), links)
    writer.foreign.set_likeness(record_id, "alike")
    writer.foreign.add_retry(f"req_{record_id}", Retry(record=record_id, digest="d", state="s"))


def test_nothing_crosses_between_principals(store):
    with store.writing("ana") as writer:
        add(writer, "a")
        add(writer, "b", "a")
        writer.foreign.put_key(KEY)
        writer.foreign.set_open_import("batch")

    def everything(principal):
        with store.reading(principal) as reader:
            foreign = reader.foreign
            return [
                *(foreign.keys(), foreign.open_import(), foreign.aliases(["a"])),
                *(foreign.named("mem_a"), foreign.alike("alike"), foreign.retry("req_a")),
                foreign.links_to(["a"], ["continues"]),
            ]

    assert all(everything("ana"))
    assert not any(everything("ben"))


def test_links_and_tombstones_can_be_listed_for_a_copy(store):
    with store.writing("ana") as writer:
        for record_id, *targets in ("a", "ba", "cb"):
            add(writer, record_id, *targets)
        for code in "zyz":
            writer.add_tombstone(code)
    with store.reading("ana") as reader:
        assert reader.foreign.links_from("ab") == [Link(source="b", type="continues", target="a")]
        assert reader.tombstones() == ["y", "z"]
    with store.reading("ben") as reader:
        assert reader.foreign.links_from("abc") == reader.tombstones() == []


def test_a_revoked_key_cannot_be_changed(store):
    with store.writing("ana") as writer:
        writer.foreign.put_key(KEY)
        writer.foreign.put_key(revoked := KEY.replace(revoked_at=3))
    with pytest.raises(StoreError), store.writing("ana") as writer:
        writer.foreign.put_key(KEY)
    with store.reading("ana") as reader:
        assert reader.foreign.keys() == {"k": revoked}


def test_erasure_takes_every_name_that_was_computed_from_the_record(store):
    with store.writing("ana") as writer:
        for record_id, *targets in ("a", "ba", "cb", "dc"):
            add(writer, record_id, *targets)
        writer.erase("b")
        add(writer, "e", "b")
        writer.clear_derived()
        foreign = writer.foreign
        assert list(foreign.aliases("abcde")) == ["a"]
        assert [foreign.named(f"mem_{i}") for i in "abcd"] == ["a", None, None, None]
        assert [foreign.retry(f"req_{i}").digest for i in "abcd"] == ["d", None, None, None]
        assert foreign.alike("alike") == list("acde")
        assert [link.source for link in foreign.links_to("abcd", ["continues"])] == ["d"]
