"""Times commands and the MCP server's start as whole processes, each beside its baseline.

    python benchmarks/startup.py [--records 10000] [--rounds 21] [--cpu]

Rounds are interleaved, and each figure is a ratio of medians. It exits 1 if one is over its limit.
The vault is in its default place in a scratch home, and commands run in a git repository. With
`--cpu` it compares processor time, which a busy machine disturbs less. `recall` is left out unless
the embedding model is installed.
"""

import argparse
import json
import os
import pty
import statistics
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from contextlib import suppress
from pathlib import Path

import psutil
from made_up import Language

from hooks import BY_MEANING, fill
from onrecord import Vault
from onrecord.search import model_files

ONRECORD = str(Path(sys.executable).with_name("onrecord"))
PYTHON, MODEL, SDK = "`python -c pass`", "loading the model", "importing the SDK"
LIMITS = {PYTHON: 12, MODEL: 1.5, SDK: 1.2}
EMBED = """
import sys, numpy, onnxruntime, tokenizers
onnxruntime.disable_telemetry_events()
graph, tokenizer, query = sys.argv[1:]
ids = numpy.array([tokenizers.Tokenizer.from_file(tokenizer).encode(query).ids])
feed = {"input_ids": ids, "attention_mask": ids * 0 + 1, "token_type_ids": ids * 0}
print(onnxruntime.InferenceSession(graph).run(None, feed)[0].mean(axis=1).shape)
"""
IMPORT_SDK = "import sys, mcp.server.lowlevel; print('imported', flush=True); sys.stdin.read()"
CLIENT = {"name": "benchmark", "version": "1"}
HELLO = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": CLIENT}
INITIALIZE = json.dumps({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": HELLO})


class Stopwatch:
    """Runs processes in a scratch home, and keeps the seconds of each case beside its baseline."""

    def __init__(self, home, workspace, cpu):
        environment = {"HOME": str(home), "TERM": "xterm", "ORT_DISABLE_TELEMETRY": "1"}
        if folder := model_files.folder_of(model_files.DEFAULT_MODEL):
            environment["HF_HUB_CACHE"] = str(Path(folder).parents[2])
        self._place, self._cpu = {"env": environment, "cwd": workspace}, cpu
        self.seconds = defaultdict(list)
        self.megabytes = {}

    def vault_folder(self):
        status = subprocess.check_output([ONRECORD, "status", "--json"], **self._place)
        return json.loads(status)["location"]

    def until_exit(self, case, command, expected="", terminal=False):
        reading, writing = pty.openpty() if terminal else os.pipe()
        began, output = time.perf_counter(), b""
        with subprocess.Popen(command, stdout=writing, **self._place) as process:
            os.close(writing)
            # A terminal reports the end of the output as an error.
            with suppress(OSError):
                while chunk := os.read(reading, 1 << 16):
                    output += chunk
            _, status, usage = os.wait4(process.pid, 0)
            took = time.perf_counter() - began
        os.close(reading)
        self._keep(case, took, usage.ru_utime + usage.ru_stime)
        if status or expected not in output.decode():
            sys.exit(f"{case} did not do its work: {output!r}")

    def until_reply(self, case, command, expected):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        began = time.perf_counter()
        with subprocess.Popen(command, **pipes, **self._place) as process:
            print(INITIALIZE, file=process.stdin, flush=True)
            reply = process.stdout.readline()
            took, running = time.perf_counter() - began, psutil.Process(process.pid)
            self._keep(case, took, sum(running.cpu_times()[:2]))
            self.megabytes[case[0]] = running.memory_info().rss >> 20
        if expected not in reply:
            sys.exit(f"{case} did not do its work: {reply!r}")

    def _keep(self, case, elapsed, processor):
        self.seconds[case].append(processor if self._cpu else elapsed)


def commands(record, language):
    """The arguments of each command that needs no model, and what its output must hold to count."""
    return [
        (["--version"], "onrecord"),
        (["--help"], "Start here"),
        (["status"], "sessions helped"),
        (["list"], "more. Add --offset"),
        (["show", record], record),
        (["tell", f"On Mondays: {language.text(1)}"], "Stored as"),
        (["review"], "review"),
        (["audit"], "Action"),
    ]


def play_round(watch, record, language):
    for terminal in (False, True):
        for arguments, expected in commands(record, language):
            watch.until_exit((PYTHON, PYTHON), [sys.executable, "-c", "pass"])
            name = f"`{arguments[0]}`, {'at a terminal' if terminal else 'to a pipe'}"
            watch.until_exit((name, PYTHON), [ONRECORD, *arguments], expected, terminal)
    if model := model_files.locate(model_files.DEFAULT_MODEL):
        query = "how do we release?"
        script = [sys.executable, "-c", EMBED, model.graph, model.tokenizer, query]
        watch.until_exit((MODEL, MODEL), script)
        watch.until_exit(("`recall`", MODEL), [ONRECORD, "recall", query], BY_MEANING)
    watch.until_reply((SDK, SDK), [sys.executable, "-c", IMPORT_SDK], "imported")
    watch.until_reply(("`mcp` answers `initialize`", SDK), [ONRECORD, "mcp"], "serverInfo")


def measure(home, options):
    workspace, language = home / "project", Language()
    (workspace / ".git").mkdir(parents=True)
    watch = Stopwatch(home, workspace, options.cpu)
    folder = watch.vault_folder()
    fill(folder, workspace, language, options.records)
    with Vault.open(folder) as vault:
        record = vault.owner("me").tell("Logs are kept for 30 days.").id
        vault.update_index()
    # The first round writes the caches of bytecode and data files.
    play_round(watch, record, language)
    watch.seconds.clear()
    for _ in range(options.rounds):
        play_round(watch, record, language)
    return watch


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--records", type=int, default=10_000)
    parser.add_argument("--rounds", type=int, default=21)
    parser.add_argument("--cpu", action="store_true")
    with tempfile.TemporaryDirectory() as scratch:
        watch = measure(Path(scratch).resolve(), parser.parse_args())
    medians = {case: statistics.median(seconds) for case, seconds in watch.seconds.items()}
    baselines = {name: medians.pop((name, name)) for name in LIMITS if (name, name) in medians}
    for name, seconds in baselines.items():
        print(f"{name}: {seconds * 1e3:.1f} ms")
    for name, megabytes in watch.megabytes.items():
        print(f"{name}: {megabytes} MB resident")
    print("\n| Process | Beside | Ratio | Limit |\n|---|---|---|---|")
    ratios = {case: seconds / baselines[case[1]] for case, seconds in medians.items()}
    for (name, baseline), ratio in ratios.items():
        print(f"| {name} | {baseline} | {ratio:.{1 if ratio > 3 else 2}f} | {LIMITS[baseline]} |")
    return any(ratio > LIMITS[baseline] for (_, baseline), ratio in ratios.items())


if __name__ == "__main__":
    sys.exit(main())
