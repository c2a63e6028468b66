"""A program written against a release keeps working: the surface grows, and only on purpose.

`./scripts/test tests/release --pin` adds what is new to `surface.txt`, and rewrites the reference.
It never takes a line out.
"""

import pytest

from onrecord import Vault
from release import public, reference, surface, tour


@pytest.fixture
def pinning(request):
    return request.config.getoption("--pin")


def test_the_surface_is_what_was_pinned(tmp_path, monkeypatch, pinning):
    monkeypatch.chdir(tmp_path)
    with Vault.open() as vault:
        facts = surface.declared(vault) | tour.json_keys(tmp_path)
    if pinning:
        surface.pin(facts)
    assert sorted(surface.pinned() - facts) == [], "A release promised these. Put them back."
    assert sorted(facts - surface.pinned()) == [], "These are new. If they are meant, --pin them."


def test_the_keys_of_every_command_that_prints_json_are_pinned():
    for name, command in public.commands():
        if any("--json" in option.opts for option in command.params):
            assert name.replace("onrecord", "json") in surface.pinned(), "Add it to tour.py."


def test_the_reference_is_current(pinning):
    for path, text in reference.pages().items():
        if pinning:
            path.write_text(text, encoding="utf-8", newline="\n")
        assert path.read_text(encoding="utf-8") == text, "Run this test with --pin."
