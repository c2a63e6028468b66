"""Inputs far past each stated limit. `test_limits.py` runs this, under its caps."""

import io
import json
import os
import resource
import sys
import zipfile
from pathlib import Path

import uamp_support as uamp
from fuzzing import served
from fuzzing.rig import Rig
from import_support import read
from onrecord import OnrecordError
from onrecord.backup.backup_restore import restore
from onrecord.pack_files.pack_import import read_edits
from onrecord.policy.actions.shell_use import read_shell
from onrecord.receipts.receipt_check import read_receipt
from onrecord.state.row_updates import read_row, set_row
from onrecord.sync import exchanges, sync_health, sync_run
from onrecord.sync.rclone_config import check_remote
from onrecord.team.server_link import read_link
from onrecord.uamp import key_documents
from onrecord.updates.repository import read_repository
from onrecord.updates.wheels import check_wheel
from onrecord.vault.markdown.page_parser import read_page
from onrecord.vault.settings import read_settings
from onrecord.vault.staleness.state_config import find_config

MOST_MEMORY = 1 << 30
MOST_SECONDS = 60
LONG = "a " * 5_000_000
DEEP = "[" * 1_000_000
FULL = 31 << 20  # just within an imported file's size


def cases(rig):
    """By name, the error code that is due and the call. None is for input that is taken."""
    owner, session = rig.owner, rig.vault.session("ana", watched=True)
    citing = rig.vault.owner("ana", workspace=rig.workspace)

    def saved(name, text):
        return str(rig.save(name, text.encode()))

    def huge(name):
        """It is sparse, so it takes no room unless it is read whole."""
        os.truncate(path := saved(name, "a"), 4 * MOST_MEMORY)
        return path

    def imported(name, text):
        return lambda: read(saved(name, text()))

    def config(text):
        return lambda: find_config(os.path.dirname(saved("config/memgov.toml", text)))

    def row_in(table):
        return set_row(find_config(os.path.dirname(table)), owner, read_row("a", "b"))

    def restored(manifest):
        return restore(str(rig.folder / "new"), os.path.dirname(manifest))

    def synced(file):
        device = rig.newcomer()
        exchanges.add(device, str(Path(file).parents[1]))
        sync_run.run(device)
        raise OnrecordError(sync_health.status(device).exchanges[0].problems[0].code, "")

    def reply_to(line):
        raise OnrecordError(uamp.converse(rig.vault, line.encode() + b"\n")[0]["error"]["code"], "")

    return {
        "text": ("too_large", lambda: owner.tell(LONG)),
        "subject": ("too_large", lambda: owner.tell("a", subject=LONG)),
        "origin": ("too_large", lambda: owner.tell("a", origin=LONG)),
        "thread": ("too_large", lambda: owner.tell("a", thread=LONG)),
        "provenance": ("too_large", lambda: owner.tell("a", provenance={"task_ref": LONG})),
        "agent": ("invalid_name", lambda: rig.vault.session("ana", agent=LONG)),
        "principal": ("invalid_name", lambda: rig.vault.owner(LONG)),
        "pack": ("invalid_name", lambda: owner.tell("a", pack=LONG)),
        "parents": ("too_large", lambda: owner.tell("a", derived_from=map(str, range(10**5)))),
        "citations": ("too_large", lambda: citing.tell("a", cites=map(str, range(10**5)))),
        "cited file": ("too_large", lambda: citing.tell("a", cites=[huge("api/a.md")])),
        "manifest": ("too_large", lambda: owner.describe_pack("a", description=LONG)),
        "hits": ("invalid_number", lambda: owner.recall("a", k=10**9)),
        "offset": ("invalid_number", lambda: owner.recall("a", offset=10**9)),
        "page of records": ("invalid_number", lambda: owner.records(limit=10**9)),
        "page of the audit": ("invalid_number", lambda: owner.audit(limit=10**9)),
        "query": (None, lambda: owner.recall(LONG)),
        "prompt": (None, lambda: session.heard(LONG)),
        "content": (None, lambda: session.saw(LONG)),
        "pack page": (
            "invalid_file",
            lambda: read_edits(owner, Path(huge("e/packs/a/pack.md")).parents[2]),
        ),
        "imported file": ("too_large", lambda: read(huge("a.md"))),
        "imported lines": ("too_large", imported("a.md", lambda: "- a\n" * (FULL // 4))),
        "imported cells": ("too_large", imported("a.md", lambda: "|a" * (FULL // 2))),
        "imported values": ("too_large", imported("a.jsonl", lambda: "1\n" * 5_000_000)),
        "imported header": ("too_large", imported("a.md", lambda: f"---\na: {LONG}\n---\n")),
        "imported title": (
            "too_large",
            imported("a.md", lambda: f"---\ntitle: {LONG[:60_000]}\n---\n" + "- a\n" * 1_000),
        ),
        "nested JSON": ("too_deep", imported("a.json", lambda: DEEP)),
        "nested YAML": (None, imported("a.md", lambda: f"---\na: {DEEP[:60_000]}\n---\n")),
        "nested Markdown": ("too_deep", imported("a.md", lambda: "- " * 10_000 + "a")),
        "nested folders": ("too_deep", lambda: read(Path(saved("d/" * 99 + "a", "")).parents[98])),
        "bundle line": ("record_too_large", lambda: uamp.bring(owner, huge("a.ndjson"))),
        "nested bundle": (
            "structure_too_large",
            lambda: uamp.bring(owner, saved("b", DEEP + "\n")),
        ),
        "request": ("invalid_frame", lambda: reply_to(LONG)),
        "nested request": ("structure_too_large", lambda: reply_to(DEEP)),
        "request values": ("structure_too_large", lambda: reply_to(json.dumps([1] * 500_000))),
        "key": ("too_large", lambda: key_documents.trust(owner, huge("key"), own_device=False)),
        "receipt": ("too_large", lambda: read_receipt(io.BytesIO(LONG.encode()), "a")),
        "nested receipt": ("invalid_json", lambda: read_receipt(io.BytesIO(DEEP.encode()), "a")),
        "state table": ("too_large", lambda: row_in(saved("s/SHARED_STATE.md", LONG))),
        "state cell": ("too_large", lambda: read_row("a", LONG)),
        "state config": ("too_large", lambda: find_config(os.path.dirname(huge("memgov.toml")))),
        "nested config": ("invalid_config", config(f"a = {DEEP}")),
        "dotted config": ("invalid_config", config("a." * 1_000_000 + "a = 1")),
        "backup manifest": ("invalid_encoding", lambda: restored(huge("b1/onrecord-backup.json"))),
        "nested backup": (
            "damaged_backup",
            lambda: restored(saved("b2/onrecord-backup.json", DEEP)),
        ),
        "wheel": ("invalid_release", lambda: check_wheel(swelling_zip(), "1.0")),
        "sync file": ("over_budget", lambda: synced(huge("shared/a/1.batch"))),
        "nested sync file": ("damaged", lambda: synced(saved("nested/a/1.batch", DEEP))),
        # Within the limits, but work by the square of their size would be far over the cap.
        "unclosed blocks": (None, lambda: read_page("packs/a/pack.md", "<!--\n~~~a\n" * 25_000)),
        "unclosed tag": (None, lambda: read_page("packs/a/pack.md", "[" + "a" * 500_000)),
        "many operands": (None, lambda: read_shell("echo " + "a " * 50_000)),
        "unclosed key": (
            "too_large",
            imported("a.md", lambda: "-----BEGIN " + "PRIVATE KEY " * 50_000),
        ),
        "settings": ("too_large", lambda: read_settings(os.path.dirname(huge("h/settings.toml")))),
        "nested settings": (
            "invalid_settings",
            lambda: read_settings(os.path.dirname(saved("settings.toml", f"exclude = {DEEP}"))),
        ),
    }


def served_cases(rig):
    """The same, for what reaches other machines."""

    def saved(name, text):
        return str(rig.save(name, text.encode()))

    def in_folder(read, path):
        return read(os.path.dirname(path))

    def rclone_config(path):
        os.chmod(path, 0o600)
        return check_remote("a:b", path)

    def sent(target, text):
        """A refusal over HTTP is its status."""
        raise OnrecordError(str(served.TARGETS[target].read(rig, text.encode())), "")

    return {
        "nested update settings": (
            "invalid_settings",
            lambda: in_folder(read_repository, saved("updates.toml", f"redirects = {DEEP}")),
        ),
        "nested link": ("invalid_link", lambda: in_folder(read_link, saved("server.json", DEEP))),
        "rclone config": ("invalid_rclone_config", lambda: rclone_config(saved("r.conf", LONG))),
        "console form": ("413", lambda: sent("console-form", f"/memory\ntext={LONG}")),
        "server call": ("413", lambda: sent("server-call", LONG)),
        "nested server call": ("400", lambda: sent("server-call", DEEP)),
        "nested request for tokens": ("400", lambda: sent("server-tokens", DEEP)),
        "nested reply": ("unavailable", lambda: served.read_relayed_reply(rig, DEEP.encode())),
    }


def swelling_zip():
    """Its directory says that it unpacks to 2 GB."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.writestr("onrecord/a.py", "a")
        archive.getinfo("onrecord/a.py").file_size = 2 * 10**9
    return buffer.getvalue()


def main(folder):
    resource.setrlimit(resource.RLIMIT_DATA, (MOST_MEMORY, MOST_MEMORY))
    resource.setrlimit(resource.RLIMIT_CPU, (MOST_SECONDS, MOST_SECONDS))
    with Rig(Path(folder)) as rig:
        for name, (due, call) in (cases(rig) | served_cases(rig)).items():
            print(name, end=": ", flush=True)
            try:
                call()
            except OnrecordError as error:
                print("as due" if error.code == due and len(error.message) < 500 else error.args)
            else:
                print("accepted" if due else "as due")


if __name__ == "__main__":
    main(sys.argv[1])
