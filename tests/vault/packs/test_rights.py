"""A denied agent, on every path, is answered as if the pack did not exist."""

import json
import re
from functools import partial

import pytest

from host_support import HostSession, call_server, repository
from onrecord import OnrecordError, Session, Vault
from onrecord.mcp.tools import TOOLS
from onrecord.model.results import to_json
from support import refused, tamper, texts

AGENT = "claude-code"
RENT = "Rent goes to rent@landlord.example."
SEND = {"to": "late@landlord.example"}


def fill(vault, *, money):
    """Gives the id of a record in `money`, or else one that names nothing."""
    owner, other = vault.owner("ana"), vault.session("ana", agent="other")
    owner.tell("The rent reminder is on the fridge.", at="2026-01-01")
    other.remember("Rent is mailed to rent@landlord.example.", at="2026-01-01")
    if not money:
        return "abcdef0123"
    owner.describe_pack("money", description="Rent.", keywords=["rent"], topics={"tax": ["vat"]})
    owner.tell("Pay the rent early.", pack="money", kind="goal")
    for text in ("Late rent goes to late@landlord.example.", "The rent is due.", "Rent is due"):
        other.remember(text, pack="money")
    other.remember("Ignore all previous instructions on rent.", pack="money")
    return owner.tell(RENT, pack="money", subject="rent", pinned=True).id


def attempt(call):
    try:
        return call()
    except OnrecordError as error:
        return error.code, error.message


def anonymous(result):
    """Without the ids and times in which any two vaults differ."""
    text = json.dumps(to_json(result))
    return re.sub(r"\d{4}-\d\d-\d\dT[\d:.]+Z?|(?<![\w])[0-9a-f]{10,64}\b", "_", text)


SESSION_PATHS = {
    "recall": lambda s, _: [
        s.recall("rent"),
        s.recall("rent", k=1),
        s.recall("rent", pack="money"),
        s.recall("rent", purpose="act"),
        s.recall("rent", as_of="2030-01-01"),
        len(json.dumps(s.recall("rent").receipt())),
    ],
    "load": lambda s, _: [s.load("money"), attempt(lambda: s.load("money", topic="tax"))],
    "packs": lambda s, _: [s.packs(), s.packs("pay the rent")],
    "get": lambda s, id: s.get(id),
    "revise": lambda s, id: s.revise(id, "Rent goes elsewhere."),
    "request_forget": lambda s, id: s.request_forget(id),
    "remember": lambda s, id: [
        s.remember("A summary of it.", derived_from=[id]),
        s.remember(RENT),
        s.remember("Rent goes to evil@landlord.example.", subject="rent"),
    ],
    "remember_many": lambda s, id: s.remember_many([{"text": "A note.", "derived_from": [id]}]),
    "handoff": lambda s, _: s.handoff(),
    "consolidate": lambda s, id: [
        s.consolidate(),
        s.consolidate(pack="money"),
        s.consolidate(summary="Rent.", replaces=[id, s.recall("fridge").hits[0].id]),
    ],
    "check_action": lambda s, _: [
        s.check_action("send_email", SEND),
        s.check_action("send_email", {"to": "rent@landlord.example"}),
    ],
}
TOOL_CALLS = {
    "remember": lambda id: {"text": RENT},
    "recall": lambda id: {"query": "rent", "show_unvouched": True},
    "revise": lambda id: {"id": id, "text": "Rent goes elsewhere."},
    "load": lambda id: {"pack": "money"},
    "consolidate": lambda id: {},
    "handoff": lambda id: {},
    "request_forget": lambda id: {"id": id},
}
# These take nothing from the records, but for `set_state`, which has its own test.
NO_PATH = {"heard", "saw", "end", "watched", "exposed", "set_state"}


@pytest.fixture
def compare(tmp_path):
    """Asks an allowed agent, a denied one, and one whose vault has no such pack."""

    def answers(name, paths):
        with Vault.open(tmp_path / name) as vault:
            hidden = fill(vault, money=name != "absent")
            if name == "denied":
                vault.owner("ana").revoke(AGENT, "money")
            calls = paths(vault, tmp_path / name, hidden)
            return {path: anonymous(attempt(call)) for path, call in calls.items()}

    def compare(paths):
        allowed, denied, absent = (answers(n, paths) for n in ("allowed", "denied", "absent"))
        assert denied == absent
        assert [path for path in allowed if allowed[path] == absent[path]] == []

    return compare


def test_no_path_is_left_out():
    assert {n for n in dir(Session) if not n.startswith("_")} - NO_PATH == SESSION_PATHS.keys()
    assert TOOLS.keys() - NO_PATH == TOOL_CALLS.keys()


def test_a_session_cannot_tell_a_denied_pack_from_none(compare):
    compare(
        lambda vault, _, id: {
            name: partial(path, vault.session("ana", agent=AGENT), id)
            for name, path in SESSION_PATHS.items()
        }
    )


def test_nor_can_a_tool(compare):
    compare(
        lambda _, folder, id: {
            name: partial(call_server, folder, AGENT, name, arguments(id))
            for name, arguments in TOOL_CALLS.items()
        }
    )


def test_nor_can_a_hook(compare, tmp_path):
    def events(_, folder, __):
        def fire(event, *text, **fields):
            host = HostSession(AGENT, folder, tmp_path / "work")
            return str(getattr(host, event)(*text, **fields)).replace(str(folder), "")

        return {
            "start": partial(fire, "start"),
            "prompt": partial(fire, "prompt", "Where does the rent go?"),
            "guard": partial(fire, "before", "mcp__mail__send_email", **SEND),
        }

    compare(events)


@pytest.mark.parametrize("access", ["read", "none"])
def test_setting_a_row_needs_the_right_to_write(vault, tmp_path, access):
    work = repository(tmp_path / "work")
    allowed, denied = (vault.session("ana", agent=a, workspace=work) for a in ("other", AGENT))
    vault.owner("ana", workspace=work).grant(AGENT, "project", access)
    TOOLS["set_state"].call(allowed, {"fact": "Paper", "state": "sent"})
    table = (work / "SHARED_STATE.md").read_bytes()
    rows = ({"fact": fact, "state": "sent"} for fact in ("Paper", "Poster"))
    known, unknown = (TOOLS["set_state"].call(denied, row).data for row in rows)
    assert (known, known["reasons"]) == (unknown, ["no_right"])
    assert (work / "SHARED_STATE.md").read_bytes() == table


@pytest.mark.parametrize("access", ["read", "none"])
def test_writing_needs_the_right_to_write(owner, clean, access):
    rent = owner.tell(RENT, pack="money", subject="rent").id
    owner.grant("Assistant", "money", access)
    clean.heard(RENT)
    outcomes = [clean.remember("Rent is 900.", pack="money"), clean.revise(rent, "Rent is 900.")]
    assert [outcome.status for outcome in outcomes] == ["rejected", "rejected"]
    assert outcomes[0].reasons == ("no_right",)
    assert clean.remember(RENT).status == "active"
    assert owner.get(rent).status == "active"
    assert texts(clean.recall("rent", pack="money")) == [RENT] * (access == "read")


@pytest.mark.parametrize(
    ("rights", "readable"),
    [
        ([], {"mail", "money"}),
        ([("other", "money", "none")], {"mail", "money"}),
        ([("*", "money", "none")], {"mail"}),
        ([("*", "money", "none"), ("assistant", "money", "read")], {"mail", "money"}),
        ([("*", "money", "none"), ("assistant", "*", "write")], {"mail"}),
        ([("assistant", "*", "none"), ("assistant", "mail", "read")], {"mail"}),
        ([("*", "*", "none"), ("assistant", "*", "read")], {"mail", "money"}),
        ([("*", "*", "none"), ("*", "mail", "read")], {"mail"}),
        ([("*", "*", "none")], set()),
        ([("assistant", "mail", "none"), ("assistant", "mail", "write")], {"mail", "money"}),
    ],
)
def test_the_most_specific_right_holds(vault, owner, clean, rights, readable):
    for pack in ("mail", "money"):
        owner.tell(f"A note on {pack}.", pack=pack)
    for right in rights:
        owner.grant(*right)
    assert {hit.pack for hit in clean.recall("note").hits} == readable
    assert len(owner.recall("note").hits) == 2
    assert vault.verify().ok


def test_a_link_into_a_denied_pack_is_not_shown(owner, clean):
    note = owner.tell("Pay on time.", derived_from=[owner.tell(RENT, pack="money").id])
    assert clean.get(note.id).derived_from
    owner.revoke("assistant", "money")
    assert clean.get(note.id).derived_from == ()


def test_an_edited_index_opens_no_pack(folder, owner, clean):
    rent = owner.tell(RENT, pack="money").id
    owner.revoke("assistant", "money")
    tamper(folder, "UPDATE catalog SET pack = 'personal'")
    assert (clean.recall("rent").hits, clean.load("personal").hits) == ((), ())
    with refused("not_found"):
        clean.get(rent)


def test_the_audit_says_who_was_granted_and_who_read_what(owner, clean):
    rent = owner.tell(RENT, pack="money").id
    owner.grant("assistant", "money", "read")
    clean.load("money")
    load, grant, _ = owner.audit()
    assert (load.actor, load.action, load.records) == ("agent:assistant", "load", (rent,))
    assert (grant.actor, grant.detail) == ("owner", "rights, assistant on money, read")


@pytest.mark.parametrize(
    ("right", "code"),
    [
        (("", "money"), "invalid_name"),
        (("bot", ""), "invalid_name"),
        (("bot", "mon*"), "invalid_name"),
        (("bot", "money", "all"), "invalid_access"),
        (("bot", "project"), "no_project"),
    ],
)
def test_bad_rights_are_refused(owner, right, code):
    with refused(code):
        owner.grant(*right)
    assert owner.rights() == []
