"""The same program, run on the real Mem0 and on `Memory`. The manual lists what differs."""

import inspect
import sys
import zlib
from datetime import datetime
from pathlib import Path

import pytest

from memory_support import ANA, added, assistant, listed, said, user
from onrecord import Vault
from onrecord.memory import Memory

EXTRA = {"trust", "freshness", "weak", "stale_because"}
CALLS = ("add", "search", "get", "get_all", "update", "delete", "delete_all", "history", "reset")
ROWS = [
    ("apples", ANA | {"run_id": "1"}, {"plan": "pro", "n": 1, "tags": ["a", "b"], "on": True}),
    ("pears", ANA | {"agent_id": "x"}, {"plan": "free", "n": 2.5, "day": "2026-03-01T10:00:00Z"}),
    ("plums", ANA | {"agent_id": "x", "run_id": "2"}, {"plan": "pro plus", "in": {"side": "left"}}),
    ("figs", ANA, None),
    ("limes", {"user_id": "bo", "agent_id": "x", "run_id": "1"}, {"plan": "pro"}),
    ("dates", {"agent_id": "x"}, {"n": 3}),
    ("kiwis", {"run_id": "1"}, None),
]
FILTERS = [
    {},
    {"plan": "pro"},
    {"plan": "*"},
    {"plan": ["pro", "free"]},
    {"plan": {"eq": "free"}},
    {"plan": {"ne": "pro"}},
    {"plan": {"in": ["pro", "none"]}},
    {"plan": {"nin": ["pro", "free"]}},
    {"plan": {"contains": "pro"}},
    {"plan": {"icontains": "plus"}},
    {"n": {"gt": 1}},
    {"n": {"gte": 1, "lt": 2.5}},
    {"n": {"lte": 2.5}},
    {"day": {"gte": "2026-03-01T11:00:00+02:00"}},
    {"tags": "a"},
    {"on": True},
    {"in.side": "left"},
    {"role": "user", "agent_id": "x"},
    {"AND": [{"plan": {"contains": "pro"}}, {"run_id": "2"}]},
    {"OR": [{"plan": "free"}, {"n": 1}]},
    {"NOT": [{"plan": "free"}, {"n": 1}]},
]


class SharedWords:
    def embed(self, text, _action=None):
        places = {zlib.crc32(word.strip(".").encode()) % 63 for word in text.lower().split()}
        return [float(place in places) for place in range(63)] + [1.0]


@pytest.fixture(scope="module")
def pair(tmp_path_factory):
    folder = tmp_path_factory.mktemp("pair")
    with pytest.MonkeyPatch.context() as patch, Vault.open(folder / "vault") as vault:
        patch.setenv("MEM0_TELEMETRY", "False")
        patch.setenv("MEM0_DIR", str(folder))
        # Where these are installed, Mem0 downloads models for them.
        for optional in ("fastembed", "spacy"):
            patch.setitem(sys.modules, optional, None)
        import mem0

        store = {"path": str(folder / "qdrant"), "embedding_model_dims": 64}
        # Mem0 builds these two clients, and neither is ever called.
        unused = {"provider": "openai", "config": {"api_key": "unused"}}
        config = {"vector_store": {"provider": "qdrant", "config": store}}
        config |= {"history_db_path": str(folder / "history.db"), "embedder": unused, "llm": unused}
        with mem0.Memory.from_config(config) as theirs:
            theirs.embedding_model = SharedWords()
            yield theirs, Memory(vault)
            theirs.vector_store.client.close()


@pytest.fixture
def both(pair, monkeypatch):
    """Runs a program on each, and gives its two results."""
    monkeypatch.setenv("MEM0_TELEMETRY", "False")
    yield lambda program: [program(memory) for memory in pair]
    for memory in pair:
        for ids in (ANA, {"user_id": "bo"}, {"agent_id": "x"}, {"run_id": "1"}):
            memory.delete_all(**ids)


def comparable(value, key=None):
    """A reply without our additions, and with only the type of what must differ."""
    if isinstance(value, dict):
        return {k: comparable(item, k) for k, item in value.items() if k not in EXTRA}
    if isinstance(value, list):
        return list(map(comparable, value))
    if key in ("created_at", "updated_at"):
        return datetime.fromisoformat(value).utcoffset()
    return (
        (type(value), len(value) if "id" in key else 0)
        if key in ("id", "memory_id", "score")
        else value
    )


def fill(memory):
    for fruit, ids, metadata in ROWS:
        memory.add(f"I like {fruit}.", metadata=metadata, infer=False, **ids)


def test_every_call_gives_the_same_reply(both):
    def program(memory):
        messages = [
            {"role": "system", "content": "Be brief."},
            user("I like films. Any ideas?") | {"name": "Ana"},
            assistant("Try a thriller."),
        ]
        ids = ANA | {"agent_id": "x", "run_id": "1"}
        replies = [memory.add(messages, metadata={"a": 1}, infer=False, **ids)]
        first, second = (item["id"] for item in replies[0]["results"])
        replies += [
            memory.get(first),
            memory.search("like films", filters=ANA, top_k=1),
            memory.search("like films", filters=ANA, top_k=0),
            memory.update(first, "I like plays.", {"b": 2}),
            memory.update(first, data="I like operas.", expiration_date="2001-01-01"),
            memory.get(first),
            memory.history(first),
            memory.get_all(filters=ANA),
            memory.delete(second),
            memory.get(second),
            memory.get_all(filters=ANA, show_expired=True),
            memory.update(first, expiration_date=None),
            said(memory.get_all(filters=ANA)),
            memory.delete_all(**ANA),
            memory.get_all(filters=ANA),
            memory.get(added(memory, "I keep bees.", infer=False)),
        ]
        return comparable(replies)

    theirs, ours = both(program)
    assert ours == theirs


def test_every_filter_selects_the_same_memories(both):
    def program(memory):
        fill(memory)
        filters = [*(ANA | more for more in FILTERS), {"agent_id": "x"}, {"run_id": "1"}]
        return [
            (each, listed(memory, **each), sorted(said(memory.search("I like", filters=each))))
            for each in filters
        ]

    theirs, ours = both(program)
    assert ours == theirs
    assert all(selected for _, selected, _ in ours)


@pytest.mark.parametrize("ids", [ANA, {"agent_id": "x"}, {"run_id": "1"}, ANA | {"agent_id": "x"}])
def test_delete_all_leaves_the_same_memories(both, ids):
    def program(memory):
        fill(memory)
        memory.delete_all(**ids)
        return [listed(memory, **owner) for _, owner, _ in ROWS]

    theirs, ours = both(program)
    assert ours == theirs


def test_the_same_mistakes_are_value_errors(both):
    unknown = "00000000-0000-4000-8000-000000000000"

    def program(memory):
        for mistake in (
            lambda: memory.search("bees", filters={"plan": "pro"}),
            lambda: memory.search(" ", filters=ANA),
            lambda: memory.search("bees", filters=ANA, threshold=2),
            lambda: memory.search("bees", filters=ANA, top_k=-1),
            lambda: memory.search("bees", filters=ANA | {"a": {"like": 1}}),
            lambda: memory.update(unknown, "Bees."),
            lambda: memory.update(unknown),
            lambda: memory.delete(unknown),
            memory.delete_all,
            memory.get_all,
        ):
            with pytest.raises(ValueError, match=r"\w"):
                mistake()
        return memory.get(unknown), memory.history(unknown)

    assert both(program) == [(None, [])] * 2


def test_the_manual_lists_each_argument_that_is_missing(pair):
    manual = (Path(__file__).parents[2] / "docs/reference/memory.md").read_text(encoding="utf-8")
    for call in CALLS:
        theirs, ours = (inspect.signature(getattr(memory, call)).parameters for memory in pair)
        assert [n for n in theirs.keys() - {"kwargs", *ours} if f"`{n}`" not in manual] == []
        assert all(ours[name].kind == theirs[name].kind for name in theirs.keys() & ours)
