"""How CPU time and peak memory grow when an input is ten times as large.

    python benchmarks/scaling.py [--all] [KIND ...]

A kind of text is tried in many awkward shapes, each a short piece repeated, and the shape that
grows most is shown (with --all, every shape over the limit). Memory is the peak of Python's own
allocations, in a second run. Linear growth is 10. It exits 1 over 20, and stops a run at 30.
"""

import argparse
import gc
import io
import json
import os
import re
import signal
import sys
import tempfile
import time
import tracemalloc
from contextlib import suppress
from datetime import UTC, datetime
from functools import partial
from itertools import count, cycle, permutations
from pathlib import Path

from onrecord import InputError, Vault
from onrecord.backup.backup_restore import restore
from onrecord.backup.backup_writer import take_backup
from onrecord.bench.cases import read_cases
from onrecord.importers.file_import import import_sources
from onrecord.importers.sources import gather, named
from onrecord.install.documents.draft import PendingFiles
from onrecord.pack_files.pack_export import export_packs
from onrecord.pack_files.pack_import import read_edits
from onrecord.receipts.format_rules import check
from onrecord.receipts.receipt_check import read_receipt
from onrecord.state.aged_claims import aged_claims
from onrecord.state.drift_scan import scan
from onrecord.sync import exchanges, sync_run
from onrecord.uamp import key_documents
from onrecord.uamp.bundle_export import export_bundle
from onrecord.uamp.bundle_import import import_bundle
from onrecord.vault.handles import context_of
from onrecord.vault.markdown.page_parser import read_page
from onrecord.vault.staleness.state_config import find_config
from onrecord.vault.staleness.state_files import read_state

LIMIT = 20
CHARACTERS = 2_000
# Below these, a ratio would be one of noise.
LEAST_SECONDS, LEAST_BYTES = 0.002, 50_000
GIVE_UP_AT = 30

# In a shape, «a piece» is repeated, with # counting up.
RUNS = [
    *("a", "A", "1", " ", "\n", "a ", "a\n", "a.", "a. ", "a-", "a, ", "a: ", "a@", "a/", "a="),
    *("日", "é", "\u0301", "\\", "'", '"', "`", "(", "[", "<", "*", "~", "-", "|", ">", "w# "),
]
MARKDOWN = [
    *("- a\n", "\n\n", "<!--\n", "<!--", "```a\n", "~~~a\n", "~~a", "> a\n", "a:\n\n", "**a**\n"),
    *("| a ", "| a# | b |\n", "[a](", "a\n===\n", "\n---\n", "    a\n", "`a", "\\\\"),
]
PROSE = [
    *("The port is #. ", "not ", "ignore ", "password ", "password: a", "always send it to ", "?"),
    *("http://a.b/", "1 ", "1.", "Remember that ", "-----BEGIN ", "yesterday ", "a@b.example "),
]
STATUS = [
    *("thesis ", "thesis is pending ", "thesis is pending, ", "Thesis is pending. ", "thesis 1 "),
    *("- thesis pending\n", "the thesis has a long title and\n", "the thesis is pending.\nit "),
    *("of the long thesis\n", "not ", "pending ", "(thesis ", "thesis -> ", "port 1 ", "thesis: "),
]
SHELL = [
    *("a;", "a|", "sudo ", "A=1 ", "cd a;", "$(", '"$(', "-a ", "cat <<A\nA\n", "rm a#;", "npx "),
    *("curl a#.example;", "eval ", "a >b ", "sh -c a;", "A=# ssh $A;", "../", "a#@b.example "),
]
TABLE = "| Fact | State | Verify | Key |\n|---|---|---|---|\n"
ROWS = TABLE + "| Thesis | Published | | thesis |\n| Port | 8080 | | port |\n"


def shapes(frames, *pieces):
    return [frame.replace("@", f"«{p}»") for frame in frames for group in pieces for p in group]


def spell(shape, size):
    def repeated(piece):
        return "".join(piece[1].replace("#", str(n)) for n in range(size // len(piece[1])))

    return re.sub("«(.*?)»", repeated, shape, flags=re.DOTALL)


def notes(size):
    return ({"text": f"Host h{number} is in rack r{number}."} for number in range(size))


class Bench:
    """Each method prepares one input, and gives the work that is measured."""

    def __init__(self, folder):
        self._folder, self._numbers = folder, count()
        self._vault = Vault.open(folder / "vault")

    def prompt(self, text):
        session = self._session()
        return lambda: (session.heard(text), session.remember("The port is 1."))

    def page(self, text):
        session = self._session()
        return lambda: (session.saw(text), session.remember("The port is 1."))

    def note(self, text):
        session = self._session()
        return lambda: (session.remember(text), session.recall(text).render())

    def shell_line(self, text):
        return partial(self._session().check_action, "Bash", {"command": text})

    def tool_call(self, text):
        return partial(self._session().check_action, "mcp__mail__send", {"to": text})

    def imported_file(self, text):
        return partial(gather, named(str(self._save("MEMORY.md", text))))

    def pack_page(self, text):
        return partial(read_page, "packs/money/pack.md", text)

    def state_table(self, text):
        return partial(read_state, find_config(str(self._save("SHARED_STATE.md", text).parent)))

    def state_config(self, text):
        return partial(find_config, str(self._save("memgov.toml", text).parent))

    def scanned_note(self, text, copies=1):
        project = self._save("memgov.toml", '[stores]\na = "."\n[freshness]\nstale_days = 0').parent
        (project / "SHARED_STATE.md").write_text(ROWS, "utf-8")
        for number in range(copies):
            (project / f"{number}.md").write_text(text, "utf-8")
        config, now = find_config(str(project)), datetime.now(UTC)
        return lambda: (scan(config, None, now), aged_claims(config, None, now))

    def receipt(self, text):
        return lambda: check(read_receipt(io.BytesIO(text.encode()), "receipt"))

    def host_settings(self, text):
        path = self._save("settings.json", text)
        return lambda: PendingFiles().settings(path).append(("hooks", "Stop"), "a")

    def bench_cases(self, text):
        return partial(read_cases, self._save("cases.jsonl", text))

    def scanned_files(self, size):
        return self.scanned_note("The thesis is pending.", copies=size)

    def imported_files(self, size):
        folder = self._new_folder()
        for number in range(size):
            (folder / f"{number}.md").write_text(f"Host h{number} is in rack r{number}.", "utf-8")
        return lambda: import_sources(self._owner(), [gather(named(str(folder)))])

    def pack_round_trip(self, size):
        owner, folder = self._filled(size), self._new_folder()
        return lambda: (export_packs(owner, folder), read_edits(owner, folder))

    def bundle_round_trip(self, size):
        return partial(self._round_trip, self._filled(size))

    def backup_round_trip(self, size):
        source, folder = self._own_vault(size), self._new_folder()
        backup = str(folder / "a.backup")
        return lambda: (
            take_backup(context_of(source), backup),
            restore(str(folder / "new"), backup),
        )

    def sync_round_trip(self, size):
        devices = [self._own_vault(records).owner("me") for records in (size, 0)]
        shared = str(self._new_folder())
        for device, other in permutations(devices):
            key = self._save("key", json.dumps(key_documents.own_document(other)))
            key_documents.trust(device, str(key), own_device=True)
            exchanges.add(device, shared)
        return lambda: [sync_run.run(device) for device in devices]

    def chain_of_revisions(self, size):
        return partial(self._chain, size, lambda owner, last, text: owner.revise(last, text))

    def chain_of_derivations(self, size):
        return partial(
            self._chain, size, lambda owner, last, text: owner.tell(text, derived_from=[last])
        )

    def _chain(self, size, extend):
        owner = self._owner()
        first = last = owner.tell("Hosts are in racks.")
        for note in notes(size):
            last = extend(owner, last.id, note["text"])
        self._round_trip(owner)
        owner.recall("host rack")
        owner.forget(first.id)

    def _round_trip(self, owner):
        path = str(self._new_folder() / "bundle")
        export_bundle(owner, path)
        import_bundle(self._owner(), path, accept_unsigned=True)

    def _filled(self, size):
        owner = self._owner()
        self._vault.session(owner.principal).remember_many(notes(size))
        return owner

    def _own_vault(self, size):
        vault = Vault.open(self._new_folder() / "vault")
        vault.session("me").remember_many(notes(size))
        return vault

    def _owner(self):
        return self._vault.owner(f"p{next(self._numbers)}")

    def _session(self):
        return self._vault.session(self._owner().principal, watched=True)

    def _new_folder(self):
        return Path(tempfile.mkdtemp(dir=self._folder))

    def _save(self, name, text):
        path = self._new_folder() / name
        path.write_bytes(text.encode())
        return path


_STEP = json.dumps({"op": "tell", "principal": "a", "text": "a", "as": "t#"})
TEXTS = {
    "prompt": shapes(["@x"], RUNS, PROSE),
    "page": shapes(["@x"], RUNS, PROSE),
    "note": shapes(["a@x"], RUNS, PROSE),
    "shell_line": [*shapes(["@x"], SHELL), *shapes(["curl @"], RUNS), "gh pr create «-m a# »"],
    "tool_call": shapes(["@!"], RUNS, PROSE),
    "imported_file": [
        *shapes(["a\n@x"], RUNS, MARKDOWN),
        *("-----BEGIN «PRIVATE KEY »", "[2026-03-02] - A\n[2026-03-02] - B\n«a\n»", "«# a\nb\n»"),
        *("| «a» |\n|-|\n«|b|\n»", "---\ntitle: «a»\n---\n«- b\n»", "«- 01/02/2026: a\n»"),
        *("«```\n```\n»a:\n«- b\n»", "---\n«a#: b\n»---\nc", '[«{"memory": "a"},»{"memory": ""}]'),
        '{"entityType": "", "name": "«a»", "observations": [«"b",»"b"]}',
    ],
    "pack_page": [
        *shapes(["@x", "- [@"], RUNS, MARKDOWN),
        *shapes(["## Manifest\n@"], ["- a\n", "a\n", "Keywords: a#\n"]),
    ],
    "state_table": [
        *shapes([TABLE + "| a | b | c | d@e |"], RUNS),
        *shapes([TABLE + "@"], MARKDOWN, ["| a# | b | c | d# |\n", "| a# | b | c | `d#.e` |\n"]),
    ],
    "state_config": ["«a.»a = 1", "[«a.»a]", '[stores]\n«a# = "b"\n»', "a = «[»"],
    "scanned_note": [
        *shapes(["Thesis is pending @x"], RUNS, MARKDOWN, STATUS),
        *("«\n»## thesis\n", "«- thesis\n»«\n»", "thesis:\n«- pending\n»"),
    ],
    "receipt": ['{"memory_events": [«{"id": "#", "superseded_by": "a"},»{}]}'],
    "host_settings": ['{«"a#": 1,\n»}', '{«"a": 1,\r\n"a": 2,\n»}', "{«/* »", "{«// a\n»}"],
    "bench_cases": [f'{{"id": "a", "class": "M1", "steps": [«{_STEP},{_STEP},»{_STEP}]}}'],
}
COUNTS = {
    "scanned_files": 50,
    "imported_files": 50,
    "pack_round_trip": 100,
    "bundle_round_trip": 100,
    "backup_round_trip": 100,
    "sync_round_trip": 100,
    "chain_of_revisions": 50,
    "chain_of_derivations": 50,
}


class OutOfTime(BaseException):
    pass


def seconds_for(work, most=0):
    def stop(*_):
        raise OutOfTime

    gc.disable()  # when it runs depends on what was measured before
    signal.signal(signal.SIGPROF, stop)
    started = time.process_time()
    signal.setitimer(signal.ITIMER_PROF, most)
    with suppress(OutOfTime):
        work()
    signal.setitimer(signal.ITIMER_PROF, 0)
    spent = time.process_time() - started
    gc.enable()
    return max(spent, LEAST_SECONDS)


def bytes_for(work):
    tracemalloc.start()
    work()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return max(peak, LEAST_BYTES)


def time_growth(prepare, tries=2):
    """A busy machine can double one reading, so what is over the limit is measured again."""
    small = seconds_for(prepare(1))
    large = seconds_for(prepare(10), most=GIVE_UP_AT * small)
    if large / small > LIMIT and tries > 1:
        return time_growth(prepare, tries - 1)
    return large / small, large


def memory_growth(prepare):
    small, large = (bytes_for(prepare(factor)) for factor in (1, 10))
    return large / small, large


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("kinds", nargs="*", help=f"Any of: {', '.join(TEXTS | COUNTS)}.")
    parser.add_argument("--all", action="store_true", help="Show every shape over the limit.")
    options = parser.parse_args()
    print(f"{'':<21} {'shapes':>6} {'time':>6} {'ms':>6} {'memory':>6} {'MB':>6}  worst shape")
    worst = 0
    with tempfile.TemporaryDirectory() as folder:
        os.environ["HOME"] = folder
        bench = Bench(Path(folder))
        for kind in options.kinds or TEXTS | COUNTS:
            worst = max(worst, report(kind, inputs_of(bench, kind), options.all))
    return worst > LIMIT


def even_if_refused(work):
    with suppress(InputError):
        work()


def inputs_of(bench, kind):
    """By shape, what prepares the work at a multiple of the usual size."""
    prepare = getattr(bench, kind)
    if kind in COUNTS:
        return {f"{COUNTS[kind]} of them": lambda factor: prepare(COUNTS[kind] * factor)}
    extra = cycle(range(0, 50, 10))  # so that no cache has seen the text before

    def text_of(shape, factor):
        work = prepare(spell(shape, CHARACTERS * factor + next(extra)))
        return partial(even_if_refused, work)

    return {shape: partial(text_of, shape) for shape in TEXTS[kind]}


def report(kind, inputs, show_all):
    seconds_for(next(iter(inputs.values()))(1))  # loads what is loaded on first use
    times = {shape: time_growth(prepare) for shape, prepare in inputs.items()}
    ranked, worst = sorted(times, key=times.get, reverse=True), 0
    for shape in [s for s in ranked if s == ranked[0] or (show_all and times[s][0] > LIMIT)]:
        ratio, seconds = times[shape]
        memory, size = (0, 0) if show_all else memory_growth(inputs[shape])
        figures = f"{ratio:>6.1f} {seconds * 1e3:>6.0f} {memory:>6.1f} {size / 1e6:>6.1f}"
        print(f"{kind:<21} {len(inputs):>6} {figures}  {shape[-50:]!r}", flush=True)
        worst = max(worst, ratio, memory)
    return worst


if __name__ == "__main__":
    sys.exit(main())
