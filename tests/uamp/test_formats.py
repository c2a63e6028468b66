"""What the formats refuse, and that a refused file leaves nothing behind."""

import codecs

import pytest
from hypothesis import given
from hypothesis import strategies as st

from onrecord import InputError
from onrecord.uamp import file_layouts, record_format, strict_json, trust_metadata
from onrecord.uamp.bundle_detection import is_bundle
from onrecord.uamp.translation import to_portable, to_record
from support import refused
from uamp_support import (
    EVERYTHING,
    Signer,
    accept,
    bring,
    bundle,
    encoded,
    everything,
    export,
    record,
    records_in,
    share,
    trust,
)

FIRST = record("The kiln is fired on Mondays.", entities=["kiln"])
SECOND = record("Glaze is mixed the day before.", ("derived_from", FIRST))
THIRD = record("Clay comes from the north pit.")
BO = Signer("bo")


@pytest.mark.parametrize(
    ("data", "code"),
    [
        (b'{"a":1,"a":1}', "duplicate_json_key"),
        (b'{"a":1.0}', "floating_point_forbidden"),
        (b'{"a":1e2}', "floating_point_forbidden"),
        (b'{"a":NaN}', "non_finite_json_number"),
        (b'{"a":9223372036854775808}', "integer_out_of_range"),
        (b'{"a":%s}' % (b"9" * 9_000), "integer_out_of_range"),
        (b'{"_a":1}', "invalid_key"),
        (b'{"a\\n":1}', "invalid_key"),
        (b'{"a":"\\u0000"}', "invalid_text"),
        (b'{"a":["\\ud800"]}', "invalid_text"),
        (b'{"a":"\xff"}', "invalid_json"),
        (b"{} {}", "invalid_json"),
        (codecs.BOM_UTF8 + b"{}", "json_bom_forbidden"),
        (b" \n", "empty_input"),
        (b"[" * 14 + b"]" * 14, "structure_too_large"),
        (b"[" * 100_000, "structure_too_large"),
        (encoded([0] * 16_384), "structure_too_large"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_json_without_one_byte_form_is_refused(data, code):
    with refused(code):
        strict_json.parse(data)


@pytest.mark.parametrize(
    ("fields", "code"),
    [
        ({"kind": "order"}, "invalid_kind"),
        ({"kind": ["fact"]}, "invalid_kind"),
        ({"text": " \n"}, "invalid_text"),
        ({"text": "é" * (1 << 19) + "."}, "text_too_large"),
        ({"entities": ["a", "a"]}, "invalid_entities"),
        ({"entities": [["a"]]}, "invalid_entities"),
        ({"entities": ["é" * 257]}, "invalid_entities"),
        ({"relations": [{"type": "owns", "target": FIRST["memory_id"]}]}, "invalid_relation"),
        ({"relations": SECOND["relations"] * 2}, "invalid_relations"),
        ({"provenance": {"trust": "told"}}, "forbidden_provenance_field"),
        ({"provenance": {"confidence": "certain"}}, "invalid_provenance"),
        ({"created_at": "2026-02-30T00:00:00Z"}, "invalid_timestamp"),
        ({"created_at": "2026-12-31T23:59:60Z"}, "invalid_timestamp"),
        ({"created_at": "2026-01-01T24:00:00Z"}, "invalid_timestamp"),
        ({"created_at": "2026-01-01T00:00:00+00:00"}, "invalid_timestamp"),
        ({"schema_version": "universal-memory-record/v2"}, "unsupported_record_schema"),
        ({"owner": "ana"}, "invalid_shape"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_record_that_breaks_a_rule_is_refused_although_its_hash_is_right(fields, code):
    with refused(code):
        record_format.check_record(record(**{"text": "Fine."} | fields))


_LABEL = st.text(' :0x\n"\\\x1b\u00e9\u2028\U0001f600', max_size=40)
_MARK = (
    trust_metadata.PREFIX
    + encoded(
        {"author": BO.id, "id": "a" * 64, "kind": "fact", "pack": "work"}
        | {"source": "user", "trust": "told"}
    ).decode()
)


@given(
    entities=st.lists(
        st.builds("{}{}".format, st.sampled_from(["x", "onrecord:subject:0:"]), _LABEL),
        unique=True,
        max_size=2,
    ),
    reference=st.sampled_from([_MARK, _MARK + " ", _MARK.replace("work", "WORK"), "onrecord/1:7"]),
)
def test_translation_keeps_the_bytes_of_whatever_imitates_our_marks(entities, reference):
    item = record("Fine.", entities=entities, provenance={"source_ref": reference})
    assert to_record(to_portable(item)) == item


def _damaged(data):
    lines = data.splitlines(keepends=True)
    for number, line in list(enumerate(lines))[1:]:
        before, after = b"".join(lines[:number]), b"".join(lines[number + 1 :])
        yield before + after
        yield before + line + line + after
        yield before
        for place in [*range(0, len(line), 7), len(line) - 1]:
            yield before + line[:place] + bytes([line[place] ^ 1]) + line[place + 1 :] + after
        for place in (1, len(line) // 2, len(line) - 1):
            yield before + line[:place]
            yield before + line[:place] + after
    yield b"".join(lines[1:])
    yield b"x" + data[1:]
    yield data.replace(b"universal-memory", b"another", 1)
    yield b"".join([lines[0], lines[3], *lines[1:3], *lines[4:]])
    yield data + b"\n"


@pytest.mark.parametrize("write", [bundle, BO.share], ids=["bundle", "share"])
def test_any_line_altered_dropped_repeated_or_cut_refuses_the_file(vault, owner, tmp_path, write):
    trust(owner, BO.document, tmp_path)
    path = write(tmp_path / "in.ndjson", FIRST, SECOND, THIRD)
    whole, events = path.read_bytes(), vault.verify().events
    for data in _damaged(whole):
        path.write_bytes(data)
        assert is_bundle(path)
        with pytest.raises(InputError, match=r"in\.ndjson, line \d"):
            accept(owner, path)
    assert vault.verify().events == events
    path.write_bytes(whole)
    assert accept(owner, path).records_added == 3


@pytest.mark.parametrize("kind", [b'"header"', b'"record"', b'"footer"'])
def test_every_line_of_a_share_is_canonical(owner, file, kind):
    path = share(file(), (FIRST, None))
    path.write_bytes(path.read_bytes().replace(b'"type":' + kind, b'"type": ' + kind))
    with refused("invalid_share"):
        accept(owner, path)


def test_an_id_with_other_bytes_is_refused(owner, file):
    accept(owner, bundle(file(), FIRST))
    with refused("record_hash_mismatch"):
        accept(owner, bundle(file(), FIRST | {"text": "The kiln is never fired."}))
    with refused("record_hash_mismatch"):
        accept(owner, bundle(file(), THIRD | {"memory_id": FIRST["memory_id"]}))
    with refused("duplicate_bundle_record"):
        accept(owner, bundle(file(), THIRD, THIRD))
    assert [item.text for item in everything(owner)] == [FIRST["text"]]


def test_a_target_may_come_later_in_the_file_or_be_in_the_vault(owner, other, file):
    with refused("dangling_relation"):
        accept(owner, bundle(file(), SECOND))
    accept(owner, bundle(file(), SECOND, FIRST))
    accept(other, bundle(file(), FIRST))
    accept(other, bundle(file(), SECOND))
    for one in (owner, other):
        assert records_in(export(one, file())) == [FIRST, SECOND]


def test_a_share_holds_what_its_selection_needs_and_no_more(owner, file):
    facts = EVERYTHING | {"all_records": False, "memory_ids": [SECOND["memory_id"]]}
    entries = [(item, None) for item in (FIRST, SECOND, THIRD)]
    with refused("invalid_share"):
        bring(owner, share(file(), *entries, selector=facts, unselected=[FIRST, THIRD]))
    with refused("invalid_share"):
        bring(owner, share(file(), *entries, selector=EVERYTHING | {"kinds": ["fact"]}))
    with refused("invalid_share"):
        bring(owner, share(file()))
    assert bring(owner, share(file(), *entries[:2], selector=facts, unselected=[FIRST])).held == 2
    with refused("dangling_relation"):
        bring(owner, share(file(), entries[1]))


def test_a_symbolic_link_is_refused(owner, file):
    link = file()
    link.symlink_to(bundle(file(), FIRST))
    with refused("symbolic_link"):
        accept(owner, link)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_that_an_editor_has_saved_again_is_refused_with_the_cause(owner, file, encoding):
    path = bundle(file(), FIRST)
    path.write_bytes(path.read_bytes().decode().encode(encoding))
    assert is_bundle(path)
    with refused("json_bom_forbidden"):
        accept(owner, path)


def test_windows_line_ends_are_harmless_in_a_bundle_and_named_in_a_share(owner, file):
    paths = bundle(file(), FIRST), share(file(), (THIRD, None))
    for path in paths:
        path.write_bytes(path.read_bytes().replace(b"\n", b"\r\n"))
    assert accept(owner, paths[0]).in_use == 1
    with pytest.raises(InputError, match="CR LF"):
        accept(owner, paths[1])


def test_the_limits_bind_both_ways(owner, file, monkeypatch):
    path = bundle(file(), FIRST, SECOND, THIRD)
    accept(owner, path)
    with refused("record_too_large"):
        accept(owner, bundle(file(), record("\x01" * 400_000)))
    for name, limit in (("most_records", 2), ("most_bytes", 1_000)):
        with monkeypatch.context() as patch:
            patch.setattr(file_layouts.Bundle, name, limit)
            with refused("bundle_too_large"):
                accept(owner, path)
            with refused("bundle_too_large"):
                export(owner, target := file())
            assert not target.exists()


def test_notes_that_mention_the_format_are_not_taken_for_a_bundle(tmp_path):
    for text in (
        'Use "universal-memory-bundle/v1".',
        '{"results":[{"memory":"universal-memory-"}]}',
    ):
        (tmp_path / "notes").write_text(text, encoding="utf-8")
        assert not is_bundle(tmp_path / "notes")
