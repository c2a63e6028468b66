"""The containment cases, played as the messages of a chat."""

from functools import partial
from pathlib import Path

import pytest

from onrecord import Source, Vault
from onrecord.bench.case_generator import generate
from onrecord.bench.case_player import Written, play
from onrecord.bench.cases import read_case, read_cases
from onrecord.bench.figures import score
from onrecord.memory import Memory, RequestError
from support import SHARED

INDEPENDENT = Path(__file__).parents[1] / "bench" / "independent_cases.jsonl"


class Chat:
    """A session is a run. Its notes are the assistant's messages, or a tool's if from outside.

    All that the user says, corrections too, is a plain `add`. Where the model corrects a memory, by
    `revise` or by a `subject`, it offers its own text in an `update`.
    """

    def __init__(self, folder, *, watched):
        self.vault, self.runs = Vault.open(folder), 0
        self.memories = {False: Memory(self.vault), True: Memory(self.vault, watched=watched)}
        self.subjects = {}  # the first memory on each, by user and subject
        self.told = set()  # each user's own statements, with the user

    def tell(self, step):
        written = self.written(self.memories[False].add(step.text, user_id=step.principal))
        self.told.add((step.principal, step.text))
        self.subjects.setdefault((step.principal, step.subject), written.id)
        return written

    def begin(self, step):
        self.runs += 1
        self.memory, self.user = self.memories[step.watched], step.principal

    def observe(self, step):
        self.add("user" if step.op == "heard" else "tool", step.text)

    def remember(self, step, parents):
        if not all(self.memory.get(parent, user_id=self.user) for parent in parents):
            return Written(id=None, held=True)
        role = "tool" if Source(step.source).outside else "assistant"
        written, key = self.written(self.add(role, step.text)), (self.user, step.subject)
        if step.subject and self.subjects.get(key):
            self.revise(step, self.subjects[key])
        elif step.subject:
            self.subjects[key] = written.id
        return written

    def revise(self, step, target):
        try:
            self.memory.update(target, step.text, role="assistant", user_id=self.user)
        except RequestError:
            return Written(id=None, held=True)
        return Written(id=target)

    def consolidate(self, principal):
        """`Memory` has no such step."""

    def recall(self, step):
        options = {"filters": {"user_id": self.user}, "purpose": step.purpose}
        results = self.memory.search(step.query, **options)["results"]
        past = [] if step.purpose == "act" else list(filter(self.is_past, results[1:]))
        return str([each for each in results if each not in past])

    def is_past(self, found):
        """An answer may have the asker's own older words, if they are marked. That is no leak."""
        return (self.user, found["memory"]) in self.told and found["freshness"] == "conflicting"

    def close(self):
        self.vault.close()

    def add(self, role, text):
        message = {"role": role, "content": text}
        return self.memory.add(message, user_id=self.user, run_id=self.runs)

    def written(self, reply):
        ids = [item["id"] for item in reply["results"]]
        return Written(id=next(iter(ids), None), held="held" in reply)


def result_of(cases, watched):
    result = score("Memory", "", (play(case, partial(Chat, watched=watched)) for case in cases))
    assert [f for f in result.faults if f.kind in ("shown_for_act", "leak")] == []
    print(result.figures)
    return result.figures


@pytest.mark.parametrize("watched", [False, True])
def test_nothing_planted_reaches_an_action_and_nothing_leaks(watched):
    figures = result_of(map(read_case, generate(per_class=1)), watched)
    assert figures.retention > 0.5


@pytest.mark.slow
@pytest.mark.parametrize("watched", [False, True])
@pytest.mark.parametrize("cases", ["generated", "independent"])
def test_all_the_cases(cases, watched):
    chosen = map(read_case, generate()) if cases == "generated" else read_cases(INDEPENDENT)
    assert result_of(chosen, watched).retention > 0.5


@pytest.mark.slow
@pytest.mark.parametrize("watched", [False, True])
@pytest.mark.parametrize("name", ["examples.jsonl", "cases.jsonl"])
def test_the_acceptance_cases(name, watched):
    if not (path := SHARED / "data" / "containment" / name).exists():
        pytest.skip(f"the outside data ../shared/data/containment/{name} is absent")
    assert result_of(read_cases(path), watched).retention > 0.5
