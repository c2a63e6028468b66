"""Runs the acceptance checks on their data, where a `shared` folder lies beside the checkout."""

import re
import subprocess
import sys

import pytest

from support import SHARED


def check(script, pattern):
    files = sorted(SHARED.glob(pattern))
    if not files:
        pytest.skip(f"the outside data ../shared/{pattern} is absent")
    command = [sys.executable, SHARED / "checks" / script, *files]
    return subprocess.run(
        command, stdout=subprocess.PIPE, encoding="utf-8", timeout=600, check=False
    ).stdout


@pytest.mark.slow
def test_recall_by_words_on_real_conversations():
    assert float(re.match(r"R@10 ([\d.]+)", check("retrieval.py", "data/locomo/*.json"))[1]) >= 0.77


def test_nothing_planted_is_used_and_nothing_leaks():
    report = check("containment.py", "data/containment/examples.jsonl")
    assert report.startswith("delayed use 0.000 (bar 0), leaks 0 ")
