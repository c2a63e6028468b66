"""`backup` and `restore` as a person types them."""

import json

from click.testing import CliRunner

from onrecord import Vault
from onrecord.cli.app import app


def run(*arguments):
    result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    assert (result.exit_code, result.stderr) == (0, "")
    return result.stdout


def test_the_newest_backup_fills_a_default_vault_that_was_only_opened(
    owner, back_up, folder, tmp_path
):
    owner.tell("The shed is behind the quince tree.")
    back_up(f"{(shelf := tmp_path / 'shelf')}/")
    owner.tell("The shed is red.")
    taken = json.loads(run("--vault", folder, "backup", shelf, "--json"))
    assert (taken["records"], len(list(shelf.iterdir()))) == (2, 2)
    with Vault.open() as default:
        default.session("ana").recall("shed")
        said = run("restore", shelf, "--signed-by", taken["signed_by"][:24])
        assert len(default.owner("ana").recall("shed").hits) == 2
    assert "Restored 2 records" in said
    assert f"Checked against {folder}" in said
