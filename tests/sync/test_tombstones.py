"""Forgotten text stays out of imports on devices that never held it."""

import pytest

from onrecord import Reason, Status
from onrecord.importers.entry_writer import write_entries
from onrecord.importers.file_changes import Coverage
from onrecord.ledger.tombstones import Tombstones
from onrecord.model.imports import ImportEntry
from onrecord.sync import tombstone_files
from onrecord.sync.exchange_folder import TOMBSTONES
from support import files_holding
from sync_support import pair, settle

FACT = "I applied to Quokkaworks in May."


def is_barred(device, text=FACT):
    entry = ImportEntry(body=text, place="line 1", origin="/notes/a.md")
    coverage = Coverage(pack=entry.pack)
    [outcome] = write_entries(device.owner, [entry], coverage, mine=False, preview=False).outcomes
    return outcome.reasons == (Reason.FORGOTTEN_BEFORE,)


def files_of(device):
    return sorted(device.subfolder.glob(f"{TOMBSTONES}*"))


def test_they_reach_a_late_device_through_a_relay(device, laptop, desktop, monkeypatch):
    monkeypatch.setattr(tombstone_files, "CODES_IN_A_FILE", 1)
    for text in (FACT, "The kiln is in the shed."):
        laptop.owner.forget(laptop.tell(text))
    settle(laptop, desktop)
    phone = device("phone")
    pair(desktop, phone)
    settle(desktop, phone)
    assert (len(files_of(laptop)), phone.codes()) == (2, set())
    assert (is_barred(phone), is_barred(phone, "The kiln is in the shed.")) == (True, True)
    assert not is_barred(phone, "The wheel is in the barn.")
    assert phone.owner.tell(FACT).status is Status.ACTIVE


def test_neither_the_folder_nor_a_database_has_their_key(device):
    laptop, desktop = (device(name, encrypted=False) for name in ("laptop", "desktop"))
    pair(laptop, desktop)
    laptop.owner.forget(laptop.tell(FACT))
    settle(laptop, desktop)
    [secret] = Tombstones(laptop.key, "ana").secrets
    assert files_holding(laptop.shared, secret.hex()) == []
    assert files_holding(desktop.folder, secret.hex()) == ["device-key.json"]


def test_a_run_with_no_news_rewrites_none_and_older_releases_list_none(laptop, desktop):
    laptop.owner.forget(laptop.tell(FACT))
    settle(laptop, desktop)
    before = [path.read_bytes() for path in files_of(laptop) + files_of(desktop)]
    settle(laptop, desktop)
    assert [path.read_bytes() for path in files_of(laptop) + files_of(desktop)] == before
    assert not [name for name in desktop.link().folder.listing(())[0] if TOMBSTONES in name]


@pytest.mark.parametrize("code", ["unknown_sender", "damaged"])
def test_only_an_own_devices_sound_file_counts(device, laptop, desktop, code):
    settle(laptop, desktop)
    stranger = device("stranger", "elsewhere")
    stranger.trust(desktop)
    stranger.owner.forget(stranger.tell(FACT))
    stranger.sync()
    data = files_of(stranger)[0].read_bytes()
    (laptop.subfolder / f"{TOMBSTONES}1").write_bytes(data[:-9] if code == "damaged" else data)
    assert (desktop.sync().ok, desktop.codes(), is_barred(desktop)) == (True, {code}, False)
