"""Backups that are encrypted to a passphrase or to the owner's devices."""

import gzip
import json
import shutil
import zipfile
from base64 import b64decode, b64encode

import pyrage
import pytest

from onrecord import InputError, Vault
from onrecord.backup import chunks, destinations
from onrecord.backup.backup_keys import Keyring
from onrecord.backup.backup_restore import check
from onrecord.backup.encryption import Lock
from onrecord.cli.app import run
from onrecord.ledger.device_key import as_openssh
from onrecord.vault.handles import context_of
from onrecord.vault.integrity import trusted_keys
from support import refused, texts

FACT = "The shed is behind the quince tree."
DEVICES = {"locks": [Lock.DEVICES]}


@pytest.fixture(autouse=True)
def fact(owner):
    return owner.tell(FACT)


@pytest.fixture
def desktop(vault, tmp_path):
    """The key of another device of Ana's."""
    with Vault.open(tmp_path / "desktop") as other:
        key = context_of(other).key
    trusted_keys.trust(context_of(vault), "ana", key.public_key, own_device=True)
    return key


@pytest.fixture
def command(capsys):
    def invoke(vault, *arguments):
        run(["--vault", str(vault), *map(str, arguments), "--json"])
        return json.loads(capsys.readouterr().out)

    return invoke


def opens(backup, *devices):
    return check(str(backup), signed_by=None, keyring=Keyring(devices=devices))


def envelope_of(shelf):
    return json.loads((shelf / chunks.MANIFEST_NAME).read_bytes())


def test_another_device_restores_it_and_age_alone_reads_it(back_up, desktop, restored):
    with zipfile.ZipFile(backup := back_up(**DEVICES)) as archive:
        parts = {name: archive.read(name) for name in archive.namelist()}
    envelope = json.loads(parts.pop(chunks.MANIFEST_NAME))
    assert envelope.keys() == {"format", "signed_by", "events", "keys", "manifest"}
    device = pyrage.ssh.Identity.from_buffer(desktop.as_openssh())
    key_file = pyrage.decrypt(b64decode(envelope["keys"]["devices"]), [device]).decode()
    identity = [pyrage.x25519.Identity.from_str(key_file.split()[-1])]
    manifest = json.loads(pyrage.decrypt(b64decode(envelope["manifest"]), identity))
    [(name, packed)] = parts.items()
    assert FACT.encode() in gzip.decompress(pyrage.decrypt(packed, identity))
    assert manifest["memories"][0]["chunks"][0]["sha256"] not in name

    with refused("not_for_this_device"):
        restored(backup)
    new, _ = restored(backup, keyring=Keyring(devices=[desktop]))
    assert texts(new.owner("ana").recall("shed")) == [FACT]


def test_one_principals_device_cannot_read_anothers_memory(vault, back_up, desktop):
    vault.owner("bo").tell("The gate is green.")
    with refused("not_for_this_device"):
        opens(back_up(**DEVICES), desktop)


def test_a_folder_stays_encrypted_and_drops_what_is_forgotten(
    vault, owner, fact, back_up, tmp_path
):
    vault.owner("bo").tell("The gate is green.")
    shelf, key = tmp_path / "shelf", context_of(vault).key
    back_up(shelf, chunked=True)
    back_up(shelf, **DEVICES)
    before = set(shelf.rglob("*.age"))
    assert (len(before), list(shelf.rglob("*.gz"))) == (2, [])
    assert [(file.kind, file.outcome) for file in owner.forget(fact.id).files] == [
        ("backup", "kept")
    ]
    back_up(shelf)
    after = set(shelf.rglob("*.age"))
    assert (len(after), len(after & before)) == (2, 1)
    assert opens(shelf, key).chunks == 2


def test_a_revoked_device_opens_nothing_that_is_written_later(vault, back_up, desktop, tmp_path):
    back_up(shelf := tmp_path / "shelf", chunked=True, **DEVICES)
    before = set(shelf.rglob("*.age"))
    trusted_keys.revoke(context_of(vault), "ana", desktop.id)
    back_up(shelf)
    assert before.isdisjoint(shelf.rglob("*.age"))
    with refused("not_for_this_device"):
        opens(shelf, desktop)


def test_a_key_that_somebody_put_in_the_folder_is_not_used(vault, back_up, tmp_path):
    back_up(shelf := tmp_path / "shelf", chunked=True, **DEVICES)
    planted, key = pyrage.x25519.Identity.generate(), context_of(vault).key
    to_device = [pyrage.ssh.Recipient.from_str(as_openssh(key.public_key.hex()))]
    keys = {"devices": b64encode(pyrage.encrypt(f"{planted}\n".encode(), to_device)).decode()}
    envelope = envelope_of(shelf) | {"keys": keys, "manifest": None}
    (shelf / chunks.MANIFEST_NAME).write_text(json.dumps(envelope), encoding="utf-8")
    back_up(shelf)
    with pytest.raises(pyrage.DecryptError):
        pyrage.decrypt(b64decode(envelope_of(shelf)["manifest"]), [planted])


def test_an_interrupted_first_run_resumes(vault, back_up, tmp_path, monkeypatch):
    shelf, key = tmp_path / "shelf", context_of(vault).key
    with monkeypatch.context() as patch:
        patch.setattr(destinations._Folder, "finish", lambda *_: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            back_up(shelf, chunked=True, **DEVICES)
    with refused("unfinished_backup"):
        opens(shelf, key)
    [written] = [(path, path.read_bytes()) for path in shelf.rglob("*.age")]
    back_up(shelf)
    assert [(path, path.read_bytes()) for path in shelf.rglob("*.age")] == [written]
    assert opens(shelf, key).principals == ("ana",)


@pytest.mark.parametrize("part", ["*.age", chunks.MANIFEST_NAME])
def test_any_changed_or_missing_byte_is_an_error_or_harmless(vault, back_up, tmp_path, part):
    back_up(shelf := tmp_path / "shelf", chunked=True, **DEVICES)
    [path], key = shelf.rglob(part), context_of(vault).key
    whole, sound = path.read_bytes(), opens(shelf, key)
    for place in range(0, len(whole) - 1, 29):
        for data in (whole[:place], whole[:place] + bytes([whole[place] ^ 1]) + whole[place + 1 :]):
            path.write_bytes(data)
            try:
                outcome = opens(shelf, key)
            except InputError as error:
                outcome = error.code
            harmless = [sound] if part == chunks.MANIFEST_NAME else []
            assert outcome in ("damaged_backup", "not_for_this_device", *harmless)


def test_dated_files_stay_encrypted_and_another_vaults_are_told_apart(vault, back_up, tmp_path):
    back_up(f"{(shelf := tmp_path / 'shelf')}/", **DEVICES)
    second = back_up(shelf)
    with refused("not_for_this_device"):
        opens(second)
    assert opens(shelf, context_of(vault).key).backup == second
    with Vault.open(tmp_path / "other") as other:
        other.owner("ana").tell("The gate is green.")
        back_up(shelf, of=other)
        with refused("several_vaults"):
            opens(shelf, context_of(other).key)


def test_the_commands_find_a_devices_key_and_warn_of_the_only_one(
    command, folder, tmp_path, capsys
):
    saved, new = tmp_path / "saved", tmp_path / "new"
    assert run(["--vault", str(folder), "backup", str(saved), "--encrypt", "devices"]) == 0
    assert "may be lost with the vault" in " ".join(capsys.readouterr().out.split())
    assert command(folder, "restore", saved, "--check")["principals"] == ["ana"]
    assert command(new, "restore", saved)["error"]["code"] == "not_for_this_device"
    assert command(new, "restore", saved, "--key", saved)["error"]["code"] == "invalid_key"
    assert command(new, "restore", saved, "--check", "--trust-from", folder)["chunks"] == 1
    assert not new.exists()
    key = shutil.copy(folder / "device-key.json", tmp_path / "kept.json")
    assert command(new, "restore", saved, "--key", key)["records"] == 1


@pytest.mark.parametrize("saved", [b"", b"\r\nsecond line", None])
def test_without_a_passphrase_nothing_is_written(command, folder, tmp_path, saved):
    options = ["--encrypt", "passphrase"]
    if saved is not None:
        (tmp_path / "words").write_bytes(saved)
        options = ["--passphrase-file", tmp_path / "words"]
    result = command(folder, "backup", tmp_path / "saved", *options)
    assert (result["error"]["code"], (tmp_path / "saved").exists()) == ("passphrase_needed", False)


@pytest.mark.slow
def test_a_passphrase_opens_it_however_its_file_was_saved(command, folder, tmp_path):
    shelf, new, words = tmp_path / "shelf", tmp_path / "new", tmp_path / "words"
    given = ("--passphrase-file", words)
    words.write_text("cr\u00e8me on the quince\n", encoding="utf-8")
    taken = command(folder, "backup", shelf, "--chunks", *given)
    assert (taken["passphrase"], taken["devices"]) == (True, [])
    assert command(folder, "backup", shelf)["error"]["code"] == "passphrase_needed"
    assert command(folder, "backup", shelf, *given)["chunks_reused"] == 1
    words.write_text("creme on the quince", encoding="utf-8")
    assert command(new, "restore", shelf, *given)["error"]["code"] == "wrong_passphrase"
    words.write_text("cre\u0300me on the quince\r\n", encoding="utf-16")
    assert command(new, "restore", shelf, *given)["records"] == 1
