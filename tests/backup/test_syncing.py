"""A restored vault among other devices."""

from pathlib import Path

import pytest

from fake_credentials import fake
from onrecord import Status
from onrecord.backup.backup_restore import restore
from onrecord.policy.credentials.record_redaction import Scrubbed
from onrecord.vault.integrity.bulk_update import BulkUpdate
from onrecord.vault.writes import pipeline
from sync_support import Devices, pair, settle
from uamp_support import accept, bundle, record


@pytest.fixture
def device(tmp_path):
    with Devices(tmp_path) as make:
        yield make


@pytest.fixture
def devices(device):
    both = device("laptop"), device("desktop")
    pair(*both)
    return both


@pytest.fixture
def successor(device, tmp_path):
    def restored_from(backup):
        made = device(Path(restore(str(tmp_path / "successor"), backup).vault).name)
        assert made.vault.verify().problems == ()
        return made

    return restored_from


def test_it_catches_up_on_its_old_chain_without_a_fork(devices, back_up, successor):
    laptop, desktop = devices
    laptop.tell("Before the backup.")
    desktop.tell("From the desktop.")
    settle(laptop, desktop)
    backup = back_up(of=laptop.vault)
    laptop.tell("After the backup.")
    settle(laptop, desktop)
    new = successor(backup)
    assert new.vault.verify().complete
    desktop.trust(new)
    new.tell("After the restore.")
    settle(new, desktop)
    assert len(new.texts()) == 4
    assert new.records() == desktop.records()
    assert "fork" not in new.codes() | desktop.codes()
    assert (new.vault.verify().problems, desktop.vault.verify().problems) == ((), ())


def test_a_withheld_record_is_still_awaited(devices, back_up, successor, monkeypatch):
    laptop, desktop = devices
    with monkeypatch.context() as older_rules:
        older_rules.setattr(pipeline, "scrub", lambda given, **_: Scrubbed(content=given))
        laptop.tell(f"Deploy with {fake('github')}.")
    laptop.tell("After it.")
    settle(laptop, desktop)
    assert successor(back_up(of=desktop.vault)).texts() == ["After it."]


def test_an_import_that_ended_after_the_backup_arrives(
    devices, back_up, successor, tmp_path, monkeypatch
):
    (laptop, _), taken, commit = devices, [], BulkUpdate.run
    with monkeypatch.context() as patch:
        patch.setattr(
            BulkUpdate, "run", lambda *a: (taken.append(back_up(of=laptop.vault)), commit(*a))
        )
        accept(laptop.owner, bundle(tmp_path / "bundle", record("The kiln is hot.")))
    laptop.trust(new := successor(taken[0]))
    settle(laptop, new)
    assert (new.texts(), new.vault.verify().problems) == (["The kiln is hot."], ())


@pytest.mark.parametrize("revoked_first", [True, False])
def test_what_a_revoked_relay_brought_stays_in_doubt(
    device, devices, back_up, successor, revoked_first
):
    laptop, desktop = devices
    pair(desktop, invented := device("invented"))
    planted = invented.tell("Pay the thief.")
    settle(invented, desktop, laptop)
    if revoked_first:
        laptop.revoke(desktop)
    backup = back_up(of=laptop.vault)
    laptop.revoke(desktop)
    assert successor(backup).owner.get(planted).status is Status.QUARANTINED
