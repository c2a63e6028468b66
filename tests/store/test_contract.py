"""What `store.interface` promises. `tests/stores.py` runs it on every store."""

from datetime import UTC, datetime, timedelta

import pytest

from onrecord import AuditEntry, Basis, Source, Status, StoreError, Trust
from onrecord.model.derived_files import DerivedFile
from onrecord.model.events import Action, Change, Event, Role, StoredEvent
from onrecord.model.queries import Listing, Selection
from onrecord.model.records import Content, Standing, StoredRecord
from onrecord.model.rights import PackSet
from onrecord.model.sessions import Prompt, SeenContent, SessionState

NOW = datetime(2026, 1, 1, tzinfo=UTC)
DAY = timedelta(days=1)
TOLD = Standing(status=Status.ACTIVE, trust=Trust.TOLD, basis=Basis.OWNER)
ANY = Selection()


def add(writer, record_id, /, terms=("plum",), standing=TOLD, attached=None, **filed):
    content = Content(text=" ".join(terms), subject=None, origin=None, thread=None, provenance={})
    content = content.replace(attachments=attached) if attached else content
    record = StoredRecord(id=record_id, envelope="{}", content=content, salt="00")
    blank = Listing(
        pack="p",
        kind="fact",
        writer="w",
        session=None,
        at=NOW,
        wording=None,
        subject=None,
        terms=terms,
    )
    writer.add_record(record)
    writer.list_record(record_id, blank.replace(**filed), standing)
    return record


def append(writer, replica, position, **change):
    change = Change(action=Action.APPROVE, actor="owner", **change)
    event = Event(
        principal=writer.principal,
        replica=replica,
        position=position,
        previous="before",
        clock=1,
        at=NOW,
        change=change,
    )
    stored = StoredEvent(replica=replica, position=position, hash="h", encoded=event.encode())
    writer.append(event, stored)
    return stored


def test_records_and_standings_come_back_as_stored(store):
    replaced = TOLD.replace(status=Status.SUPERSEDED, replaced_by=("b", "c"), replaced_at=NOW)
    with store.writing("ana") as writer:
        record = add(writer, "aa")
        writer.set_standing("aa", replaced)
    with store.reading("ana") as reader:
        assert reader.records(["aa", "zz"]) == {"aa": record}
        assert reader.standings(["aa", "zz"]) == {"aa": replaced}


def test_all_principals_ticks_are_read_at_once(store):
    for principal, record_id in (("ana", "aa"), ("bo", "aa"), ("ana", "bb")):
        with store.writing(principal) as writer:
            add(writer, record_id)
    with store.reading("ana") as ana:
        first = ana.tick()
    with store.reading("bo") as bo:
        assert store.ticks() == {"ana": first, "bo": bo.tick()}


def test_a_failed_transaction_leaves_nothing(store):
    def fill_a_position_twice():
        with store.writing("ana") as writer:
            add(writer, "aa")
            append(writer, "r", 1)
            append(writer, "r", 1)

    with pytest.raises(StoreError):
        fill_a_position_twice()
    assert store.principals() == []


def test_a_reader_keeps_its_view(store):
    with store.reading("ana") as reader:
        assert reader.find(ANY) == []
        with store.writing("ana") as writer:
            add(writer, "aa")
        assert reader.find(ANY) == []


def test_nothing_of_another_principal_can_be_read_or_changed(store):
    with store.writing("bo") as writer:
        add(writer, "aa")
        append(writer, "r", 1, record="aa")
    with store.writing("ana") as ana:
        seen = [
            *(ana.heads(), list(ana.chain("r")), ana.event("r", 1), ana.latest_events(9, None)),
            *(ana.events_naming(["aa"], list(Role)), ana.ids_starting("a", 9, forgotten=True)),
            *(ana.records(["aa"]), ana.standings(["aa"]), ana.record_count(), ana.tally()),
            *(ana.candidates([1], ANY), ana.texts([1]), ana.vectors("m", 0, 9), ana.tick()),
            *(list(ana.outlines(0)), ana.postings("plum").size),
            *(ana.find(ANY), ana.search(["plum"], ANY, 9), ana.count(ANY)),
        ]
        ana.erase("aa")
        ana.clear_derived()
    assert not any(seen)
    with store.reading("bo") as reader:
        assert [candidate.text for candidate in reader.search(["plum"], ANY, 9)] == ["plum"]


def test_chains_are_kept_by_replica_and_position(store):
    with store.writing("ana") as writer:
        second, first, other = (append(writer, *place) for place in [("a", 2), ("a", 1), ("b", 1)])
        assert set(writer.heads()) == {second, other}
        assert list(writer.chain("a")) == [first, second]


def test_events_are_found_by_role_with_their_link(store):
    with store.writing("ana") as writer:
        append(writer, "r", 1, record="aa", replaces=("bb",))
        append(writer, "r", 2, record="cc", derived_from=("bb",))
        [replacing] = writer.events_naming(["bb"], [Role.REPLACED])
        [deriving] = writer.events_naming(["bb", "cc"], [Role.PARENT, Role.SUBJECT])
    assert (replacing.position, replacing.next_previous) == (1, "before")
    assert (deriving.position, deriving.next_previous) == (2, None)


@pytest.mark.parametrize(
    ("narrowed", "expected"),
    [
        ({}, ["bb", "aa"]),
        ({"statuses": (Status.ACTIVE,)}, ["bb"]),
        ({"trusts": (Trust.REPORTED,)}, ["aa"]),
        ({"trusts": ()}, []),
        ({"pack": "q"}, ["aa"]),
        ({"writer": "v"}, ["aa"]),
        ({"without_writer": "v"}, ["bb"]),
        ({"session": "s"}, ["aa"]),
        ({"wording": "w"}, ["aa"]),
        ({"subject": "s"}, ["aa"]),
        ({"pinned": True}, ["aa"]),
        ({"as_of": NOW - DAY}, ["aa"]),
        ({"as_of": NOW}, ["bb"]),
    ],
)
def test_find_search_and_count_agree_on_a_selection(store, narrowed, expected):
    old = TOLD.replace(status=Status.SUPERSEDED, trust=Trust.REPORTED, pinned=True, replaced_at=NOW)
    selection = Selection(**narrowed)
    with store.writing("ana") as writer:
        add(
            writer,
            "aa",
            standing=old,
            pack="q",
            writer="v",
            session="s",
            at=NOW - DAY,
            wording="w",
            subject="s",
        )
        add(writer, "bb")
        assert writer.find(selection) == expected
        assert {found.id for found in writer.search(["plum"], selection, 9)} == set(expected)
        assert writer.count(selection) == len(expected)


def test_search_takes_any_term_and_ranks_more_of_them_higher(store):
    with store.writing("ana") as writer:
        for record_id, terms in enumerate([("c++", 'a"b'), ("c++", "x"), ("c",), ("y",), ("z",)]):
            add(writer, str(record_id), terms)
    store.compact_index()
    with store.reading("ana") as reader:
        assert [found.id for found in reader.search(["c++", 'a"b'], ANY, 9)] == ["0", "1"]


def test_records_about_files_are_found_by_a_term_or_by_an_early_attachment(store):
    with store.writing("bo") as writer:
        add(writer, "aa", ("file 1",), attached={"cites": "kiln.py"}, about_files=True)
    with store.writing("ana") as writer:
        add(writer, "bb", attached={"cites": "kiln.py"}, about_files=True)
        add(writer, "cc", ("file 1",), attached={"cites": "kiln.py"}, about_files=True)
        add(writer, "dd", ("file 2",), attached={"cites": "oven.py"}, about_files=True)
        add(writer, "ee", ("kiln.py",), pack="q")
    with store.reading("ana") as reader:
        sought = ["file 1", "kiln.py"], ["kiln.py"]
        assert reader.about_files(*sought, ANY, 9) == ["ee", "cc", "bb"]
        assert reader.about_files(*sought, ANY, 2) == ["ee", "cc"]
        assert reader.about_files(*sought, Selection(pack="p"), 1) == ["cc"]
        assert reader.about_files(["file 3"], ["stove.py"], ANY, 9) == []


def serials(reader, after=0):
    return sorted(outline.serial for outline in reader.outlines(after))


def test_outlines_follow_every_change_by_its_tick(store):
    with store.writing("ana") as writer:
        add(writer, "aa", ("bo", "plum"), thread="t", traits=9)
        add(writer, "bb", thread="t")
        add(writer, "cc")
    with store.reading("ana") as reader:
        first, second, third = sorted(reader.outlines(0))
        tick = reader.tick()
        assert (first.at, first.traits, [first.lead]) == (NOW.timestamp(), 9, reader.codes(["bo"]))
        assert first.thread == second.thread != third.thread
        assert first.group == "active told p"
        assert reader.postings("plum").tolist() == serials(reader)
    with store.writing("ana") as writer:
        writer.set_standing("bb", TOLD.replace(status=Status.SUPERSEDED, replaced_at=NOW))
        writer.erase("aa")
    with store.reading("ana") as reader:
        erased, replaced = sorted(reader.outlines(tick))
        assert (erased.lead, erased.thread, erased.traits) == (None, None, 0)
        assert replaced.replaced_at == NOW.timestamp()
        assert replaced.group == "superseded told p"
        assert (serials(reader, reader.tick()), reader.postings("bo").tolist()) == ([], [])


def test_a_vector_is_not_kept_for_a_record_that_was_erased_meanwhile(store):
    with store.writing("ana") as writer:
        add(writer, "aa")
        add(writer, "bb")
        rows = [(serial, b"v") for serial, _ in writer.texts(serials(writer))]
        writer.erase("aa")
        writer.add_vectors("m", rows)
        [(arrival, *kept)] = writer.vectors("m", 0, 9)
        assert (tuple(kept), writer.vector_count("m")) == (rows[1], 1)
        assert writer.vectors("m", arrival, 9) == []


def test_erasing_keeps_only_the_envelope(store):
    with store.writing("ana") as writer:
        record = add(writer, "aa", wording="w")
        writer.erase("aa")
    assert store.finish_erasure()
    with store.reading("ana") as reader:
        assert reader.records(["aa"]) == {"aa": record.replace(content=None, salt=None)}
        assert reader.search(["plum"], ANY, 9) == reader.find(Selection(wording="w")) == []
        assert reader.ids_starting("a", 9, forgotten=False) == []


def test_a_known_session_keeps_its_state_until_it_expires(store):
    activity, fresh = store.activity, SessionState(watched=True, exposed=False)
    prompt, sighting = (
        Prompt(text="Hi.", long=False, at=NOW),
        SeenContent(source=Source.WEB, origin=None, fingerprints=b"1234"),
    )
    activity.open_session("ana", "s", fresh, NOW)
    activity.expose("ana", "s")
    activity.add_prompt("ana", "s", prompt, NOW)
    activity.add_sighting("ana", "s", sighting, NOW)
    activity.open_session("ana", "s", fresh, NOW)
    assert activity.session("bo", "s", NOW - DAY) is None
    assert activity.purge("bo", lambda _: True) == 0
    assert activity.session("ana", "s", NOW - DAY) == fresh.replace(
        exposed=True, prompts=(prompt,), sightings=(sighting,)
    )
    activity.expire(NOW, NOW - DAY)
    assert activity.session("ana", "s", NOW - DAY) == fresh.replace(exposed=True)
    activity.expire(NOW, NOW)
    assert activity.session("ana", "s", NOW - DAY) is None


def test_reads_are_logged_by_principal(store):
    entry = AuditEntry(at=NOW, actor="owner", action="get", records=("aa",), withheld=("bb",))
    store.activity.log_read("ana", entry)
    assert store.activity.reads("ana", 9, "owner", "bb") == [entry]
    assert store.activity.reads("bo", 9, None, None) == []


def test_a_sessions_log_has_its_reads_and_outlasts_its_sightings(store):
    activity, state = store.activity, SessionState(watched=True, exposed=False)
    read = AuditEntry(at=NOW, actor="agent:a", action="get", records=("aa",), _session="s")
    for session, opened in (("s", NOW), ("t", NOW + DAY)):
        activity.open_session("ana", session, state, opened)
    activity.log_read("ana", read)
    activity.add_sighting(
        "ana", "s", SeenContent(source=Source.WEB, origin="x", fingerprints=b""), NOW
    )
    activity.end_session("ana", "s")
    outside, logged = activity.session_log("ana", "s", 9)
    assert (outside.action, outside.detail, logged) == ("saw_outside", "web", read)
    assert activity.reads("ana", 9, None, None) == [read]
    assert activity.recent_sessions("ana", 9) == ["t", "s"]
    assert activity.session_log("bo", "s", 9) == activity.recent_sessions("bo", 9) == []


def test_a_read_is_found_by_its_receipt(store):
    entry = AuditEntry(
        at=NOW, actor="owner", action="recall", records=(), receipt_id="r-1", _verdicts="0 2"
    )
    store.activity.log_read("ana", entry)
    found = store.activity.read("ana", "r-1")
    assert (found, found._verdicts) == (entry, "0 2")
    assert store.activity.read("ana", "r-2") is store.activity.read("bo", "r-1") is None


def test_erasing_a_record_marks_its_files_overdue(store):
    file = DerivedFile(kind="map", path="/a/caf\udce9")
    for principal in ("ana", "bo"):
        with store.writing(principal) as writer:
            add(writer, "aa")
            writer.register_file(file, ["cc"])
            writer.register_file(file, ["aa", "bb"])
            writer.register_file(file.replace(path="/b"), ["bb"])
    with store.writing("ana") as writer:
        assert writer.files_holding(["aa", "cc"]) == [file]
        assert writer.records_in_file(file.path) == ["aa", "bb"]
        writer.erase("aa")
        writer.clear_derived()
        assert writer.overdue_files() == [file.replace(overdue=True)]
    assert store.principals_with_overdue_files() == ["ana"]
    with store.writing("ana") as writer:
        writer.unregister_file(file.path)
        assert (writer.overdue_files(), writer.records_in_file(file.path)) == ([], [])


@pytest.mark.parametrize(
    ("others", "named", "found"), [(True, ("p",), ["bb"]), (False, ("p",), ["aa"]), (False, (), [])]
)
def test_a_selection_keeps_to_the_readable_packs(store, others, named, found):
    selection = Selection(readable=PackSet(others=others, named=named))
    with store.writing("ana") as writer:
        add(writer, "aa")
        add(writer, "bb", pack="q")
        assert writer.find(selection) == found
        assert writer.count(selection) == len(found)


def add_from(writer, record_id, origin, standing=TOLD):
    content = Content(text="plum", subject=None, origin=origin, thread=None, provenance={})
    filed = {"pack": "p", "kind": "fact", "writer": "w", "session": None, "at": NOW}
    writer.add_record(StoredRecord(id=record_id, envelope="{}", content=content, salt="00"))
    writer.list_record(record_id, Listing(**filed, wording=None, subject=None, terms=()), standing)


def test_a_range_of_dates_includes_its_ends(store):
    with store.writing("ana") as writer:
        for days, record_id in enumerate("abcd"):
            add(writer, record_id, at=NOW + days * DAY)
    middle = Selection(since=NOW + DAY, until=NOW + 2 * DAY)
    with store.reading("ana") as reader:
        assert reader.find(middle) == ["c", "b"]
        assert reader.count(middle) == 2
        assert {found.id for found in reader.search(["plum"], middle, 9)} == {"b", "c"}


def test_writers_are_those_with_something_left(store):
    with store.writing("ana") as writer:
        for record_id, name in zip("abcd", ("zed", "amy", "zed", "gone"), strict=True):
            add(writer, record_id, **{"writer": name})
        add(writer, "e", standing=TOLD.replace(status=Status.STAGED), **{"writer": "soon"})
        writer.erase("d")
    with store.reading("ana") as reader, store.reading("bo") as other:
        assert (reader.writers(), other.writers()) == (["amy", "zed"], [])


def test_origins_are_matched_as_plain_text(store):
    with store.writing("ana") as writer:
        add_from(writer, "a", "https://Shop.example/a")
        add_from(writer, "b", "shop.example")
        add_from(writer, "c", None)
        add_from(writer, "d", "shop.example", TOLD.replace(status=Status.STAGED))
    with store.reading("ana") as reader, store.reading("bo") as other:
        assert list(reader.origins("SHOP.").items()) == [
            ("b", "shop.example"),
            ("a", "https://Shop.example/a"),
        ]
        assert reader.origins("sh_p") == reader.origins("%") == other.origins("shop") == {}


def test_the_events_that_name_a_record_are_paged_and_counted_once(store):
    with store.writing("ana") as writer:
        append(writer, "r", 1, record="a")
        append(writer, "r", 2, record="b", derived_from=("a",), replaces=("a",))
        append(writer, "r", 3, record="c", derived_from=("a",))
    roles = (Role.PARENT, Role.REPLACED)
    with store.reading("ana") as reader, store.reading("bo") as other:
        assert [event.position for event in reader.latest_naming("a", roles, 9)] == [3, 2]
        [second] = reader.latest_naming("a", tuple(Role), 1, 1)
        assert (second.position, second.next_previous) == (2, "before")
        assert (reader.count_naming("a", roles), other.count_naming("a", roles)) == (2, 0)
        assert other.latest_naming("a", roles, 9) == []


def test_the_records_that_name_others_are_listed_once_and_in_order(store):
    with store.writing("ana") as writer:
        append(writer, "r", 1, record="z", derived_from=("a", "b"))
        append(writer, "r", 2, derived_from=("a",))
        append(writer, "r", 3, record="y", replaces=("a",))
        append(writer, "r", 4, record="x", derived_from=("b",))
        append(writer, "r", 5, record="z", derived_from=("b",))
        assert writer.records_naming(["a", "b"], [Role.PARENT]) == ["z", "x"]
    with store.reading("ana") as reader, store.reading("bo") as other:
        assert reader.records_naming(["a"], [Role.PARENT, Role.REPLACED]) == ["z", "y"]
        assert reader.records_naming([], tuple(Role)) == []
        assert other.records_naming(["a"], tuple(Role)) == []


def test_old_and_new_reads_are_found_by_record_and_by_receipt(store):
    for n in range(150):
        ids = {"records": (f"a{n % 50:02}", "every"), "withheld": (f"w{n:03}",)}
        entry = AuditEntry(at=NOW, actor="owner", action="get", receipt_id=f"r-{n}", **ids)
        store.activity.log_read("ana", entry)

    def receipts(record, principal="ana", **paging):
        return [e.receipt_id for e in store.activity.reads(principal, 3, None, record, **paging)]

    assert receipts("a40") == ["r-140", "r-90", "r-40"]
    assert receipts("every", offset=21) == ["r-128", "r-127", "r-126"]
    assert (receipts("w000"), receipts("w149")) == (["r-0"], ["r-149"])
    assert receipts("unread") == receipts("every", "bo") == []
    assert [store.activity.read("ana", f"r-{n}").withheld for n in (7, 149)] == [
        ("w007",),
        ("w149",),
    ]
    for unknown in ("r-150", "r-", 'r-7" OR "8', "r-7*", "r-é", "7"):
        assert store.activity.read("ana", unknown) is None


def test_reads_are_paged_with_or_without_the_owners(store):
    for actor in ("agent:a", "owner", "agent:b", "owner"):
        store.activity.log_read(
            "ana", AuditEntry(at=NOW, actor=actor, action="get", records=("x",))
        )

    def readers(**paging):
        return [entry.actor for entry in store.activity.reads("ana", 2, None, "x", **paging)]

    assert readers(offset=1) == ["agent:b", "owner"]
    assert readers(agents_only=True) == ["agent:b", "agent:a"]
