"""What a release stored opens, whole, in this one. Never change a file under `stored_by/`."""

import json
import shutil

import pytest

from onrecord import Status, Vault
from onrecord.cli.app import run
from release import new_features
from release.installs import InstalledDevice
from release.stored import FORGOTTEN, PRINCIPALS, RELEASES, give_key, memory_of

VERSIONS = sorted(folder.name for folder in RELEASES.iterdir())
since_0_2 = pytest.mark.parametrize("release", VERSIONS[1:], indirect=True)


@pytest.fixture(params=VERSIONS)
def release(request, tmp_path):
    return shutil.copytree(RELEASES / request.param, tmp_path / "release")


@pytest.fixture
def old_vault(release):
    (release / "vault").chmod(0o700)
    return give_key(release / "vault", "laptop")


def command(location, *arguments):
    assert run(["--vault", str(location), *map(str, arguments)]) == 0


def stored_memory(release):
    return json.loads((release / "memory.json").read_bytes())


def assert_whole(location, release, principals=PRINCIPALS):
    with Vault.open(location) as vault:
        for principal in principals:
            then, now = stored_memory(release)[principal], memory_of(vault.owner(principal))
            assert now["records"].keys() == then["records"].keys()
            # A later release may give a record more fields.
            for id, record in then["records"].items():
                assert {field: now["records"][id][field] for field in record} == record
            assert now | {"records": None} == then | {"records": None}
        assert vault.owner("me").tell("The new release writes too.").status == Status.ACTIVE
        assert vault.verify().ok


def test_the_vault_opens(release, old_vault):
    assert_whole(old_vault, release)


def test_its_receipts_are_still_proved(release, old_vault):
    command(old_vault, "receipt", "check", release / "receipt.json", "--ledger")


def test_what_it_forgot_stays_out(old_vault, tmp_path):
    (notes := tmp_path / "notes.md").write_text(f"- {FORGOTTEN}\n- Tea at four.\n", "utf-8")
    command(old_vault, "import", notes, "--yes")
    with Vault.open(old_vault) as vault:
        assert [r.text for r in vault.owner("me").records(agent="import").records] == [
            "Tea at four."
        ]


def test_the_vault_moves_to_postgresql(release, old_vault, database_url):
    command(old_vault, "move", database_url)
    assert_whole(database_url, release)


def test_the_backup_restores(release, folder):
    command(folder, "restore", release / "memory.backup")
    assert_whole(folder, release)


def test_the_sync_batches_are_taken_in(release, folder):
    give_key(folder, "desktop")
    command(folder, "key", "trust", release / "laptop.key", "--own-device")
    command(folder, "sync", "add", release / "sync")
    command(folder, "sync", "run")
    assert_whole(folder, release, ["me"])


@pytest.mark.parametrize("name", ["bundle.ndjson", "share.ndjson"])
def test_the_exports_import(release, folder, name):
    command(folder, "key", "trust", release / "laptop.key", "--own-device")
    command(folder, "import", release / name, "--accept-unsigned")
    in_use = [
        r for r in stored_memory(release)["me"]["records"].values() if r["status"] == "active"
    ]
    with Vault.open(folder) as vault:
        arrived = {record.text: record for record in vault.owner("me").records().records}
    assert arrived.keys() == {record["text"] for record in in_use}
    for record in in_use if name == "share.ndjson" else ():
        kept = ("trust", "pack", "kind", "pinned", "subject")
        assert [getattr(arrived[record["text"]], f) for f in kept] == [record[f] for f in kept]


@since_0_2
def test_the_encrypted_backup_restores(release, folder, tmp_path):
    key = give_key(tmp_path / "laptop", "laptop") / "device-key.json"
    command(folder, "restore", release / "encrypted.backup", "--key", key)
    assert_whole(folder, release)
    new_features.assert_has_end_user(folder)


@since_0_2
def test_the_vault_keeps_an_applications_users(release, old_vault):
    new_features.assert_has_end_user(old_vault)


@pytest.mark.slow
@since_0_2
@pytest.mark.parametrize("source", ["vault", "sync"])
def test_marks_verdicts_expiry_undos_and_tombstones_still_count(release, source, tmp_path):
    device = InstalledDevice(tmp_path / "home")
    if source == "vault":
        shutil.copytree(release / "vault", give_key(device.vault, "laptop"), dirs_exist_ok=True)
        device.vault.chmod(0o700)
        assert device.json("project")["packs"][0] == new_features.JOINED
    else:
        give_key(device.vault, "desktop")
        device.run("key", "trust", release / "laptop.key", "--own-device")
        device.run("sync", "add", release / "sync")
        device.run("sync", "run")
    device.run("setup", "--host", "claude-code", "--yes")
    new_features.assert_has_new_features(device)
