"""Importing a file again, after it or the way of reading it has changed."""

import json
import os
import shutil
from datetime import datetime

import pytest

from fake_credentials import fake
from import_support import run_import, save
from onrecord import Status, Trust
from onrecord.admin.decisions import Decision, decide
from onrecord.importers.entry_writer import write_entries
from onrecord.importers.file_changes import Coverage
from onrecord.model.imports import ImportEntry
from onrecord.vault.writes import pipeline
from support import files_holding
from sync_support import Devices, pair, settle

OSLO, BERGEN, TEA = "The office is in Oslo.", "The office is in Bergen.", "Likes green tea a lot."
TODAY = datetime.now().astimezone().date()


@pytest.fixture
def notes(tmp_path):
    return tmp_path / "notes"


@pytest.fixture
def bring(owner, notes):
    def write_and_import(*lines, name="CLAUDE.md", **options):
        path = save(notes / name, "".join(f"- {line}\n" for line in lines))
        return run_import(owner, path, **options)

    return write_and_import


@pytest.fixture
def in_use(owner):
    return lambda: {record.text: record for record in owner.records().records}


@pytest.mark.parametrize("first", ["reported", "confirmed", "mine"])
@pytest.mark.parametrize("mine", [False, True])
def test_deleted_and_edited_lines_go_into_history(vault, owner, bring, in_use, first, mine):
    bring(OSLO, TEA, "Has a cat.", mine=first == "mine")
    if first == "confirmed":
        owner.confirm_many(record.id for record in in_use().values())
    foretold = bring(BERGEN, "Has a cat.", mine=mine, preview=True)
    assert len(in_use()) == 3
    audit = bring(BERGEN, "Has a cat.", mine=mine)
    assert {f.text for f in audit.retired} == {f.text for f in foretold.retired} == {OSLO, TEA}
    assert in_use().keys() == {BERGEN, "Has a cat."}
    assert in_use()[BERGEN].trust is (Trust.TOLD if mine else Trust.REPORTED)
    assert {r.text for r in owner.records(status=Status.SUPERSEDED).records} == {OSLO, TEA}
    before = vault.verify()
    assert not bring(BERGEN, "Has a cat.", mine=mine).retired
    assert (vault.verify(), before.ok) == (before, True)


def test_only_lines_that_changed_or_hold_a_credential_are_screened_again(bring, monkeypatch):
    secret = f"The key is {fake('github')}"
    bring(OSLO, TEA, secret)
    screened, screen = [], pipeline.screen

    def watched(note, *rest):
        screened.append(note.content.text)
        return screen(note, *rest)

    monkeypatch.setattr(pipeline, "screen", watched)
    audit = bring(TEA, BERGEN, secret)
    assert screened == [BERGEN, secret]
    assert (audit.stored, audit.duplicates, len(audit.secrets_stopped)) == (1, 2, 1)


def test_an_edit_is_a_revision_and_deleting_it_revives_no_older_text(bring, in_use):
    bring(OSLO, TEA)
    old = in_use()[OSLO]
    bring(BERGEN, TEA)
    assert in_use()[BERGEN].replaces == (old.id,)
    bring(TEA)
    assert list(in_use()) == [TEA]


@pytest.mark.parametrize("between", [[TEA], [TEA, BERGEN], []])
def test_a_line_that_comes_back_is_in_use_again_and_forgotten_whole(
    owner, folder, bring, in_use, between
):
    for lines in ([OSLO, TEA], between):
        bring(*lines)
    assert bring(OSLO, TEA, preview=True).stored == bring(OSLO, TEA).stored > 0
    assert in_use().keys() == {OSLO, TEA}
    owner.forget(in_use()[OSLO].id)
    assert not files_holding(folder, "Oslo")
    assert bring(OSLO, TEA).refused


def test_an_old_copy_of_a_file_undoes_no_edit(bring, in_use):
    for line in (OSLO, BERGEN):
        bring(line)
    bring(OSLO, name="backup/CLAUDE.md")
    assert list(in_use()) == [BERGEN]


def test_what_the_owner_pinned_or_revised_stays(owner, bring, in_use):
    bring(OSLO, TEA, "Has a cat.")
    owner.revise(in_use()[TEA].id, "Likes coffee.")
    decide(owner, Decision.PIN, {in_use()[OSLO].id: None})
    assert "pinned" in bring("Has a cat.").warnings[0].message
    bring(TEA, "Has a cat.")
    assert in_use().keys() == {OSLO, "Likes coffee.", "Has a cat."}


def test_a_retirement_syncs_but_another_devices_copy_of_the_file_causes_none(tmp_path):
    with Devices(tmp_path) as device:
        pair(laptop := device("laptop"), desktop := device("desktop"))
        run_import(laptop.owner, save(tmp_path / "CLAUDE.md", f"{OSLO}\n{TEA}"))
        settle(laptop, desktop)
        audit = run_import(desktop.owner, path := save(tmp_path / "CLAUDE.md", TEA))
        assert (audit.retired, "another device" in audit.warnings[0].message) == ((), True)
        run_import(laptop.owner, path)
        settle(laptop, desktop)
        assert [record.text for record in desktop.owner.records().records] == [TEA]


def test_a_line_with_a_credential_is_not_taken_for_changed(bring):
    line = f"The CI token is {fake('github')}"
    bring(line)
    assert not bring(line).retired


def test_new_lines_join_the_pack_of_their_file(bring, in_use):
    bring(OSLO, pack="work")
    bring(BERGEN, TEA)
    assert {record.pack for record in in_use().values()} == {"work"}


def test_a_line_that_moves_to_another_file_stays_and_a_deleted_note_goes(
    owner, notes, bring, in_use
):
    bring(OSLO, "Has a cat.")
    bring(TEA, name="Ines.md")
    bring("Has a dog.", name="paste.txt")
    save(notes / "CLAUDE.md", "- Has a cat.")
    save(notes / "AGENTS.md", OSLO)
    for name in ("Ines.md", "paste.txt"):
        (notes / name).unlink()
    assert [finding.text for finding in run_import(owner, notes).retired] == [f"Ines: {TEA}"]
    assert in_use().keys() == {OSLO, "Has a cat.", "Has a dog."}


@pytest.mark.parametrize(("deleted", "retired"), [("Ana", 1), ("Ana Bo", 0)])
def test_a_note_deleted_from_a_folder_that_moved_goes_too(owner, notes, tmp_path, deleted, retired):
    for number, name in enumerate(("Ana", "Bo", "Cy")):
        save(notes / "People" / f"{name}.md", f"- Phone: 10{number}\n")
    run_import(owner, notes)
    moved = notes.rename(tmp_path / "moved")
    assert not run_import(owner, moved).retired
    for name in deleted.split():
        (moved / "People" / f"{name}.md").unlink()
    # With most of the notes missing, the rest may only have been moved somewhere else.
    assert len(run_import(owner, moved).retired) == retired


@pytest.mark.parametrize(("heading", "served"), [("Current plans", False), (TODAY, True)])
def test_a_new_heading_revives_an_expired_line_only_by_dating_it(owner, notes, heading, served):
    line = "- Send invoices to Bo this week only.\n"
    path = save(notes / "Work.md", f"## Plans\n{line}")
    os.utime(path, (1.7e9, 1.7e9))
    run_import(owner, path, mine=True)
    assert run_import(owner, save(path, f"## {heading}\n{line}"), mine=True).stored == 1
    assert bool(owner.recall("invoices", purpose="act").hits) is served


def test_a_year_tells_two_notes_of_one_name_apart(owner, notes, in_use):
    save(notes / "2025" / "Lease.md", "- Rent is 900.\n")
    save(notes / "2026" / "Lease.md", "- Rent is 950.\n")
    run_import(owner, notes)
    assert in_use().keys() == {"2025 > Lease: Rent is 900.", "2026 > Lease: Rent is 950."}


def test_a_folder_that_was_emptied_and_filled_again_retires_nothing(owner, notes, bring):
    bring(TEA, name="Ines.md")
    (notes / "Ines.md").unlink()
    save(notes / "Omar.md", OSLO)
    assert not run_import(owner, notes).retired


def test_a_file_is_followed_when_it_moves_or_is_renamed(owner, notes, tmp_path, bring, in_use):
    bring(OSLO, TEA, "Has a cat.", name="Ines.md")
    moved = shutil.move(notes, tmp_path / "moved")
    run_import(owner, save(moved / "Ines.md", f"- {TEA}\n- Has a cat."))
    assert in_use().keys() == {f"Ines: {TEA}", "Ines: Has a cat."}
    bring("Has a dog.", name="Omar.md")
    run_import(owner, (notes / "Omar.md").rename(notes / "Omar Reis.md"))
    assert [text for text in in_use() if "dog" in text] == ["Omar Reis: Has a dog."]


def test_a_file_and_its_folder_give_one_record(owner, notes, bring, in_use):
    bring("Cat", name="People/Ines.md")
    assert run_import(owner, notes).reworded == 1
    assert bring("Cat", name="People/Ines.md").duplicates == 1
    owner.forget(in_use()["People > Ines: Cat"].id)
    assert bring("Cat", name="People/Ines.md").refused


@pytest.mark.parametrize(
    ("page", "retired"),
    [
        ({"results": [TEA]}, 1),
        ({"results": [TEA], "next": "2"}, 0),
        ({"results": ["Has a cat.", "Has a dog."]}, 0),
    ],
)
def test_an_export_retires_only_if_it_is_whole_and_the_same(owner, notes, page, retired):
    for each in ({"results": [OSLO, TEA]}, page):
        export = each | {"results": [{"memory": text} for text in each["results"]]}
        audit = run_import(owner, save(notes / "export.json", json.dumps(export)))
    assert len(audit.retired) == retired


@pytest.fixture
def by_first_release(owner, notes):
    """Two notes, with the records that release 0.1.0 made of them."""
    entries = []
    for name, phone in {"Ines": "Phone: 101", "Omar": "Phone: 202"}.items():
        path = str(save(notes / f"{name}.md", f"- {phone}\n- Allergic to walnuts\n"))
        bodies = enumerate((phone, "Allergic to walnuts"), start=1)
        entries += [ImportEntry(body=b, place=f"line {n}", origin=path) for n, b in bodies]
    return write_entries(owner, entries, Coverage(), mine=False, preview=False).outcomes


NAMED = {
    "Ines: Phone: 101",
    "Ines: Allergic to walnuts",
    "Omar: Phone: 202",
    "Omar: Allergic to walnuts",
}


@pytest.mark.usefixtures("by_first_release")
@pytest.mark.parametrize("carry", [None, shutil.move, shutil.copytree])
def test_what_the_first_release_imported_gains_its_name_and_is_not_doubled(
    owner, notes, tmp_path, in_use, carry
):
    audit = run_import(owner, carry(notes, tmp_path / "elsewhere") if carry else notes)
    assert (audit.stored, audit.duplicates, audit.reworded, audit.retired) == (1, 3, 3, ())
    assert in_use().keys() == NAMED


def test_a_name_is_added_to_a_vouched_line_only_on_the_owners_word(
    owner, notes, in_use, by_first_release
):
    owner.confirm(by_first_release[0].id)
    assert "--mine" in run_import(owner, notes).warnings[0].message
    assert in_use().keys() == NAMED - {"Ines: Phone: 101"} | {"Phone: 101"}
    run_import(owner, notes, mine=True)
    assert {text: r.trust for text, r in in_use().items()} == dict.fromkeys(NAMED, Trust.TOLD)


@pytest.mark.parametrize("fate", ["forget", "revise"])
def test_a_name_brings_back_nothing_that_the_owner_removed(
    owner, notes, in_use, by_first_release, fate
):
    getattr(owner, fate)(by_first_release[0].id, *["Has no phone."][: fate == "revise"])
    run_import(owner, notes)
    assert not [text for text in in_use() if "101" in text]


def test_a_file_that_was_one_record_is_split_and_forgotten_whole(owner, folder, notes, in_use):
    text = f"```markdown\n- {TEA}\n- {OSLO}\n```"
    whole = ImportEntry(body=text, place="line 1", origin=str(save(notes / "CLAUDE.md", text)))
    write_entries(owner, [whole], Coverage(), mine=False, preview=False)
    run_import(owner, notes)
    assert in_use().keys() == {TEA, OSLO}
    owner.forget(in_use()[OSLO].id)
    run_import(owner, notes)
    assert (list(in_use()), files_holding(folder, "Oslo")) == ([TEA], [])
