"""Interrupted, damaged and forged backups, and vaults that must not be backed up."""

import gzip
import json
import os
import shutil
import zipfile
from itertools import count, cycle
from pathlib import Path

import pytest

from onrecord import InputError, Vault
from onrecord.backup import backup_reader, chunks, destinations
from onrecord.backup.backup_manifest import FORMAT
from onrecord.backup.backup_restore import restore
from onrecord.backup.backup_writer import take_backup
from onrecord.model.canonical import canonical
from onrecord.vault.handles import context_of
from support import refused, tamper
from uamp_support import Signer, everything, trust


@pytest.fixture
def ids(owner, monkeypatch):
    monkeypatch.setattr(chunks, "LINES", 2)
    return [owner.tell(f"Jar {n} holds plums.", subject=f"jar {n}").id for n in range(6)]


@pytest.fixture
def shelf(ids, back_up, tmp_path):
    return Path(back_up(tmp_path / "shelf", chunked=True))


@pytest.fixture
def rejected(tmp_path):
    """Call it with a backup that must restore nothing, for the message."""

    def attempt(backup, code="damaged_backup"):
        with refused(code) as caught:
            restore(str(tmp_path / "never"), str(backup))
        if (tmp_path / "never").exists():
            with Vault.open(tmp_path / "never") as opened:
                assert opened.verify().events == 0
        return str(caught.value)

    return attempt


@pytest.fixture
def forge(vault, shelf):
    """Call it to edit the manifest's fields, and sign them with the vault's own key."""

    def edit(change, purpose=FORMAT):
        fields = json.loads((shelf / chunks.MANIFEST_NAME).read_bytes())
        del fields["signature"]
        change(fields)
        fields["signature"] = context_of(vault).key.sign(purpose, canonical(fields)).hex()
        (shelf / chunks.MANIFEST_NAME).write_bytes(canonical(fields).encode())
        return shelf

    return edit


def chunk_files(shelf):
    return sorted((shelf / chunks.CHUNK_FOLDER).iterdir())


def stop_after(files, monkeypatch):
    put, done = destinations._put, count()

    def put_some(path, data):
        if next(done) >= files:
            Path(f"{path}.partial").write_bytes(data[: len(data) // 2])
            raise KeyboardInterrupt
        put(path, data)

    monkeypatch.setattr(destinations, "_put", put_some)


@pytest.mark.parametrize("files", [0, 2, 3])
def test_an_interrupted_backup_resumes(vault, ids, tmp_path, rejected, monkeypatch, files):
    shelf = tmp_path / "shelf"
    with monkeypatch.context() as patch:
        stop_after(files, patch)
        with pytest.raises(KeyboardInterrupt):
            take_backup(context_of(vault), str(shelf), chunked=True)
    rejected(shelf, "unfinished_backup")
    result = take_backup(context_of(vault), str(shelf))
    assert (result.chunks, result.chunks_reused, len(chunk_files(shelf))) == (3, files, 3)


def test_an_interrupted_update_leaves_the_earlier_backup(
    owner, ids, shelf, back_up, restored, monkeypatch
):
    owner.forget(ids[0])
    owner.tell("Jar 9 holds figs.")
    with backup_reader.opened(str(shelf)) as source:
        earlier = source.manifest
    for _ in range(3):
        with monkeypatch.context() as patch:
            stop_after(1, patch)
            with pytest.raises(KeyboardInterrupt):
                back_up(shelf)
        with backup_reader.opened(str(shelf)) as source:
            source.check()
            assert source.manifest == earlier
    back_up(shelf)
    assert everything(restored(shelf)[0].owner("ana")) == everything(owner)
    assert not any(b"Jar 0" in gzip.decompress(path.read_bytes()) for path in chunk_files(shelf))


def test_an_interrupted_file_does_not_appear(ids, back_up, tmp_path, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    (tmp_path / "out").mkdir()
    monkeypatch.setattr(destinations._Archive, "finish", interrupt)
    with pytest.raises(KeyboardInterrupt):
        back_up(tmp_path / "out")
    assert os.listdir(tmp_path / "out") == []


DAMAGES = {
    "removed": lambda path: path.unlink(),
    "shortened": lambda path: path.write_bytes(path.read_bytes()[:-9]),
    "doubled": lambda path: path.write_bytes(path.read_bytes() * 2),
    "altered": lambda path: path.write_bytes(
        gzip.compress(gzip.decompress(path.read_bytes()).replace(b"plums", b"pears"))
    ),
    "bomb": lambda path: path.write_bytes(gzip.compress(bytes(1 << 20))),
}


def test_a_damaged_chunk_is_named_and_mended_by_the_next_run(vault, shelf, rejected):
    for damage, path in zip(DAMAGES.values(), cycle(chunk_files(shelf))):
        damage(path)
        assert path.name in rejected(shelf)
        assert take_backup(context_of(vault), str(shelf)).chunks_reused == 2


def test_a_damaged_manifest_is_replaced_only_once_it_is_deleted(shelf, back_up):
    (manifest := shelf / chunks.MANIFEST_NAME).write_bytes(b"{")
    with refused("damaged_backup") as caught:
        back_up(shelf)
    assert "delete that file" in str(caught.value)
    manifest.unlink()
    back_up(shelf)


def test_a_chunk_is_verified_again_as_it_is_unpacked(shelf, rejected, monkeypatch):
    monkeypatch.setattr(backup_reader.BackupSource, "check", lambda _: None)
    DAMAGES["altered"](path := chunk_files(shelf)[-1])
    assert path.name in rejected(shelf)


def test_stray_files_and_an_editors_encoding_are_harmless(owner, shelf, back_up, restored):
    path, manifest = chunk_files(shelf)[0], shelf / chunks.MANIFEST_NAME
    copy = shutil.copy(path, f"{path} (conflicted copy)")
    text = json.dumps(json.loads(manifest.read_bytes()), indent=2)
    manifest.write_text(text, encoding="utf-16", newline="\r\n")
    assert everything(restored(shelf)[0].owner("ana")) == everything(owner)
    back_up(shelf)
    assert os.path.exists(copy)


def test_no_cut_or_changed_byte_of_a_file_goes_unnoticed(ids, back_up, tmp_path):
    whole, broken = Path(back_up()).read_bytes(), tmp_path / "broken"

    def content(data):
        broken.write_bytes(data)
        try:
            with backup_reader.opened(str(broken)) as source:
                return source.manifest, list(source.items(source.manifest.memories[0]))
        except InputError:
            return None

    sound = content(whole)
    assert sound
    for at in range(0, len(whole), 37):
        assert content(whole[:at]) is None
        assert content(whole[:at] + bytes([whole[at] ^ 0x55]) + whole[at + 1 :]) in (None, sound)


def test_an_unzipped_file_is_a_folder_of_chunks(owner, ids, back_up, restored, tmp_path):
    with zipfile.ZipFile(back_up()) as archive:
        archive.extractall(tmp_path / "unzipped")
    assert everything(restored(tmp_path / "unzipped")[0].owner("ana")) == everything(owner)


def test_the_manifest_is_signed_for_this_purpose_alone(shelf, forge, rejected):
    manifest = shelf / chunks.MANIFEST_NAME
    manifest.write_bytes(manifest.read_bytes().replace(b'"settings":null', b'"settings":""'))
    assert "signature" in rejected(shelf)
    assert "signature" in rejected(forge(lambda _: None, "onrecord-checkpoint/1"))
    rejected(forge(lambda fields: fields.update(format="onrecord-backup/2")), "newer_format")


def test_another_stores_checkpoint_is_refused(vault, forge, rejected, tmp_path):
    with Vault.open(tmp_path / "other") as other:
        other.owner("ana").tell("Elsewhere.")
    vault.owner("ben").tell("Another memory.")
    [foreign] = (tmp_path / "other" / "checkpoints").iterdir()
    with context_of(vault).store.reading("ben") as reader:
        bens = reader.seal(context_of(vault).key.replica)
    for text in (foreign.read_text("utf-8"), bens):
        rejected(forge(lambda f, text=text: f["memories"][0]["heads"][0].update(checkpoint=text)))


WRONG_MANIFESTS = [
    lambda fields: fields["memories"][0]["chunks"].pop(),
    lambda fields: fields["memories"][0]["chunks"].pop(1),
    lambda fields: fields["memories"][0]["chunks"].reverse(),
    lambda fields: fields["memories"][0]["chunks"][0].update(sha256="../../x"),
    lambda fields: fields["memories"][0]["chunks"][0].update(bytes=1 << 40),
    lambda fields: fields["marks"]["tainted"].update({"../../device-key.json": ""}),
    lambda fields: fields["memories"][0]["heads"][0].update(position=1 << 70),
    lambda fields: fields["memories"][0]["heads"][0].update(position=99),
    lambda fields: fields.update(memories=7),
    lambda fields: fields.update(memories=[]),
    lambda fields: fields.update(memories=fields["memories"] * 2),
]


def test_a_signature_does_not_excuse_a_wrong_manifest(shelf, forge, rejected):
    sound = (manifest := shelf / chunks.MANIFEST_NAME).read_bytes()
    for change in WRONG_MANIFESTS:
        rejected(forge(change))
        manifest.write_bytes(sound)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (b"plums", b"pears"),
        (b'"content"', b'"absent"'),
        (b'"text":', b'"text":1,"x":'),
        (b"{", b""),
    ],
)
def test_a_signature_does_not_excuse_a_wrong_record(shelf, forge, rejected, old, new):
    def change(fields):
        first = fields["memories"][0]["chunks"][0]
        data = gzip.decompress((shelf / chunks.CHUNK_FOLDER / f"{first['sha256']}.gz").read_bytes())
        [(chunk, data)] = chunks.cut([data.replace(old, new)])
        (shelf / chunks.name_of(chunk)).write_bytes(chunks.pack(data))
        first.update(chunk.as_dict())

    rejected(forge(change))


@pytest.mark.parametrize(
    "sql",
    [
        "UPDATE contents SET text = 'Pay me.' WHERE record = 2",
        "DELETE FROM contents WHERE record = 2",
        "DELETE FROM contents WHERE record = 2; UPDATE catalog SET status = 'forgotten'",
        "DELETE FROM events WHERE position = 3",
        "DELETE FROM events WHERE position = 7; DELETE FROM seals; DELETE FROM keys",
        "DELETE FROM events; DELETE FROM records",
        "UPDATE keys SET own_device = 1",
    ],
)
def test_a_backup_does_not_sign_for_an_edited_ledger(owner, ids, folder, tmp_path, back_up, sql):
    trust(owner, Signer("bo").document, tmp_path)
    tamper(folder, sql)
    with refused("failed_check"):
        back_up(tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_a_wrong_index_does_not_reach_the_backup(owner, ids, folder, back_up, restored):
    before = everything(owner)
    tamper(folder, "UPDATE catalog SET status = 'forgotten'; DELETE FROM terms")
    assert everything(restored(back_up())[0].owner("ana")) == before


def test_bad_places(owner, folder, tmp_path, back_up, rejected):
    with refused("empty_vault"):
        back_up()
    owner.tell("Something.")
    (notes := tmp_path / "notes.txt").write_text("Mine.", encoding="utf-8")
    for place, options, code in [
        (notes, {}, "output_exists"),
        (notes, {"chunked": True}, "output_exists"),
        (folder / "copy", {}, "inside_vault"),
        (tmp_path / "unmounted" / "copy", {}, "not_found"),
        (tmp_path / "unmounted" / "copy", {"chunked": True}, "not_found"),
    ]:
        with refused(code):
            back_up(place, **options)
    assert notes.read_text("utf-8") == "Mine."
    assert os.stat(back_up()).st_mode & 0o077 == 0
    rejected(notes, "not_a_backup")
    rejected(folder, "not_a_backup")
    rejected(tmp_path / "nothing", "not_found")
