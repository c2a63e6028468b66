from datetime import UTC, datetime
from pathlib import Path

import pytest

from onrecord.policy.staleness.status_claims import OLD_AFTER, is_old_status_claim, is_status_claim
from onrecord.policy.staleness.status_cues import may_claim_status
from time_support import labelled_lines

CASES = [c for path in Path(__file__).parent.glob("status_cases*") for c in labelled_lines(path)]
# Its verb is not known for one, so it reads as a headline.
MISREAD = ["Architecture: Workers sit idle waiting for jobs on the queue"]


@pytest.mark.parametrize(
    "text",
    [
        "Version 2 is not yet released.",
        "We haven't shipped it yet.",
        "The paper we sent in May\nis still pending.",
        "Paper: **status:** pending",
        "Release 2.4.0 is waiting for CI.",
        "The paper is out. The visa is on hold.",
        "Prefers pnpm; the migration is blocked.",
        "Billing: [ ] Rotate the keys",
        "Launch date TBD",
        "The export is broken when the disk is full.",
        "リリースは保留中",
        "The refund hasn't been issued.",
        "I'm currently working on the parser.",
        "The invoice is unpaid.",
        "Port 25 is still blocked.",
        "The port to Linux is blocked.",
        "The PR is blocked by the design review.",
        "The nightly build is failing.",
        "We are using the staging key for now.",
    ],
)
def test_a_status_claim_is_one(text):
    assert is_status_claim(text)
    assert may_claim_status(text)


@pytest.mark.parametrize(
    "text",
    [
        "Prefers pytest over unittest.",
        "Cite the paper depending on the venue.",
        "The threshold holds.",
        "The office is down the hall.",
        "The app works offline.",
        "Ana has never published a book.",
        "Orders start as pending.",
        "Port 25 is blocked.",
        "Outbound mail is blocked by the firewall.",
        "The log is unavailable to guests.",
        "Ana is unavailable on Fridays.",
        "The archive machine is offline by design.",
        "We have to deploy from main.",
        "I've been working on my garden.",
        "I live in Berlin at the moment.",
        "That film really stuck with me.",
        "I still live in Berlin.",
        "The paper is no longer pending.",
        "The paper was on hold in May and is now published.",
        "If the build is broken, tell the team.",
        "Never merge while a review is pending.",
        "Do not leave TODO comments.",
        "The work is broken into three parts.",
        "Rent is due on the first of each month.",
        "```\nstatus: pending\n```",
    ],
)
def test_a_rule_a_preference_or_the_past_is_not(text):
    assert not is_status_claim(text)


def test_only_a_report_on_a_particular_thing_is_one():
    assert [text for sign, text in CASES if is_status_claim(text) != (sign == "+")] == MISREAD
    assert all(may_claim_status(text) for sign, text in CASES if sign == "+")


def test_only_a_status_claim_grows_old():
    now = datetime(2026, 6, 1, tzinfo=UTC)
    assert is_old_status_claim("It is pending.", now - OLD_AFTER, now)
    assert not is_old_status_claim("It is pending.", now, now)
    assert not is_old_status_claim("Likes tea.", now - 100 * OLD_AFTER, now)
