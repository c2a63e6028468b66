"""What waits for an rclone remote is looked at again before it leaves."""

import shutil

import pytest

from fake_credentials import fake
from onrecord import StoreError
from onrecord.policy import outbound_check
from onrecord.policy.credentials.record_redaction import Scrubbed
from onrecord.sync import exchanges
from onrecord.sync.rclone import Rclone
from onrecord.vault.writes import pipeline
from support import files_holding


def unreachable(*_):
    raise StoreError("unavailable", "The remote is away.")


@pytest.mark.parametrize("meanwhile", ["rules change", "it is forgotten"])
def test_a_waiting_batch_is_screened_again(
    laptop, desktop, tmp_path, monkeypatch, missing, meanwhile
):
    config, token = tmp_path / "rclone.conf", fake("github")
    config.touch(0o600)
    config.write_text("[shelf]\ntype = local\n")
    program = (shutil.which("rclone") or missing("rclone"), str(config))
    exchanges.remove(laptop.owner, str(laptop.shared))
    exchanges.add(laptop.owner, f"shelf:{laptop.shared}", encrypted=False, rclone=program)
    needle = token if meanwhile == "rules change" else "Quokkaworks"
    with monkeypatch.context() as then:
        for module in (pipeline, outbound_check):
            then.setattr(module, "scrub", lambda given, **_: Scrubbed(content=given))
        then.setattr(Rclone, "upload", unreachable)
        record = laptop.tell(f"Deploy with {needle}.")
        laptop.tell("After it.")
        assert laptop.sync().exchanges[0].pending == 3
    assert files_holding(laptop.folder / "sync", needle) != []
    if meanwhile == "it is forgotten":
        laptop.owner.forget(record)
        assert files_holding(laptop.folder, needle) == []
    assert laptop.sync().exchanges[0].pending == 0
    desktop.sync()
    assert (desktop.texts(), files_holding(laptop.shared, needle)) == (["After it."], [])
