"""Targets that read other tools' files and requests."""

import io
import json

import uamp_support as uamp
from fuzzing.rig import Target, must
from import_support import SAMPLES, run_import
from onrecord.model.results import to_json
from onrecord.receipts.receipt_check import check_against_ledger, read_receipt
from onrecord.uamp import key_documents
from onrecord.uamp.bundle_detection import is_bundle

SIGNER = uamp.Signer("bo")
NOTES = b"""\
---
title: Billing
date: 2026-03-02
---
# Releases

**Never do these:**
- Deploy on a Friday.
  - Not even for the caf\xc3\xa9.

| Service | Port |
|---|---|
| api | 8080 |

2026-03-04: Moved to eu-west-1.

```sh
make release
```
"""
_CODEX = (
    b"# Task Group: Billing\n\n## Learnings\n\n- Tests need a database.\n\n### keywords\n\n- db\n"
)
_REQUESTS = [
    {"op": "remember", "request_id": "req_12345678", "kind": "fact", "text": "The port is 80."},
    {"op": "remember", "kind": "goal", "text": "Ship.", "entities": ["api"], "relations": []},
    {"op": "observe", "user": "Which port?", "assistant": "80.", "provenance": {"agent_ref": "a"}},
    {"op": "recall", "query": "port", "limit": 3, "maximum_context_bytes": 512},
    {"op": "handoff", "query": "port", "semantic": False},
    {"op": "changes", "after": 0, "limit": 2, "maximum_bytes": 4_096, "store_id": None},
    {"op": "status"},
]


def importer(name, *samples):
    def read(rig, data):
        path = rig.save(f"imported/{name}", data)
        if not is_bundle(path):
            audit = run_import(rig.owner, path, preview=True)
            stopped = len(audit.directives_held) + len(audit.conflicts_held) + len(audit.refused)
            assert audit.entries == audit.stored + audit.duplicates + stopped
            json.dumps(to_json(audit))

    def seeds(_):
        return [s if isinstance(s, bytes) else (SAMPLES / s).read_bytes() for s in samples]

    return Target(read, seeds)


def read_bundle(rig, data):
    """What comes in can go out again, and that comes in whole elsewhere."""
    first, second = rig.newcomer(), rig.newcomer()
    uamp.trust(first, SIGNER.document, rig.folder)
    uamp.accept(first, rig.save("in.ndjson", data))
    once = must(uamp.export, first, rig.unused("once.ndjson"))
    again = must(uamp.accept, second, once)
    assert (again.records_seen, again.refused) == (len(uamp.records_in(once)), 0)


def bundles(rig):
    old = uamp.record("The port is 80.", entities=["api"])
    new = uamp.record("The port is 81.", ("supersedes", old), provenance={"source_ref": "wiki"})
    files = (uamp.bundle(rig.unused("a"), old, new), SIGNER.share(rig.unused("b"), old, new))
    return [path.read_bytes() for path in files]


def read_records(rig, data):
    """Hashes and signs each line, which no mutation could. A target is a line's number."""
    records = []
    for line in data.split(b"\n")[:20]:
        try:
            body = json.loads(line)
            for relation in body["relations"]:
                relation["target"] = records[relation["target"]]["memory_id"]
            records.append(uamp.record(body.pop("text"), **body))
        except (ValueError, LookupError, TypeError, RecursionError):
            continue
    read_bundle(rig, SIGNER.share(rig.unused("signed"), *records).read_bytes())


def record_bodies(rig):
    owner = rig.newcomer()
    owner.revise(owner.tell("The port is 80.", subject="port").id, "The port is 81.", pinned=True)
    records = uamp.records_in(uamp.export(owner, rig.unused("ours")))
    records.append(uamp.record("It is 82.", ("conflicts_with", records[1]), entities=["api"]))
    numbers = {record.pop("memory_id"): number for number, record in enumerate(records)}
    for record in records:
        del record["record_sha256"], record["schema_version"], record["hash_profile"]
        record["relations"] = [r | {"target": numbers[r["target"]]} for r in record["relations"]]
    return [b"\n".join(map(uamp.encoded, records))]


def read_requests(rig, data):
    replies = uamp.converse(rig.vault, data)
    assert len(replies) == len(io.BytesIO(data).readlines())
    assert all(("result" if reply["ok"] else "error") in reply for reply in replies)


def requests(rig):
    stored = uamp.ask(rig.vault, **_REQUESTS[0])
    get = {"op": "get", "memory_id": stored["memory_id"]}
    return [uamp.encoded(request) + b"\n" for request in [*_REQUESTS, get]]


def read_key(rig, data):
    trusted = key_documents.trust(rig.owner, str(rig.save("key.json", data)), own_device=False)
    assert must(key_documents.document, rig.owner, trusted.key_id)["key_id"] == trusted.key_id


def check_receipt(rig, data):
    report = check_against_ledger(read_receipt(io.BytesIO(data), "receipt.json"), rig.owner)
    assert report.ok == (not report.errors)
    json.dumps(to_json(report), allow_nan=False)


def receipts(rig):
    rig.owner.tell("The café opens at nine.")
    return [json.dumps(rig.owner.recall("café").receipt(), indent=1, ensure_ascii=False).encode()]


TARGETS = {
    "bundle": Target(read_bundle, bundles),
    "bundle-records": Target(read_records, record_bodies),
    "protocol": Target(read_requests, requests),
    "key": Target(read_key, lambda _: [json.dumps(SIGNER.document, indent=2).encode()]),
    "receipt": Target(check_receipt, receipts),
    "import-notes": importer("notes.md", NOTES, "chatgpt-saved-memories-paste.txt"),
    "import-reply": importer("reply.txt", "assistant-export-prompt-reply.txt"),
    "import-basic-memory": importer(
        "note.md", "basic-memory/week/Billing service.md", "basic-memory/week/note3.md"
    ),
    "import-claude-code": importer(
        "MEMORY.md",
        "claude-code-auto-memory/MEMORY.md",
        "claude-code-auto-memory/release-status.md",
    ),
    "import-claude-export": importer("memories.json", "claude-ai-memories.json"),
    "import-codex": importer("MEMORY.md", _CODEX),
    "import-mcp-memory": importer("memory.jsonl", "mcp-memory.jsonl"),
    "import-mem0": importer("mem0.json", "mem0-oss-get_all.json", "mem0-platform-get_all.json"),
}
