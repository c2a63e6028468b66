"""Imports, exports and revokes a large signed share, each in a process of its own.

    python benchmarks/bundles.py [--records 100000]

CPU time is given per record and beside that of `remember_many` on the same texts. Memory is the
process's peak. "Lock" is the most CPU time that one transaction spent holding the write lock,
which is how long another writer would wait on an idle machine.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from pathlib import Path

from costs import measure
from made_up import Language

from onrecord.uamp import key_documents
from onrecord.uamp.bundle_export import export_bundle
from onrecord.uamp.bundle_import import import_bundle

SENDER, RECEIVER = "sender", "receiver"


def remember_many(vault, folder, records):
    language = Language()
    vault.session("me").remember_many({"text": language.text(1)} for _ in range(records))
    (folder / "key").write_text(json.dumps(key_documents.own_document(vault.owner("me"))), "utf-8")


def export(vault, folder, _):
    export_bundle(vault.owner("me"), str(folder / "share"), signed=True)


def first_import(vault, folder, _):
    key_documents.trust(vault.owner("me"), str(folder / "key"), own_device=True)
    result = import_bundle(vault.owner("me"), str(folder / "share"))
    assert result.records_added == result.records_seen


def second_import(vault, folder, _):
    result = import_bundle(vault.owner("me"), str(folder / "share"))
    assert result.duplicates == result.records_seen


def revoke(vault, folder, _):
    key_documents.revoke(vault.owner("me"), str(folder / "key"))
    assert vault.owner("me").summary().records == 0


STEPS = {
    step.__name__: (step, side)
    for step, side in [
        (remember_many, SENDER),
        (export, SENDER),
        (first_import, RECEIVER),
        (second_import, RECEIVER),
        (revoke, RECEIVER),
    ]
}


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--records", type=int, default=100_000)
    parser.add_argument("--step", choices=STEPS, help="Run only this step, in --folder.")
    parser.add_argument("--folder", type=Path)
    options = parser.parse_args()
    if options.step:
        step, side = STEPS[options.step]
        print(json.dumps(measure(options.folder / side, step, options.folder, options.records)))
        return
    print(f"{'':<14} {'µs a record':>12} {'ratio':>6} {'peak MB':>8} {'lock s':>7}")
    with tempfile.TemporaryDirectory() as folder:
        base = None
        for name in STEPS:
            command = [sys.executable, __file__, "--step", name, "--folder", folder]
            output = subprocess.check_output([*command, "--records", str(options.records)])
            spent, peak, hold = json.loads(output)
            base = base or spent
            each = spent / options.records * 1e6
            print(f"{name:<14} {each:>12.0f} {spent / base:>6.1f} {peak:>8.0f} {hold:>7.2f}")


if __name__ == "__main__":
    main()
