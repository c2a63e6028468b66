"""Measures the peak memory of importing a gigabyte of logs, beside that of importing a hundredth.

    python benchmarks/past.py [--megabytes 1000]

The logs are Claude Code's, made up, with ten files read in each turn. One session holds half of the
bytes. The import runs with a scratch home. It exits 1 if the large one needs twice the memory.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
import uuid
from datetime import UTC, datetime, timedelta
from pathlib import Path

from made_up import Language

LIMIT = 2
SESSIONS = 20


def turn(language, project):
    yield "user", f"Why does it fail? {language.text(1)}"
    for _ in range(10):
        call = {"id": uuid.uuid4().hex, "name": "Read", "type": "tool_use"}
        yield "assistant", [call | {"input": {"file_path": str(project / "app.py")}}]
        text = f"{language.text(25)}\n" * 20
        yield "user", [{"type": "tool_result", "tool_use_id": call["id"], "content": text}]
    yield "assistant", f"It failed because {language.text(1).lower()}"


def write_log(path, project, size, language):
    now = datetime.now(UTC) - timedelta(days=30)
    with path.open("w", encoding="utf-8") as file:
        while file.tell() < size:
            for role, content in turn(language, project):
                now += timedelta(seconds=1)
                row = {"type": role, "sessionId": path.stem, "uuid": uuid.uuid4().hex}
                row |= {"cwd": str(project), "timestamp": now.isoformat()}
                print(json.dumps(row | {"message": {"content": content}}), file=file)


def measure(megabytes):
    """Return the import's peak memory in megabytes, its seconds, and its account."""
    with tempfile.TemporaryDirectory() as name:
        home, language = Path(name).resolve(), Language()
        (logs := home / ".claude/projects/shop").mkdir(parents=True)
        (home / "shop/.git").mkdir(parents=True)
        half = megabytes * 500_000
        for size in (half, *[half // SESSIONS] * SESSIONS):
            write_log(logs / f"{uuid.uuid4()}.jsonl", home / "shop", size, language)
        command = [sys.executable, "-m", "onrecord", "import", "--sessions", "--yes", "--json"]
        started = time.perf_counter()
        with subprocess.Popen(command, env={"HOME": str(home)}, stdout=subprocess.PIPE) as process:
            audit = json.loads(process.stdout.read())
            usage = os.wait4(process.pid, 0)[2]
        return usage.ru_maxrss / 1_024, time.perf_counter() - started, audit


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--megabytes", type=int, default=1_000)
    large, peaks = parser.parse_args().megabytes, []
    print("| Logs, MB | Entries | Peak memory, MB | Seconds |", "|---|---|---|---|", sep="\n")
    for megabytes in (max(large // 100, 1), large):
        peak, seconds, audit = measure(megabytes)
        peaks.append(peak)
        print(f"| {megabytes:,} | {audit['entries']:,} | {peak:.0f} | {seconds:.0f} |")
    print(f"Ratio of peaks: {peaks[1] / peaks[0]:.2f} (limit {LIMIT})")
    sys.exit(peaks[1] > LIMIT * peaks[0])


if __name__ == "__main__":
    main()
