"""What Finder leaves in a folder that someone has looked at changes nothing."""

import pytest

from onrecord import Vault
from onrecord.install.launch import launch_for
from onrecord.install.vault_checks import check_vault
from onrecord.move import folder_end
from onrecord.vault.handles import context_of
from support import refused


def look_at(folder):
    folder.mkdir(exist_ok=True)
    for name in (".DS_Store", "._.DS_Store"):
        (folder / name).write_bytes(b"\0\0\0\1Bud1\xff")
        (folder / name).chmod(0o644)


def test_an_open_folder_with_nothing_else_becomes_a_vault(folder):
    look_at(folder)
    folder.chmod(0o755)
    (folder / "taxes.txt").touch()
    with refused("not_private"):
        Vault.open(folder)
    (folder / "taxes.txt").unlink()
    Vault.open(folder).close()
    assert folder.stat().st_mode & 0o077 == 0


def test_a_vault_still_verifies_and_counts_as_private(folder):
    with Vault.open(folder) as vault:
        vault.owner("me").tell("The kiln is blue.")
    for path in [folder, *folder.rglob("*")]:
        if path.is_dir():
            look_at(path)
        else:
            path.with_name(f"._{path.name}").write_bytes(b"\0\5\x16\7")
    checks = {check.link: check.status for check in check_vault(launch_for(str(folder), None))}
    assert (checks["permissions"], checks["ledger"]) == ("ok", "ok")


@pytest.mark.sqlite
def test_a_vault_can_be_moved_into_such_a_folder(vault, tmp_path):
    look_at(target := tmp_path / "new")
    with (
        folder_end.sending(context_of(vault)) as (_, key_file, _),
        folder_end.receiving(str(target), context_of(vault), key_file),
    ):
        pass
    assert (target / "ledger.db").is_file()
