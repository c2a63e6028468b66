"""A project's memory when its folder or its remote gets another name, with real repositories."""

import shutil
import subprocess

import pytest

from host_support import context_of
from onrecord.importers.file_import import find_importable, import_sources
from onrecord.vault.workspace.off_switch import OffSwitch
from onrecord.vault.workspace.project_register import ProjectRegister
from onrecord.vault.workspace.projects import project_packs
from support import onrecord, onrecord_json, texts

NOTE = "The tests need a running Redis."
ACME, BOLT = "git@code.example:acme/api.git", "https://code.example/bolt/api"


def git(path, *arguments):
    who = ["-c", "user.name=Ana", "-c", "user.email=ana@acme.example"]
    subprocess.run(["git", "-C", path, *who, *arguments], check=True, capture_output=True)


@pytest.fixture
def workspace():
    """Each test makes its own."""


@pytest.fixture
def make(tmp_path, missing):
    if not shutil.which("git"):
        missing("git")

    def made(name, origin=None, *options):
        (path := tmp_path / name).mkdir(parents=True)
        git(path, "init", *options)
        git(path, "commit", "--allow-empty", "-m", "First")
        if origin:
            git(path, "remote", "add", "origin", origin)
        return path

    return made


@pytest.fixture
def noted(make, vault):
    """Makes a repository that has one note."""

    def made(*arguments):
        path = make(*arguments)
        vault.session("ana", watched=True, workspace=path).remember(NOTE, subject="tests")
        return path

    return made


@pytest.fixture
def start(begin):
    """Whether a new session is shown the note, and whether its user is offered a join."""

    def started(where):
        reply = begin(where=where).briefing
        assert "project join" not in context_of(reply)
        return "Redis" in context_of(reply), "project join" in reply.get("systemMessage", "")

    return started


SHOWN, OFFERED, NEITHER = (True, False), (False, True), (False, False)


@pytest.mark.parametrize("options", [(), ("--template=",)])
def test_a_renamed_folder_keeps_its_memory_through_everyday_work(noted, start, tmp_path, options):
    path = noted("api", None, *options)
    for command in (["switch", "-c", "work"], ["tag", "v1"], ["gc"]):
        git(path, *command)
    assert start(path.rename(tmp_path / "billing")) == SHOWN
    assert start((tmp_path / "billing").rename(path)) == SHOWN


def test_so_does_one_that_is_moved_to_another_disk(noted, start, tmp_path):
    shutil.copytree(path := noted("api"), tmp_path / "elsewhere")
    shutil.rmtree(path)
    assert start(tmp_path / "elsewhere") == SHOWN


def test_a_new_owner_keeps_the_pack_with_its_subjects_and_rights(vault, owner, noted, make, start):
    path = noted("api", ACME)
    owner.grant("cursor", project_packs(str(path))[0], "read")
    git(path, "remote", "set-url", "origin", BOLT)
    assert start(path) == start(make("clone", BOLT)) == SHOWN
    session = vault.session("ana", watched=True, workspace=path)
    assert session.remember("The tests need Valkey.", subject="tests").replaces
    assert texts(session.load("project")) == ["The tests need Valkey."]
    cursor = vault.session("ana", agent="cursor", workspace=path)
    assert cursor.remember("The linter is slow.").status == "rejected"


def test_the_usual_way_to_a_fork_is_followed_too(noted, start):
    git(path := noted("api", ACME), "remote", "rename", "origin", "upstream")
    assert start(path) == OFFERED
    git(path, "remote", "add", "origin", BOLT)
    assert start(path) == SHOWN


@pytest.mark.parametrize("moved_is_seen_first", [True, False])
def test_a_repository_in_anothers_old_folder_gets_none_of_its_memory(
    noted, make, start, tmp_path, moved_is_seen_first
):
    moved = noted("api").rename(tmp_path / "legacy")
    if moved_is_seen_first:
        assert start(moved) == SHOWN
    assert not start(make("api"))[0]
    assert start(moved) == SHOWN


@pytest.mark.parametrize(("first", "second"), [(None, None), (None, BOLT), (ACME, BOLT)])
def test_nor_does_one_that_replaces_a_deleted_one(noted, make, start, first, second):
    shutil.rmtree(noted("api", first))
    assert start(make("api", second)) == OFFERED


def test_nor_does_a_copy_or_an_unrelated_repository(noted, make, start, tmp_path):
    shutil.copytree(noted("api"), tmp_path / "web")
    assert start(tmp_path / "web") == start(make("other/api")) == NEITHER


def test_nor_does_a_project_that_began_as_a_clone_of_a_template(noted, start):
    path = noted("shop", "git@code.example:acme/template.git")
    git(path, "remote", "set-url", "origin", "git@code.example:acme/shop.git")
    assert [start(path) for _ in range(4)] == [OFFERED, OFFERED, OFFERED, NEITHER]


def test_pointing_a_checkout_at_a_known_project_joins_nothing(vault, noted, make, start):
    theirs, mine = noted("api", ACME), make("mine", BOLT)
    assert start(mine) == OFFERED
    git(theirs, "remote", "set-url", "origin", BOLT)
    assert start(theirs) == start(mine) == OFFERED


def test_cloning_again_in_place_keeps_the_notes_from_before_the_origin(noted, make, start):
    git(path := noted("api"), "remote", "add", "origin", ACME)
    assert start(path) == SHOWN
    shutil.rmtree(path)
    assert start(make("api", ACME)) == SHOWN


def test_a_rename_from_before_the_register_is_offered(owner, make, start, tmp_path):
    path = make("My_Api")
    owner.tell(NOTE, pack=project_packs(str(path))[0])
    assert start(make("web")) == NEITHER
    assert start(path.rename(tmp_path / "billing")) == OFFERED


def test_rules_are_imported_into_the_pack_that_the_project_has(owner, noted, tmp_path):
    path = noted("api").rename(tmp_path / "billing")
    (path / "AGENTS.md").write_text("- Indent with tabs.", encoding="utf-8")
    import_sources(owner, find_importable(str(path)))
    assert list(owner.summary().by_pack.values()) == [2]


def test_a_project_that_is_off_stays_off(vault, folder, make, tmp_path):
    OffSwitch(str(folder)).turn_off(str(path := make("api")))
    assert OffSwitch(str(folder)).off_at([str(path.rename(tmp_path / "billing"))])


def test_a_damaged_register_leaves_a_project_its_own_packs(folder, noted):
    path = str(noted("api", ACME))
    for entry in (folder / "marks" / "checkouts").iterdir():
        entry.write_text('{"git_folder": 1', encoding="utf-8")
    assert ProjectRegister(str(folder)).packs(path) == project_packs(path)


@pytest.mark.slow
@pytest.mark.parametrize("named_by", ["pack", "url", "folder"])
def test_the_owner_joins_and_separates(folder, noted, make, start, named_by):
    old, new = noted("api", ACME), make("clone", BOLT)
    pack, command = project_packs(str(old))[0], ("--vault", folder, "--principal", "ana")
    assert onrecord_json(*command, "project", cwd=new)["candidates"] == [pack]
    assert f"project join {pack}" in onrecord(*command, "doctor", cwd=new).stdout
    assert onrecord(*command, "project", "join", "../nowhere", cwd=new).returncode == 2
    name = {"pack": pack, "url": ACME, "folder": old}[named_by]
    assert onrecord_json(*command, "project", "join", name, cwd=new)["packs"][0] == pack
    assert start(new) == SHOWN
    assert onrecord_json(*command, "project", "separate", cwd=new)["candidates"] == []
    assert (start(new), start(old)) == (NEITHER, SHOWN)
