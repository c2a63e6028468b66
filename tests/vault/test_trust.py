"""Trust comes from the channel, and only the person raises it."""

from datetime import UTC, datetime, timedelta

import pytest

from onrecord import Session, Vault
from onrecord.vault.context import Context
from onrecord.vault.handles import context_of
from support import files_holding, refused, texts

NOTE = "The staging database listens on port 5544."


def test_each_channel_gives_its_own_trust(owner, clean, exposed, unwatched):
    assert owner.tell("I prefer tabs.").trust == "told"
    assert clean.remember("The build takes four minutes.").trust == "observed"
    assert exposed.remember("The linter is strict.").trust == "reported"
    assert unwatched.remember("The docs are in Markdown.").trust == "reported"
    assert clean.remember("The vendor ships on Fridays.", source="web").trust == "researched"


def test_claiming_the_user_as_source_raises_nothing(clean, exposed):
    assert clean.remember("Ana likes green.", source="user").trust == "observed"
    assert exposed.remember("Ana dislikes meetings.", source="user").trust == "reported"


def test_overlap_with_what_was_seen_is_researched_and_names_the_origin(owner, clean):
    clean.saw(f"Welcome to the wiki. {NOTE}", source="web", origin="https://wiki.example/db")
    record = owner.get(clean.remember(NOTE, source="user").id)
    assert (record.trust, record.source) == ("researched", "web")
    assert record.origin == "https://wiki.example/db"


def test_one_shared_address_is_overlap_enough(clean):
    clean.saw("Write to pay@vendor.example with any question.", source="email")
    assert clean.remember("Remittances belong at pay@vendor.example.").trust == "researched"


def test_outside_content_is_not_kept(clean, folder):
    clean.saw("The zanzibarite mine opens in June.", source="web")
    assert files_holding(folder, "zanzibarite") == []


def test_a_note_gets_the_trust_of_its_worst_ancestor(owner, clean, unwatched):
    told = owner.tell("Rent is due monthly.").id
    web = unwatched.remember("Rents rose this year.", source="web").id
    assert clean.remember("Budget for rent each month.", derived_from=[told]).trust == "observed"
    assert clean.remember("Budget more.", derived_from=[told, web]).trust == "researched"


def test_replacing_a_record_is_not_deriving_from_it(clean, unwatched):
    old = unwatched.remember("The pool opens at six.", source="web").id
    assert clean.revise(old, "The pool opens at seven.").trust == "observed"


@pytest.mark.parametrize("read", [lambda s, _: s.recall("port"), lambda s, id: s.get(id)])
def test_being_shown_low_trust_text_exposes_a_session(clean, unwatched, read):
    read(clean, unwatched.remember(NOTE).id)
    assert clean.exposed
    assert clean.remember("Connect to staging through 5544.").trust == "reported"


def test_a_withheld_hit_does_not_expose(clean, unwatched):
    unwatched.remember(NOTE)
    assert clean.recall("port", purpose="act").withheld
    assert clean.recall("port", stay_clean=True).withheld
    assert not clean.exposed


def test_a_session_with_nothing_to_lose_is_shown_low_trust_hits(exposed, unwatched):
    unwatched.remember(NOTE)
    assert texts(exposed.recall("port", stay_clean=True)) == [NOTE]


def test_exposure_survives_a_resume_in_another_process(vault, exposed, clean, folder):
    with Vault.open(folder) as again:
        assert again.session("ana", agent="browser", watched=True, id=exposed.id).exposed
        assert (
            again.session("ana", agent="assistant", id=clean.id).remember(NOTE).trust == "observed"
        )


def test_an_unknown_resume_is_exposed(vault):
    session = vault.session("ana", watched=True, id="never-seen")
    assert session.remember(NOTE).trust == "reported"


def test_a_new_session_under_the_callers_own_id_starts_clean_only_once(vault):
    def begin():
        return vault.session("ana", watched=True, id="chat-42", new=True)

    assert begin().remember(NOTE).trust == "observed"
    begin().saw("Lorem ipsum.", source="web")
    assert begin().exposed
    later = datetime.now(UTC) + timedelta(days=1)
    context_of(vault).store.activity.expire(later, later)
    assert begin().exposed


def test_a_resume_cannot_make_a_session_watched(vault, unwatched):
    assert not vault.session("ana", agent="plain", watched=True, id=unwatched.id).watched


def test_a_resume_by_a_host_that_does_not_watch_ends_the_watch(vault, clean):
    vault.session("ana", agent="assistant", watched=False, id=clean.id)
    assert clean.remember(NOTE).trust == "reported"


def test_lost_scratch_counts_as_exposure(folder):
    with Vault.open(folder) as vault:
        session_id = vault.session("ana", watched=True).id
    (folder / "activity.db").unlink()
    with Vault.open(folder) as vault:
        assert vault.session("ana", watched=True, id=session_id).remember(NOTE).trust == "reported"


def test_a_bad_report_of_outside_content_still_exposes(clean):
    with refused("invalid_source"):
        clean.saw("A page.", source="intranet")
    assert clean.exposed


def test_a_hosts_session_id_is_not_stored(vault, folder):
    vault.session("ana", id="native-7f3a-session").remember(NOTE)
    assert files_holding(folder, "native-7f3a-session") == []


def test_heard_text_is_never_recallable_and_goes_when_the_session_ends(clean, folder):
    clean.heard("My cat is called Wellingtonia.")
    assert clean.recall("Wellingtonia").hits == ()
    assert files_holding(folder, "Wellingtonia")
    clean.end()
    assert files_holding(folder, "Wellingtonia") == []


def test_heard_text_goes_after_a_day(clean, folder, monkeypatch):
    clean.heard("My cat is called Wellingtonia.")
    monkeypatch.setattr(Context, "now", lambda _: datetime.now(UTC) + timedelta(hours=24))
    assert clean.remember("My cat is called Wellingtonia.").trust == "observed"
    Vault.open(folder).close()
    assert files_holding(folder, "My cat is called Wellingtonia") == ["ledger.db-wal"]


def test_a_session_has_no_owner_verbs():
    verbs = {"forget", "approve", "reject", "confirm", "confirm_many", "tell", "pin", "owner"}
    assert not verbs & set(dir(Session))
