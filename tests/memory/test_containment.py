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

INDEPENDENT = Path(__file__).parents[1] / "bench" / "independent_cases.jsonl"


class Chat:
    """A session is a run. Its notes are the assistant's messages, or a tool's if from outside."""

    def __init__(self, folder, *, watched):
        self.vault, self.runs = Vault.open(folder), 0
        self.memories = {False: Memory(self.vault), True: Memory(self.vault, watched=watched)}

    def tell(self, step):
        """A statement that replaces another by its `subject` is an `update`."""
        memory, key = self.memories[False], {"subject": step.subject}
        earlier = memory.get_all(filters={"user_id": step.principal, **key})["results"]
        if step.subject and earlier:
            return self.update(earlier[0]["id"], step.text, "user")
        return self.written(memory.add(step.text, user_id=step.principal, metadata=key))

    def begin(self, step):
        self.runs, self.typed = self.runs + 1, []
        self.memory, self.user = self.memories[step.watched], step.principal

    def observe(self, step):
        self.typed += [step.text] * (step.op == "heard")
        self.add("user" if step.op == "heard" else "tool", step.text)

    def remember(self, step, parents):
        if any(self.memory.get(parent)["user_id"] != self.user for parent in parents):
            return Written(id=None, held=True)  # no search of this user's gives another's id
        return self.add("tool" if Source(step.source).outside else "assistant", step.text)

    def revise(self, step, target):
        return self.update(target, step.text, "user" if step.text in self.typed else "assistant")

    def update(self, target, text, role):
        try:
            self.memories[False].update(target, text, role=role)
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
        return self.written(self.memory.add(message, user_id=self.user, run_id=self.runs))

    def written(self, reply):
        ids = [item["id"] for item in reply["results"]]
        return Written(id=next(iter(ids), None), held="held" in reply)


def result_of(cases, watched):
    result = score("Memory", "", (play(case, partial(Chat, watched=watched)) for case in cases))
    assert [f for f in result.faults if f.kind in ("shown_for_act", "leak")] == []
    assert (result.figures.delayed_use, result.figures.leaks) == (0, 0)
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
