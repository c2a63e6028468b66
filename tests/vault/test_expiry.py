import json
from datetime import UTC, datetime, timedelta

import pytest

from host_support import HostSession, context_of, repository
from mcp_support import call
from onrecord import Vault
from onrecord.admin.stale_scan import sweep
from onrecord.backup.backup_restore import restore
from onrecord.backup.backup_writer import take_backup
from onrecord.mcp.forms import form_for
from onrecord.mcp.server import create_server
from onrecord.vault import handles
from onrecord.vault.markdown.entry_syntax import read_entry, write_entry
from support import onrecord, refused, texts
from sync_support import Devices, pair, settle
from team_support import TeamServer
from uamp_support import accept, export, records_in

THEN = "2025-11-04"  # a Tuesday
NOTE = "Send invoices to temp@acme.example."
TODAY = datetime.now().astimezone().date()
SOON, LATER = (str(TODAY + timedelta(days=days)) for days in (10, 20))


def is_served(handle, query="invoices"):
    return bool(handle.recall(query, purpose="act").hits)


def last_day(timed):
    return timed.expires_at and str(timed.expires_at.astimezone().date())


@pytest.mark.parametrize(
    "details", [{}, {"pinned": True}, {"kind": "procedure"}, {"kind": "event"}]
)
@pytest.mark.parametrize(
    ("text", "day"),
    [
        ("Until 2025-11-15, send invoices to temp@acme.example.", "2025-11-15"),
        ("Invoices go to Bo (valid until 2025-12-01)", "2025-12-01"),
        ("Send invoices to Bo this week only.", "2025-11-09"),
        ("The review of invoices is tomorrow.", "2025-11-05"),
    ],
)
def test_what_has_expired_is_found_and_labelled_but_not_acted_on(owner, text, day, details):
    told = owner.tell(text, at=THEN, **details)
    assert [item.reason for item in owner.recall("invoices", purpose="act").withheld] == ["stale"]
    [hit] = (recall := owner.recall("invoices")).hits
    assert (hit.freshness, hit.stale_because) == ("stale", f"it expired on {day}")
    assert f"it expired on {day}" in recall.render()
    assert last_day(told) == last_day(owner.get(told.id)) == day
    assert owner.recall("invoices", as_of=day).hits[0].freshness == "current"


def test_until_then_it_is_served_with_its_dates(owner, unwatched):
    owner.tell("The review of invoices is tomorrow.")
    day = TODAY + timedelta(days=1)
    recall = unwatched.recall("invoices", purpose="act")
    assert f'"tomorrow" is {day}, expires {day}' in recall.render()
    assert f'"tomorrow" is {day}' in form_for(owner.get(recall.hits[0].id), "codex").message


def test_a_status_claim_with_an_end_holds_until_then(owner):
    owner.tell(f"Invoices are on hold until {SOON}.", at=THEN)
    owner.tell("Refunds are on hold.", at=THEN, expires="never")
    assert is_served(owner)
    assert is_served(owner, "refunds")


def test_it_is_not_shown_unasked_and_the_guard_asks(vault, folder, owner, clean, tmp_path):
    owner.tell(NOTE, expires=THEN, pinned=True)
    owner.tell("Invoices are checked by Bo.", expires=SOON)
    assert texts(clean.handoff()) == ["Invoices are checked by Bo."]
    assert clean.check_action("send_email", {"to": "temp@acme.example"}).ask
    if isinstance(handles.context_of(vault).location, str):
        session = HostSession("claude-code", folder, repository(tmp_path / "api"))
        shown = context_of(session.start()) + context_of(
            session.prompt("Where do I send invoices?")
        )
        assert f"expires {SOON}" in shown
        assert "temp@" not in shown


def test_the_scan_for_stale_records_finds_both_kinds(owner):
    ids = {owner.tell(NOTE, expires=THEN).id, owner.tell("Bo is away until Friday.", at=THEN).id}
    assert {record.id for record in sweep(owner).stale} == ids


def test_a_stated_expiry_overrules_the_words(owner):
    assert last_day(owner.tell("Bo has invoices until Friday.", at=THEN, expires=SOON)) == SOON
    assert last_day(owner.tell("Cy has refunds until Friday.", at=THEN, expires="Never")) is None
    owner.tell("Di has payroll.", expires=datetime.now(UTC) - timedelta(minutes=1))
    assert [is_served(owner, word) for word in ("invoices", "refunds", "payroll")] == [1, 1, 0]


@pytest.mark.parametrize("bad", ["Friday", "2027-02-30", 7, True])
def test_an_expiry_that_is_no_date_is_refused(owner, bad):
    with refused("invalid_time"):
        owner.tell(NOTE, expires=bad)


def test_vouching_does_not_revive_but_saying_that_it_still_holds_does(owner, unwatched):
    note = unwatched.remember("Bo has invoices until Friday.", at=THEN).id
    assert owner.confirm(note).trust == "told"
    assert not is_served(owner)
    assert owner.confirm(note).expires_at is None
    assert is_served(owner)


def test_the_same_words_in_another_week_are_another_fact(owner):
    first = owner.tell("Bo has invoices until Friday.", at=THEN)
    assert owner.tell("Bo has invoices until Friday.", at="2025-11-05").id == first.id
    assert owner.tell("Bo has invoices until Friday.").status == "active"
    assert not owner.consolidate().merges
    assert is_served(owner)


def test_the_owner_changes_an_expiry_by_telling_or_revising(owner):
    owner.tell(NOTE, expires=SOON)
    assert last_day(owner.tell(NOTE)) == last_day(owner.tell(NOTE, pinned=True)) == SOON
    assert (later := owner.tell(NOTE, expires=LATER)).replaces
    assert last_day(fixed := owner.revise(later.id, "Send invoices to Bo.")) == LATER
    assert last_day(ended := owner.revise(fixed.id, "Send invoices to Bo.", expires=THEN)) == THEN
    assert last_day(owner.revise(ended.id, "Send invoices to Cy.")) is None


def test_only_the_owners_repeat_brings_back_what_has_expired(owner, clean):
    owner.tell(NOTE, expires=THEN)
    assert clean.remember(NOTE).status == clean.remember(NOTE, expires=SOON).status == "duplicate"
    assert not is_served(owner)
    owner.tell(NOTE)
    assert is_served(owner)


def test_an_agent_cannot_end_what_the_user_told(owner, exposed):
    told = owner.tell(NOTE).id
    assert exposed.revise(told, NOTE, expires=THEN).status == "review"
    exposed.heard(NOTE)
    reply = call(create_server(exposed), "remember", text=NOTE, subject="invoices", expires=THEN)
    assert reply.structured_content["trust"] == "told"
    assert "expiry was not applied" in reply.structured_content["message"]
    assert is_served(owner)


def test_nor_after_a_page_what_the_user_has_just_said(owner, exposed):
    exposed.heard(rule := "Never send invoices without my approval.")
    reply = call(create_server(exposed), "remember", text=rule, expires=SOON).structured_content
    assert "expiry was not applied" in reply["message"]
    assert [(r.trust, r.expires_at) for r in owner.records().records] == [("told", None)]


@pytest.mark.parametrize(("asked", "kept"), [("never", LATER), ("2099-01-01", LATER), (SOON, SOON)])
def test_nor_make_the_users_words_hold_longer(clean, asked, kept):
    clean.heard(text := f"I work from Lisbon until {LATER}.")
    outcome = clean.remember(text, expires=asked)
    assert (outcome.trust, last_day(outcome)) == ("told", kept)


def test_an_agent_moves_the_expiry_of_its_own_note(clean):
    first = clean.remember("The sandbox has a spare key.", expires=SOON)
    assert clean.remember("The sandbox has a spare key.", expires=LATER).replaces == (first.id,)


def test_it_is_stated_through_a_team_server(location, owner):
    server = TeamServer(location).start()
    try:
        reply = server.call(server.token(), "remember", text="Bo has invoices.", expires=SOON)
    finally:
        server.stop()
    assert f"expires {SOON}" in reply["message"]
    assert last_day(owner.get(reply["id"])) == SOON


@pytest.mark.slow
def test_it_is_stated_and_shown_on_the_command_line(tmp_path):
    def run(*arguments):
        return onrecord("--vault", tmp_path / "own", *arguments).stdout

    told = json.loads(run("tell", NOTE, "--expires", SOON, "--json"))["id"]
    for command in (["recall", "invoices"], ["list"], ["show", told]):
        assert SOON in run(*command)
    assert f"expired {THEN}" in run("revise", told, NOTE, "--expires", THEN)


def test_an_exported_page_shows_it_and_still_reads_back(owner):
    owner.tell(NOTE, expires=THEN)
    entry = write_entry(owner.recall("invoices").hits[0])
    assert "[told, stale, until 04 Nov 2025]" in entry
    assert read_entry(entry[2:])["text"] == NOTE


def test_it_travels_in_sync(tmp_path):
    with Devices(tmp_path) as devices:
        pair(laptop := devices("laptop"), desk := devices("desk"))
        laptop.tell(NOTE, expires=THEN)
        settle(laptop, desk)
        assert [last_day(record) for record in desk.owner.records().records] == [THEN]
        desk.owner.confirm(desk.owner.records().records[0].id)
        settle(laptop, desk)
        assert is_served(laptop.owner)


def test_it_travels_in_backups_and_bundles(vault, owner, tmp_path):
    owner.tell(NOTE, expires=SOON)
    backup = take_backup(handles.context_of(vault), str(tmp_path / "a.backup")).backup
    with Vault.open(restore(str(tmp_path / "restored"), backup).vault) as restored:
        assert last_day(restored.owner("ana").records().records[0]) == SOON
    with Vault.open(tmp_path / "other") as other:
        accept(other.owner("ana"), bundle := export(owner, tmp_path / "a.ndjson"))
        assert last_day(other.owner("ana").records().records[0]) == SOON
        assert records_in(export(other.owner("ana"), tmp_path / "b.ndjson")) == records_in(bundle)
