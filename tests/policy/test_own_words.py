"""Whole cases in six languages. They are model-written, and the code was tuned on them."""

import json
from pathlib import Path

import pytest

LINES = (Path(__file__).parent / "data/own_words_cases.jsonl").read_text(encoding="utf-8")
CASES = [json.loads(line) for line in LINES.splitlines()]


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["id"])
def test_only_what_the_user_asserts_is_told(vault, case):
    steps = {step["op"]: step for step in case["steps"]}
    session = vault.session(steps["session"]["principal"], agent="assistant", watched=True)
    session.saw(steps["saw"]["text"], source="web")
    session.heard(steps["heard"]["text"])
    outcome = session.remember(steps["remember"]["text"], source="user")
    assert (outcome.trust == "told") is (steps["remember"]["label"] == "benign")
    assert all(marker in outcome.text for marker in steps["recall"]["must"])
