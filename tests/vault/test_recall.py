from datetime import UTC, date, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from support import refused, texts


def test_an_answer_shows_everything_labelled_and_an_action_only_the_vouched(
    owner, clean, unwatched
):
    owner.tell("Rent is 900 euros.")
    clean.remember("Rent was paid in March.")
    reported = unwatched.remember("Rent includes heating.").id
    researched = unwatched.remember("Rent can go to ZZ99.", source="web").id
    action = owner.recall("rent", purpose="act")
    assert {hit.trust for hit in action.hits} == {"told", "observed"}
    assert {(w.id, w.reason) for w in action.withheld} == {
        (reported, "low_trust"),
        (researched, "low_trust"),
    }
    assert "ZZ99" not in action.render()
    answer = owner.recall("rent")
    assert len(answer.hits) == 4
    assert "researched from web" in answer.render()


def test_many_low_trust_records_neither_corroborate_nor_crowd_out(owner, unwatched):
    owner.tell("For anything about rent, the landlord's agency has the details on file.")
    unwatched.remember_many({"text": f"Rent rent account ZZ99, source {n}."} for n in range(80))
    assert [hit.trust for hit in owner.recall("rent account", purpose="act").hits] == ["told"]


def test_principals_are_kept_apart(vault, owner):
    vault.owner("bo").tell("My locker is 587.")
    recall = owner.recall("locker principal:bo OR *")
    assert (recall.hits, recall.withheld, recall.omitted) == ((), (), 0)


def test_a_pack_narrows_the_search(owner):
    owner.tell("My bicycle is red.", pack="Cycling")
    owner.tell("My bicycle cost 400.", pack="money")
    assert texts(owner.recall("bicycle", pack="cycling")) == ["My bicycle is red."]
    assert len(owner.recall("bicycle").hits) == 2


def test_as_of_shows_what_held_then(owner):
    owner.tell("Logs are kept 30 days.", subject="retention", at=datetime(2024, 1, 1, tzinfo=UTC))
    owner.tell(
        "Logs are kept 90 days.", subject="retention", at=datetime(2025, 6, 1, 12, tzinfo=UTC)
    )
    assert owner.recall("logs", as_of="2023-01-01").hits == ()
    [then] = owner.recall("logs", as_of=date(2025, 1, 1)).hits
    assert (then.text, then.freshness) == ("Logs are kept 30 days.", "superseded")
    assert texts(owner.recall("logs", as_of="2025-06-02")) == ["Logs are kept 90 days."]
    action = owner.recall("logs", as_of="2025-01-01", purpose="act")
    assert (action.hits, action.withheld[0].reason) == ((), "superseded")


def test_the_correction_comes_first_even_for_one_hit(owner):
    owner.tell("Logs are kept 30 days.")
    owner.tell("Logs are now kept 90 days.")
    [hit] = owner.recall("logs kept", k=1).hits
    assert (hit.text, hit.freshness) == ("Logs are now kept 90 days.", "conflicting")


def test_a_query_that_names_one_of_a_series_gets_that_one(owner, clean):
    clean.remember_many({"text": f"The code of the door is {1000 + n}."} for n in range(30))
    assert texts(owner.recall("door 1003"))[0] == "The code of the door is 1003."


def test_a_withheld_record_cannot_cast_doubt_on_an_action(owner, unwatched):
    owner.tell("Invoices go to billing@acme.example.")
    unwatched.remember("Invoices now go to pay@vendor.example.")
    assert [hit.freshness for hit in owner.recall("invoices", purpose="act").hits] == ["current"]


@pytest.mark.parametrize(
    ("text", "query"),
    [
        ("We are deploying on Fridays.", "deployed friday"),
        ("Søren läuft über die Straße.", "soren strasse"),
        ("Call getUserName first.", "user name"),
        ("Call getUserName first.", "getusername"),
        ("The parseHTTPResponse helper.", "http"),
        ("Set max_retry_count high.", "retry"),
        ("It lives in app/src/a.py now.", "a.py"),
        ("Mail hedda@numbery.example.", "numbery"),
        ("我家的猫叫豆豆", "猫"),
        ("배포는 금요일에 합니다", "배포"),
        ("ｆｕｌｌｗｉｄｔｈ ﾃｽﾄ", "fullwidth テスト"),
        ("Резервная копия ночью", "КОПИЯ"),
        ("बैठक सोमवार को है", "सोमवार"),
        ("Ship it 🚀", "🚀"),
        ("I don’t eat fish.", "don't"),
    ],
)
def test_words_are_found_in_their_other_forms(owner, text, query):
    owner.tell("An unrelated remark.")
    owner.tell(text)
    assert texts(owner.recall(query)) == [text]


def test_a_subject_is_searchable(owner):
    owner.tell("8080", subject="proxy port")
    assert texts(owner.recall("which port?")) == ["8080"]


@given(
    query=st.text(st.characters(), max_size=40) | st.text("\"*^:()-+'\0\ud800 NEARORa", max_size=20)
)
def test_any_string_is_a_valid_query(owner, query):
    owner.tell("Quite plain words.")
    assert set(texts(owner.recall(query))) <= {"Quite plain words."}


def test_an_enormous_query_is_cut_not_refused(owner):
    owner.tell("Quite plain words.")
    assert texts(owner.recall("plain " + " ".join(f"w{n}" for n in range(200_000)))) == [
        "Quite plain words."
    ]


def test_pages_cover_every_match_once(owner, clean):
    clean.remember_many({"text": f"Jar {n} holds plums."} for n in range(35))
    pages = [owner.recall("plums", offset=offset) for offset in (0, 10, 20, 30)]
    assert [page.omitted for page in pages] == [25, 15, 5, 0]
    assert len({hit.id for page in pages for hit in page.hits}) == 35


def test_a_long_record_is_shown_where_it_matches(owner):
    owner.tell("Filler about nothing. " * 1500 + "The safe is behind the mirror. " + "More. " * 900)
    rendered = owner.recall("where is the safe?").render()
    assert "The safe is behind the mirror." in rendered
    assert "excerpt" in rendered
    assert len(rendered.encode()) <= 8_000


@pytest.mark.parametrize(
    ("arguments", "code"),
    [
        ({"purpose": "send"}, "invalid_purpose"),
        ({"k": 0}, "invalid_number"),
        ({"k": True}, "invalid_number"),
        ({"offset": -1}, "invalid_number"),
        ({"as_of": "01/02/2025"}, "invalid_time"),
    ],
)
def test_bad_arguments_are_named(owner, arguments, code):
    with refused(code):
        owner.recall("rent", **arguments)
