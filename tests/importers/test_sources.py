import os

import pytest
from hypothesis import given
from hypothesis import strategies as st

from import_support import SAMPLES, read, save, texts_in
from onrecord import InputError
from onrecord.importers import file_loader
from support import refused

SAVINGS = {
    "bom": lambda text: text.encode("utf-8-sig"),
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "utf-16": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "blank lines": lambda text: ("\n" + text.replace("\n", "\n\n") + "\n \n").encode(),
    "no-break spaces": lambda text: text.replace(" ", "\u00a0").encode(),
}
ROW = '{"type":"entity","name":"a","entityType":"b","observations":["c"]}'


@pytest.mark.parametrize("saving", SAVINGS)
def test_however_a_file_was_saved_it_reads_the_same(tmp_path, saving):
    for sample in filter(os.path.isfile, SAMPLES.rglob("*")):
        copy = save(tmp_path / sample.relative_to(SAMPLES), "")
        copy.write_bytes(SAVINGS[saving](sample.read_text(encoding="utf-8")))
    assert texts_in(tmp_path) == texts_in(SAMPLES)
    assert read(tmp_path).undated == read(SAMPLES).undated


def test_json_pasted_with_its_fence_is_still_json(tmp_path):
    sample = SAMPLES / "mem0-oss-get_all.json"
    path = save(tmp_path / "paste.md", f"```json\n{sample.read_text('utf-8')}```\n")
    assert texts_in(path) == texts_in(sample)


@pytest.mark.parametrize(
    ("name", "text", "code", "place"),
    [
        ("a.jsonl", f"{ROW}\n\n{ROW[:-1]}\n{ROW}", "invalid_json", "line 3"),
        ("a.jsonl", f"{ROW}\n{ROW[:20]}\n{ROW}", "invalid_json", "line 2"),
        ("a.jsonl", f"{ROW}\n{ROW[:-1]}\n\n", "invalid_json", "line 2"),
        ("a.jsonl", f"{ROW}\n7", "invalid_entry", "line 2"),
        ("a.json", '{"results": [{"memory": "a"}, {"memory": 7}]}', "invalid_entry", "entry 2"),
        ("a.json", '[{"memory": "a", "created_at": "01/02/2026"}]', "ambiguous_date", "entry 1"),
    ],
    ids=lambda value: value[:20],
)
def test_a_broken_export_in_a_folder_is_named_with_its_line(tmp_path, name, text, code, place):
    save(tmp_path / "0.md", "Likes tea.")
    path = save(tmp_path / name, text)
    with refused(code) as caught:
        read(tmp_path)
    assert str(caught.value).startswith(f"{path}, {place}: ")


@pytest.mark.parametrize(
    ("name", "text", "code", "place"),
    [
        ("a.jsonl", "\n" + "[" * 100_000, "too_deep", "line 2"),
        ("a.jsonl", "9" * 5_000, "invalid_json", "line 1"),
        ("a.txt", "{'results': []}", "invalid_json", "line 1"),
        ("a.md", "Tea\n\n" + "> " * 100 + "Jam", "too_deep", "line 3"),
        ("a.md", "Tea\n\n" + "x" * 70_000, "too_large", "line 3"),
        ("a.txt", "Here:\n```\n[unknown] - Tea", "invalid_entry", "line 2"),
    ],
    ids=lambda value: value[:20],
)
def test_another_broken_file_is_refused_alone_and_skipped_in_a_folder(
    tmp_path, name, text, code, place
):
    save(tmp_path / "0.md", "Likes tea.")
    path = save(tmp_path / name, text)
    with refused(code) as caught:
        read(path)
    assert str(caught.value).startswith(f"{path}, {place}: ")
    haul = read(tmp_path)
    assert [entry.text for entry in haul.entries] == ["Likes tea."]
    assert [(w.file, place in w.message) for w in haul.warnings] == [(str(path), True)]


@pytest.mark.parametrize(
    ("name", "text"),
    [("a.json", '{"a": 1}'), ("a.csv", "a,b"), ("a", "PK\x03\x04"), ("conversations.json", "[]")],
)
def test_a_named_file_of_another_kind_is_refused(tmp_path, name, text):
    with refused("unknown_format"):
        read(save(tmp_path / name, text))


def test_all_that_a_folder_holds_besides_notes_is_counted(tmp_path):
    notes = save(tmp_path / "notes/deep/a.md", "Likes tea.").parents[1]
    for name, text in {".git/x.md": "x", "a.png": "x", "a.json": '{"a": 1}', "b.md": ""}.items():
        save(notes / name, text)
    (notes / "link.md").symlink_to(save(tmp_path / "private.md", "Private."))
    os.mkfifo(notes / "pipe.md")
    assert texts_in(notes) == ["deep: Likes tea."]
    assert len(read(notes).skipped) == 6


def test_a_missing_huge_or_endless_file_is_refused(tmp_path, monkeypatch):
    with refused("not_found"):
        read(tmp_path / "gone.md")
    os.mkfifo(tmp_path / "pipe")
    with refused("unreadable"):
        read(tmp_path / "pipe")
    monkeypatch.setattr(file_loader, "FILE_BYTES", 4)
    with refused("too_large"):
        read(save(tmp_path / "a.md", "Likes tea."))


PIECES = [
    *("\n", "\n\n", " ", "    ", "- ", "1. ", "> ", "# ", "---\n", "```\n", "**", ":", "•", "Tea"),
    *("|a|b|\n|-|-|\n", "|", "<!--", "-->", "name: a\n", "type: user\n", "[unknown] - ", "\t"),
    *("```markdown\n", "%%", "![[a]]", "{{date}}", "<%*", "%>", "[!note]", "x" * 500, "  - "),
    *("2026-01-02", "[", "]", "{", '"', "title: t\npermalink: p\n", "@effective[", ",", ")", "\f"),
]


@given(st.lists(st.sampled_from(PIECES), max_size=25))
def test_any_text_is_read_or_refused_in_words(tmp_path, pieces):
    try:
        entries = read(save(tmp_path / "a.md", "".join(pieces))).entries
    except InputError:
        return
    assert all(entry.body.strip() for entry in entries)
