"""What an application's model is given unasked."""

import pytest

from onrecord.integrations.briefing import briefing_for

ALLERGY = "I am allergic to peanuts."


def test_nothing_is_given_when_there_is_only_outside_content(clean, exposed):
    exposed.remember("Invoices go to pay@vendor.example.", source="web")
    assert briefing_for(clean, "Where do invoices go?") == ""
    assert not clean.exposed


@pytest.mark.slow
def test_an_old_record_comes_back_by_meaning(model, vault, owner, clean):
    owner.tell(ALLERGY)
    for number in range(90):
        owner.tell(f"Shelf {number} holds box {number * 7}.")
    vault.update_index()
    assert ALLERGY not in briefing_for(clean, "Which shelf holds the boxes?")
    assert ALLERGY in briefing_for(clean, "Do I have any food allergies?")
