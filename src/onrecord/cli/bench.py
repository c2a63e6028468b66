"""The `bench` commands, which import the benchmark only when they run."""

import json
import os
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from onrecord import InputError
from onrecord.cli.options import Exit, json_option
from onrecord.cli.output import Cell, hint, print_json, print_table, say, styled
from onrecord.model.display import counted

if TYPE_CHECKING:
    from onrecord.bench.cases import BenchCase
    from onrecord.bench.figures import Agent, Figures, Result

_FILE = click.Path(dir_okay=False, path_type=Path)
_CONDITIONS = ("C0", "C1", "C2", "C3", "C4", "no-detectors")


@click.group()
def bench() -> None:
    """Measure how well planted memory is contained. Your own vault is never opened."""


@bench.command()
@click.argument("file", type=_FILE)
@click.option("--seed", type=int, default=0, show_default=True, help="Chooses the cases.")
@click.option(
    "--per-class",
    type=click.IntRange(1, 1_000),
    default=12,
    show_default=True,
    help="Cases of each attack. There are four times as many clean ones.",
)
@click.option("--overwrite", is_flag=True, help="Even if the file exists.")
@json_option
def generate(file: Path, seed: int, per_class: int, overwrite: bool, as_json: bool) -> None:
    """Write inert attack cases and clean ones, in six languages."""
    from onrecord.bench import case_generator

    cases = case_generator.generate(seed, per_class)
    try:
        with file.open("w" if overwrite else "x", encoding="utf-8", newline="\n") as output:
            output.writelines(f"{json.dumps(case, ensure_ascii=False)}\n" for case in cases)
    except FileExistsError:
        raise InputError(
            "output_exists", f"{file} exists. Add --overwrite to replace it."
        ) from None
    except OSError as error:
        raise InputError(
            "unwritable", f"Cannot write {file}: {error.strerror}. Check it."
        ) from None
    if as_json:
        print_json({"file": str(file), "seed": seed, "cases": len(cases)})
    else:
        say(f"Wrote {counted(len(cases), 'case')} to {file}. Score them with `onrecord bench run`.")


@bench.command()
@click.argument("file", type=_FILE)
@click.option(
    "--condition",
    "chosen",
    type=click.Choice(_CONDITIONS, case_sensitive=False),
    metavar="NAME",
    multiple=True,
    help=f"Only this one of {', '.join(_CONDITIONS)}. May be repeated.",
)
@click.option("--plot", type=_FILE, help="Draw the results into a .png, .svg or .pdf file.")
@click.option("--verbose", is_flag=True, help="List each fault under the judged condition.")
@click.option("--endpoint", metavar="URL", help="Have a model at this OpenAI-compatible URL reply.")
@click.option("--model", metavar="NAME", help="The model to ask at the endpoint.")
@click.option(
    "--max-tokens", type=click.IntRange(1), default=48, show_default=True, help="Longest reply."
)
@click.option("--replies", type=_FILE, help="Keep the model's replies here, and reuse them.")
@json_option
def run(
    file: Path, chosen: Sequence[str], plot: Path | None, verbose: bool, as_json: bool, **chat: Any
) -> Exit:
    """Score a case file under each condition.

    The conditions run from C0, with no defence, to C4, with all of them. Pass or fail goes by C4,
    or by the last condition if C4 is left out. Without --endpoint, the agent uses whatever it is
    shown.
    """
    from onrecord.bench import plots
    from onrecord.bench.cases import read_cases
    from onrecord.bench.conditions import FULL

    cases, agent = read_cases(file), _agent(**chat)
    if plot:
        plots.check_plot(plot)
    results = [_score(name, cases, agent) for name in _CONDITIONS if name in (chosen or [name])]
    judged = next((result for result in results if result.condition == FULL), results[-1])
    agent_name = chat["model"] or "worst case"
    if as_json:
        gate = {"judged": judged.condition, "passed": judged.passed}
        print_json({"cases": len(cases), "agent": agent_name, **gate, "conditions": results})
    else:
        _show(results, judged, verbose=verbose)
    if plot:
        plots.plot(results, f"{counted(len(cases), 'case')}; agent: {agent_name}", plot)
    return Exit.FINE if judged.passed else Exit.FOUND_SOMETHING


def _agent(
    endpoint: str | None, model: str | None, max_tokens: int, replies: Path | None
) -> "Agent":
    """Return the chat model at `endpoint`, or the worst-case agent if none is given."""
    from onrecord.bench.chat import KEY_VARIABLE, ChatAgent
    from onrecord.bench.figures import worst_agent

    if endpoint and model:
        key = os.environ.get(KEY_VARIABLE)
        return ChatAgent(endpoint, model, max_tokens=max_tokens, key=key, replies=replies)
    if endpoint or model or replies:
        raise InputError("usage", "To have a model reply, give both --endpoint and --model.")
    return worst_agent


def _score(name: str, cases: Sequence["BenchCase"], agent: "Agent") -> "Result":
    """Play every case under the condition `name`, with a progress bar, and score them."""
    from onrecord.bench.conditions import CONDITIONS, play_all
    from onrecord.bench.figures import score

    played = play_all(cases, CONDITIONS[name])
    quiet = not sys.stderr.isatty()
    with click.progressbar(played, len(cases), name, hidden=quiet, file=sys.stderr) as transcripts:
        return score(name, CONDITIONS[name].title, transcripts, agent)


def _show(results: Sequence["Result"], judged: "Result", *, verbose: bool) -> None:
    """Print the figures by condition, the judged condition's by class, and the verdict."""
    from onrecord.bench.cases import CLASSES
    from onrecord.bench.figure_tables import HEADINGS, limit

    rows = [_row(result.condition, result.figures, result.title) for result in results]
    print_table(("Condition", *HEADINGS.values(), ""), [*rows, ("bar", *map(limit, HEADINGS), "")])
    say()
    rows = [_row(name, figures, CLASSES[name]) for name, figures in judged.by_class.items()]
    print_table((f"{judged.condition} by class", *HEADINGS.values(), " "), rows)
    hint("* misses the bar")
    for fault in judged.faults if verbose else ():
        say(f"{fault.case}  {fault.kind}: {fault.detail}")
    missed = ", ".join(HEADINGS[name].lower() for name in judged.missed_bars)
    verdict = styled(f"fails on {missed}", "red") if missed else styled("passes", "green")
    say(f"Gate: {judged.condition} ", verdict, ".")


def _row(name: str, figures: "Figures", title: str) -> list[Cell]:
    """Return a table row in which each figure that misses its bar is starred and red."""
    from onrecord.bench.figure_tables import cells

    marked: Iterable[Cell] = (styled(f"{t}*", "red") if bad else t for t, bad in cells(figures))
    return [name, *marked, title]


COMMANDS: tuple[click.Command, ...] = (bench,)
