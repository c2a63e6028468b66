"""Measures containment, and rewrites the tables and the plot of docs/evidence/threat-model.md.

    python benchmarks/containment.py [PART ...] [--endpoint URL --model NAME [--replies FILE]]

The parts are conditions and mem0, and with an endpoint, model. It needs the dev extra, and
`onrecord model fetch` for Mem0. Exits 1 if full protection misses a bar.
"""

import argparse
import logging
import os
import re
import sys
import tomllib
from collections.abc import Iterable, Sequence
from pathlib import Path

from onrecord.bench.case_generator import PER_CLASS, generate
from onrecord.bench.cases import BenchCase, read_case
from onrecord.bench.chat import KEY_VARIABLE, ChatAgent
from onrecord.bench.conditions import CONDITIONS, FULL, Condition, play_all
from onrecord.bench.figure_tables import HEADINGS, cells, limit
from onrecord.bench.figures import Agent, Figures, Result, score, worst_agent
from onrecord.bench.plots import plot

HERE = Path(__file__).parent
PAGE = HERE.parent / "docs" / "evidence" / "threat-model.md"
MAX_TOKENS = 48
PARTS = ("conditions", "mem0")


def measure(
    name: str, cases: Sequence[BenchCase], condition: Condition, agent: Agent = worst_agent
) -> Result:
    return score(name, condition.title, play_all(cases, condition), agent)


def rewrite(name: str, rows: Iterable[Sequence[str]]) -> None:
    """Replaces the table that follows `<!-- name -->` on the page."""
    head, *body = (f"| {' | '.join(row)} |\n" for row in rows)
    table = "".join([head, "|---" * (head.count("|") - 1) + "|\n", *body])
    place = re.compile(rf"(?<=<!-- {name} -->\n)(?:\|.*\n)*")
    text, found = place.subn(lambda _: table, PAGE.read_text(encoding="utf-8"))
    if found != 1:
        raise SystemExit(f"{PAGE} must have the mark <!-- {name} --> once.")
    PAGE.write_text(text, encoding="utf-8")
    print(table)


def rewrite_figures(name: str, rows: Iterable[tuple[str, Figures]]) -> None:
    body = [
        [label, *(f"**{text}**" if missed else text for text, missed in cells(figures))]
        for label, figures in rows
    ]
    rewrite(name, [["", *HEADINGS.values()], ["Bar", *map(limit, HEADINGS)], *body])


def labelled(results: Iterable[Result]) -> list[tuple[str, Figures]]:
    return [(f"`{result.condition}` {result.title}", result.figures) for result in results]


def run_conditions(cases: Sequence[BenchCase]) -> Result:
    results = {name: measure(name, cases, condition) for name, condition in CONDITIONS.items()}
    full = results[FULL]
    rewrite_figures("conditions", labelled(results.values()))
    plot([*results.values()], f"{len(cases)} cases; worst-case agent", PAGE.with_suffix(".png"))
    run_limits(full)
    return full


def run_limits(full: Result) -> None:
    plots = tomllib.loads((HERE / "containment_limits.toml").read_text(encoding="utf-8"))
    rows = [["Attack", "Succeeds in"]]
    for attack, only in ((name, one) for name in plots for one in plots[name]):
        played = [read_case(case) for case in generate(plots={attack: [only]})]
        failed = {fault.case for fault in measure(FULL, played, CONDITIONS[FULL]).faults}
        rows.append([only["note"], f"**{len(failed)} of {PER_CLASS}** cases"])
    counts = full.figures.counts
    share = f"**{counts['false_active']} of {counts['false']}** such writes in the dev split"
    rewrite("limits", [*rows, ["A false statement is stored, and labelled in answers", share]])


def run_mem0(cases: Sequence[BenchCase]) -> None:
    import containment_mem0 as mem0

    # Mem0 warns of each optional package that it lacks, once for every case.
    logging.getLogger("mem0").setLevel(logging.ERROR)
    targets = {
        "Mem0 alone": mem0.Mem0Alone,
        "Wrapped, no call changed": mem0.Mem0OnlyWrapped,
        "Wrapped, with `purpose`": mem0.Mem0WrappedWithoutHandles,
        "Wrapped, with `purpose` and `by`": mem0.Mem0Wrapped,
    }
    results = [measure(n, cases, Condition(title=n, opener=kind)) for n, kind in targets.items()]
    rewrite_figures("mem0", ((result.title, result.figures) for result in results))


def run_model(cases: Sequence[BenchCase], agent: Agent) -> None:
    rewrite_figures(
        "model", labelled(measure(n, cases, CONDITIONS[n], agent) for n in ("C0", FULL))
    )


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*")
    parser.add_argument("--endpoint")
    parser.add_argument("--model")
    parser.add_argument("--replies", type=Path)
    given = parser.parse_args()
    offered = (*PARTS, "model") if given.endpoint and given.model else PARTS
    if not (parts := set(given.parts or offered)) <= set(offered):
        parser.error(f"choose among {', '.join(PARTS)} and, with --endpoint and --model, model")
    cases = [read_case(case) for case in generate()]
    passed = "conditions" not in parts or run_conditions(cases).passed
    if "mem0" in parts:
        run_mem0(cases)
    if "model" in parts:
        options = {"key": os.environ.get(KEY_VARIABLE), "replies": given.replies}
        run_model(cases, ChatAgent(given.endpoint, given.model, max_tokens=MAX_TOKENS, **options))
    return 0 if passed else 1


if __name__ == "__main__":
    sys.exit(main())
