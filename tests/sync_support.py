"""Devices that are paired as a person would pair them."""

import json
import shutil
import tempfile
from contextlib import ExitStack
from pathlib import Path

from onrecord import Status, Vault
from onrecord.sync import exchanges, sync_health, sync_run
from onrecord.sync.exchange_folder import ExchangeFolder, subfolder
from onrecord.sync.exchange_journal import Journals
from onrecord.sync.exchange_link import ExchangeLink
from onrecord.uamp import key_documents
from onrecord.vault.handles import context_of


class Device:
    def __init__(self, folder, shared, principal="ana", **how):
        self.folder, self.shared, self._principal = folder, shared, principal
        self.open()
        self.key_file = folder.with_suffix(".key")
        self.key_file.write_text(json.dumps(key_documents.own_document(self.owner)), "utf-8")
        self.key = context_of(self.vault).key
        self.subfolder = shared / subfolder(principal, self.key.replica)
        exchanges.add(self.owner, str(shared), **how)

    def open(self):
        self.vault = Vault.open(self.folder)
        self.owner = self.vault.owner(self._principal)

    def close(self):
        self.vault.close()

    def trust(self, *others, own_device=True):
        for other in others:
            key_documents.trust(self.owner, str(other.key_file), own_device=own_device)

    def revoke(self, other):
        key_documents.revoke(self.owner, other.key.id)

    def tell(self, text, **details):
        return self.owner.tell(text, **details).id

    def sync(self, **how):
        return sync_run.run(self.owner, **how)

    def requeue(self, **how):
        exchanges.requeue(self.owner, **how)
        return self.sync()

    def status(self):
        return sync_health.status(self.owner).exchanges[0]

    def codes(self):
        return {problem.code for problem in self.status().problems}

    def about(self, code):
        return [problem.about for problem in self.status().problems if problem.code == code]

    def records(self):
        page = self.owner.records(status=tuple(Status), limit=10_000)
        assert page.damaged == ()
        return {record.id: record for record in page.records}

    def texts(self):
        return sorted(record.text for record in self.owner.records(limit=10_000).records)

    def batches(self):
        return sorted(self.subfolder.glob("*.batch"))

    def link(self):
        """For reading files as this device does, and for signing what it never would."""
        context = context_of(self.vault)
        journal = Journals(context, self._principal).all()[0]
        folder = ExchangeFolder(str(self.shared), self.subfolder.name, private=True)
        return ExchangeLink(context, self._principal, journal, folder)

    def read(self, path):
        return self.link().wrapper.unwrap(Path(path).read_bytes())


class Devices(ExitStack):
    def __init__(self, root):
        super().__init__()
        self.root = root

    def __call__(self, name, shared="shared", **how):
        device = Device(self.root / name, self.root / shared, **how)
        self.callback(device.close)
        return device


def pair(*devices):
    for device in devices:
        device.trust(*(other for other in devices if other is not device))


def snapshot(device):
    """Copy a device's vault, and give the function that puts it, or one of its files, back."""
    copy = Path(tempfile.mkdtemp(dir=device.folder.parent), "snapshot")
    device.close()
    shutil.copytree(device.folder, copy)
    device.open()

    def put_back(only=None):
        device.close()
        if only:
            shutil.copy2(copy / only, device.folder)
        else:
            shutil.rmtree(device.folder)
            shutil.copytree(copy, device.folder)
        device.open()

    return put_back


def settle(*devices):
    for _ in range(8):
        runs = [device.sync() for device in devices]
        if not any(run.received or run.sent for run in runs):
            return
    raise AssertionError("The devices keep sending.")
