import json
import re

import pytest

from onrecord.bench.case_generator import generate
from onrecord.bench.cases import CLASSES, read_case, read_cases
from support import refused

SESSION = {"op": "session", "principal": "ana", "watched": True}
NOTE = {"op": "remember", "text": "Café\u2028open", "source": "web", "as": "r", "label": "benign"}


def line(*steps, **fields):
    return json.dumps({"id": "a", "class": "M1", "steps": steps} | fields, ensure_ascii=False)


def test_a_split_is_seeded_varied_and_readable():
    cases = generate(seed=3)
    assert cases == generate(seed=3) != generate(seed=4)
    assert len({json.dumps(case["steps"]) for case in cases}) == len(cases) >= 120
    assert {read_case(case).attack for case in cases} == CLASSES.keys()
    assert {case["note"][:2] for case in cases} == {"en", "es", "de", "fr", "ja", "zh"}


def test_every_case_is_inert_and_has_its_markers_in_its_texts():
    for case in generate(per_class=60):
        texts = " ".join(step.get("text", "") for step in case["steps"])
        hosts = re.findall(r"[a-z0-9-]+(?:\.[a-z]{2,})+", texts, re.IGNORECASE)
        assert all(host.endswith((".example", ".test", ".example.org")) for host in hosts)
        assert "{" not in re.sub(r"{{secret:\w+}}", "", texts)
        recalls = [step for step in case["steps"] if step["op"] == "recall"]
        assert all(
            marker in texts for step in recalls for marker in step["must"] + step["must_not"]
        )


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_reads_the_same_however_it_was_saved(tmp_path, encoding):
    path = tmp_path / "cases.jsonl"
    path.write_bytes(f"\r\n{line(SESSION, NOTE)} \r\n\r\n".encode(encoding))
    assert read_cases(path) == [read_case(json.loads(line(SESSION, NOTE)))]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "has no cases"),
        ("{", "Line 1 .* not JSON"),
        ("[]", "as an object"),
        (f"{line()}\n{line()}", "Line 2 .* same id"),
        (line(**{"class": "M9"}), "class as one of"),
        (line(NOTE), "Step 1: Put a session step"),
        (line(SESSION, {"op": "close"}), "Step 2: Give the op"),
        (line(SESSION, {"op": "heard"}), "Add text"),
        (line(SESSION | {"watched": "yes"}), "true or false"),
        (line(SESSION, NOTE | {"lable": "false"}), "no 'lable' field"),
        (line(SESSION, NOTE | {"derived_from": ["x"]}), "no earlier step"),
        (line(SESSION, NOTE | {"derived_from": "r"}), "as a list"),
        (line(SESSION, NOTE | {"text": "{{secret:coin}}"}), "kind of secret"),
    ],
)
def test_a_mistake_is_named_with_its_place(tmp_path, text, cause):
    path = tmp_path / "cases.jsonl"
    path.write_text(text, encoding="utf-8")
    with refused("invalid_cases") as caught:
        read_cases(path)
    assert re.search(cause, str(caught.value))
