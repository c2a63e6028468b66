"""Fits the weights of the ranking signals, and measures each set with a fit that left it out.

    python training/ranking.py LOCOMO_FOLDER HAYSTACKS_FOLDER [--only model|words] [--write]

Recall with a model and recall by words alone each have their own weights. The first needs
`onrecord model fetch`. HAYSTACKS_FOLDER has `longmemeval.jsonl` and `prefeval.jsonl`.
"""

import argparse
import os
import sys
import tempfile
from contextlib import nullcontext
from datetime import UTC, datetime
from pathlib import Path
from statistics import mean
from typing import NamedTuple
from unittest import mock

import numpy as np

ROOT = Path(__file__).parents[1]
sys.path.insert(0, str(ROOT / "benchmarks" / "recall"))

import corpora  # noqa: E402

from onrecord import Vault  # noqa: E402
from onrecord.model.queries import Selection  # noqa: E402
from onrecord.model.vocabulary import Status  # noqa: E402
from onrecord.search import inference, model_files, ranking  # noqa: E402
from onrecord.search.requests import Search  # noqa: E402
from onrecord.search.terms import read_query  # noqa: E402
from onrecord.vault.handles import context_of  # noqa: E402
from onrecord.vault.reads.searches import run_own_search  # noqa: E402

DATA = ROOT / "src" / "onrecord" / "search" / "data"
SIGNALS = {
    "words": "the query's terms that it has, by their rarity",
    "meaning": "its similarity to the query, as a whole and in its best passage",
    "before": "the matches of the two records before it in its thread",
    "after": "the match of the one after it",
    "answer": "the match of a question just before it",
    "thread": "the best similarity in its thread",
    "nearby_words": "the query's terms that it and its neighbours have between them",
    "named": "the query names its speaker or subject",
    "assistant": "a model said it, and the query does not ask what a model said",
    "opening": "it is an early turn of a conversation",
    "length": "the logarithm of a short turn's share of a full one",
    "asking": "it is a turn that ends in a question",
    "period": "it is dated in the period that the query names",
    "dated": "it mentions a time, and the query asks when",
    "names": "it names someone or something, and the query asks for a list",
    "event": "it is a turn that mentions a time",
}
# LongMemEval's haystacks have short threads for evidence and long ones for filler.
NOT_FROM_LONGMEMEVAL = {"before", "after", "answer", "thread", "nearby_words"}
NOT_FROM_LONGMEMEVAL |= {"opening", "length"}
PENALTY = 5e-4
SIZE_EXPONENT = 0.8  # a set counts as its number of questions to this power
SPARE_PLACES = 0.4  # of k: evidence need not come first, only on the page
POOLED = 150


class Condition(NamedTuple):
    """A way of recalling that has its own weights."""

    title: str
    file: str
    signals: dict[str, str]  # what each means, by name
    words_alone: bool

    def shipped(self):
        return ranking.weights(words_alone=self.words_alone)

    def applied(self):
        """Return a context in which recall has a model only if this condition has one."""
        no_models = {"HF_HUB_CACHE": os.devnull}
        return mock.patch.dict(os.environ, no_models) if self.words_alone else nullcontext()


def signals_without(unused):
    return {name: meaning for name, meaning in SIGNALS.items() if name != unused}


CONDITIONS = {
    "model": Condition("With a model", "weights.toml", signals_without("event"), False),
    "words": Condition(
        "By words alone",
        "word_weights.toml",
        signals_without("meaning") | {"thread": "the best match in its thread"},
        True,
    ),
}


class Examples(NamedTuple):
    """A set's questions, each with the same number of candidates."""

    signals: np.ndarray  # by question, candidate and signal
    evidence: np.ndarray  # by question and candidate: its share of the question's evidence
    padding: np.ndarray  # by question and candidate
    k: int


def store(vault, sets):
    """Store every memory as a principal of its own, and return each one's record ids."""
    ids = {}
    for memory in (memory for memories, _ in sets.values() for memory in memories):
        session = vault.session(memory.name, agent="training", watched=True)
        ids[memory.name] = [outcome.id for outcome in session.remember_many(memory.notes)]
    vault.update_index()
    return ids


def examples(condition, vault, ids, memories, k):
    rows = [
        candidates(condition, vault, memory, question, {ids[memory.name][n] for n in evidence})
        for memory in memories
        for question, evidence in memory.questions
    ]
    signals = np.zeros((len(rows), POOLED, len(condition.signals)), np.float32)
    evidence, padding = np.zeros(signals.shape[:2], np.float32), np.ones(signals.shape[:2], bool)
    for n, (values, shares) in enumerate(rows):
        size = len(shares)
        signals[n, :size], evidence[n, :size], padding[n, :size] = values, shares, False
    useful = evidence.any(axis=1) & ((evidence == 0) & ~padding).any(axis=1)
    return Examples(signals[useful], evidence[useful], padding[useful], k)


def candidates(condition, vault, memory, question, evidence):
    """Return the signals of a question's likeliest records, and their shares of its evidence."""
    as_of = memory.asked_at.get(question)
    selection = Selection(statuses=(Status.ACTIVE,), as_of=as_of)

    def read(reader, finder):
        ranked = finder.ranking(selection, POOLED)
        if not len(pool := ranked.pool(with_weak=True)):
            return np.zeros((0, len(condition.signals))), []
        values = ranked.signals(pool)
        best = np.argsort(-ranked.scores(pool, values, condition.shipped()))[:POOLED]
        serials = ranked.serials(pool[best])
        wanted = {c.serial for c in reader.candidates(serials, selection) if c.id in evidence}
        table = np.array([values.get(name, np.zeros(len(pool))) for name in condition.signals]).T
        return table[best], [(serial in wanted) / len(evidence) for serial in serials]

    search = Search(
        query=read_query(question), today=(as_of or datetime.now(UTC)).date(), with_weak=True
    )
    return run_own_search(context_of(vault), memory.name, search, read)


def fit(condition, sets):
    """Return the weights under which evidence best outscores its rivals, by Newton's method."""
    weights = np.array([2.0 * (name in ("words", "meaning")) for name in condition.signals])
    sizes = {name: len(each.signals) ** SIZE_EXPONENT for name, each in sets.items()}
    for _ in range(9):
        slope, curvature = PENALTY * weights, PENALTY * np.eye(len(weights))
        for name, each in sets.items():
            barred = NOT_FROM_LONGMEMEVAL if name == "LongMemEval" else ()
            free = np.array([signal not in barred for signal in condition.signals])
            first, second = derivatives(each, weights)
            share = free * sizes[name] / sum(sizes.values())
            slope, curvature = slope + share * first, curvature + share[:, None] * second
        step = np.linalg.solve(curvature, slope)
        weights -= step / max(1, np.abs(step).sum() / 5)
    return dict(zip(condition.signals, weights.round(2).tolist(), strict=True))


def derivatives(each, weights):
    """Return the gradient and Hessian of the logistic loss of evidence against its rivals."""
    scores = each.signals @ weights.astype(np.float32)
    rivals = np.where(each.padding | (each.evidence > 0), -np.inf, scores)
    bar = np.logaddexp.reduce(rivals, axis=1)
    chances = np.exp(rivals - bar[:, None])
    usual = np.einsum("qc,qcs->qs", chances, each.signals)
    question, record = np.nonzero(each.evidence)
    lead = scores[question, record] - bar[question] + np.log(SPARE_PLACES * each.k)
    missed = 1 / (1 + np.exp(lead))
    pull = missed * each.evidence[question, record] / len(scores)
    apart = each.signals[question, record] - usual[question]
    pulls = np.bincount(question, pull, len(scores)).astype(np.float32)[:, None]
    flat = each.signals.reshape(-1, len(weights))
    spread = (flat * (chances * pulls).reshape(-1, 1)).T @ flat - (usual * pulls).T @ usual
    return -pull @ apart, (apart * (pull * (1 - missed))[:, None]).T @ apart + spread


def recall_at_k(condition, vault, ids, memories, k, weights):
    """Return the mean share of a question's evidence in a real recall with these weights."""
    shares = []
    with mock.patch.dict(condition.shipped(), weights):
        for memory in memories:
            session, stored = vault.session(memory.name, watched=True), ids[memory.name]
            for question, evidence in memory.questions:
                hits = session.recall(question, k=k, as_of=memory.asked_at.get(question)).hits
                shares.append(mean(stored[n] in {hit.id for hit in hits} for n in evidence))
    return mean(shares)


def by_model_alone(memories, k):
    model, shares = inference.loaded(model_files.locate(model_files.DEFAULT_MODEL)), []
    for memory in memories:
        vectors = model.embed_many([note["text"] for note in memory.notes])
        vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
        for question, evidence in memory.questions:
            as_of = memory.asked_at.get(question)
            later = np.array([bool(as_of) and note["at"] > as_of for note in memory.notes])
            best = np.argsort(later * 2 - vectors @ model.embed(question))[:k]
            shares.append(mean(n in best for n in evidence))
    return mean(shares)


def fit_and_report(condition, vault, ids, sets):
    """Print a condition's rows of the table, and return its weights from all sets."""
    found = {name: examples(condition, vault, ids, *each) for name, each in sets.items()}
    weights = fit(condition, found)
    for name, (memories, k) in sets.items():
        without = fit(condition, {other: each for other, each in found.items() if other != name})
        figures = [recall_at_k(condition, vault, ids, memories, k, w) for w in (without, weights)]
        cells = [condition.title, name, str(k), *(f"{figure:.3f}" for figure in figures)]
        cells.append("" if condition.words_alone else f"{by_model_alone(memories, k):.3f}")
        print(f"| {' | '.join(cells)} |", flush=True)
    return weights


def write(condition, weights):
    lines = [
        "# What each signal adds to a record's score. `training/ranking.py` writes this file.\n"
    ]
    lines += (f"{name} = {weights[name]}  # {text}" for name, text in condition.signals.items())
    (DATA / condition.file).write_text("\n".join(lines) + "\n", encoding="utf-8")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("locomo", type=Path)
    parser.add_argument("haystacks", type=Path)
    parser.add_argument("--only", choices=CONDITIONS, help="Fit this condition alone.")
    parser.add_argument("--write", action="store_true", help="Save the weights from all sets.")
    options = parser.parse_args()
    conditions = [each for name, each in CONDITIONS.items() if options.only in (None, name)]
    if options.only != "words" and not model_files.locate(model_files.DEFAULT_MODEL):
        parser.error("No model is installed. Run `onrecord model fetch`, or add `--only words`.")
    sets = corpora.all_sets(options.locomo, options.haystacks)
    with tempfile.TemporaryDirectory() as folder, Vault.open(Path(folder).resolve() / "v") as vault:
        with conditions[0].applied():  # embeds the records only if they are needed
            ids = store(vault, sets)
        print("| Recall | Set | k | Fitted without it | Fitted on all | The model alone |")
        print("|---|---|---|---|---|---|")
        for condition in conditions:
            with condition.applied():
                weights = fit_and_report(condition, vault, ids, sets)
            if options.write:
                write(condition, weights)


if __name__ == "__main__":
    main()
