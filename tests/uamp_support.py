"""Another implementation's side of UAMP, written from the format alone."""

import base64
import hashlib
import io
import json

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey

from onrecord import Status
from onrecord.uamp import key_documents
from onrecord.uamp.bundle_export import export_bundle
from onrecord.uamp.bundle_import import import_bundle
from onrecord.uamp.protocol_server import serve

PROFILE = "canonical-json+sha256/v1"
WHEN = "2026-03-01T09:00:00Z"
EVERYTHING = {
    "schema_version": "universal-memory-selection/v1",
    **{name: [] for name in ("memory_ids", "claim_keys", "concepts", "entities", "kinds")},
    "captured_after": None,
    "captured_before": None,
    "all_records": True,
}


def encoded(value):
    return json.dumps(value, sort_keys=True, separators=(",", ":"), ensure_ascii=False).encode()


def digest(data):
    return hashlib.sha256(data).hexdigest()


def record(text, *relations, **fields):
    """Each relation is a type and a record."""
    body = {
        "schema_version": "universal-memory-record/v1",
        "hash_profile": PROFILE,
        "kind": "fact",
        "text": text,
        "entities": [],
        "relations": [{"type": kind, "target": to["memory_id"]} for kind, to in relations],
        "provenance": {},
        "created_at": WHEN,
    } | fields
    record_hash = digest(encoded(body))
    return body | {"record_sha256": record_hash, "memory_id": f"mem_{record_hash[:40]}"}


def bundle(path, *records):
    header = _header("universal-memory-bundle/v1")
    footer = {"type": "footer", "record_count": len(records), "records_sha256": _total(records)}
    lines = [header, *({"type": "record", "record": item} for item in records), footer]
    path.write_bytes(b"".join(encoded(line) + b"\n" for line in lines))
    return path


def share(path, *entries, selector=EVERYTHING, unselected=()):
    """Each entry is a record and its proof."""
    selection = {"selector": selector, "selector_sha256": digest(encoded(selector))}
    lines = b"".join(
        encoded({"type": "record", "record": r, "attestation": p, "selected": r not in unselected})
        + b"\n"
        for r, p in entries
    )
    footer = {
        "type": "footer",
        "records": len(entries),
        "selected_records": len(entries) - len(unselected),
        "records_sha256": _total([item for item, _ in entries]),
        "lines_sha256": digest(lines),
    }
    header = _header("universal-memory-share/v1") | selection
    path.write_bytes(encoded(header) + b"\n" + lines + encoded(footer) + b"\n")
    return path


class Signer:
    def __init__(self, name):
        self._key = Ed25519PrivateKey.from_private_bytes(hashlib.sha256(name.encode()).digest())
        public = self._key.public_key().public_bytes_raw()
        self.id = f"ed25519_{digest(public)}"
        self.document = {
            "schema_version": "universal-memory-public-key/v1",
            "algorithm": "Ed25519",
            "key_id": self.id,
            "public_key": base64.b64encode(public).decode(),
        }

    def proof(self, item):
        claim, signed = _claim(item, self.id)
        return claim | {"signature": base64.b64encode(self._key.sign(signed)).decode()}

    def share(self, path, *records):
        return share(path, *((item, self.proof(item)) for item in records))


def is_proved(item, proof, public_key):
    claim, signed = _claim(item, f"ed25519_{digest(public_key)}")
    signature = base64.b64decode(proof["signature"], validate=True)
    Ed25519PublicKey.from_public_bytes(public_key).verify(signature, signed)
    return proof == claim | {"signature": proof["signature"]}


def trust(owner, document, folder, *, own_device=False):
    path = folder / "key.json"
    path.write_bytes(encoded(document))
    return key_documents.trust(owner, str(path), own_device=own_device)


def bring(owner, path, **options):
    return import_bundle(owner, str(path), **options)


def accept(owner, path, **options):
    return bring(owner, path, accept_unsigned=True, **options)


def export(owner, path, **options):
    export_bundle(owner, str(path), **options)
    return path


def records_in(path):
    return [json.loads(line)["record"] for line in path.read_bytes().split(b"\n")[1:-2]]


def everything(owner):
    page = owner.records(status=tuple(Status), limit=10_000)
    assert page.damaged == ()
    return page.records


def standings(owner):
    return {item.text: (item.status, item.trust) for item in everything(owner)}


def converse(vault, *requests, agent="uamp"):
    """The replies of one run of the protocol. A request in bytes is sent as it is."""
    sent = b"".join(r if isinstance(r, bytes) else encoded(r) + b"\n" for r in requests)
    replies = io.BytesIO()
    serve(lambda: vault.session("ana", agent=agent), io.BytesIO(sent), replies, lambda _: None)
    return [json.loads(line) for line in replies.getvalue().split(b"\n")[:-1]]


def ask(vault, op, **fields):
    """The result, or the error's code."""
    [reply] = converse(vault, {"op": op, **fields})
    return reply["result"] if reply["ok"] else reply["error"]["code"]


def _claim(item, key_id):
    claim = {
        "schema_version": "universal-memory-attestation/v1",
        "key_id": key_id,
        "record_sha256": item["record_sha256"],
    }
    return claim, b"UniversalAgentMemory\0record-attestation\0v1\0" + encoded(claim)


def _header(schema):
    return {"type": "header", "schema_version": schema, "created_at": WHEN, "hash_profile": PROFILE}


def _total(records):
    return digest("".join(f"{item['record_sha256']}\n" for item in records).encode())
