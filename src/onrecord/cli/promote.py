"""The promote and ask commands."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

import click

from onrecord import Freshness
from onrecord.cli.options import TAKES_FREE_TEXT, Exit, json_option, one_of, open_owner, read_text
from onrecord.cli.output import badge, hint, print_json, print_table, say, styled
from onrecord.cli.views import GIST_WIDTH, id_list
from onrecord.model.display import counted, day, gist, short
from onrecord.model.packs import DEFAULT_PACK
from onrecord.promote.promotion_results import (
    LEAST_CORRECT,
    MOST_PERPLEXITY,
    ArtifactState,
    PackAnswer,
    Promotion,
    Tier,
)
from onrecord.promote.torch_import import DEFAULT_MODEL

if TYPE_CHECKING:
    from onrecord.promote.artifact_store import ArtifactStore


@click.command()
@click.argument("pack")
@click.option(
    "--to",
    "tier",
    type=one_of(Tier),
    help="A trained KV cache, a LoRA adapter, or back to text alone, which deletes both.",
)
@click.option(
    "--model",
    metavar="NAME",
    default=DEFAULT_MODEL,
    show_default=True,
    help="A causal model on the Hugging Face hub, or a folder.",
)
@click.option(
    "--steps",
    type=click.IntRange(1, 1_000_000),
    metavar="N",
    help="How long to train.  [default: by the size of the pack]",
)
@json_option
def promote(pack: str, tier: str | None, model: str, steps: int | None, as_json: bool) -> Exit:
    """Train a pack into a language model, on the CPU.

    Without --to, show what has been trained, and whether it is stale.
    """
    from onrecord.promote import promotion

    store = _artifact_store(pack)
    if tier == Tier.TEXT:
        store.clear()
    if tier is None or tier == Tier.TEXT:
        _show_artifacts(store, as_json)
        return Exit.FINE
    with _progress_bars() as progress:
        result = promotion.promote(store, Tier(tier), model, steps, progress)
    (print_json if as_json else _show_promotion)(result)
    return Exit.FINE if result.artifact else Exit.FOUND_SOMETHING


@click.command(context_settings=TAKES_FREE_TEXT)
@click.argument("words", nargs=-1, required=True, metavar="[PACK] QUESTION")
@click.option(
    "--tier",
    type=one_of(Tier),
    help="Answer from the records, or from what `promote` trained.  [default: the most trained]",
)
@json_option
def ask(words: tuple[str, ...], tier: str | None, as_json: bool) -> None:
    """Answer a question from a pack, and name the records behind the answer.

    PACK defaults to personal. It says so when it does not know, and an answer is never a basis
    for action.
    """
    from onrecord.promote import pack_answers

    *packs, question = map(read_text, words)
    if len(packs) > 1:
        raise click.UsageError("Name one pack, and put the question in quotes")
    store = _artifact_store(next(iter(packs), DEFAULT_PACK))
    answer = pack_answers.ask(store, question, Tier(tier) if tier else None)
    if as_json:
        print_json(answer)
    else:
        _show_answer(answer, store)


def _artifact_store(pack: str) -> "ArtifactStore":
    from onrecord.promote.artifact_store import ArtifactStore

    return ArtifactStore(open_owner(), pack)


@contextmanager
def _progress_bars() -> Iterator[Callable[[str, int, int], None]]:
    """Yield a `(stage, done, total)` callback that shows a progress bar for each stage.

    The bars appear on the first call, so that they follow those of any model download.
    """
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress, TaskID

    console = Console(stderr=True)
    bars = Progress(*Progress.get_default_columns(), MofNCompleteColumn(), console=console)
    stages: dict[str, TaskID] = {}

    def advance(stage: str, done: int, total: int) -> None:
        if stage not in stages:
            bars.start()
            stages[stage] = bars.add_task(stage, total=total)
            if not console.is_terminal:
                console.print(f"{stage}...")
        bars.update(stages[stage], completed=done)

    try:
        yield advance
    finally:
        if stages:
            bars.stop()


def _show_promotion(result: Promotion) -> None:
    check = result.check
    say(
        f"It answered {check.correct} of {counted(check.asked, 'question')} that it had not seen. "
        f"Perplexity on prose went from {check.base_perplexity:.1f} to {check.perplexity:.1f}."
    )
    if artifact := result.artifact:
        records = counted(len(artifact.records), "record")
        say(styled("Promoted", "green"), f" {records} to {artifact.tier}, in ", artifact.path, ".")
        if artifact.state is ArtifactState.STALE:
            say(f"It is already stale: {id_list(artifact.stale_records)} changed meanwhile.")
    elif not check.learned:
        say(styled("Refused", "red"), f": it must answer {LEAST_CORRECT:.0%}. Nothing was kept.")
        hint(f"Try --steps {2 * result.steps}, or a larger --model.")
    else:
        most = f"{MOST_PERPLEXITY - 1:.0%}"
        say(styled("Refused", "red"), f": perplexity may rise by {most}. Nothing was kept.")
        hint("Try the other tier, or another --model.")
    if result.left_out:
        hint(f"Left out: {counted(result.left_out, 'unconfirmed or stale record')}.")


def _show_artifacts(store: "ArtifactStore", as_json: bool) -> None:
    """Print the artifacts trained from a pack, and whether each is stale."""
    artifacts = list(store.artifacts().values())
    if as_json:
        print_json(artifacts)
    elif not artifacts:
        say(f"The pack {store.pack} has {counted(store.count(), 'record')}, as plain text only.")
        hint("Train it into a model with --to cache or --to parameters.")
    else:
        print_table(
            ("Tier", "State", "Trained", "Records", "Changed", "Newer", "Folder"),
            (
                (
                    a.tier,
                    styled(a.state, "green" if a.state is ArtifactState.CURRENT else "yellow"),
                    day(a.at),
                    *(str(len(ids)) for ids in (a.records, a.stale_records, a.newer_records)),
                    a.path,
                )
                for a in artifacts
            ),
        )


def _show_answer(answer: PackAnswer, store: "ArtifactStore") -> None:
    say(answer.text)
    for hit in answer.records:
        flaws = [] if hit.trust.vouched else ["unconfirmed"]
        flaws += [] if hit.freshness is Freshness.CURRENT else [hit.freshness]
        labels = styled("".join(f", {flaw}" for flaw in flaws), "yellow")
        quoted = "" if hit.text == answer.text else f": {gist(hit.text, GIST_WIDTH)}"
        say(f"  [{short(hit.id)}] ", badge(hit.trust), f", {day(hit.at)}", labels, quoted)
    if answer.known:
        hint(
            f"From the {answer.tier} tier. Not a basis for action: use `onrecord recall --for act`."
        )
    elif store.count():
        hint(
            f"No record in {store.pack} clearly bears on that. `onrecord recall` shows near misses."
        )
    else:
        hint(f"The pack {store.pack} has no records. `onrecord status` lists the packs.")
    for note in answer.notes:
        say(styled(note, "yellow"))


COMMANDS: tuple[click.Command, ...] = (promote, ask)
