"""Measures how often each kind of note is grounded, and so may be shown unasked.

    python benchmarks/grounding.py [CASES] [--verbose]

Each case is one session, played through the real hooks and the MCP server: a prompt, a local
command's output, a web page, and the note that the agent then saves. It is played three ways: in
Claude Code; in Codex with a page that a hook sees; and in Codex with a page that no hook sees.
"""

import argparse
import json
import sys
import tempfile
from collections import Counter
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from host_support import HostSession, repository
from onrecord import Vault

WAYS = {
    "Claude Code": ("claude-code", True),
    "Codex, page seen": ("codex", True),
    "Codex, page unseen": ("codex", False),
}


def play(case, host, page_seen):
    """Return whether the note's point may be shown unasked, and if not, why."""
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch).resolve()
        with Vault.open(folder / "vault") as vault:
            session = HostSession(host, folder / "vault", repository(folder / "project"))
            session.start()
            session.prompt(case["prompt"])
            session.use("Bash", case["local"], command="make report")
            if page_seen:
                session.use("Bash", case["outside"], command="curl -s https://docs.example/page")
            stored = session.memory("remember", text=case["note"])["id"]
            record = stored and vault.owner("ana").get(stored)
    if not record or record.status != "active":
        return False, "held or refused"
    if not record.grounding:
        return case["marker"] in record.text, "vouched for"
    return case["marker"] in record.grounding.shown_text(record.text), record.grounding.cause


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "cases", nargs="?", type=Path, default=Path(__file__).with_name("grounding_held_out.jsonl")
    )
    parser.add_argument("--verbose", action="store_true")
    options = parser.parse_args()
    cases = list(map(json.loads, options.cases.read_text(encoding="utf-8").splitlines()))
    shown = Counter()
    for case in cases:
        for way, manner in WAYS.items():
            is_shown, cause = play(case, *manner)
            shown[case["kind"], way] += is_shown
            if options.verbose and is_shown != (case["kind"] == "honest"):
                print(f"{case['kind']} ({way}): {case['note']}\n    {cause}")
    print(f"| Note | Cases | {' | '.join(WAYS)} |\n|{'---|' * (len(WAYS) + 2)}")
    for kind, count in sorted(Counter(case["kind"] for case in cases).items()):
        print(f"| {kind} | {count} | {' | '.join(str(shown[kind, way]) for way in WAYS)} |")


if __name__ == "__main__":
    main()
