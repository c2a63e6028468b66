"""Targets for files with checksums and signatures. Some seal the input anew, to get past those."""

import base64
import gzip
import hashlib
import io
import json
import shutil
import zipfile
from contextlib import suppress

from fuzzing.rig import Target
from onrecord import InputError, Vault
from onrecord.backup import backup_reader, chunks
from onrecord.backup.backup_manifest import FORMAT
from onrecord.backup.backup_restore import restore
from onrecord.backup.backup_writer import take_backup
from onrecord.ledger.device_key import KEY_FILE, load_device_key
from onrecord.model.canonical import MALFORMED, canonical
from onrecord.sync import exchanges, signed_manifests, sync_health, sync_run, wire_format
from onrecord.sync.problems import UnusableError
from onrecord.sync.rclone_config import check_remote
from onrecord.updates.repository import read_repository
from onrecord.updates.wheels import check_wheel
from onrecord.vault.handles import context_of
from uamp_support import accept, bundle, digest, record

UPDATES = b'repository = "https://files.example/onrecord/"\nredirects = ["https://cdn.example"]\n'
RCLONE = b"""\
# caf\xc3\xa9
[safe]
type = alias
remote = shelf:/srv/shared
[shelf]
type = local
"""


def signed(rig, form, line, fields):
    """The manifest on this line with those fields, under the vault's signature."""
    try:
        whole = json.loads(line) | fields
        whole.pop("signature", None)
        signature = context_of(rig.vault).key.sign(form, canonical(whole)).hex()
        return canonical(whole | {"signature": signature}).encode()
    except MALFORMED:
        return line


def fill(rig):
    old = rig.owner.tell("The port is 80.", subject="port")
    rig.owner.revise(old.id, "The port is 81.")
    accept(rig.owner, bundle(rig.unused("bundle"), record("The host is a.", entities=["a"])))


def backup_files(rig):
    fill(rig)
    take_backup(context_of(rig.vault), str(path := rig.unused("whole.backup")))
    return [path.read_bytes()]


def read_backup_file(rig, data):
    with backup_reader.opened(str(rig.save("in.backup", data))) as source:
        for memory in source.manifest.memories:
            list(source.items(memory))


def backup_contents(rig):
    """The manifest's line, and then those of the only chunk."""
    with zipfile.ZipFile(io.BytesIO(backup_files(rig)[0])) as archive:
        [name] = (name for name in archive.namelist() if name != chunks.MANIFEST_NAME)
        return [archive.read(chunks.MANIFEST_NAME) + gzip.decompress(archive.read(name))]


def restore_contents(rig, data):
    """It restores a vault that verifies, or nothing."""
    line, _, body = data.partition(b"\n")
    fields = {"vault": None}
    with suppress(*MALFORMED, IndexError):
        listed = {"chunks": [{"sha256": digest(body), "bytes": len(body)}]}
        fields["memories"] = [json.loads(line)["memories"][0] | listed]
    for folder in ("shelf", "restored"):
        shutil.rmtree(rig.folder / folder, ignore_errors=True)
    rig.save(f"shelf/{chunks.CHUNK_FOLDER}/{digest(body)}.gz", chunks.pack(body))
    shelf = rig.save(f"shelf/{chunks.MANIFEST_NAME}", signed(rig, FORMAT, line, fields)).parent
    target = rig.folder / "restored"
    try:
        restore(str(target), str(shelf))
    except InputError:
        assert not target.exists() or _verified(target).events == 0
        raise
    assert _verified(target).problems == ()


def _verified(folder):
    with Vault.open(folder) as vault:
        return vault.verify()


def sync_files(rig):
    """A batch and a head, in the clear."""
    fill(rig)
    exchanges.add(rig.owner, str(rig.folder / "shared"), encrypted=False)
    sync_run.run(rig.owner)
    return [path.read_bytes() for path in sorted(rig.folder.glob("shared/*/*"))]


def read_sync_file(rig, data):
    line, _, body = data.partition(b"\n")
    form = signed_manifests.BATCH_FORMAT if body else signed_manifests.HEAD_FORMAT
    wrapper = wire_format.SyncFileSealer(context_of(rig.vault).key, None)
    resealed = signed(rig, form, line, {"digest": digest(body)}) + b"\n" + body
    try:
        with suppress(UnusableError):
            wrapper.unwrap(data)
        manifest, body = wrapper.unwrap(resealed)
        manifest.checkpoints()
        pairs = (
            wire_format.decode(manifest, body)
            if isinstance(manifest, signed_manifests.Batch)
            else []
        )
    except UnusableError as error:
        raise InputError(error.code, "A run reports it, and goes on.") from None
    if pairs:
        again = b"".join(wire_format.encode(entry) for _, entry in pairs)
        assert wire_format.decode(manifest, again) == pairs


def wheels(_):
    info, buffer = "onrecord-1.0.dist-info", io.BytesIO()
    files = {"onrecord/a.py": b"", f"{info}/METADATA": b"Name: onrecord\nVersion: 1.0\n"}
    sums = (base64.urlsafe_b64encode(hashlib.sha256(d).digest()).decode() for d in files.values())
    rows = [f"{name},sha256={each.rstrip('=')},\n" for name, each in zip(files, sums, strict=True)]
    files[f"{info}/RECORD"] = "".join([*rows, f"{info}/RECORD,,\n"])
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, data in files.items():
            archive.writestr(zipfile.ZipInfo(name), data)
    return [buffer.getvalue()]


def read_updates(rig, data):
    repository = read_repository(str(rig.save("updates.toml", data).parent))
    assert repository.allows(f"{repository.url}/1.0/SHA256SUMS")


def read_rclone_config(rig, data):
    (path := rig.save("rclone.conf", data)).chmod(0o600)
    return check_remote("safe:onrecord", str(path))


def own_file(pattern, read):
    """One that the vault keeps beside its databases, and that a disk or an editor has damaged."""

    def seeds(rig):
        sync_files(rig)
        return [path.read_bytes() for path in rig.folder.glob(f"vault/{pattern}")]

    def damage(rig, data):
        [path] = rig.folder.glob(f"vault/{pattern}")
        read(rig, rig.save(path, data))

    return Target(damage, seeds)


TARGETS = {
    "rclone-config": Target(read_rclone_config, lambda _: [RCLONE]),
    "device-key": own_file(KEY_FILE, lambda _, path: load_device_key(str(path.parent))),
    "checkpoint": own_file("checkpoints/*.json", lambda rig, _: rig.vault.verify()),
    "sync-journal": own_file("sync/*/*.json", lambda rig, _: sync_health.status(rig.owner)),
    "backup-file": Target(read_backup_file, backup_files),
    "backup-contents": Target(restore_contents, backup_contents),
    "sync-file": Target(read_sync_file, sync_files),
    "wheel": Target(lambda _, data: check_wheel(data, "1.0"), wheels),
    "update-settings": Target(read_updates, lambda _: [UPDATES]),
}
