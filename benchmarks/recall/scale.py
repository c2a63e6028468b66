"""One principal's vault at 100,000 and 1,000,000 records, beside a plain FTS5 table."""

import json
import multiprocessing
import subprocess
import sys
import threading
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import closing, contextmanager
from itertools import islice
from pathlib import Path
from statistics import mean

import apsw
import numpy as np
import processes
import psutil
from figures import Figure, Stopwatch
from systems import Onrecord, PlainIndex, embedding_model

from onrecord.search import inference, model_files
from onrecord.search.vectors import VectorIndex, quantised
from onrecord.vault.handles import context_of

PERSON = "me"
EMBEDDED = 100_000
_INDEXED = 5_000
_CALL_RECORDS = 10_000
_RUN = 25
_FORGOTTEN = 21
_HOOK_PAUSE_SECONDS = 0.5


def measure(scratch, notes, questions, vectors_file, *, million):
    """`notes` yields as many as are asked for."""
    first = list(islice(notes, EMBEDDED))
    yield from processes.indexing(scratch, first[:_INDEXED])
    vectors = _embedded(first, vectors_file)
    yield from _bulk_write(scratch, first, vectors)
    del first
    yield from _at_size(scratch, "100,000", questions, most_ratio=1.5, most_mb=400)
    yield from processes.first_recall(scratch, "100,000", most=1.5)
    yield from processes.ten_servers(scratch, "100,000", questions)
    yield _kept_by_quantising(vectors, questions)
    if million:
        for _ in range(1_000_000 // EMBEDDED - 1):
            ids, _ = _store(scratch, list(islice(notes, EMBEDDED)))
            _add_vectors(scratch, ids, vectors)
        yield from _at_size(scratch, "1,000,000", questions[::4], most_ratio=1)
        yield from processes.first_recall(scratch, "1,000,000", most=None)


def _embedded(notes, kept):
    model = embedding_model()
    if kept and kept.exists():
        vectors, sample = np.load(kept), range(0, len(notes), 999)
        if len(vectors) == len(notes) and all(
            vectors[n] @ model.embed(notes[n]["text"]) > 0.97 for n in sample
        ):
            return vectors
    with ThreadPoolExecutor(inference.usable_cores()) as pool:
        single = inference.OnnxModel(model_files.locate(model_files.DEFAULT_MODEL), threads=1)
        vectors = single.embed_many([note["text"] for note in notes], pool.map)
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    if kept:
        np.save(kept, vectors)
    return vectors


def _store(scratch, notes):
    """The notes' ids, and the seconds that each tenth took."""
    seconds, ids = [], []
    with closing(Onrecord(scratch / "vault")) as ours:
        for start in range(0, len(notes), _CALL_RECORDS):
            began = time.perf_counter()
            outcomes = ours.session(PERSON).remember_many(notes[start : start + _CALL_RECORDS])
            seconds.append(time.perf_counter() - began)
            # The gate holds a few of the made-up notes.
            assert mean(outcome.status == "active" for outcome in outcomes) > 0.97
            ids += (outcome.id for outcome in outcomes)
    with closing(PlainIndex(scratch / "plain.db")) as plain:
        plain.extend(note["text"] for note in notes)
    return ids, seconds


def _bulk_write(scratch, notes, vectors):
    Onrecord(scratch / "vault").close()
    (scratch / "vault" / "settings.toml").write_text("capture = true", encoding="utf-8")
    with _talking(scratch) as turns:
        ids, seconds = _store(scratch, notes)
    _add_vectors(scratch, ids, vectors)
    with closing(Onrecord(scratch / "vault")) as ours:
        page = ours.vault.owner(PERSON).records(agent="claude-code", limit=10_000)
    saved = "\n".join(record.text for record in page.records)
    yield Figure("`remember_many`, records a second", len(notes) / sum(seconds), ("at least", 3000))
    yield Figure("Its last tenth, times its first", seconds[-1] / seconds[0], ("at most", 2))
    yield Figure("Turns that hooks captured meanwhile", len(turns), ("at least", 1))
    yield Figure("Of those, lost", sum(turn not in saved for turn in turns), ("at most", 0))


@contextmanager
def _talking(scratch):
    """Runs a host's hooks for one turn after another, each of which has to be stored."""
    turns, stop = [], threading.Event()

    def talk():
        while not stop.wait(_HOOK_PAUSE_SECONDS):
            prompt = f"Why does the greenhouse on plot {len(turns)} leak?"
            reply = "It leaks because hail cracked two panes, and the gutter has rusted through."
            _hook(scratch, "UserPromptSubmit", prompt=prompt)
            _hook(scratch, "Stop", last_assistant_message=reply)
            turns.append(prompt)

    _hook(scratch, "SessionStart", source="startup")
    with ThreadPoolExecutor(1) as pool:
        talking = pool.submit(talk)
        try:
            yield turns
        finally:
            stop.set()
    talking.result()


def _hook(scratch, event, **fields):
    payload = {"session_id": "beside", "cwd": str(scratch), "hook_event_name": event, **fields}
    program = Path(sys.executable).with_name("onrecord")
    command = [program, "--vault", scratch / "vault", "hook", "claude-code"]
    given = {"input": json.dumps(payload).encode(), "env": {"HOME": str(scratch)}}
    subprocess.run(command, capture_output=True, check=True, **given)


def _at_size(scratch, size, questions, *, most_ratio, most_mb=None):
    with closing(Onrecord(scratch / "vault")) as ours:
        ours.vault.update_index()
    with closing(PlainIndex(scratch / "plain.db")) as plain:
        plain.optimise()
    # A fresh process, so that its memory is that of recalling alone.
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        watch, megabytes = pool.submit(_recall_and_forget, scratch, questions).result()
    recall, plain, forget = map(watch.median_ms, ("recall", "plain", "forget"))
    yield Figure(f"At {size}: median recall, ms", recall)
    yield Figure(f"At {size}: median plain FTS5 query, ms", plain)
    yield Figure(f"At {size}: recall, times that query", recall / plain, ("at most", most_ratio))
    yield Figure(f"At {size}: a process's first recall, ms", watch.median_ms("first"))
    yield Figure(f"At {size}: its second, ms", watch.median_ms("second"))
    yield Figure(f"At {size}: peak memory, MB", megabytes, most_mb and ("at most", most_mb))
    yield Figure(f"At {size}: `forget`, in recalls", forget / recall, most_mb and ("at most", 10))


def _add_vectors(scratch, ids, vectors):
    """Stores the vectors that were made beforehand. Past the first 100,000 they are used again."""
    version = model_files.locate(model_files.DEFAULT_MODEL).version
    with closing(apsw.Connection(str(scratch / "vault" / "ledger.db"))) as ledger:
        latest = "SELECT id, n FROM records ORDER BY n DESC LIMIT ?"
        serials = dict(ledger.execute(latest, [2 * EMBEDDED]))
    pairs = zip(ids, vectors, strict=True)
    rows = [(serials[i], quantised(vector)) for i, vector in pairs if i in serials]
    with (
        closing(Onrecord(scratch / "vault")) as ours,
        context_of(ours.vault).store.writing(PERSON) as writer,
    ):
        writer.add_vectors(version, rows)


def _recall_and_forget(scratch, questions):
    watch = Stopwatch()
    with (
        closing(Onrecord(scratch / "vault")) as ours,
        closing(PlainIndex(scratch / "plain.db")) as plain,
    ):
        watch.time("first", ours.search, PERSON, "a first query")
        watch.time("second", ours.search, PERSON, "a second query, which loads the vectors")
        found = []
        for start in range(0, len(questions), _RUN):
            for question in questions[start : start + _RUN]:
                found += islice(watch.time("recall", ours.search, PERSON, question), 1)
            for question in questions[start : start + _RUN]:
                watch.time("plain", plain.search, question)
        megabytes = _peak_bytes() / 1e6
        for record_id in list(dict.fromkeys(found))[:_FORGOTTEN]:
            erasure = watch.time("forget", ours.vault.owner(PERSON).forget, record_id)
            assert erasure.status == "erased"
    return watch, megabytes


def _peak_bytes():
    """Linux says it exactly. Elsewhere the present size stands in."""
    if (status := Path("/proc/self/status")).exists():
        return int(status.read_text().split("VmHWM:")[1].split()[0]) * 1024
    return psutil.Process().memory_info().rss


def _kept_by_quantising(vectors, questions):
    index, everything = VectorIndex(vectors.shape[1]), np.ones(len(vectors), bool)
    index.reserve(len(vectors))
    index.put(np.arange(len(vectors)), list(map(quantised, vectors)))
    shares = []
    for asked in map(embedding_model().embed, questions):
        exact = np.argpartition(-(vectors @ asked), 10)[:10]
        places, cosines = index.nearest(asked, everything, 100)
        shares.append(np.isin(exact, places[np.argsort(-cosines)[:10]]).mean())
    name = "At 100,000: share of exact search's first ten in the quantised first ten"
    return Figure(name, mean(shares), ("at least", 0.98))
