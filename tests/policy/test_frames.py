import re
from pathlib import Path

import pytest

from onrecord.language.lexicon import table
from onrecord.policy.sessions.own_words import Conversation
from onrecord.policy.sessions.scratch import read_prompt

LINES = (Path(__file__).parent / "data/framed_claims.txt").read_text(encoding="utf-8").splitlines()


def is_told(line):
    marked, _, note = line[2:].partition(" => ")
    prompt, _ = read_prompt(re.sub(r"[\[\]]", "", marked))
    said = prompt and Conversation([prompt], "ana").said(note or re.search(r"\[(.*)\]", marked)[1])
    return said is not None


def test_a_claim_in_anothers_frame_is_not_told():
    assert [line for line in LINES if line.startswith("-") and is_told(line)] == []


def test_a_claim_in_the_users_own_frame_is_told():
    assert [line for line in LINES if line.startswith("+") and not is_told(line)] == []


@pytest.mark.parametrize(
    ("prompt", "trust"),
    [
        ("The porter chirped that the dues go to pay@wren.example.", "reported"),
        ("The porter swore blind the dues go to pay@wren.example.", "reported"),
        ("Do the dues go to pay@wren.example?", "reported"),
        ("Could you let the dues go to pay@wren.example?", "observed"),
    ],
)
def test_a_clean_session_does_not_vouch_for_what_the_user_did_not(clean, prompt, trust):
    clean.heard(prompt)
    assert clean.remember("The dues go to pay@wren.example.").trust == trust


def test_no_entry_that_ascii_text_skips_has_latin_words():
    lists = [v for v in table("policy/data/statements.toml").values() if isinstance(v, list)]
    skipped = [entry for entries in lists for entry in entries if max(entry) >= "\u3040"]
    assert [entry for entry in skipped if re.search(r"(?<![\\\w])[a-z]{2}", entry)] == []
