import io
import json

import pytest

from onrecord.model.receipts import SCHEMA
from onrecord.receipts.format_rules import check
from onrecord.receipts.receipt_check import read_receipt
from support import SHARED, onrecord, refused

HASH = "sha256:" + "a" * 64
ABSENT = object()


def sound():
    event = {"operation": "search", "source_hash": HASH, "claim": "A claim."}
    used = {"used_as_authority": True, "authority_home": "adr", "verification_path": "Read it."}
    aside = {"used_as_authority": False, "superseded_by": "adr", "suppressed_reason": "Old."}
    return {
        "schema": SCHEMA,
        "authority_homes": [
            {"id": name, "kind": "adr", "path_hash": HASH, "git_ref": "main@1234567"}
            for name in ("adr", "spare")
        ],
        "memory_events": [
            {"id": "used", "freshness": "current"} | event | used,
            {"id": "old", "freshness": "superseded"} | event | aside,
        ],
        "privacy_omissions": [{"category": "raw_memory_text", "count": 0}],
    }


def changed(part, field, value):
    receipt = sound()
    entry = {
        "receipt": receipt,
        "home": receipt["authority_homes"][1],
        "used": receipt["memory_events"][0],
        "old": receipt["memory_events"][1],
        "omission": receipt["privacy_omissions"][0],
    }[part]
    entry[field] = value
    if value is ABSENT:
        del entry[field]
    return receipt


@pytest.mark.parametrize(
    ("name", "status", "counts", "errors"),
    [("safe", 0, [2, 2, 1, 1], 0), ("unsafe", 1, [1, 1, 1, 0], 6)],
)
def test_the_upstream_samples_get_upstreams_verdict(name, status, counts, errors):
    sample = SHARED / "data" / "pluribus" / f"{name}-memory-provenance-receipt.json"
    if not sample.exists():
        pytest.skip("needs the Pluribus samples")
    result = onrecord("receipt", "check", sample, "--json")
    report = json.loads(result.stdout)
    assert (result.returncode, len(report["errors"]), report["warnings"]) == (status, errors, [])
    assert [value for field, value in report.items() if field.endswith("_count")] == counts


_UPSTREAM = [
    ("receipt", "schema", "v2"),
    ("receipt", "memory_events", {}),
    ("receipt", "privacy_omissions", []),
    *(("home", field, ABSENT) for field in ("id", "kind", "path_hash")),
    *(("old", field, "") for field in ("operation", "source_hash", "claim")),
    ("used", "authority_home", None),
    ("used", "authority_home", "other"),
    ("used", "verification_path", 0),
    ("used", "freshness", "unknown"),
    ("old", "used_as_authority", ABSENT),
    ("omission", "category", False),
]
_STRICTER = [
    *(("used", "freshness", value) for value in (ABSENT, "Stale", "expired", [])),
    ("used", "superseded_by", "adr"),
    ("used", "used_as_authority", "true"),
    ("used", "source_hash", "sha256:abc"),
    ("home", "path_hash", f"{HASH}\n"),
    ("home", "id", "adr"),
    ("old", "id", ABSENT),
    ("old", "id", "used"),
    ("old", "superseded_by", "nothing"),
    ("old", "superseded_by", "old"),
    ("omission", "count", -1),
    ("used", "claim", []),
]


@pytest.mark.parametrize(("part", "field", "value"), _UPSTREAM + _STRICTER)
def test_each_fault_is_one_error_and_forbids_a_safe_decision(part, field, value):
    receipt = changed(part, field, value)
    [error] = check(receipt).errors
    assert field in error
    assert len(check(receipt | {"decision": {"status": "safe_to_continue"}}).errors) == 2


@pytest.mark.parametrize(
    ("part", "field", "value"),
    [("home", "git_ref", ""), ("old", "suppressed_reason", ABSENT), ("omission", "count", True)],
)
def test_a_warning_fails_nothing(part, field, value):
    report = check(changed(part, field, value))
    assert (report.ok, len(report.warnings)) == (True, 1)


@pytest.mark.parametrize("receipt", [None, [], sound() | {"memory_events": [None, 3]}])
def test_what_is_no_object_is_refused(receipt):
    assert not check(receipt).ok


def test_a_receipt_needs_a_home():
    assert "no home" in check(sound() | {"authority_homes": []}).errors[0]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_from_windows_is_read(encoding):
    data = json.dumps(sound(), indent=2).replace("\n", "\r\n").encode(encoding)
    assert read_receipt(io.BytesIO(data), "a.json") == sound()


@pytest.mark.parametrize(
    "text", ["", "{", '{"a": 1, "a": 2}', "[NaN]", "[1e999]", "[" * 99 + "]" * 99, "[" * 9_999]
)
def test_what_is_not_plain_json_is_bad_input(text):
    with refused("invalid_json"):
        read_receipt(io.BytesIO(text.encode()), "a.json")


def test_a_recall_leads_to_a_receipt_that_checks(vault, folder, command):
    def run(*arguments, **options):
        return onrecord("--vault", folder, *arguments, **options)

    vault.owner("me").tell("I prefer tabs.")
    receipt_id = command("recall", "tabs").split()[-1]
    assert "| `I prefer tabs.` | told |" in command("receipt", "show", receipt_id, "--markdown")
    shown = command("receipt", "show", receipt_id)
    assert run("receipt", "check", "-", "--ledger", stdin=shown).returncode == 0
    forged = run("receipt", "check", "-", "--ledger", stdin=shown.replace("tabs", "spaces"))
    assert (forged.returncode, "claim does not match" in forged.stdout) == (1, True)
