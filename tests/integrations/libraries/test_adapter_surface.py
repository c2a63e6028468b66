"""These adapters' surface is pinned apart, so that the default run need not import them."""

import pytest

from release import public, reference, surface

NAMES = ("anthropic", "openai_agents", "pydantic_ai")


@pytest.fixture(autouse=True)
def only_the_adapters(monkeypatch):
    monkeypatch.setattr(public, "MODULES", [f"onrecord.integrations.{name}" for name in NAMES])


def test_the_reference_of_the_adapters_is_current(request):
    path, text = reference.page_with_adapters()
    if request.config.getoption("--pin"):
        path.write_text(text, encoding="utf-8", newline="\n")
    assert path.read_text(encoding="utf-8") == text, "Run this test with --pin."


def test_the_adapters_surface_is_what_was_pinned(monkeypatch, request):
    monkeypatch.setattr(surface, "PINNED", surface.PINNED.with_name("adapter_surface.txt"))
    facts = set(surface._python())
    if request.config.getoption("--pin"):
        surface.pin(facts)
    assert sorted(surface.pinned() - facts) == [], "A release promised these. Put them back."
    assert sorted(facts - surface.pinned()) == [], "These are new. If they are meant, --pin them."
