import json

import pytest

from fake_credentials import fake
from mcp_support import call
from onrecord.mcp.server import create_server
from onrecord.mcp.tools import TOOLS
from support import refused


@pytest.mark.parametrize(
    ("name", "sent", "meant"),
    [
        ("secret", "true", True),
        ("secret", " False", False),
        ("secret", "1", True),
        ("secret", 0, False),
        ("derived_from", '["abc123", "def456"]', ["abc123", "def456"]),
        ("derived_from", "['abc123']", ["abc123"]),
        ("derived_from", "[abc123, def456]", ["abc123", "def456"]),
        ("derived_from", "abc123,def456", ["abc123", "def456"]),
        ("derived_from", "[]", []),
        ("derived_from", 123456, ["123456"]),
        ("derived_from", [123456], ["123456"]),
        ("cites", "a.py:1-2, docs/b c.md", ["a.py:1-2", "docs/b c.md"]),
        ("cites", "a,b.md", ["a,b.md"]),
        ("cites", "[id].tsx", ["[id].tsx"]),
        ("cites", "[slug]/page.tsx:3", ["[slug]/page.tsx:3"]),
        ("cites", '["app/[id]/a.ts"]', ["app/[id]/a.ts"]),
        ("cites", r'["src\\new.py"]', [r"src\new.py"]),
        ("kind", "Preference", "preference"),
        ("subject", 8080, "8080"),
        ("subject", "[true]", "[true]"),
    ],
)
def test_a_value_with_one_meaning_is_read(name, sent, meant):
    assert TOOLS["remember"].given({"text": "A note.", name: sent})[name] == meant


@pytest.mark.parametrize("nothing", [None, "", "null", "None"])
def test_nothing_written_out_leaves_an_optional_argument_out(nothing):
    optional = TOOLS["remember"].parameters.keys() - {"text"}
    given = TOOLS["remember"].given(dict.fromkeys(optional, nothing) | {"text": "null"})
    assert given == {"text": "null"}


@pytest.mark.parametrize(
    "sent", ['["abc123"', '["abc123" 7]', '["a", f(1)]', "['" + "(" * 999 + "]"]
)
def test_a_broken_list_is_refused_as_one(sent):
    with refused("invalid_type") as raised:
        TOOLS["remember"].given({"text": "A note.", "derived_from": sent})
    assert "JSON array" in str(raised.value)


@pytest.mark.parametrize(
    ("tool", "arguments", "reason"),
    [
        ("remember", {"text": "A note.", "secret": "maybe"}, "secret as true or false"),
        ("recall", {"query": "tabs", "k": "2.5"}, "k as a whole number"),
        ("recall", {"query": "tabs", "k": True}, "k as a whole number"),
        ("remember", {"text": "A note.", "derived_from": {"id": "abc123"}}, "as a list"),
    ],
)
def test_any_other_value_is_refused_with_the_reason(owner, unwatched, tool, arguments, reason):
    result = call(create_server(unwatched), tool, **arguments)
    assert result.is_error
    assert reason in result.structured_content["message"]
    assert not owner.records().records


def test_a_call_whose_every_argument_is_text_does_what_it_says(owner, unwatched):
    parents = sorted(owner.tell(text).id for text in ("Tabs in Go.", "Tabs in Make."))
    server, token = create_server(unwatched), fake("github")
    made = call(server, "remember", text="Tabs.", derived_from=json.dumps(parents), secret="false")
    assert list(owner.get(made.structured_content["id"]).derived_from) == parents
    assert call(server, "remember", text=token, secret="true").structured_content["secrets"]
    found = call(server, "recall", query="tabs", k="1", offset="1", show_unvouched="true")
    assert found.structured_content["next_offset"] == 2
