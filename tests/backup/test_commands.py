"""`backup` and `restore` as a person types them."""

from support import onrecord, onrecord_json


def test_the_newest_backup_in_a_folder_is_restored(owner, back_up, folder, tmp_path):
    owner.tell("The shed is behind the quince tree.")
    back_up(f"{tmp_path / 'shelf'}/")
    owner.tell("The shed is red.")
    assert onrecord_json("--vault", folder, "backup", "shelf", cwd=tmp_path)["records"] == 2
    assert len(list((tmp_path / "shelf").iterdir())) == 2
    result = onrecord("restore", "shelf", cwd=tmp_path)
    assert (result.returncode, result.stderr) == (0, "")
    assert "Restored 2 records" in result.stdout
    assert f"Checked against {folder}" in result.stdout
