"""A backup does not depend on the store that it came from."""

from onrecord import Vault
from onrecord.backup.backup_restore import restore
from support import refused
from uamp_support import accept, bundle, everything, record

KILN = record("The kiln is fired on Mondays.")


def test_a_database_is_backed_up_and_restored_to_a_folder(
    database_url, tmp_path, back_up, restored
):
    with Vault.open(database_url) as shared:
        owner = shared.owner("ana")
        owner.revise(owner.tell("The gate is green.").id, "The gate is blue.")
        accept(owner, bundle(tmp_path / "in", KILN, record("Cool it.", ("derived_from", KILN))))
        doomed, backup = owner.tell("The shed is red."), back_up(of=shared)
        owner.forget(doomed.id)
        new, result = restored(backup, trust_from=database_url)
        assert everything(new.owner("ana")) == everything(owner)
        assert result.forgotten == 1
    with refused("needs_folder"):
        restore(database_url, backup)
