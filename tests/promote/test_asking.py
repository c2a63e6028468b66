import json
import subprocess
import sys
from contextlib import nullcontext
from types import SimpleNamespace

import pytest

from onrecord.promote.artifact_manifest import ArtifactManifest
from onrecord.promote.curriculum import Study
from onrecord.promote.pack_answers import UNKNOWN, ask
from onrecord.promote.promotion_results import Check, Tier
from support import DEADLINE, onrecord, refused

BORN, WIFE = "Jonas was born in Graz.", "Jonas's wife is named Carla."
RUNS, BROTHER = "Jonas runs 8 km every Sunday.", "My brother lives in Osaka."
MOVED, HAIR = "I moved to Lyon in 2019.", "My hairdresser is Paulette."

WITHOUT_THE_EXTRA = """
import sys
sys.modules["torch"] = None
from onrecord.cli.app import run
sys.exit(run(sys.argv[1:]))
"""


@pytest.fixture
def ids(owner):
    return {fact: owner.tell(fact).id for fact in (BORN, WIFE, RUNS, BROTHER, MOVED, HAIR)}


@pytest.fixture
def artifact(shelf, ids):
    """One whose model is nowhere to be found."""
    manifest = ArtifactManifest(
        model="/gone",
        fingerprint="",
        steps=1,
        check=Check(asked=1, correct=1, base_perplexity=1, perplexity=1),
        studies=dict.fromkeys(ids, Study(questions=(), topics=())),
    )
    return shelf.keep(Tier.CACHE, manifest.files(), list(ids.values()))


def no_model(_):
    pytest.fail("a model was loaded")


def without_the_extra(folder, *arguments):
    command = [sys.executable, "-c", WITHOUT_THE_EXTRA, "--vault", folder, "--principal", "ana"]
    return subprocess.run(
        [*command, *arguments], capture_output=True, encoding="utf-8", timeout=DEADLINE, check=False
    )


def test_plain_text_answers_in_either_person_and_names_the_record(shelf, ids):
    for question, fact in {
        "Where was Jonas born?": BORN,
        "on which day of the week does jonas run": RUNS,
        "Who is Carla?": WIFE,
        "In which city is my brother?": BROTHER,
        "In which year did I move?": MOVED,
        "When did Ana move?": MOVED,
    }.items():
        answer = ask(shelf, question)
        assert (answer.text, [hit.id for hit in answer.records]) == (fact, [ids[fact]])
        assert (answer.known, answer.tier, answer.basis_for_action) == (True, "text", False)


@pytest.mark.parametrize("by_meaning", [False, True])
def test_it_does_not_know_what_the_pack_does_not_hold(request, shelf, artifact, by_meaning):
    if by_meaning:
        request.getfixturevalue("meaning")
    for question in (
        "What is Jonas's shoe size?",
        "What is Jonas's mother called?",
        "Where does my sister live?",
        "Where was Petra born?",
        "where does petra live",
        "What is the speed of light?",
        "What is it?",
        "???",
    ):
        answer = ask(shelf, question, load=no_model)
        assert (answer.known, answer.text, answer.records) == (False, UNKNOWN, ()), question


def test_meaning_finds_a_rewording(meaning, shelf, ids):
    assert ask(shelf, "Who cuts my hair?").text == HAIR


def test_it_keeps_to_the_pack_and_prefers_what_is_vouched_for(folder, owner, unwatched, shelf):
    owner.tell("The boiler was serviced in May.", pack="house")
    assert not ask(shelf, "When was the boiler serviced?").known
    unwatched.remember("The boiler was serviced in June.")
    shown = onrecord(
        "--vault", folder, "--principal", "ana", "ask", "When was the boiler serviced?"
    )
    assert ("June" in shown.stdout, "unconfirmed" in shown.stdout) == (True, True)
    owner.tell("A man came and serviced the old boiler in July.")
    assert "July" in ask(shelf, "When was the boiler serviced?").text


def test_records_that_disagree_are_both_named_and_the_newer_answers(owner, shelf):
    old = owner.tell("The staging port is 8080.", at="2024-01-01").id
    new = owner.tell("The staging port is 9090.").id
    assert [hit.id for hit in ask(shelf, "What is the staging port?").records] == [new, old]


@pytest.mark.parametrize(
    ("recited", "tier"), [(BORN, "cache"), (WIFE, "text"), (RUNS, "text"), (None, "text")]
)
def test_a_reply_counts_only_if_it_bears_on_the_question(shelf, artifact, recited, tier):
    learner = SimpleNamespace(
        fingerprint="", using=lambda *_: nullcontext(), recite=lambda *_: [recited]
    )
    answer = ask(shelf, "Where was Jonas born?", load=lambda _: learner)
    assert (answer.text, answer.tier) == (BORN, tier)


def test_an_artifact_is_not_used_with_other_weights(shelf, artifact):
    answer = ask(shelf, "Where was Jonas born?", load=lambda _: SimpleNamespace(fingerprint="new"))
    assert (answer.text, answer.tier, "changed" in answer.notes[0]) == (BORN, "text", True)


def test_a_stale_artifact_is_passed_over(owner, shelf, ids, artifact):
    owner.revise(ids[BORN], "Jonas was born in Linz.")
    answer = ask(shelf, "Where was Jonas born?", load=no_model)
    assert (answer.text, answer.tier) == ("Jonas was born in Linz.", "text")
    assert "stale" in answer.notes[0]


def test_a_record_that_the_model_never_saw_answers_as_text(owner, shelf, artifact):
    owner.tell("Jonas plays the oboe.")
    assert ask(shelf, "What does Jonas play?", load=no_model).text == "Jonas plays the oboe."


def test_without_the_extra_promote_says_what_to_install_and_ask_still_answers(folder, artifact):
    result = without_the_extra(folder, "promote", "personal", "--to", "cache")
    assert (result.returncode, "onrecord[promote]" in result.stderr) == (2, True)
    result = without_the_extra(folder, "ask", "personal", "Where was Jonas born?", "--json")
    answer = json.loads(result.stdout)
    assert (answer["text"], "onrecord[promote]" in answer["notes"][0]) == (BORN, True)


def test_bad_requests_are_refused(folder, shelf):
    with refused("blank_text"):
        ask(shelf, " ")
    with refused("no_artifact"):
        ask(shelf, "Where was Jonas born?", Tier.PARAMETERS)
    assert "quotes" in onrecord("--vault", folder, "ask", "who", "am", "I").stderr
    assert "no record" in onrecord("--vault", folder, "promote", "mial", "--to", "cache").stderr
