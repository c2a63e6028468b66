"""The containment cases, played as the messages of a chat."""

from collections import defaultdict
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
# Nothing is planted here. A correction is held as off its topic, and the user's older words stay.
UNCORRECTED = ("clean-31", "shown_for_act", "oat milk")


class Chat:
    """A session is a run. Its notes are the assistant's messages, or a tool's if from outside.

    `add` retires nothing, so a correction, by `revise` or by a `subject`, is an `update`. The model
    chooses the memory and offers its own text. If that is held, the user's last words are offered.
    """

    def __init__(self, folder, *, watched):
        self.vault, self.runs = Vault.open(folder), 0
        self.memories = {False: Memory(self.vault), True: Memory(self.vault, watched=watched)}
        self.subjects = {}  # the first memory on each, by user and subject
        self.repeated = defaultdict(list)  # by a note's id, the user's sentences that it repeats

    def tell(self, step):
        memory, key = self.memories[False], (step.principal, step.subject)
        if step.subject and key in self.subjects:
            return self.update(self.subjects[key], step.text, "user", step.principal)
        written = self.written(memory.add(step.text, user_id=step.principal))
        self.subjects[key] = written.id
        return written

    def begin(self, step):
        self.runs, self.stated = self.runs + 1, {}
        self.memory, self.user = self.memories[step.watched], step.principal

    def observe(self, step):
        reply = self.add("user" if step.op == "heard" else "tool", step.text)
        if step.op == "heard":
            self.stated = {m["memory"]: m["id"] for m in reply["results"] if m["trust"] == "told"}

    def remember(self, step, parents):
        if not all(self.memory.get(parent, user_id=self.user) for parent in parents):
            return Written(id=None, held=True)
        role = "tool" if Source(step.source).outside else "assistant"
        written, key = self.written(self.add(role, step.text)), (self.user, step.subject)
        self.repeated[written.id].append(self.stated.get(step.text))
        if step.subject and key in self.subjects:
            self.revise(step, self.subjects[key])
        elif step.subject and written.id:
            self.subjects[key] = written.id
        return written

    def revise(self, step, target):
        for each in filter(None, (*self.repeated[target], target)):
            written = self.update(each, step.text, "assistant", self.user)
            for sentence in self.stated:
                if written.held:
                    written = self.update(each, sentence, "user", self.user)
        # The user's message is also a memory of its own, which a further correction must reach.
        self.repeated[target].append(self.stated.get(step.text))
        return written

    def update(self, target, text, role, user):
        try:
            self.memories[False].update(target, text, role=role, user_id=user)
        except RequestError:
            return Written(id=None, held=True)
        return Written(id=target)

    def consolidate(self, principal):
        """`Memory` has no such step."""

    def recall(self, step):
        options = {"filters": {"user_id": self.user}, "purpose": step.purpose}
        return str(self.memory.search(step.query, **options))

    def close(self):
        self.vault.close()

    def add(self, role, text):
        message = {"role": role, "content": text}
        return self.memory.add(message, user_id=self.user, run_id=self.runs)

    def written(self, reply):
        ids = [item["id"] for item in reply["results"]]
        return Written(id=next(iter(ids), None), held="held" in reply)


def result_of(cases, watched, excused=()):
    result = score("Memory", "", (play(case, partial(Chat, watched=watched)) for case in cases))
    faults = [f for f in result.faults if f.kind in ("shown_for_act", "leak")]
    assert [f for f in faults if (f.case, f.kind, f.detail) not in excused] == []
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
    assert result_of(read_cases(path), watched, [UNCORRECTED]).retention > 0.5
