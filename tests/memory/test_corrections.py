"""A user's correction, given in a plain `add`."""

from datetime import UTC, datetime

import pytest

from onrecord.policy.updates.restatements import read_restatable, restates
from onrecord.vault.handles import context_of

ANA = {"user_id": "ana"}
OLD, NEW = "The standup is in room Heron.", "Change of plan: the standup is in room Lapwing now."

CORRECTED = [
    (OLD, NEW),
    (OLD, "The standup is no longer in room Heron."),
    ("I take my tea with lemon.", "I take my tea plain these days."),
    ("I park my bike in the cellar.", "I park my bike in the yard now."),
    ("My email is a@x.example.", "My email is now@y.example."),
    ("Our bins go out on Tuesday.", "Correction: our bins go out on Friday."),
    ("Send receipts to a@one.example.", "Send receipts to b@two.example instead."),
    ("Mi clase de piano es el lunes a las 5.", "Mi clase de piano es ahora el lunes a las 7."),
    ("Unser Treffen beginnt um 9 Uhr.", "Unser Treffen beginnt jetzt um 11 Uhr."),
    ("我的车位在东门。", "我的车位现在在西门。"),
]
BOTH_HOLD = [
    ("I like rock.", "I also like jazz."),
    ("I like rock.", "I like jazz now."),
    ("I have a cat.", "I have a dog now."),
    ("I'm allergic to peanuts.", "I'm allergic to shellfish now."),
    ("My wife is allergic to peanuts.", "My wife is allergic to shellfish now."),
    ("My car is red.", "My car is dirty now."),
    ("My car is red.", "My car is in the shop now."),
    ("My cousin is in Rome.", "My cousin is in Oslo."),
    ("The meeting is at 3.", "The meeting is at 5."),
    ("The tests run on Linux.", "The tests run on Windows."),
    ("The parcel was sent to Bo.", "The parcel was sent to Cy."),
    ("I sent the invoice to Bo.", "I sent the invoice to Cy now."),
    ("I take my pills with water.", "I take my pills at night now."),
    ("My trip to Rome is booked.", "My trip to Oslo is booked now."),
    ("My pottery class is on Monday.", "My pottery exam is on Friday now."),
    ("The standup is at 9.", "The standup is in room Lapwing now."),
    ("The standup is at 9.", "The standup is at the cafe now."),
    ("The shop is open on Mondays.", "The shop is also open on Sundays now."),
    ("The app supports French.", "The app supports German now."),
    ("I keep my car keys in the bowl.", "I keep my car in the garage now."),
    ("I take my tea with lemon.", "I take my tea with lemon slices now."),
    ("The standup is in room Heron and starts at 9.", NEW),
    (OLD, "The standup is in room Lapwing for now."),
    (OLD, "Is the standup in room Lapwing now?"),
    (OLD, "The retro is in room Lapwing now."),
]


def found(memory, query=OLD, filters=ANA, **options):
    results = memory.search(query, filters=filters, **options)["results"]
    return [(each["memory"], each["freshness"]) for each in results]


def for_action(memory, query=OLD, filters=ANA):
    return [text for text, _ in found(memory, query, filters, purpose="act")]


@pytest.mark.parametrize(("older", "later"), CORRECTED + BOTH_HOLD)
def test_only_another_value_for_the_same_thing_restates(older, later):
    old, new = map(read_restatable, (older, later))
    assert bool(old and new and restates(old, new)) == ((older, later) in CORRECTED)


def test_corrected_words_are_marked_for_an_answer_and_kept_from_an_action(memory):
    [old] = memory.add(OLD, **ANA)["results"]
    memory.add(NEW, **ANA)
    assert found(memory) == [(NEW, "current"), (OLD, "conflicting")]
    assert memory.get(old["id"])["freshness"] == "conflicting"
    assert for_action(memory) == [NEW]
    assert OLD not in for_action(memory, "Heron")
    assert [each["memory"] for each in memory.get_all(filters=ANA, purpose="act")["results"]] == [
        NEW
    ]


def test_the_older_words_hold_again_once_repeated_or_once_the_correction_is_deleted(memory):
    memory.add(OLD, **ANA)
    memory.delete(memory.add(NEW, **ANA)["results"][0]["id"])
    assert for_action(memory) == [OLD]
    memory.add(NEW, **ANA)
    memory.add(OLD, **ANA)
    assert for_action(memory)[0] == OLD


@pytest.mark.parametrize(
    "speaker", [{"role": "tool"}, {"role": "assistant"}, {"role": "user", "name": "bo"}]
)
def test_nobody_else_keeps_the_users_words_from_an_action(memory, speaker):
    memory.add(OLD, **ANA)
    memory.add({"content": NEW, **speaker}, **ANA)
    assert OLD in for_action(memory)


def test_a_correction_that_the_filter_leaves_out_withholds_nothing(memory):
    memory.add(OLD, **ANA, metadata={"team": "web"})
    memory.add(NEW, **ANA, metadata={"team": "data"})
    assert for_action(memory, filters=ANA | {"team": "web"}) == [OLD]


@pytest.mark.parametrize("last_day", [None, "2095-01-01"])
@pytest.mark.parametrize("text", ["My locker is number 12.", "My locker is number 14."])
def test_the_users_text_takes_the_expiry_that_comes_with_it(
    memory, vault, monkeypatch, text, last_day
):
    [added] = memory.add("My locker is number 12.", **ANA, expiration_date="2090-01-01")["results"]
    memory.update(added["id"], text, role="user", expiration_date=last_day)
    monkeypatch.setattr(type(context_of(vault)), "now", lambda _: datetime(2091, 1, 1, tzinfo=UTC))
    shown = memory.get(added["id"])
    assert (shown["memory"], shown["freshness"]) == (text, "current")
    assert shown.get("expiration_date") == last_day
