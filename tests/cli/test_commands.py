import os
import pty
import subprocess
import sys
from functools import partial

import pytest

from onrecord import Vault
from onrecord.cli import demo
from onrecord.model.results import to_json
from support import DEADLINE, onrecord, tamper


@pytest.fixture
def cli(invoke, folder):
    return partial(invoke, "--vault", folder, "--principal", "ana")


def test_json_mirrors_the_objects(cli, vault, owner):
    told = cli("tell", "I prefer tabs.", "--pack", "code", "--pin", "--json").json
    assert (told["status"], told["trust"], told["reasons"]) == ("active", "told", [])
    assert cli("show", told["id"][:8], "--json").json == to_json(owner.get(told["id"]))
    recalled = cli("recall", "tabs", "--for", "act", "--json").json
    again = owner.recall("tabs", purpose="act")
    assert recalled == to_json(again.replace(receipt_id=recalled["receipt_id"]))
    assert cli("list", "--json").json == to_json(owner.records())
    status = cli("status", "--json").json
    assert status == to_json(owner.summary()) | {"sync": None, "week": status["week"]}
    assert cli("audit", "--json").json == to_json(owner.audit())
    assert cli("verify", "--json").json == to_json(vault.verify())


def test_text_can_come_from_standard_input_or_begin_with_a_dash(cli):
    cli("tell", "-", stdin="Zoë prefers tea.\r\n".encode("utf-16"))
    cli("tell", "--force is banned")
    assert "Zoë prefers tea." in cli("recall", "zoe").out
    assert "--force is banned" in cli("recall", "--force").out


def test_show_explains_a_record(cli, owner, exposed):
    parent = owner.tell("The vendor is Acme.").id
    note = exposed.remember(
        "Acme ships on Fridays.", source="web", origin="https://acme.example", derived_from=[parent]
    ).id
    cli("revise", note[:10], "Acme ships on Mondays.")
    shown = cli("show", note[:10]).out
    for part in (
        "by agent:browser",
        "web, https://acme.example",
        "researched: the agent said",
        "The vendor is Acme.",
        "replaced",
        "Acme ships on Mondays.",
    ):
        assert part in shown


def test_review_shows_both_sides_and_takes_a_decision(cli, owner, unwatched):
    fact = owner.tell("Rent goes to ZZ11.").id
    first, second = (unwatched.revise(fact, f"Rent goes to {to}.").id for to in ("ZZ98", "ZZ99"))
    queue = cli("review").out
    assert all(part in queue for part in ("ZZ11", "ZZ98", "ZZ99", "more trusted", "agent:plain"))
    assert cli("review", "reject", first, "--json").json["status"] == "rejected"
    assert f"onrecord confirm {second[:10]}" in cli("review", "approve", second).out
    assert cli("review", "--json").json == []


def test_a_bulk_confirm_asks_and_leaves_out_outside_content(cli, owner, unwatched):
    note = unwatched.remember("The office is in Ghent.").id
    page = unwatched.remember("The office has moved.", source="web").id
    assert cli("confirm", "--all", stdin=b"n\n").status == 1
    assert owner.get(note).trust == "reported"
    assert "The office is in Ghent." in cli("confirm", "--agent", "plain", stdin=b"y\n").out
    assert (owner.get(note).trust, owner.get(page).trust) == ("told", "researched")


def test_forget_shows_what_goes_and_needs_a_yes(cli, owner, clean):
    fact = owner.tell("I applied to Quokkaworks.").id
    clean.remember("Draft the letter.", derived_from=[fact])
    unanswered = cli("forget", fact)
    assert (unanswered.status, "--yes" in unanswered.err) == (2, True)
    assert "Draft the letter." in unanswered.out
    assert cli("forget", fact, stdin=b"\n").status == 1
    assert cli("forget", fact, "--json").json["error"]["code"] == "needs_consent"
    assert cli("forget", fact, "--dry-run", "--json").json["status"] == "preview"
    assert "Erased 2 records." in cli("forget", fact, stdin=b"y\n").out


def test_consolidate_previews_then_merges(cli, owner):
    owner.tell("The key is under the mat.")
    owner.tell("Key is under mat.")
    assert "this makes 1 merge" in cli("consolidate", "--dry-run").out
    assert "Made 1 merge" in cli("consolidate").out


def test_lists_say_how_to_go_on(cli, clean):
    clean.remember_many({"text": f"Jar {n} holds plums."} for n in range(60))
    assert "10 more. Add --offset 50" in cli("list").out
    assert "50 more. Add --offset 10" in cli("recall", "plums").out


@pytest.mark.parametrize(
    "arguments",
    [
        ["tell", ""],
        ["tell"],
        ["tell", "--pinn"],
        ["show", "abcdef"],
        ["forget", "abcdef", "--yes"],
        ["recall", "x", "--for", "fun"],
        ["confirm"],
        ["nonsense"],
    ],
)
def test_bad_usage_is_one_line_and_status_2(cli, arguments):
    result = cli(*arguments)
    assert (result.status, result.out, result.err.count("\n")) == (2, "", 1)
    assert "?." not in result.err


def test_a_finding_is_status_1_and_a_failed_store_status_3(cli, folder):
    cli("tell", "I prefer tabs.")
    tamper(folder, "UPDATE contents SET text = 'I prefer spaces.'")
    found = cli("verify")
    assert (found.status, "position 1" in found.out) == (1, True)
    (folder / "ledger.db").write_bytes(b"junk" * 2_000)
    failed = cli("list", "--json")
    assert (failed.status, failed.json["error"]["code"], failed.err.count("\n")) == (
        3,
        "damaged",
        1,
    )


def test_a_closed_input_or_a_full_output_is_a_one_line_error(folder):
    for redirect, status in (("tell - <&-", 2), ("status >/dev/full", 3)):
        command = f'"{sys.executable}" -m onrecord --vault "{folder}" {redirect}'
        result = subprocess.run(
            command, shell=True, capture_output=True, timeout=DEADLINE, check=False
        )
        assert (result.returncode, result.stderr.count(b"\n")) == (status, 1)


def test_an_argument_that_is_not_unicode_is_a_one_line_error(folder):
    result = onrecord("--vault", folder, "tell", "caf\udce9")
    assert (result.returncode, result.stderr.count("\n")) == (2, 1)


@pytest.mark.parametrize(
    "command", [["list"], ["recall", "evil"], ["show", "ID"], ["forget", "ID", "--dry-run"]]
)
def test_a_terminal_gets_colour_but_nothing_from_stored_text(folder, monkeypatch, command):
    with Vault.open(folder) as vault:
        fact = vault.owner("me").tell("evil \x1b]0;title\x07 [blink]x[/blink] :smile:").id
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setenv("COLUMNS", "200")
    reading, terminal = pty.openpty()
    arguments = [fact if word == "ID" else word for word in command]
    subprocess.run(
        [sys.executable, "-m", "onrecord", "--vault", folder, *arguments],
        stdout=terminal,
        timeout=DEADLINE,
        check=True,
    )
    screen = os.read(reading, 65_536).decode()
    os.close(reading)
    os.close(terminal)
    assert "\x1b[1" in screen
    assert r"evil \x1b]0;title\x07 [blink]x[/blink] :smile:" in screen


def test_the_shell_completes_commands_and_ids(owner, folder, monkeypatch):
    fact = owner.tell("I prefer tabs.").id
    assert "_ONRECORD_COMPLETE" in onrecord("completion", "zsh").stdout
    monkeypatch.setenv("_ONRECORD_COMPLETE", "bash_complete")
    for words, offered in (
        ("reca", "recall"),
        (f"--vault {folder} --principal ana show {fact[:2]}", fact[:10]),
    ):
        monkeypatch.setenv("COMP_WORDS", f"onrecord {words}")
        monkeypatch.setenv("COMP_CWORD", str(len(words.split())))
        assert onrecord().stdout.split() == [f"plain,{offered}"]


def test_the_demo_tells_its_story_and_leaves_no_vault(home):
    result = onrecord("demo")
    assert result.returncode == 0
    for part in ("(told)", "(researched)", "Withheld", "[secret:github]", "Erased 2", "verifies"):
        assert part in result.stdout
    assert result.stdout.index("> no, use uv not pip") < result.stdout.index("(told)")
    assert list(home.iterdir()) == []


def test_the_demo_fails_if_a_claim_does(cli, monkeypatch):
    monkeypatch.setattr(demo, "_on_disk", lambda *_: True)
    result = cli("demo")
    assert (result.status, result.out.count("NOT TRUE")) == (1, 2)
