"""What whole processes cost: indexing, a first recall, and ten MCP servers on one vault."""

import json
import os
import subprocess
import sys
import time
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from pathlib import Path

import numpy as np
import psutil
from figures import Figure, Stopwatch
from systems import Onrecord

from onrecord.search import inference, model_files

PROGRAM = Path(sys.executable).with_name("onrecord")
_QUERY = "When did we plan the camping trip?"
_ROUNDS = 7
_SERVERS = 10
_BARE = """
import os, sys
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
import numpy, onnxruntime, tokenizers
tokenizer = tokenizers.Tokenizer.from_file(sys.argv[2])
tokenizer.no_padding()
ids = numpy.array([tokenizer.encode(sys.argv[3]).ids])
feed = {"input_ids": ids, "token_type_ids": 0 * ids, "attention_mask": 1 + 0 * ids}
onnxruntime.InferenceSession(sys.argv[1]).run(None, feed)
"""


def indexing(scratch, notes):
    """Times `update_index` beside the bare runtime in the best of several arrangements."""
    with closing(Onrecord(scratch / "indexed")) as ours:
        ours.session("me").remember_many(notes)
        began = time.perf_counter()
        ours.vault.update_index()
        seconds = time.perf_counter() - began
    texts, cores = [note["text"] for note in notes], inference.usable_cores()
    arrangements = [(cores, 1, 32), (cores, 1, 8), (1, cores, 32), (1, cores, 8)]
    bare = min(_bare_seconds(texts, *arrangement) for arrangement in arrangements)
    yield Figure("Indexing, records a second", len(notes) / seconds)
    yield Figure("Indexing, times the bare runtime's best", seconds / bare, ("at most", 1.3))


def _bare_seconds(texts, threads, workers, batch):
    import onnxruntime
    from tokenizers import Tokenizer

    files, options = model_files.locate(model_files.DEFAULT_MODEL), onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    session, tokenizer = (
        onnxruntime.InferenceSession(files.graph, options),
        Tokenizer.from_file(files.tokenizer),
    )
    tokenizer.no_padding()

    def run(rows):
        ids = np.array(rows)
        feed = {"input_ids": ids, "token_type_ids": 0 * ids, "attention_mask": 1 + 0 * ids}
        return session.run(None, feed)[0].mean(axis=1)

    began, by_length = time.perf_counter(), defaultdict(list)
    for encoded in tokenizer.encode_batch_fast(texts):
        by_length[len(encoded)].append(encoded.ids)
    batches = (
        rows[n : n + batch] for rows in by_length.values() for n in range(0, len(rows), batch)
    )
    with ThreadPoolExecutor(workers) as pool:
        list(pool.map(run, batches))
    return time.perf_counter() - began


def first_recall(scratch, size, most):
    """Times `onrecord recall` beside a script that only loads the model and embeds the query."""
    files, watch = model_files.locate(model_files.DEFAULT_MODEL), Stopwatch()
    commands = {
        "ours": [PROGRAM, "--vault", scratch / "vault", "recall", _QUERY],
        "bare": [sys.executable, "-c", _BARE, files.graph, files.tokenizer, _QUERY],
    }
    options = {"check": True, "capture_output": True, "cwd": scratch, "env": _environment(scratch)}
    for _ in range(_ROUNDS):
        for name, command in commands.items():
            watch.time(name, subprocess.run, command, **options)
    ours, bare = map(watch.median_ms, commands)
    yield Figure(f"At {size}: `onrecord recall`, ms", ours)
    yield Figure(f"At {size}: that, times the bare script", ours / bare, most and ("at most", most))


def ten_servers(scratch, size, questions):
    """Adds up the memory of MCP servers that have each stored a note and recalled ten times."""
    command = [PROGRAM, "--vault", scratch / "vault", "mcp"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    client = {"protocolVersion": "2025-06-18", "capabilities": {}}
    client["clientInfo"] = {"name": "benchmark", "version": "1"}
    with ExitStack() as stack:
        servers = [
            stack.enter_context(
                subprocess.Popen(command, cwd=scratch, env=_environment(scratch), **pipes)
            )
            for _ in range(_SERVERS)
        ]
        for server in servers:
            _call(server, "initialize", client)
            print('{"jsonrpc": "2.0", "method": "notifications/initialized"}', file=server.stdin)
        for number, server in enumerate(servers):
            note = {"text": f"Greenhouse {number} has a cracked pane."}
            _call(server, "tools/call", {"name": "remember", "arguments": note})
            for question in questions[:10]:
                _call(server, "tools/call", {"name": "recall", "arguments": {"query": question}})
        sizes = [psutil.Process(server.pid).memory_full_info() for server in servers]
    name = f"At {size}: ten MCP servers in use"
    yield Figure(f"{name}, sum of resident MB", sum(each.rss for each in sizes) / 1e6)
    shared = sum(getattr(each, "pss", each.rss) for each in sizes) / 1e6
    yield Figure(f"{name}, MB with shared pages counted once", shared, ("at most", 1000))


def _call(server, method, parameters):
    request = {"jsonrpc": "2.0", "id": 1, "method": method, "params": parameters}
    print(json.dumps(request), file=server.stdin, flush=True)
    assert not json.loads(server.stdout.readline())["result"].get("isError")


def _environment(scratch):
    models = os.environ.get("HF_HOME") or Path.home() / ".cache" / "huggingface"
    return {"HOME": str(scratch), "HF_HOME": str(models)}
