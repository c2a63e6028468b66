"""These adapters' surface is pinned apart, so that the default run need not import them."""

from release import public, surface

NAMES = ("anthropic", "openai_agents", "pydantic_ai")


def test_the_adapters_surface_is_what_was_pinned(monkeypatch, request):
    monkeypatch.setattr(public, "MODULES", [f"onrecord.integrations.{name}" for name in NAMES])
    monkeypatch.setattr(surface, "PINNED", surface.PINNED.with_name("adapter_surface.txt"))
    facts = set(surface._python())
    if request.config.getoption("--pin"):
        surface.pin(facts)
    assert sorted(surface.pinned() - facts) == [], "A release promised these. Put them back."
    assert sorted(facts - surface.pinned()) == [], "These are new. If they are meant, --pin them."
