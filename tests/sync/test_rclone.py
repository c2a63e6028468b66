"""The rclone transport, with the real program: on its local backend, and over WebDAV."""

import os
import re
import shutil
import subprocess
import sys
import time

import pytest

from onrecord.sync import exchanges, rclone, rclone_program, sync_run
from onrecord.vault.handles import context_of
from support import DEADLINE, files_holding, refused
from sync_support import snapshot

OURS, THEIRS = "aa11", "bb22"


@pytest.fixture
def binary(missing):
    return shutil.which("rclone") or missing("rclone")


@pytest.fixture
def config(tmp_path):
    def write(text="[shelf]\ntype = local\n"):
        path = tmp_path / "rclone.conf"
        path.write_text(text, encoding="utf-8")
        path.chmod(0o600)
        return str(path)

    return write


@pytest.fixture
def shelf(tmp_path):
    (tmp_path / "served").mkdir()
    return tmp_path / "served" / "exchange"


@pytest.fixture
def webdav(binary, shelf, tmp_path):
    """The address of a server, on loopback, that keeps no file times and no hashes."""
    log = tmp_path / "server.log"
    log.touch()
    command = [binary, "serve", "webdav", shelf.parent, "--addr=127.0.0.1:0", "--dir-cache-time=0"]
    with subprocess.Popen([*command, "--config=", f"--log-file={log}"]) as server:
        try:
            deadline = time.monotonic() + DEADLINE
            while not (found := re.search(r"http://127\.0\.0\.1:\d+", log.read_text("utf-8"))):
                assert server.poll() is None
                assert time.monotonic() < deadline
                time.sleep(0.02)
            yield found[0]
        finally:
            server.kill()


@pytest.fixture
def stand_in(tmp_path, config, shelf):
    """Call it with a Python script, for a transport that runs that in place of rclone."""

    def make(script):
        path = tmp_path / "program"
        path.write_text(f"#!{sys.executable}\n{script}\n", encoding="utf-8")
        path.chmod(0o700)
        return rclone.Rclone(rclone.configure(f"shelf:{shelf}", str(path), config()))

    return make


def put(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, encoding="utf-8")


def held(folder):
    files = (path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_text("utf-8") for path in files}


def test_files_travel_again_when_they_change_and_none_is_deleted(
    binary, config, webdav, shelf, tmp_path
):
    path = config(f"[shelf]\ntype = webdav\nurl = {webdav}\n")
    transport = rclone.Rclone(rclone.configure("shelf:exchange", binary, path))
    ours, theirs = tmp_path / "ours", tmp_path / "theirs"
    transport.download(str(theirs), THEIRS)
    sent = {f"{OURS}/1.batch": "one", f"{OURS}/2.batch": "two", f"{OURS}/head": "v1"}
    put(ours, sent | {f"{OURS}/unscreened": "no"})
    transport.upload(str(ours), list(sent))
    others = {f"{THEIRS}/9.batch": "old", "notes.txt": "x", f"{OURS}/deep/er": "x"}
    put(shelf, others)
    transport.download(str(theirs), THEIRS)
    assert held(theirs) == sent

    unchanged = os.stat(theirs / OURS / "2.batch").st_ctime_ns
    rewritten = {f"{OURS}/1.batch": "purged", f"{OURS}/head": "v2"}
    put(ours, rewritten)
    (ours / OURS / "2.batch").unlink()
    put(theirs, {f"{THEIRS}/3.batch": "pending", "cc33/gone.batch": "x"})
    transport.upload(str(ours), list(rewritten))
    transport.download(str(theirs), THEIRS)
    assert held(theirs) == sent | rewritten | {f"{THEIRS}/3.batch": "pending"}
    assert held(shelf) == sent | rewritten | others
    assert os.stat(theirs / OURS / "2.batch").st_ctime_ns == unchanged


def test_two_vaults_sync(binary, config, shelf, laptop, desktop):
    for device in (laptop, desktop):
        exchanges.remove(device.owner, str(device.shared))
        exchanges.add(device.owner, f"shelf:{shelf}", rclone=(binary, config()))
    doomed = laptop.tell("I applied to Quokkaworks.")
    desktop.tell("The gate is green.")
    assert (laptop.sync().ok, desktop.sync().ok, len(desktop.texts())) == (True, True, 2)
    assert files_holding(shelf, "Quokkaworks") == []
    uploaded = set(shelf.rglob("*"))
    [batch] = (shelf / laptop.subfolder.name).glob("*.batch")
    assert b"Quokkaworks" in laptop.read(batch)[1]
    laptop.owner.forget(doomed)
    assert laptop.sync().ok
    assert b"Quokkaworks" not in laptop.read(batch)[1]
    desktop.sync()
    assert desktop.texts() == ["The gate is green."]
    assert laptop.records() == desktop.records()
    assert uploaded <= set(shelf.rglob("*"))


@pytest.mark.slow
def test_a_vault_that_was_put_back_recovers_from_the_remote(laptop, desktop, binary, config, shelf):
    for device in (laptop, desktop):
        exchanges.remove(device.owner, str(device.shared))
        exchanges.add(device.owner, f"shelf:{shelf}", rclone=(binary, config()))
    laptop.sync()
    put_back = snapshot(laptop)
    laptop.owner.forget(laptop.tell("I applied to Quokkaworks."))
    laptop.tell("Sent before the rollback.")
    laptop.sync()
    put_back()
    laptop.tell("Saved after it.")
    assert (laptop.sync().ok, sync_run.recover(laptop.owner).ok) == (False, True)
    assert (desktop.sync().ok, len(desktop.texts())) == (True, 2)
    with context_of(desktop.vault).store.reading("ana") as reader:
        assert len(reader.tombstones()) == 1


def test_a_huge_file_holds_up_no_other(binary, config, shelf, tmp_path, monkeypatch):
    monkeypatch.setattr(rclone, "BYTES_PER_RUN", 100)
    put(shelf, {f"{THEIRS}/1.batch": "x" * 101, f"{THEIRS}/2.batch": "small"})
    settings = rclone.configure(f"shelf:{shelf}", binary, config())
    rclone.Rclone(settings).download(str(tmp_path / "mirror"), OURS)
    assert held(tmp_path / "mirror") == {f"{THEIRS}/2.batch": "small"}


def test_a_failure_says_what_rclone_said(binary, config, shelf, tmp_path):
    shelf.write_text("a file is in the way", encoding="utf-8")
    put(tmp_path / "mirror", {f"{OURS}/head": "v1"})
    transport = rclone.Rclone(rclone.configure(f"shelf:{shelf}/sub", binary, config()))
    with refused("unavailable") as caught:
        transport.upload(str(tmp_path / "mirror"), [f"{OURS}/head"])
    assert "not a directory" in str(caught.value)
    with refused("io_error"):
        transport.upload(str(tmp_path / "mirror"), [f"{OURS}/lost"])


def test_a_changed_binary_is_not_run(stand_in, tmp_path):
    transport = stand_in("print('[]')")
    transport.download(str(tmp_path / "mirror"), OURS)
    stand_in(f"open({str(tmp_path / 'ran')!r}, 'w')")
    with refused("rclone_changed"):
        transport.download(str(tmp_path / "mirror"), OURS)
    assert not (tmp_path / "ran").exists()


def test_the_program_inherits_no_environment(stand_in, tmp_path, monkeypatch, home):
    for name in ("AWS_ACCESS_KEY_ID", "RCLONE_CONFIG_PASS", "SSH_AUTH_SOCK"):
        monkeypatch.setenv(name, "inherited")
    seen = tmp_path / "seen"
    stand_in(f"import os; open({str(seen)!r}, 'w').write(repr(os.environ))").download(
        str(tmp_path / "mirror"), OURS
    )
    assert "HOME" in (environment := seen.read_text("utf-8"))
    assert "inherited" not in environment
    assert str(home) not in environment


@pytest.mark.parametrize(
    ("script", "code"),
    [
        ("import time; time.sleep(60)", "unavailable"),
        ("while True: print('x' * 9999)", "too_many_files"),
        ("print('[1]')", "invalid_rclone"),
    ],
)
def test_a_run_is_bounded(stand_in, tmp_path, monkeypatch, script, code):
    monkeypatch.setattr(rclone_program, "DEADLINE_SECONDS", 0.1 if "sleep" in script else DEADLINE)
    monkeypatch.setattr(rclone_program, "OUTPUT_BYTES", 1_000)
    with refused(code):
        stand_in(script).download(str(tmp_path / "mirror"), OURS)


def test_listed_names_cannot_leave_the_mirror(stand_in, tmp_path):
    names = ["../x", "aa/../../x", "/etc/x", "aa/..", "aa/b\\..\\x", "aa/b\nc", "aa/b:c"]
    listing = [{"Path": name, "Size": 1, "ModTime": "2026-01-01T00:00:00Z"} for name in names]
    script = f"import json, sys; assert sys.argv[1] == 'lsjson'; print(json.dumps({listing!r}))"
    stand_in(script).download(str(tmp_path / "mirror"), OURS)
    assert not (tmp_path / "mirror").exists()


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("other:x", "[shelf]\ntype = local"),
        ("shelf:relative", "[shelf]\ntype = local"),
        (":local:/x", "[shelf]\ntype = local"),
        ("shelf,env_auth=true:x", "[shelf]\ntype = s3\nsecret_access_key = k"),
        ("shelf:x", "[shelf]\ntype = s3\nsecret_access_key = k\nenv_auth = true"),
        ("shelf:x", "[shelf]\ntype = s3\nsecret_access_key = k\n  env_auth = true"),
        ("shelf:x", '[shelf]\ntype = s3\nsecret_access_key = k\n"env_auth" = true'),
        ("shelf:x", "[shelf]\ntype = google cloud storage"),
        ("shelf:x", "[shelf]\ntype = sftp"),
        ("shelf:x", "[shelf]\ntype = webdav\nbearer_token_command = helper"),
        ("shelf:x", "[shelf]\ntype = union"),
        ("shelf:x", "[shelf]\ntype = crypt\nremote = inner:\n[inner]\ntype = azureblob"),
        ("shelf:x", "[shelf]\ntype = alias\nremote = :s3,env_auth:"),
        ("shelf:x", "[shelf]\ntype = alias\nremote = shelf:"),
        ("shelf:x", "RCLONE_ENCRYPT_V0:\nabc"),
        ("shelf:x", "type = local"),
    ],
)
def test_a_remote_that_could_find_its_own_credentials_is_refused_unrun(config, name, text):
    with refused("invalid_rclone_config"):
        rclone.configure(name, sys.executable, config(text))


def test_settings_hold_no_secret(config):
    text = "[shelf]\r\ntype = s3\r\nenv_auth = false\r\nsecret_access_key = hush%\r\n"
    settings = rclone.configure("shelf:bucket", sys.executable, config(text))
    assert "hush" not in repr(settings)


def test_the_binary_is_chosen_and_the_config_is_private(config, stand_in, shelf, tmp_path):
    with refused("invalid_rclone"):
        rclone.configure(f"shelf:{shelf}", "rclone", config())
    with refused("unsafe_folder"):
        rclone.configure(f"shelf:{tmp_path}", sys.executable, config())
    transport = stand_in("print('[]')")
    with refused("unsafe_folder"):
        transport.download(str(shelf / "vault" / "mirror"), OURS)
    os.chmod(config(), 0o644)
    with refused("invalid_rclone_config"):
        transport.download(str(tmp_path / "mirror"), OURS)
