"""The tests of the adapters whose libraries take seconds to import. Only `--all` collects them."""

import pytest


def pytest_ignore_collect(config):
    return None if config.getoption("--all") else True


@pytest.fixture(autouse=True)
def no_telemetry(home, monkeypatch):
    monkeypatch.setenv("OPENAI_AGENTS_DISABLE_TRACING", "1")
    monkeypatch.setenv("PYDANTIC_AI_NO_BANNER", "1")
    monkeypatch.setenv("PYDANTIC_AI_NO_VERSION_CHECK", "1")
