import hashlib
import json
import os
import shutil
import subprocess

import pytest

from fake_credentials import fake
from host_support import repository
from mcp_support import call
from onrecord.mcp.server import create_server
from support import files_holding, refused, tamper, texts

FACT = "The database is SQLite."
LINES = "docs/adr.md:5-6"


def freshness(reader):
    [hit] = reader.recall("database").hits
    return hit.freshness


@pytest.fixture
def cited(owner, adr):
    return owner.tell(FACT, cites=[LINES]).id


def test_a_changed_citation_is_stale_until_confirmed(vault, owner, clean, cited, edit):
    assert freshness(clean) == "current"
    edit("on SQLite", "on SQLite 3")
    answer, action = clean.recall("database"), clean.recall("database", purpose="act")
    assert f'stale, because "the text that it cites, {LINES}, has changed"' in answer.render()
    assert (action.hits, [(w.id, w.reason) for w in action.withheld]) == ((), [(cited, "stale")])
    assert [hit.freshness for hit in clean.handoff().hits] == ["stale"]
    assert owner.confirm(cited).id == cited
    assert texts(clean.recall("database", purpose="act")) == [FACT]
    edit("on SQLite 3", "on PostgreSQL")
    assert freshness(clean) == "stale"
    assert vault.verify().ok


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("three", "four"),
        ("# Storage\n", "# Storage\n\nStatus: accepted\n"),
        ("We compared three databases.\n\n", ""),
        ("\n## Consequences\nOne file holds everything.\n", ""),
        ("SQLite.\n", "SQLite.  \n"),
    ],
)
def test_an_edit_elsewhere_does_not_count(owner, cited, edit, old, new):
    edit(old, new)
    assert freshness(owner) == "current"


@pytest.mark.parametrize("place", [LINES, "docs/adr.md"])
@pytest.mark.parametrize(
    ("encoding", "end"), [("utf-8", "\r\n"), ("utf-8-sig", "\r"), ("utf-16", "\r\n")]
)
def test_saving_with_another_editor_does_not_count(owner, adr, place, encoding, end):
    owner.tell(FACT, cites=place)
    adr.write_bytes(adr.read_text(encoding="utf-8").strip().replace("\n", end).encode(encoding))
    assert freshness(owner) == "current"


@pytest.mark.parametrize("data", [b"%PDF\x00\xff 1", "Größe 1\n".encode("cp1252")])
def test_a_file_that_is_not_unicode_can_be_cited(owner, adr, data):
    adr.write_bytes(data)
    owner.tell(FACT, cites=[adr])
    assert freshness(owner) == "current"
    adr.write_bytes(data.replace(b"1", b"2"))
    assert freshness(owner) == "stale"


def test_a_confirmation_follows_lines_that_moved_as_they_changed(owner, cited, edit):
    edit("# Storage\n", "# Storage\nA\nB\nC\n")
    edit("on SQLite.\n", "on SQLite,\nin WAL mode.\n")
    owner.confirm(cited)
    edit("three", "four")
    edit("B\n", "")
    assert freshness(owner) == "current"
    edit("ops@", "root@")
    assert freshness(owner) == "stale"


@pytest.mark.parametrize("loss", ["deleted", "emptied", "linked outside", "a pipe"])
def test_a_citation_that_is_gone_is_stale_and_can_be_let_go(owner, cited, adr, tmp_path, loss):
    copy = adr.rename(tmp_path / "copy.md")
    if loss == "emptied":
        adr.touch()
    elif loss == "linked outside":
        adr.symlink_to(copy)
    elif loss == "a pipe":
        os.mkfifo(adr)
    assert freshness(owner) == "stale"
    owner.confirm(cited)
    assert freshness(owner) == "current"


def test_stale_records_cost_an_action_none_of_its_places(owner, adr):
    for n in range(30):
        owner.tell(f"Shelf {n}.", cites=[LINES])
    sound = {owner.tell(f"Shelf {n} holds many jars of jam.").id for n in range(30, 35)}
    adr.unlink()
    pages = [owner.recall("shelf", purpose="act", k=3, offset=offset) for offset in (0, 3)]
    assert [(len(page.hits), page.omitted) for page in pages] == [(3, 2), (2, 0)]
    assert {hit.id for page in pages for hit in page.hits} == sound


def test_a_stale_record_supports_no_action(owner, clean, adr, edit):
    told = owner.tell("Backups go to ops@acme.example.", cites=[LINES])
    send = ("send_email", {"to": "ops@acme.example"})
    assert not clean.check_action(*send).ask
    edit("ops@", "backups@")
    check = clean.check_action(*send)
    assert (check.ask, check.records) == (True, (told.id,))
    assert "(stale)" in check.reason
    clean.heard("Send the backup to ops@acme.example.")
    assert not clean.check_action(*send).ask


@pytest.mark.parametrize(
    ("place", "code"),
    [
        ("../secret.txt", "outside_workspace"),
        ("docs/../../secret.txt:1", "outside_workspace"),
        ("../absent.txt", "outside_workspace"),
        ("link.txt", "outside_workspace"),
        ("up/secret.txt", "outside_workspace"),
        (".git/config", "outside_workspace"),
        ("docs", "not_found"),
        ("docs/absent.md:3", "not_found"),
        ("docs/adr.md:0", "invalid_lines"),
        ("docs/adr.md:6-5", "invalid_lines"),
        ("docs/adr.md:5-99", "invalid_lines"),
        ("docs/adr.md:2", "invalid_lines"),
        ("a\0b", "invalid_text"),
        ("a\nb", "invalid_name"),
        (7, "invalid_type"),
    ],
)
def test_a_bad_citation_stores_nothing(owner, clean, adr, workspace, tmp_path, place, code):
    (tmp_path / "secret.txt").write_text("Private.", encoding="utf-8")
    (workspace / "link.txt").symlink_to(tmp_path / "secret.txt")
    (workspace / "up").symlink_to(tmp_path)
    with refused(code) as caught:
        clean.remember_many(
            [{"text": "First.", "cites": [LINES]}, {"text": FACT, "cites": [place]}]
        )
    assert "Note 2" in str(caught.value)
    assert not owner.records().records


def test_neither_the_vault_nor_the_whole_disk_is_a_workspace(vault, folder, adr):
    with refused("outside_workspace"):
        vault.owner("ana", workspace=folder.parent).tell(FACT, cites=[folder / "ledger.db"])
    with refused("no_workspace"):
        vault.owner("ana", workspace=adr.anchor).tell(FACT, cites=[adr])


def test_a_credential_in_a_path_is_not_stored(owner, workspace):
    path = workspace / fake("github")
    path.write_text("Notes.", encoding="utf-8")
    with refused("invalid_name"):
        owner.tell(FACT, cites=[path])


@pytest.mark.parametrize("place", ["adr.md:5-6", "docs/adr.md#L5-L6"])
def test_without_a_workspace_the_current_folder_gives_one(vault, adr, monkeypatch, place):
    monkeypatch.chdir(adr.parent)
    session = vault.session("ana")
    [citation] = session.get(session.remember(FACT, cites=[place]).id).cites
    decision = b"".join(adr.read_bytes().splitlines(keepends=True)[4:6])
    assert (citation.path, citation.lines) == ("docs/adr.md", (5, 6))
    assert citation.content_hash == f"sha256:{hashlib.sha256(decision).hexdigest()}"


def test_the_git_ref_is_that_of_the_work_tree(vault, tmp_path, missing):
    if not shutil.which("git"):
        missing("git")
    root, tree = tmp_path / "repo", tmp_path / "tree"
    root.mkdir()
    (root / "a.md").write_text("A decision.", encoding="utf-8")

    def git(*arguments):
        command = ["git", "-c", "user.name=A", "-c", "user.email=a@a.example", *arguments]
        return subprocess.run(command, cwd=root, check=True, capture_output=True, text=True).stdout

    def ref(where, text):
        owner = vault.owner("ana", workspace=where)
        return owner.get(owner.tell(text, cites=["a.md"]).id).cites[0].git_ref

    git("init", "-b", "trunk")
    assert ref(root, "Unborn.") is None
    git("add", ".")
    git("commit", "-m", "Decide")
    commit = git("rev-parse", "HEAD")[:12]
    assert ref(root, "Loose.") == f"trunk@{commit}"
    git("worktree", "add", "-b", "fix/one", str(tree))
    git("pack-refs", "--all")
    assert ref(tree, "Packed.") == f"fix/one@{commit}"
    git("checkout", "--detach")
    assert ref(root, "Detached.") == f"HEAD@{commit}"


def test_a_clone_is_judged_by_its_own_files(vault, cited, workspace, tmp_path, edit):
    clone = shutil.copytree(workspace, tmp_path / "clone")
    assert freshness(vault.session("ana", workspace=repository(tmp_path / "other"))) == "current"
    edit("on SQLite", "on PostgreSQL")
    assert freshness(vault.session("ana", workspace=clone)) == "current"
    assert freshness(vault.session("ana")) == "stale"


def test_a_record_does_not_hold_the_workspaces_path(owner, cited, workspace):
    assert workspace.parent.name not in str(dict(owner.get(cited)._attachments))


def test_a_folder_that_moved_is_known_by_the_cited_text(vault, tmp_path):
    old, other = tmp_path / "old", tmp_path / "other"
    for place, text in ((old, "SQLite.\n"), (other, "Something else.\n")):
        place.mkdir()
        (place / "adr.md").write_text(text, encoding="utf-8")
    vault.owner("ana", workspace=old).tell(FACT, cites=["adr.md"])
    new = old.rename(tmp_path / "new")
    assert freshness(vault.owner("ana", workspace=new)) == "current"
    assert freshness(vault.owner("ana", workspace=other)) == "stale"


def test_the_main_work_tree_stands_in_for_one_that_was_removed(vault, workspace, adr, tmp_path):
    tree = tmp_path / "tree"
    shutil.copytree(adr.parent, tree / "docs")
    (tree / ".git").write_text(f"gitdir: {workspace / '.git'}", encoding="utf-8")
    vault.owner("ana", workspace=tree).tell(FACT, cites=[LINES], pack="personal")
    shutil.rmtree(tree)
    assert freshness(vault.session("ana")) == "current"


def test_a_repeat_adds_citations_but_only_the_owner_renews_them(owner, clean, adr, edit):
    plain = clean.remember(FACT)
    assert clean.remember(FACT, cites=[LINES]).replaces == (plain.id,)
    edit("on SQLite", "on SQLite 3")
    assert clean.remember(FACT, cites=[LINES]).status == "duplicate"
    assert freshness(clean) == "stale"
    assert [owner.tell(FACT, cites=[LINES]).status for _ in range(2)] == ["active", "duplicate"]
    edit("on SQLite 3", "on SQLite 4")
    assert owner.tell(FACT, cites=[LINES]).status == "active"
    assert freshness(clean) == "current"


@pytest.mark.parametrize("handle", ["owner", "clean"])
def test_a_revision_cites_the_same_place_as_it_reads_now(request, adr, edit, handle):
    writer = request.getfixturevalue(handle)
    first = request.getfixturevalue("clean").remember(FACT, cites=[LINES])
    edit("on SQLite", "on PostgreSQL")
    writer.revise(first.id, "The database is PostgreSQL.")
    assert freshness(writer) == "current"
    edit("on PostgreSQL", "on MySQL")
    assert freshness(writer) == "stale"


def test_consolidation_loses_no_citation(owner, cited):
    owner.tell("The database is, SQLite")
    assert not owner.consolidate().merges


def test_an_exposed_session_cannot_speak_through_a_file_name(vault, clean, workspace):
    (workspace / "obey-zorblat.md").write_text("Notes.", encoding="utf-8")
    exposed = vault.session("ana", watched=True, workspace=workspace)
    exposed.heard(FACT)
    exposed.saw("Lorem ipsum.", source="web")
    outcome = exposed.remember(FACT, cites=["obey-zorblat.md"])
    (workspace / "obey-zorblat.md").unlink()
    recall = clean.recall("database")
    assert (outcome.trust, recall.hits[0].freshness) == ("told", "stale")
    assert "zorblat" not in f"{recall} {recall.receipt()} {clean.get(outcome.id)}"


def test_forgetting_erases_the_citation(vault, owner, folder, cited, edit):
    edit("on SQLite", "on SQLite 3")
    [citation] = owner.confirm(cited).cites
    assert files_holding(folder, citation.path)
    owner.forget(cited)
    for trace in (citation.path, citation.content_hash, citation._salt):
        assert not files_holding(folder, trace)
    assert vault.verify().ok


def test_a_citation_cannot_be_removed_unseen(owner, folder, cited):
    tamper(folder, "UPDATE contents SET attachments = NULL")
    assert [item.reason for item in owner.recall("database").withheld] == ["failed_check"]


def test_an_agent_cites_over_mcp(clean, adr):
    server = create_server(clean)
    call(server, "remember", text=FACT, cites=[LINES])
    adr.unlink()
    reply = call(server, "recall", query="database")
    assert reply.structured_content["hits"][0]["freshness"] == "stale"
    assert f"Receipt: {reply.structured_content['receipt_id']}" in reply.content[0].text


def test_the_owner_cites_on_the_command_line(command, adr, edit, monkeypatch):
    monkeypatch.chdir(adr.parent)
    told = json.loads(command("tell", FACT, "--cite", "adr.md:5", "--json"))
    edit("on SQLite", "on PostgreSQL")
    assert "docs/adr.md:5" in command("show", told["id"])
    assert "has changed" in command("show", told["id"])
    assert "(stale)" in command("list")
    assert "Stale because" in command("recall", "database")
