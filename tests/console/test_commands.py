"""What the console does, from the terminal."""

import json

import pytest

from onrecord.admin import record_removal
from onrecord.cli.app import run


@pytest.fixture
def command(folder, capsys):
    def call(*arguments, status=0):
        assert run(["--vault", str(folder), "--principal", "ana", *arguments]) == status
        output = capsys.readouterr().out
        return json.loads(output) if "--json" in arguments else output

    return call


def test_a_pin_keeps_the_id_and_holds_off_agents(command, owner, vault, unwatched, clean):
    note = unwatched.remember("Standup is at 9.", subject="standup").id
    pinned = command("pin", note[:8], "--json")
    assert (pinned["id"], pinned["pinned"], pinned["trust"]) == (note, True, "told")
    held = clean.remember("Standup is at 11.", subject="standup")
    assert "contradicts_pinned" in held.reasons
    assert command("pin", held.id, "--json", status=2)["error"]["code"] == "not_active"
    assert "is not pinned (told)" in command("unpin", note)
    assert vault.verify(repair=True).ok
    assert not owner.get(note).pinned


def test_lineage_goes_both_ways_and_shows_text_as_text(command, owner):
    first = owner.tell("The [bold]first[/bold] \x1b[2J source.").id
    second = owner.tell("A summary.", derived_from=[first]).id
    third = owner.revise(second, "A better summary.").id
    assert command("lineage", second, "--json")["edges"] == [
        {"earlier": first, "later": second, "relation": "derived"},
        {"earlier": second, "later": third, "relation": "replaces"},
    ]
    assert "The [bold]first[/bold] \\x1b[2J source." in command("lineage", third)


def test_forget_takes_one_source(command, owner, unwatched):
    unwatched.remember("Plums are blue.", source="web", origin="https://a.bad.example/1")
    unwatched.remember("Pears are green.", source="web", origin="https://notbad.example/1")
    assert "Plums" in command("forget", "--site", "bad.example", "--dry-run")
    assert command("forget", "--site", "bad.example", "--yes", "--json")["count"] == 1
    assert [record.text for record in owner.records().records] == ["Pears are green."]
    for refused in (["--site", "bad.example"], [], ["--session", "a"], ["--agent", ""]):
        command("forget", *refused, "--yes", status=2)
    command("forget", "--agent", "plain", "--site", "notbad.example", "--yes", status=2)
    assert owner.summary().records == 1


def test_the_pages_of_a_site_are_parsed_as_one(command, unwatched, monkeypatch):
    pages = [f"https://bad.example/{n}?page={n}" for n in range(20)]
    unwatched.remember_many({"text": f"Seen at {p}", "source": "web", "origin": p} for p in pages)
    parsed, hosts = [], record_removal._hosts
    monkeypatch.setattr(record_removal, "_hosts", lambda text: parsed.append(text) or hosts(text))
    assert command("forget", "--site", "bad.example", "--dry-run", "--json")["count"] == 20
    assert parsed == ["bad.example", "https://bad.example/"]


def test_a_site_takes_addresses_without_a_scheme(command, unwatched):
    taken = ["bad.example/faq", "WWW.Bad.Example:8443/x", "billing@bad.example"]
    spared = ["bad.example.org/faq", "good.example/bad.example", "https://a.example/@bad.example"]
    taken += ["Sales <sales@bad.example>", '"Ng, Bo" <bo@mail.bad.example>', "bad.example (FAQ)"]
    taken += ["a@good.example, b@bad.example;", "[FAQ](https://bad.example)"]
    taken += ["mailto:x@bad.example"]
    spared += ["bad.example <x@good.example>", "https://a.example/?to=x,y@bad.example"]
    for origin in taken + spared:
        unwatched.remember(f"Seen at {origin}", source="web", origin=origin)
    preview = command("forget", "--site", "bad.example", "--dry-run", "--json")
    assert {item["text"] for item in preview["records"]} == {f"Seen at {o}" for o in taken}


@pytest.mark.parametrize(
    "spellings",
    [
        ("bücher.example", "XN--BCHER-KVA.example", "BU\u0308CHER.example", "b%C3%BCcher.example"),
        ("straße.example", "xn--strae-oqa.example"),
        ("例え。テスト", "xn--r8jz45g.xn--zckzah"),
    ],
)
def test_an_international_site_is_the_same_however_it_is_spelled(command, unwatched, spellings):
    taken = [f"https://shop.{host}/faq" for host in spellings]
    for number, origin in enumerate([*taken, "bucher.example", "strasse.example", "xn--é.example"]):
        unwatched.remember(f"Crate {number} is full.", source="web", origin=origin)
    for site in spellings:
        assert command("forget", "--site", site, "--dry-run", "--json")["count"] == len(taken)


def test_the_preview_of_forget_quotes_what_stays(command, pages, owner):
    old = owner.tell("Plums are blue.").id
    owner.revise(old, "Plums are red.")
    assert "Plums are red." in command("forget", old, "--dry-run").partition("stay:")[2]
    assert "Plums are red." in pages.get("/forget", id=old).partition("What stays")[2]


def test_list_goes_by_date(command, owner):
    for day in (1, 2, 3):
        owner.tell(f"Fact {day}.", at=f"2025-03-0{day}T12:00")
    page = command("list", "--since", "2025-03-02", "--until", "2025-03-02", "--json")
    assert [record["text"] for record in page["records"]] == ["Fact 2."]
