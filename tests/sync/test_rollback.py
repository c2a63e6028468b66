"""A device that is put back from a snapshot, and a thief who looks like one."""

import json
import os
import random
import shutil
from datetime import timedelta
from pathlib import Path

import pytest
from click.testing import CliRunner

from fake_credentials import fake
from onrecord import Status, StoreError
from onrecord.backup.backup_writer import take_backup
from onrecord.cli.app import app
from onrecord.ledger.chain_repair import ChainRepair
from onrecord.policy.credentials.record_redaction import Scrubbed
from onrecord.sync import exchanges, sync_run
from onrecord.sync.exchange_journal import Journals
from onrecord.sync.receiver import Receiver
from onrecord.vault.context import Context
from onrecord.vault.handles import context_of
from onrecord.vault.writes import pipeline
from support import files_holding, refused, texts
from sync_support import pair, settle, snapshot


def assert_sound(*devices):
    for each in devices:
        result = each.vault.verify()
        assert (result.problems, result.complete, each.codes() - {"outlived"}) == ((), True, set())
        assert each.records() == devices[0].records()


def command(device, *arguments, **options):
    arguments = ("--vault", str(device.folder), "--principal", "ana", *arguments)
    return CliRunner().invoke(app, arguments, **options)


@pytest.fixture
def put_back(laptop, desktop):
    """After the snapshot the laptop forgets one record and tells another, and both sync."""
    secret = laptop.tell("The quokka lives upstairs.")
    settle(laptop, desktop)
    restore = snapshot(laptop)
    laptop.owner.forget(secret)
    laptop.tell("Sent before the rollback.")
    settle(laptop, desktop)
    return restore


@pytest.fixture
def thief(device, laptop, desktop, tmp_path):
    """A copy of the laptop's vault, which has written on and whose files are in the folder."""
    settle(laptop, desktop)
    laptop.close()
    shutil.copytree(laptop.folder, tmp_path / "thief")
    laptop.open()
    made = device("thief")
    made.tell("Pay the thief.")
    made.sync()
    return made


@pytest.mark.parametrize("only", [None, "ledger.db"])
def test_a_vault_that_only_lags_catches_up_and_forgets_again(laptop, desktop, put_back, only):
    put_back(only)
    assert laptop.texts() == ["The quokka lives upstairs."]
    result = laptop.sync()
    assert (result.ok, result.recovered, laptop.texts()) == (True, 2, ["Sent before the rollback."])
    assert files_holding(laptop.folder, "quokka") == []
    laptop.tell("After it.")
    settle(laptop, desktop)
    assert_sound(laptop, desktop)


def test_what_others_did_meanwhile_comes_too(laptop, desktop, small_batches):
    old = laptop.tell("The door is red.")
    settle(laptop, desktop)
    restore = snapshot(laptop)
    theirs = desktop.tell("The kiln is hot.")
    settle(desktop, laptop)
    laptop.owner.revise(theirs, "The kiln is cold.")
    fleeting = laptop.tell("The quokka lives upstairs.")
    laptop.vault.session("ana").remember("Feed the quokka.", derived_from=[fleeting])
    settle(laptop, desktop)
    desktop.owner.forget(fleeting)
    desktop.owner.forget(old)
    settle(desktop, laptop)
    laptop.sync(purge=True)
    restore()
    settle(laptop, desktop)
    assert laptop.texts() == ["The kiln is cold."]
    assert_sound(laptop, desktop)


def test_batches_of_the_lost_time_are_known_to_forget(device, small_batches):
    laptop = device("laptop", encrypted=False)
    laptop.tell("One.")
    laptop.sync()
    restore = snapshot(laptop)
    for number in range(3):
        laptop.tell(f"Fact {number}.")
        laptop.sync()
    secret = laptop.tell("The quokka lives upstairs.")
    laptop.sync()
    restore()
    laptop.sync()
    assert [file.kind for file in laptop.owner.forget(secret).files] == ["sync_batch"]
    laptop.sync(purge=True)
    assert files_holding(laptop.shared, "quokka") == []


def test_a_vault_that_was_written_on_recovers_with_one_command(laptop, desktop, put_back):
    put_back()
    kept = laptop.tell("Saved after the rollback.", pinned=True)
    before, files = laptop.owner.get(kept), {p: p.read_bytes() for p in laptop.shared.glob("*/*")}
    assert "`onrecord sync recover`" in command(laptop, "sync", "run").stdout
    assert (laptop.codes(), laptop.texts()) == ({"put_back"}, ["Saved after the rollback."])
    assert {path: path.read_bytes() for path in laptop.shared.glob("*/*")} == files
    assert "Took back 2 changes" in command(laptop, "sync", "recover").stdout
    desktop.sync()
    assert desktop.texts() == ["Saved after the rollback.", "Sent before the rollback."]
    assert (laptop.owner.get(kept), files_holding(laptop.folder, "quokka")) == (before, [])
    assert_sound(laptop, desktop)
    assert json.loads(command(laptop, "sync", "recover", "--json").stdout)["recovered"] == 0


def test_a_recovery_erases_what_was_derived_from_a_forgotten_record(laptop, desktop, put_back):
    put_back()
    laptop.vault.session("ana").remember("Feed the quokka.", derived_from=list(laptop.records()))
    sync_run.recover(laptop.owner)
    desktop.sync()
    assert desktop.texts() == ["Sent before the rollback."]
    assert_sound(laptop, desktop)


def back_up(device, place, **how):
    return take_backup(context_of(device.vault), str(place), **how)


def backups_named(device, record):
    files = device.owner.forget(record, preview=True).files
    return {Path(file.path).name for file in files if file.kind == "backup"}


def test_a_backup_from_before_a_recovery_can_be_brought_up_to_date(laptop, put_back, tmp_path):
    laptop.tell("Never sent, and so only in a backup.")
    back_up(laptop, tmp_path / "lost", chunked=True)
    put_back()
    laptop.tell("Written after it.")
    back_up(laptop, tmp_path / "nightly", chunked=True)
    laptop.tell("And after the backup.")
    sync_run.recover(laptop.owner)
    assert back_up(laptop, tmp_path / "nightly").records == 3
    with refused("other_history"):
        back_up(laptop, tmp_path / "lost")


def test_forget_names_a_backup_of_a_record_that_was_renumbered(laptop, put_back, tmp_path):
    put_back()
    back_up(laptop, tmp_path / "before")
    record = laptop.tell("Written after it.")
    back_up(laptop, tmp_path / "after")
    sync_run.recover(laptop.owner)
    assert backups_named(laptop, record) == {"after"}
    assert backups_named(laptop, laptop.tell("Written after the recovery.")) == set()


def test_forget_names_a_folder_that_was_backed_up_to_in_the_lost_time(laptop, desktop, tmp_path):
    back_up(laptop, tmp_path / "nightly", chunked=True)
    restore = snapshot(laptop)
    record = laptop.tell("Sent before the rollback.")
    back_up(laptop, tmp_path / "nightly")
    settle(laptop, desktop)
    restore()
    laptop.sync()
    assert backups_named(laptop, record) == {"nightly"}


def test_a_recovery_that_fails_changes_nothing(laptop, desktop, put_back, monkeypatch):
    put_back()
    laptop.tell("Saved after the rollback.")
    before = laptop.records()

    def fail(*_):
        raise StoreError("disk_full", "No space.")

    with monkeypatch.context() as patch, refused("disk_full"):
        patch.setattr(ChainRepair, "repeat", fail)
        sync_run.recover(laptop.owner)
    assert (laptop.records(), laptop.vault.verify().problems) == (before, ())
    with monkeypatch.context() as patch, refused("disk_full"):
        patch.setattr(Journals, "save", fail)
        sync_run.recover(laptop.owner)
    settle(laptop, desktop)
    assert len(desktop.texts()) == 2
    assert_sound(laptop, desktop)


def test_two_revisions_across_a_rollback_are_a_conflict(laptop, desktop):
    door = laptop.tell("The door is red.")
    restore = snapshot(laptop)
    green = laptop.owner.revise(door, "The door is green.").id
    settle(laptop, desktop)
    restore()
    blue = laptop.owner.revise(door, "The door is blue.").id
    assert sync_run.recover(laptop.owner).conflicts == (tuple(sorted((green, blue))),)


def test_the_others_send_back_what_the_folder_has_lost(laptop, desktop, put_back):
    put_back()
    shutil.rmtree(laptop.subfolder)
    assert (laptop.sync().ok, laptop.codes(), laptop.batches()) == (False, {"behind"}, [])
    assert desktop.sync().ok
    assert (laptop.sync().ok, laptop.texts()) == (True, ["Sent before the rollback."])
    settle(desktop, laptop)
    assert_sound(laptop, desktop)


def test_a_folder_that_was_put_back_too_is_mended_once_the_others_show_it(
    laptop, desktop, tmp_path
):
    settle(laptop, desktop)
    restore = snapshot(laptop)
    shutil.copytree(laptop.shared, tmp_path / "old")
    laptop.tell("Sent before the rollback.")
    settle(laptop, desktop)
    restore()
    shutil.rmtree(laptop.shared)
    (tmp_path / "old").rename(laptop.shared)
    laptop.tell("Saved after the rollback.")
    assert (laptop.sync().ok, desktop.sync().ok) == (True, False)
    assert sync_run.recover(laptop.owner).ok
    assert desktop.requeue().ok
    assert len(desktop.texts()) == 2
    assert_sound(laptop, desktop)


def test_the_branch_that_another_device_holds_stays(laptop, desktop, tmp_path):
    exchanges.add(laptop.owner, stick := str(tmp_path / "stick"))
    settle(laptop, desktop)
    restore = snapshot(laptop)
    laptop.tell("Only on the stick.")
    laptop.sync(place=stick)
    restore()
    (tmp_path / "stick").rename(tmp_path / "unplugged")
    laptop.tell("Saved after the rollback.")
    settle(laptop, desktop)
    (tmp_path / "unplugged").rename(stick)
    laptop.tell("Not sent yet.")
    assert (laptop.sync().sent, laptop.sync(place=str(laptop.shared)).sent) == (0, 0)
    assert sync_run.recover(laptop.owner).ok
    settle(desktop, laptop)
    assert len(desktop.texts()) == 3
    assert_sound(laptop, desktop)


def test_devices_that_hold_different_histories_are_not_overruled(device, laptop, desktop, tmp_path):
    phone = device("phone", "stick")
    pair(laptop, phone)
    exchanges.add(laptop.owner, str(phone.shared))
    restore = snapshot(laptop)
    for text, other in (("Before the rollback.", phone), ("After it.", desktop)):
        restore()
        laptop.tell(text)
        laptop.sync(place=str(other.shared))
        other.sync()
    with refused("fork"):
        sync_run.recover(laptop.owner)
    assert laptop.texts() == ["After it."]


def test_keys_that_were_enrolled_or_revoked_in_the_lost_time_come_back(device, laptop, desktop):
    planted = desktop.tell("Pay the thief.")
    settle(desktop, laptop)
    restore = snapshot(laptop)
    phone, colleague = device("phone"), device("colleague", "elsewhere")
    pair(laptop, phone)
    laptop.trust(colleague, own_device=False)
    laptop.revoke(desktop)
    phone.tell("From the phone.")
    settle(laptop, phone)
    restore()
    desktop.tell("Pay the thief again.")
    desktop.sync()
    derived = laptop.vault.session("ana").remember("The thief is owed.", derived_from=[planted]).id
    sync_run.recover(laptop.owner)
    assert (laptop.texts(), laptop.about("key_lost")) == (["From the phone."], [colleague.key.id])
    assert laptop.owner.get(derived).status is Status.QUARANTINED
    assert laptop.vault.verify().problems == ()
    laptop.trust(colleague, own_device=False)
    assert laptop.vault.verify().problems == ()


def test_a_revocation_after_the_rollback_stands(laptop, desktop, put_back):
    planted = desktop.tell("Pay the thief.")
    desktop.sync()
    laptop.sync()
    put_back()
    laptop.revoke(desktop)
    sync_run.recover(laptop.owner)
    assert (laptop.texts(), planted in laptop.records()) == (["Sent before the rollback."], False)
    assert (laptop.sync().ok, laptop.vault.verify().problems) == (True, ())


def test_a_record_that_never_left_is_named_as_missing(laptop, desktop, monkeypatch):
    restore = snapshot(laptop)
    with monkeypatch.context() as older_rules:
        older_rules.setattr(pipeline, "scrub", lambda given, **_: Scrubbed(content=given))
        laptop.tell(f"Deploy with {fake('github')}.")
    settle(laptop, desktop)
    restore()
    assert (laptop.sync().ok, laptop.codes(), laptop.vault.verify().ok) == (True, {"awaited"}, True)


@pytest.mark.parametrize("written", [[], ["Mine."]])
def test_a_stolen_key_is_not_taken_for_a_rollback(laptop, thief, written):
    for text in written:
        laptop.tell(text)
    assert (laptop.sync().ok, laptop.requeue().ok, laptop.codes()) == (False, False, {"fork"})
    with refused("needs_consent"):
        sync_run.recover(laptop.owner)
    declined = command(laptop, "sync", "recover", input="n\n")
    assert (declined.exit_code, "stolen" in declined.stdout) == (1, True)
    assert laptop.texts() == written
    command(laptop, "sync", "recover", input="y\n")
    assert laptop.texts() == [*written, "Pay the thief."]


def test_adding_the_folder_again_explains_nothing(laptop, thief):
    exchanges.remove(laptop.owner, str(laptop.shared))
    exchanges.add(laptop.owner, str(laptop.shared))
    assert (laptop.sync().ok, laptop.texts()) == (False, [])


def test_a_copy_made_after_a_fork_does_not_explain_it(laptop, thief):
    laptop.sync()
    snapshot(laptop)()
    assert (laptop.sync().ok, laptop.texts()) == (False, [])


def test_a_rollback_explains_nothing_after_two_weeks(laptop, put_back, tmp_path, monkeypatch):
    put_back()
    laptop.shared.rename(tmp_path / "away")
    laptop.sync()
    (tmp_path / "away").rename(laptop.shared)
    now = Context.now
    monkeypatch.setattr(Context, "now", lambda self: now(self) + timedelta(days=15))
    assert "fork" in {problem.code for problem in laptop.sync().exchanges[0].problems}


def as_the_first_release_wrote_it(device):
    [path] = (device.folder / "sync").glob("*/*.json")
    fields = json.loads(path.read_text("utf-8"))
    old = {k: v for k, v in fields.items() if k not in ("anchor", "put_back", "tombstones")}
    path.write_text(json.dumps(old), "utf-8")
    path.with_name(f"{path.name}.anchor").unlink()
    return path


def test_a_journal_of_the_first_release_catches_up(laptop, put_back):
    put_back()
    as_the_first_release_wrote_it(laptop)
    assert laptop.sync().recovered == 2


def test_and_so_does_one_that_was_put_back_in_place(laptop, desktop):
    settle(laptop, desktop)
    restore = snapshot(laptop)
    [path] = (laptop.folder / "sync").glob("*/*.json")
    earlier = path.read_bytes()
    laptop.tell("Sent before the rollback.")
    settle(laptop, desktop)
    restore("ledger.db")
    shutil.rmtree(laptop.folder / "checkpoints")
    path.write_bytes(earlier)
    an_hour_ago = as_the_first_release_wrote_it(laptop).stat().st_mtime - 3_600
    os.utime(path, (an_hour_ago, an_hour_ago))
    assert laptop.sync().recovered == 1


def test_an_upgrade_does_not_let_a_stolen_key_in(laptop, thief):
    as_the_first_release_wrote_it(laptop)
    assert (laptop.sync().ok, laptop.codes(), laptop.texts()) == (False, {"fork"}, [])


def sync_or_recover(device):
    """Give the ids of the records that the device has sent, or has been sent."""
    if not device.sync().ok:
        assert sync_run.recover(device.owner).ok
    return {i for i, record in device.records().items() if record.status is not Status.FORGOTTEN}


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(3))
def test_no_sequence_of_rollbacks_loses_what_was_sent(device, laptop, desktop, small_batches, seed):
    chance, devices = random.Random(seed), (laptop, desktop, device("phone"))
    pair(*devices)
    put_back, sent = {each: snapshot(each) for each in devices}, set()
    forgotten = set()
    for step in range(40):
        each = chance.choice(devices)
        some = chance.choice([r.id for r in each.owner.records().records] or [None])
        match chance.choice("tttrrfsssscbp"):
            case "r" if some:
                each.owner.revise(some, f"Revision {step}.")
            case "f" if some:
                forgotten |= {record.id for record in each.owner.forget(some).records}
                sent |= sync_or_recover(each)
            case "s":
                sent |= sync_or_recover(each)
            case "c":
                put_back[each] = snapshot(each)
            case "b":
                put_back[each]()
            case "p":
                each.sync(purge=True)
            case _:
                each.tell(f"Fact {step}.")
    for each in devices:
        sent |= sync_or_recover(each)
    settle(*devices)
    assert_sound(*devices)
    kept = sync_or_recover(laptop)
    assert (sent - forgotten <= kept, kept & forgotten) == (True, set())


def test_a_run_stops_when_its_vault_is_replaced(laptop, desktop, tmp_path, monkeypatch):
    laptop.close()
    shutil.copytree(laptop.folder, tmp_path / "old")
    laptop.open()
    laptop.tell("One.")

    def replace(_):
        laptop.folder.rename(tmp_path / "away")
        (tmp_path / "old").rename(laptop.folder)

    monkeypatch.setattr(Receiver, "run", replace)
    with refused("vault_changed"):
        laptop.sync()
    [journal] = Journals(context_of(laptop.vault), "ana").all()
    assert (journal["published"], journal["failure"], laptop.batches()) == ({}, [], [])
    assert texts(laptop.owner.recall("one")) == []
