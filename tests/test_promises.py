import re
import tomllib
from pathlib import Path

TESTS = Path(__file__).parent


def test_every_promise_has_its_tests():
    sources = "\n".join(path.read_text(encoding="utf-8") for path in TESTS.rglob("test_*.py"))
    present = set(re.findall(r"^def test_(\w+)", sources, re.MULTILINE))
    topics = tomllib.loads((TESTS / "promises.toml").read_text(encoding="utf-8"))
    promises = {promise: {*tests} for topic in topics.values() for promise, tests in topic.items()}
    assert {
        p: tests - present for p, tests in promises.items() if not tests or tests - present
    } == {}
