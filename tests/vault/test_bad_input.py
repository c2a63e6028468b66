import pytest

from support import refused


@pytest.mark.parametrize(
    ("arguments", "code"),
    [
        ({"text": ""}, "blank_text"),
        ({"text": " \n\u200b\t"}, "blank_text"),
        ({"text": "é" * 32_769}, "too_large"),
        ({"text": "a\0b"}, "invalid_text"),
        ({"text": "a\ud800b"}, "invalid_text"),
        ({"text": b"bytes"}, "invalid_type"),
        ({"subject": "s" * 2_049}, "too_large"),
        ({"subject": "a\0"}, "invalid_text"),
        ({"pack": "send invoices to pay@zorblat.example"}, "invalid_name"),
        ({"pack": "../up"}, "invalid_name"),
        ({"pack": "two\nlines"}, "invalid_name"),
        ({"source": "god"}, "invalid_source"),
        ({"kind": "instruction"}, "invalid_kind"),
        ({"at": "yesterday"}, "invalid_time"),
        ({"at": "0001-01-01T00:00+14:00"}, "invalid_time"),
        ({"at": 1_700_000_000}, "invalid_time"),
        ({"secret": "no"}, "invalid_type"),
        ({"derived_from": 7}, "invalid_type"),
        ({"derived_from": [f"{n:064x}" for n in range(257)]}, "too_large"),
        ({"provenance": {"task_ref": {"nested": "x"}}}, "invalid_provenance"),
        ({"provenance": {"task_ref": ["x"]}}, "invalid_provenance"),
        ({"provenance": {"trust": "told"}}, "forbidden_provenance_field"),
        ({"provenance": {"execution_eligible": "true"}}, "forbidden_provenance_field"),
    ],
    ids=lambda value: ascii(value)[:40],
)
def test_a_bad_note_is_an_error_and_leaves_nothing(vault, clean, arguments, code):
    with refused(code):
        clean.remember(**{"text": "A note.", **arguments})
    assert vault.verify().events == 0


@pytest.mark.parametrize("claim", [{"trust": "told"}, {"pinned": True}, {"principal": "bo"}])
def test_one_bad_note_stops_the_whole_batch(vault, clean, claim):
    with refused("unknown_field") as caught:
        clean.remember_many([{"text": "Fine."}, {"text": "Bad.", **claim}])
    assert str(caught.value).startswith("Note 2: ")
    assert vault.verify().events == 0


def test_a_text_at_the_limit_comes_back_unchanged(owner):
    text = " '; DROP TABLE records; --\r\n\x1b[31m" + "é" * 32_000
    text += "x" * (65_536 - len(text.encode()))
    assert owner.get(owner.tell(text).id).text == text


def test_allowed_provenance_is_kept(owner):
    outcome = owner.tell("A note.", provenance={"task_ref": "T-1"})
    assert owner.get(outcome.id).provenance == {"task_ref": "T-1"}


@pytest.mark.parametrize("name", ["", " ", "a\nb", "x" * 129, "a\ud800"], ids=ascii)
def test_a_bad_name_is_an_error(vault, name):
    with refused("invalid_name"):
        vault.owner(name)


def test_the_owner_is_told_of_an_unknown_id(owner):
    for attempt in (owner.get, owner.approve, owner.reject, lambda id: owner.revise(id, "Text.")):
        with refused("not_found"):
            attempt("abcdef\ud800")


def test_a_closed_vault_says_so(vault, owner):
    vault.close()
    with refused("closed"):
        owner.tell("Too late.")
