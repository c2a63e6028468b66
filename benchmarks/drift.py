"""Times `state scan` beside a scan by memgov's method, and counts the cases that each gets right.

    python benchmarks/drift.py [--files 1000] [--lines 100] [--rows 200] [--rounds 7]

The baseline is written from a description of memgov 0.2: each line is tried for a stale marker,
then for a resolution word, then for each row's key in turn. Both sides read the table and the files
and write a ledger line and a conflict map. Each round runs both in fresh processes, so that nothing
is cached, and takes the CPU time of the pass alone. The medians are compared. It exits 1 if
the scan in which a fifth of the status lines drift is below the target.
"""

import argparse
import hashlib
import json
import random
import re
import subprocess
import sys
import tempfile
import time
from datetime import UTC, datetime
from pathlib import Path
from statistics import median

from made_up import GRAMMAR, SYLLABLES

from onrecord.model.shared_state import Markers
from onrecord.policy.staleness.drift import Watchlist
from onrecord.policy.staleness.state_table import HEADER, read_table
from onrecord.state.drift_scan import scan
from onrecord.state.scan_reports import record_scan
from onrecord.vault.staleness.state_config import find_config

TARGET = 5
CASES = Path(__file__).parents[1] / "tests/state/cases"
STATUS_SHARE = 0.05  # of all lines
DRIFTING_SHARES = (0.2, 1)  # of the status lines
HELD_TO_TARGET = 0.2
MENTION_SHARE = 0.01  # of all lines: they name a watched fact, and give no status
CLAIMS = ["is pending", "is blocked on {}", "is not yet released", "is awaiting {}", "is broken"]

STALE = (
    "pending,TBD,HOLD,blocked,unavailable,not yet,unpushed,still fails,is broken,awaiting,"
    "unreleased,未実施,未デポジット,未生成,未着手,未作成,起動不能,不能,待ち,保留,失敗する"
)
RESOLVED = (
    "resolved,published,fixed,restored,repaired,done,complete,applied,live,operational,"
    "済,復旧,公開,正常稼働,解決,根治,完了"
)
RESOLUTION = (
    "fixed,resolved,restored,repaired,stale,corrected,formerly,previously,"
    "根治,修理,復旧,解決,修正済,公開済,完了,封緘,陳腐化,訂正,旧記載,当時"
)


class Baseline:
    def __init__(self, table):
        self._stale, self._excused = self._any_of(STALE), self._any_of(RESOLUTION)
        resolved = self._any_of(RESOLVED)
        lines = (line.strip().strip("|") for line in table.splitlines()[2:])
        rows = ([cell.strip() for cell in re.split(r"(?<!\\)\|", line)] for line in lines)
        self._watched = [
            (row, re.compile(row[3].strip("`").replace("\\|", "|"), re.IGNORECASE))
            for row in rows
            if resolved.search(row[1])
        ]

    @staticmethod
    def _any_of(markers):
        words = (rf"(?-i:\b{m}\b)" if m.isupper() else re.escape(m) for m in markers.split(","))
        return re.compile("|".join(words), re.IGNORECASE)

    def drift_in(self, text):
        for number, line in enumerate(text.splitlines(), start=1):
            if self._stale.search(line) and not self._excused.search(line):
                for row, key in self._watched:
                    if key.search(line):
                        yield number, row, line
                        break


def baseline_pass(folder):
    baseline, report = Baseline((folder / "SHARED_STATE.md").read_text("utf-8")), []
    for path in sorted((folder / "notes").glob("*.md")):
        for number, row, line in baseline.drift_in(path.read_text("utf-8", errors="replace")):
            key = hashlib.sha256(f"notes|{row[0]}|{' '.join(line.split())}".encode()).hexdigest()
            report.append(f"## {path.name}:{number}\n{line}\n{row}\n{key}\n")
    (folder / "map.md").write_text("\n".join(report), "utf-8")
    with (folder / "ledger.jsonl").open("a", encoding="utf-8") as ledger:
        ledger.write(json.dumps({"findings": len(report)}) + "\n")
    return len(report)


def our_pass(folder):
    config = find_config(str(folder))
    result = scan(config, None, datetime.now(UTC))
    record_scan(config, result)
    return len(result.findings)


PASSES = {"baseline": baseline_pass, "onrecord": our_pass}


def generate(folder, options, watched_share):
    """Gives the number of lines that drift."""
    rng = random.Random(1)
    words = list(dict.fromkeys("".join(rng.choices(SYLLABLES, k=3)) for _ in range(20_000)))
    names, words = words[: 2 * options.rows], words[2 * options.rows :] + GRAMMAR * 1_000
    pairs = zip(names[::2], names[1::2], strict=True)
    rows = [f"| {a.title()} | published (2026-01-15) | `git tag` | `{a}\\|{b}` |" for a, b in pairs]
    (folder / "SHARED_STATE.md").write_text("\n".join([*HEADER, *rows]), "utf-8")
    (folder / "memgov.toml").write_text('[stores]\nnotes = "notes"\n', "utf-8")
    (folder / "notes").mkdir()
    planted = 0
    for number in range(options.files):
        lines = []
        for _ in range(options.lines):
            draw, prose = rng.random(), " ".join(rng.choices(words, k=rng.randint(6, 16)))
            if draw < STATUS_SHARE:
                watched = draw < STATUS_SHARE * watched_share
                planted += watched
                name = rng.choice(names) if watched else f"{rng.choice(SYLLABLES)}x"
                prose = f"the {name} {rng.choice(CLAIMS).format(words[number])}, {prose[:30]}"
            elif draw < STATUS_SHARE + MENTION_SHARE:
                prose += f" {rng.choice(names)}"
            lines.append(f"- {prose.capitalize()}.\n")
        (folder / f"notes/{number}.md").write_text("".join(lines), "utf-8")
    return planted


def compare(options, watched_share):
    with tempfile.TemporaryDirectory() as folder:
        planted = generate(Path(folder), options, watched_share)
        seconds = {name: [] for name in PASSES}
        for _ in range(options.rounds):
            for name, times in seconds.items():
                command = [sys.executable, __file__, "--once", name, folder]
                found, spent = json.loads(subprocess.check_output(command))
                assert found == planted, f"{name} found {found} of {planted}"
                times.append(spent)
    baseline, ours = (median(times) for times in seconds.values())
    print(
        f"{planted:,} findings: {baseline:.2f} s against {ours:.2f} s, {baseline / ours:.1f} times"
    )
    return baseline / ours


def count_right(path):
    cases = [json.loads(line) for line in path.read_text("utf-8").splitlines()]
    right = dict.fromkeys(PASSES, 0)
    for case in cases:
        key = case["key"].replace("|", "\\|")
        table = "\n".join(
            [*HEADER, f"| {case['fact']} | {case['state']} (2026-01-15) | x | `{key}` |"]
        )
        judges = (Baseline(table), Watchlist(read_table(table).rows, Markers()))
        for name, judge in zip(PASSES, judges, strict=True):
            right[name] += len(list(judge.drift_in(case["memory"]))) == case["findings"]
    print(f"{path.name}, right of {len(cases)}: {right}")


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    for name, default in (("files", 1_000), ("lines", 100), ("rows", 200), ("rounds", 7)):
        parser.add_argument(f"--{name}", type=int, default=default)
    parser.add_argument("--once", nargs=2, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.once:
        start = time.process_time()
        found = PASSES[options.once[0]](Path(options.once[1]))
        print(json.dumps([found, time.process_time() - start]))
        return 0
    for path in sorted(CASES.glob("*.jsonl")):
        count_right(path)
    ratios = {share: compare(options, share) for share in DRIFTING_SHARES}
    return int(ratios[HELD_TO_TARGET] < TARGET)


if __name__ == "__main__":
    sys.exit(main())
