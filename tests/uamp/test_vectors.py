"""The published vectors (qh-work/memory-vault-sync, Apache-2.0), which are kept elsewhere."""

import json

import pytest

from onrecord import Status, Trust
from onrecord.ledger.device_key import DeviceKey
from onrecord.uamp import proofs, record_format, strict_json
from onrecord.uamp.file_layouts import Bundle, BundleLine
from support import SHARED, texts
from uamp_support import accept, ask, bring, converse, digest, everything, export, records_in

VECTORS = SHARED / "data" / "uamp"
EXCHANGE = VECTORS / "exchange.ndjson"


@pytest.fixture(autouse=True)
def answers():
    if not VECTORS.is_dir():
        pytest.skip("the published UAMP vectors are not beside the repository")
    return json.loads((VECTORS / "known-answers.json").read_bytes())


def test_canonical_json(answers):
    assert len(answers["canonical_vectors"]) == 3
    for vector in answers["canonical_vectors"]:
        data = strict_json.encode(vector["input"])
        assert data.hex() == vector["canonical_utf8_hex"]
        assert strict_json.digest(strict_json.parse(data)) == vector["sha256"]


def test_record_ids(answers):
    assert len(answers["record_vectors"]) == 3
    for vector in answers["record_vectors"]:
        sealed = record_format.check_record(record_format.sealed(vector["body"]))
        assert sealed["record_sha256"] == vector["record_sha256"]
        assert sealed["memory_id"] == vector["memory_id"]


def test_the_bundle_is_written_byte_for_byte(answers):
    layout = Bundle()
    lines = [
        BundleLine(record=record_format.sealed(vector["body"]))
        for vector in answers["record_vectors"]
    ]
    for line in lines:
        layout.count(b"", line)
    values = [layout.header("2030-01-01T00:00:03Z"), *map(layout.wrap, lines), layout.footer()]
    written = b"".join(strict_json.encode(value) + b"\n" for value in values)
    assert digest(written) == answers["bundle"]["file_sha256"]


def test_the_proof():
    vector = json.loads((VECTORS / "own-attestation-vector.json").read_bytes())
    key, proof = DeviceKey(bytes(range(32))), vector["attestation"]
    assert proofs.key_document(key.public_key) == vector["public_descriptor"]
    assert proofs.attest(key, proof["record_sha256"]) == proof
    assert proofs.proves(proof, proof["record_sha256"], key.public_key)


def test_the_bundle_round_trips(vault, owner, file):
    first = bring(owner, EXCHANGE)
    assert (first.records_added, first.admission) == (3, "quarantined")
    assert texts(owner.recall("portable memory guide")) == []
    for item in records_in(EXCHANGE):
        got = ask(vault, "get", memory_id=item["memory_id"])
        assert (got["record"], got["status"]) == (item, "quarantined")
    assert accept(owner, EXCHANGE).records_added == 0
    assert {(r.status, r.trust) for r in everything(owner)} == {(Status.ACTIVE, Trust.REPORTED)}
    assert ask(vault, "recall", query="portable memory guide")["hits"]
    written = export(owner, file()).read_bytes()
    assert written.split(b"\n")[1:] == EXCHANGE.read_bytes().split(b"\n")[1:]


def test_the_requests_make_one_write(vault, owner, answers):
    sent = (VECTORS / "requests.ndjson").read_bytes()
    retried = strict_json.parse(sent.split(b"\n")[1])
    assert strict_json.digest(retried) == answers["request_retry"]["request_sha256"]
    _, stored, again, handoff = converse(vault, sent)
    assert stored == again
    assert [hit["memory_id"] for hit in handoff["result"]["hits"]] == [
        stored["result"]["memory_id"]
    ]
    assert vault.verify().events == len(everything(owner)) == 1
