"""A vault that is moved, deleted, replaced or put back while a program has it open."""

import json
import shutil
import subprocess
import sys

import pytest

from console_support import Pages
from host_support import HostSession
from mcp_support import converse, server_process
from onrecord import Vault
from onrecord.backup.backup_restore import restore
from onrecord.backup.backup_writer import take_backup
from onrecord.store import written_codes
from onrecord.store.written_codes import WrittenCodes
from onrecord.uamp.protocol_server import Server
from onrecord.vault import import_batches
from onrecord.vault.handles import context_of
from support import onrecord, onrecord_json, output_of, python, refused, texts
from team_support import TeamServer
from uamp_support import encoded

KILN, WHEEL, GLAZE = "The kiln is in the shed.", "The wheel is in the barn.", "The glaze is blue."

_COPY = "import shutil, sys; shutil.copytree(*sys.argv[1:], dirs_exist_ok=True)"
_LOOK = """
import json, sys, onrecord
with onrecord.Vault.open(sys.argv[1]) as vault:
    assert vault.verify().problems == ()
    texts = (record.text for record in vault.owner("ana").records().records)
    print(json.dumps(sorted(text for text in texts if "door" not in text)))
"""


def copy(source, target):
    """By another process: opening the files here would drop SQLite's locks."""
    subprocess.run([sys.executable, "-c", _COPY, source, target], check=True)


def found(handle):
    return sorted(texts(handle.recall("kiln wheel glaze")))


def found_by_another_process(folder):
    return json.loads(output_of(python(_LOOK, folder)))


@pytest.fixture
def restore_in_place(vault, owner, folder, tmp_path):
    """The vault has KILN and WHEEL. Call this to put a backup with only KILN in its place."""
    owner.tell(KILN)
    take_backup(context_of(vault), str(tmp_path / "backup"))
    owner.tell(WHEEL)

    def replace():
        folder.rename(tmp_path / "away")
        restore(str(folder), str(tmp_path / "backup"))

    return replace


def test_an_open_vault_follows_a_restore(owner, unwatched, folder, tmp_path, restore_in_place):
    assert found(unwatched) == [KILN, WHEEL]
    restore_in_place()
    assert unwatched.remember(GLAZE).status == "active"
    assert found(unwatched) == found(owner) == found_by_another_process(folder) == [GLAZE, KILN]
    assert found_by_another_process(tmp_path / "away") == [KILN, WHEEL]


@pytest.mark.parametrize("away", [shutil.rmtree, lambda path: path.rename(f"{path}-away")])
def test_a_vault_that_is_gone_is_refused_and_not_made_again(vault, owner, clean, folder, away):
    owner.tell(KILN)
    recall = owner.recall("kiln")
    away(folder)
    for use in (owner.tell, owner.recall, clean.remember, clean.recall, clean.heard, vault.session):
        with refused("no_vault"):
            use("kiln")
    with refused("no_vault"):
        recall.receipt()
    WrittenCodes(str(folder), "ana").add([1])
    vault.close()
    assert not folder.exists()


def test_a_vault_that_comes_back_is_used_again(owner, folder, tmp_path):
    owner.tell(KILN)
    folder.rename(tmp_path / "away")
    folder.mkdir()
    with refused("no_vault"):
        owner.tell(GLAZE)
    folder.rmdir()
    (tmp_path / "away").rename(folder)
    owner.tell(WHEEL)
    assert found_by_another_process(folder) == [KILN, WHEEL]


def _as_a_new_folder(snapshot, folder):
    shutil.rmtree(folder)
    snapshot.rename(folder)


def _file_by_file(snapshot, folder):
    """As `rsync --delete` does, which leaves a file that has not changed."""
    for log in (*folder.glob("*-wal"), *folder.glob("*-shm")):
        log.unlink()
    shutil.copytree(snapshot, folder, dirs_exist_ok=True, ignore=shutil.ignore_patterns("*.db"))


@pytest.mark.parametrize("put_back", [_as_a_new_folder, copy, _file_by_file])
def test_a_snapshot_is_followed_even_once_it_has_grown(folder, tmp_path, put_back):
    with Vault.open(folder) as earlier:
        earlier.owner("ana").tell(KILN)
    with Vault.open(folder) as vault, Vault.open(folder) as second:
        owner = vault.owner("ana")
        copy(folder, tmp_path / "snapshot")
        owner.tell(WHEEL)
        assert found(owner) == found(second.owner("ana")) == [KILN, WHEEL]
        put_back(tmp_path / "snapshot", folder)
        second.owner("ana").tell(GLAZE)
        second.owner("ana").tell("The door is red.")
        assert found(owner) == found_by_another_process(folder) == [GLAZE, KILN]


def test_a_snapshot_makes_no_session_clean_again(vault, folder, tmp_path):
    session = HostSession("claude-code", folder, tmp_path)
    session.start()
    running = vault.session("ana", watched=True)
    copy(folder, tmp_path / "snapshot")
    assert session.trust() == "observed"
    session.use("WebFetch", "Lorem ipsum.", url="https://vendor.example/")
    _as_a_new_folder(tmp_path / "snapshot", folder)
    assert running.remember(GLAZE).trust == session.trust() == "reported"
    assert vault.session("ana", watched=True).remember(KILN).trust == "observed"


def test_work_under_way_fails_rather_than_end_in_another_vault(vault, folder, restore_in_place):
    context = context_of(vault)
    with refused("vault_changed"), import_batches.opened(context, "ana"):
        with refused("vault_changed"), context.transaction("ana"):
            restore_in_place()
        vault.owner("ana").tell(GLAZE)
    assert found_by_another_process(folder) == [KILN]


@pytest.mark.parametrize("step", ["advance", "_changing"])
def test_no_checkpoint_of_the_old_vault_lands_in_the_new(
    vault, owner, folder, restore_in_place, monkeypatch, step
):
    checkpoints = context_of(vault).checkpoints
    real = getattr(checkpoints, step)
    monkeypatch.setattr(checkpoints, step, lambda *given: restore_in_place() or real(*given))
    owner.tell(GLAZE)
    assert found_by_another_process(folder) == [KILN]


def test_the_log_of_reads_can_be_moved_away_as_advised(owner, folder):
    owner.tell(KILN)
    for path in folder.glob("activity.db*"):
        path.unlink()
    assert found(owner) == [KILN]
    assert [entry.action for entry in owner.audit()] == ["recall", "write"]


def test_the_console_follows(vault, restore_in_place):
    pages = Pages(vault).sign_in("ana")
    assert WHEEL in pages.get("/memory")
    restore_in_place()
    assert WHEEL not in pages.sign_in("ana").get("/memory")


def test_the_uamp_server_follows(vault, folder, restore_in_place):
    server = Server(lambda: vault.session("ana"), lambda _: None)
    assert b"barn" in server.answer(encoded({"op": "recall", "query": "wheel"}) + b"\n")
    restore_in_place()
    assert b"barn" not in server.answer(encoded({"op": "recall", "query": "wheel"}) + b"\n")
    server.answer(encoded({"op": "remember", "kind": "fact", "text": GLAZE}) + b"\n")
    server.close()
    assert found_by_another_process(folder) == [GLAZE, KILN]


@pytest.mark.slow
def test_an_mcp_server_follows(folder, tmp_path):
    def run(*arguments):
        return onrecord_json("--vault", folder, *arguments)

    async def conversation(client):
        async def said(tool, **arguments):
            return (await client.call_tool(tool, arguments)).content[0].text

        assert KILN in await said("recall", query="kiln")
        folder.rename(tmp_path / "away")
        assert "moved or deleted" in await said("remember", text=WHEEL)
        run("restore", tmp_path / "backup")
        assert "Stored" in await said("remember", text=GLAZE)
        run("forget", kiln["id"], "--yes")
        assert KILN not in await said("recall", query="kiln")

    kiln = run("tell", KILN)
    run("backup", tmp_path / "backup")
    converse(server_process(folder, "mcp"), conversation)
    assert [hit["text"] for hit in run("recall", "kiln wheel glaze")["hits"]] == [GLAZE]
    assert onrecord("--vault", folder, "verify").returncode == 0


@pytest.mark.slow
def test_a_team_server_follows_and_honours_only_the_new_tokens(folder, restore_in_place):
    server = TeamServer(folder).start()
    try:
        old = server.token()
        server.call(old, "recall", query="kiln")
        restore_in_place()
        assert server.http("POST", "/mcp", old).status_code == 401
        server.call(server.token(), "remember", text=GLAZE)
    finally:
        server.stop()
    assert found_by_another_process(folder) == [GLAZE, KILN]


def test_written_codes_stay_within_their_cap_and_keep_the_latest(tmp_path, monkeypatch):
    monkeypatch.setattr(written_codes, "MOST_CODES", 10)
    codes = WrittenCodes(str(tmp_path), "ana")
    codes.add([0])
    codes.add(range(1, 10))
    codes.add([0, *range(10, 18)])
    kept = codes.among(range(100))
    assert (len(kept), kept >= {0, *range(10, 18)}) == (10, True)
    codes.add(range(50, 100))
    assert len(codes.among(range(100))) == 10
