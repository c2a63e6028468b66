"""A file as people really save it gives the clean file's result, or a message with the cause."""

import io
import json
import re
from datetime import UTC, datetime

import pytest

import uamp_support as uamp
from fuzzing import exchanged, hosted, kept, sealed, served
from import_support import read
from onrecord import InputError
from onrecord.bench.cases import read_cases
from onrecord.install.documents.draft import PendingFiles
from onrecord.receipts.receipt_check import read_receipt
from onrecord.state.drift_scan import scan
from onrecord.team.server_link import read_link
from onrecord.uamp import key_documents
from onrecord.updates.repository import read_repository
from onrecord.vault.markdown.export_folder import ExportFolder
from onrecord.vault.settings import read_settings
from onrecord.vault.staleness.state_config import find_config
from onrecord.vault.staleness.state_files import read_state

# Each way of saving, and what a refusal of it has to say.
SAVED = {
    "BOM": (lambda text: text.encode("utf-8-sig"), "byte order mark"),
    "CR LF": (lambda text: text.replace("\n", "\r\n").encode(), "CR LF"),
    "CR": (lambda text: text.replace("\n", "\r").encode(), "CR"),
    "no last line end": (lambda text: text.rstrip("\n").encode(), "last line end"),
    "blank lines after": (lambda text: f"{text}\n\n".encode(), "blank line"),
    "UTF-16": (lambda text: text.replace("\n", "\r\n").encode("utf-16"), "byte order mark"),
    "UTF-16 BE": (lambda text: f"\ufeff{text}".encode("utf-16-be"), "byte order mark"),
    "UTF-32": (lambda text: text.encode("utf-32"), "byte order mark"),
    "UTF-16, no mark": (lambda text: text.encode("utf-16-le"), "UTF-8"),
    "Windows-1252": (lambda text: text.encode("cp1252", "xmlcharrefreplace"), "UTF-8"),
}
CAN_BE_REFUSED = {"UTF-16, no mark", "Windows-1252"}


def rows(_, path):
    state = read_state(find_config(str(path.parent)))
    if state.warnings:
        raise InputError("warned", state.warnings[0])
    return state.rows


def exclusions(_, path):
    return [pattern.pattern for pattern in read_settings(str(path.parent)).exclusions]


def entries(_, path):
    haul = read(path)
    return haul.formats, [(entry.text, entry.place) for entry in haul.entries]


def checked_bundle(rig, path):
    uamp.trust(rig.owner, exchanged.SIGNER.document, rig.folder)
    return uamp.bring(rig.owner, path, preview=True)


def remote(rig, path):
    return sealed.read_rclone_config(rig, path.read_bytes())


def own(sample):
    return lambda _: [sample]


def seeds(name):
    return (exchanged.TARGETS | kept.TARGETS)[name].seeds


# By name: its samples, and what is read from it.
FILES = {
    "settings.toml": (own(kept.SETTINGS), exclusions),
    "memgov.toml": (own(kept.CONFIG), lambda _, path: find_config(str(path.parent))),
    "SHARED_STATE.md": (own(kept.TABLE), rows),
    "packs/money/pack.md": (
        seeds("pack-page"),
        lambda _, path: ExportFolder(path.parents[2]).lines(),
    ),
    "key.json": (
        seeds("key"),
        lambda rig, p: key_documents.trust(rig.owner, str(p), own_device=False),
    ),
    "receipt.json": (seeds("receipt"), lambda _, p: read_receipt(io.BytesIO(p.read_bytes()), "")),
    "bundle.ndjson": (seeds("bundle"), checked_bundle),
    "cases.jsonl": (seeds("bench-cases"), lambda _, path: read_cases(path)),
    "settings.json": (
        own(hosted.CLAUDE_SETTINGS),
        lambda _, path: PendingFiles().settings(path).data,
    ),
    "updates.toml": (own(sealed.UPDATES), lambda _, path: read_repository(str(path.parent))),
    "server.json": (own(served.LINK), lambda _, path: read_link(str(path.parent))),
    "rclone.conf": (own(sealed.RCLONE), remote),
    "config.toml": (own(hosted.CODEX_CONFIG), lambda _, path: PendingFiles().settings(path).data),
    **{f"{name}.txt": (seeds(name), entries) for name in exchanged.TARGETS if "import" in name},
}


def outcome(reader, rig, path):
    try:
        return reader(rig, path), None
    except InputError as error:
        return None, error.message


@pytest.mark.parametrize("name", FILES)
def test_encodings_and_line_ends(name, rig):
    samples, reader = FILES[name]
    for sample in samples(rig):
        clean = reader(rig, rig.save(name, sample))
        assert clean
        for way, (save, cause) in SAVED.items():
            if b"&#" in (data := save(sample.decode())):
                continue  # the encoding lacks some of its letters
            result, message = outcome(reader, rig, rig.save(name, data))
            # The format of bundles prescribes their bytes.
            if message and (way in CAN_BE_REFUSED or name == "bundle.ndjson"):
                assert cause in message, way
            else:
                assert (result, message) == (clean, None), way


@pytest.mark.parametrize("name", ["settings.toml", "memgov.toml", "cases.jsonl", "key.json"])
def test_a_key_in_capitals_is_read_or_refused_but_never_ignored(name, rig):
    samples, reader = FILES[name]
    text = samples(rig)[0].decode()
    clean = reader(rig, rig.save(name, text.encode()))
    keys = re.finditer(
        r'(?m)^(?!notes|diary)\[?\w+(?=\]| =)|\bkind\b|(?<=")(?!note)\w+(?=":)', text
    )
    for key in keys:
        changed = text[: key.start()] + key[0].upper() + text[key.end() :]
        result, message = outcome(reader, rig, rig.save(name, changed.encode()))
        assert message or result == clean, key[0]


@pytest.mark.parametrize(
    "day", ["2026/3/14", "2026.03.14", "14.03.2026", "3/14/2026", "14 March 2026", "MAR 14, 2026"]
)
def test_date_spellings(day, rig):
    for name, text in {
        "a.md": f"---\nDate: {day}\n---\nThe port is 80.",
        "b.md": f"{day}: The port is 80.",
        "c.txt": f"[{day}] - The port is 80.",
        "d.json": json.dumps([{"memory": "The port is 80.", "created_at": day}]),
    }.items():
        [entry] = read(rig.save(name, text.encode())).entries
        assert f"{entry.at:%Y-%m-%d}" == "2026-03-14", name

    rig.save("packs/a/pack.md", f"- {day} [TOLD] The port is 80.".encode())
    [line] = ExportFolder(rig.folder).lines()
    assert line.text == "The port is 80."
    assert str(line.day) == "2026-03-14" or "year-month-day" in line.problem

    rig.save(
        "SHARED_STATE.md",
        f"| FACT | STATE | VERIFY | KEY |\n| Port | 80 ({day}) | | PORT |".encode(),
    )
    rig.save("memgov.toml", b'[stores]\nnotes = "notes"')
    rig.save("notes/a.MD", b"The port is 80.\n\nThe port is 14.\n\nThe port is 2026.")
    found = scan(find_config(str(rig.folder)), None, datetime.now(UTC)).findings
    assert [finding.line for finding in found] == [3, 5]
