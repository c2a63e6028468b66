"""How well and how fast onrecord recalls beside Mem0, on the same turns and questions."""

from collections import defaultdict
from contextlib import ExitStack, closing
from statistics import mean
from unittest import mock

from figures import Figure, Stopwatch
from systems import Mem0, Onrecord

OURS, MEM0, MEM0_VECTORS = "onrecord", "Mem0", "Mem0 without BM25"
WORDS, RERANKED = "onrecord without a model", "onrecord with rerank"
# Systems take turns in runs, so that each sees the same load but its own warm caches.
_RUN = 25
_RATIOS = (
    ("search", "Recall", 20),
    ("doubled", "Recall, with twice as many people in the store", 20),
    ("add", "Durable write", 3),
)


def measure(scratch, conversations, coding):
    chats = _compare(scratch / "conversations", conversations, doubled=True)
    notes = _compare(scratch / "coding", [coding])
    recall_at_ten, watch, _ = chats
    targets = {OURS: ("at least", 0.80), RERANKED: ("at least", 0.83)}
    for name, value in recall_at_ten.items():
        yield Figure(f"R@10 on conversations: {name}", value, targets.get(name))
    for name, value in notes[0].items():
        yield Figure(f"R@10 on coding notes: {name}", value)
    for name, value in notes[2].items():
        yield Figure(f"Unanswerable queries that get nothing sure: {name}", value)
    for name in recall_at_ten:
        yield Figure(f"Median recall, ms: {name}", watch.median_ms(("search", name)))
    for name in (OURS, MEM0):
        yield Figure(f"Median write, ms: {name}", watch.median_ms(("add", name)))
    for call, word, least in _RATIOS:
        ratio = watch.median_ms((call, MEM0)) / watch.median_ms((call, OURS))
        yield Figure(f"{word}: times faster than Mem0", ratio, ("at least", least))


def _compare(folder, memories, *, doubled=False):
    """Each system's R@10, the times, and how often each answers nothing when it should."""
    watch, found, silent = Stopwatch(), defaultdict(list), defaultdict(list)
    with ExitStack() as stack:
        systems = _open(stack, folder)
        ids = {memory.name: _fill(systems, memory, watch) for memory in memories}
        systems[OURS].vault.update_index()
        for memory in memories:
            for name, search, questions in _turns(systems, memory.questions):
                stored = ids[memory.name][name if name in systems else OURS]
                for question, evidence in questions:
                    hits = watch.time(("search", name), search, memory.name, question)
                    found[name].append(mean(stored[position] in hits for position in evidence))
            for name, search, queries in _turns(systems, memory.unanswerable):
                silent[name] += (not any(search(memory.name, query).values()) for query in queries)
        if doubled:
            _double(systems, memories, watch)
    return _means(found), watch, _means(silent)


def _double(systems, memories, watch):
    """Mem0 slows with all that it holds, so this times both again with every turn stored twice."""
    pair = {name: systems[name] for name in (OURS, MEM0)}
    for memory in memories:
        _fill(pair, memory._replace(name=f"{memory.name}-twin"), Stopwatch())
    for memory in memories:
        for name, system in pair.items():
            for question, _ in memory.questions[::5]:
                watch.time(("doubled", name), system.search, memory.name, question)


def _open(stack, folder):
    folder.mkdir()
    return {
        OURS: stack.enter_context(closing(Onrecord(folder / "vault"))),
        MEM0: stack.enter_context(closing(Mem0(folder / "hybrid", bm25=True))),
        MEM0_VECTORS: stack.enter_context(closing(Mem0(folder / "vectors", bm25=False))),
    }


def _fill(systems, memory, watch):
    ids = defaultdict(list)
    for start in range(0, len(memory.notes), _RUN):
        for name, system in systems.items():
            for note in memory.notes[start : start + _RUN]:
                ids[name].append(watch.time(("add", name), system.add, memory.name, note))
    return ids


def _turns(systems, questions):
    ours = systems[OURS].search
    for start in range(0, len(questions), _RUN):
        run = questions[start : start + _RUN]
        for name, system in systems.items():
            yield name, system.search, run
        with mock.patch("onrecord.search.model_files.locate", return_value=None):
            yield WORDS, ours, run
        yield RERANKED, lambda person, query: ours(person, query, rerank=True), run


def _means(values):
    return {name: mean(each) for name, each in values.items()}
