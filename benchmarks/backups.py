"""Backs up a large vault and restores it, each step in its own process.

    python benchmarks/backups.py [--records 100000]

Times are CPU times, and memory is the process's peak. "Lock" is the most CPU time that one
transaction held a write lock for.
"""

import argparse
import multiprocessing
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from costs import measure
from made_up import Language

from onrecord.backup.backup_keys import Keyring
from onrecord.backup.backup_restore import restore
from onrecord.backup.backup_writer import take_backup
from onrecord.backup.encryption import Lock
from onrecord.vault.handles import context_of


def write(vault, folder, records):
    language = Language()
    vault.session("me").remember_many({"text": language.text(1)} for _ in range(records))


def back_up(vault, folder, records):
    take_backup(context_of(vault), str(folder / "backup"))


def to_devices(vault, folder, records):
    take_backup(context_of(vault), str(folder / "devices"), locks=[Lock.DEVICES])


def to_passphrase(vault, folder, records):
    place = str(folder / "passphrase")
    take_backup(context_of(vault), place, locks=[Lock.PASSPHRASE], passphrase=lambda: "made up")


def from_devices(vault, folder, records):
    keyring = Keyring(devices=[context_of(vault).key])
    restore(str(folder / "decrypted"), str(folder / "devices"), keyring=keyring)


def restore_beside(vault, folder, records):
    restored = restore(str(folder / "restored"), str(folder / "backup"))
    assert restored.records > 0.99 * records  # a few texts are repeats


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--records", type=int, default=100_000)
    records = parser.parse_args().records
    spawn = multiprocessing.get_context("spawn")
    print(f"{'':<15} {'CPU s':>6} {'ratio':>6} {'peak MB':>8} {'lock s':>7}")
    with tempfile.TemporaryDirectory() as scratch:
        folder, writing = Path(scratch).resolve(), None
        for step in (write, back_up, to_devices, to_passphrase, restore_beside, from_devices):
            with ProcessPoolExecutor(1, spawn) as pool:
                job = pool.submit(measure, folder / "vault", step, folder, records)
            spent, peak, hold = job.result()
            writing = writing or spent
            ratio = spent / writing
            print(f"{step.__name__:<15} {spent:>6.1f} {ratio:>6.1f} {peak:>8.0f} {hold:>7.3f}")
        print(f"The backup is {(folder / 'backup').stat().st_size / 1e6:.0f} MB.")


if __name__ == "__main__":
    main()
