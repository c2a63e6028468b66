import json
import os
import uuid

import pytest

from import_support import SAMPLES, days_in, read, save, texts_in
from onrecord import Kind


@pytest.mark.parametrize(
    ("sample", "expected"),
    [
        ("assistant-export-prompt-reply.txt", "assistant-reply"),
        ("basic-memory/week/note3.md", "basic-memory"),
        ("chatgpt-saved-memories-paste.txt", "notes"),
        ("claude-ai-memories.json", "claude-export"),
        ("claude-code-auto-memory/MEMORY.md", "claude-code"),
        ("claude-code-auto-memory/release-status.md", "claude-code"),
        ("mcp-memory.jsonl", "mcp-memory"),
        ("mem0-oss-get_all.json", "mem0"),
        ("mem0-platform-get_all.json", "mem0"),
    ],
)
def test_a_format_is_known_whatever_the_file_is_called(tmp_path, sample, expected):
    copy = save(tmp_path / "download", (SAMPLES / sample).read_text(encoding="utf-8"))
    assert read(copy).formats == {expected: 1}


def test_a_reply_keeps_its_dates_and_categories_and_loses_its_chatter():
    haul = read(SAMPLES / "assistant-export-prompt-reply.txt")
    first = haul.entries[0]
    assert (first.text, first.thread) == ("Keep answers short.", "Instructions")
    assert f"{first.at:%Y-%m-%d}" == "2026-03-02"
    assert (len(haul.entries), haul.undated, len(haul.skipped)) == (5, 2, 2)


def test_basic_memory_has_validity_categories_relations_and_task_boxes():
    entries = read(SAMPLES / "basic-memory/week/Billing service.md").entries
    assert {entry.headings for entry in entries} == {("Billing service",)}
    assert [entry.body for entry in entries[2:]] == [
        "Rate limits live in Memcached. (valid until 2026-12-01)",
        "Rate limits live in Redis.",
        "[ ] This is a task box, not an observation",
        "depends on note3",
    ]
    assert (entries[3].kind, f"{entries[3].at:%Y-%m-%d}") == (Kind.DECISION, "2026-12-01")


def test_a_topic_file_is_one_entry_and_its_index_line_none():
    haul = read(SAMPLES / "claude-code-auto-memory")
    rule, status = haul.entries
    assert "Do not run migrations on Fridays.\n**Why:** nobody" in rule.text
    assert rule.kind is Kind.PREFERENCE
    assert f"{status.at:%Y-%m-%d}" == "2026-12-22"
    assert len(haul.skipped) == 2


def test_an_index_line_is_kept_when_its_file_is_not_imported():
    haul = read(SAMPLES / "claude-code-auto-memory/MEMORY.md")
    assert (len(haul.entries), len(haul.warnings)) == (2, 1)


def test_a_topic_header_is_read_as_the_client_writes_it(tmp_path):
    session = uuid.uuid4()
    header = "name: tea\ndescription: Drinks: green\nmetadata:\n  type: user\n"
    header += f"  originSessionId: {session}\n  modified: 2026-05-04T10:00:00.000Z\n"
    path = save(tmp_path / "tea.md", f"---\n{header}---\nLikes tea.")
    assert (texts_in(path), days_in(path)) == (["tea: Drinks: green\nLikes tea."], ["2026-05-04"])
    assert str(session) not in repr(read(path))


def test_codex_memory_comes_without_its_sessions(tmp_path):
    thread = uuid.uuid4()
    folder = tmp_path / "memories"
    save(folder / "raw_memories.md", "A whole session.")
    save(folder / "rollout_summaries/one.md", "A whole session.")
    save(
        folder / "MEMORY.md",
        f"# Task Group: shop\n### rollout_summary_files\n- one.md (thread_id={thread})\n"
        f"### Tools\n- Uses pnpm (thread_id={thread})\n",
    )
    assert texts_in(folder) == ["shop > Tools: Uses pnpm (thread_id=[id])"]
    assert len(read(folder).skipped) == 3


def test_a_claude_export_names_its_projects_and_not_its_account(tmp_path):
    folder = tmp_path / "data-00000000-0000-4000-8000-0000000000ff"
    save(folder / "memories.json", (SAMPLES / "claude-ai-memories.json").read_text("utf-8"))
    project = {"uuid": "00000000-0000-4000-8000-0000000000aa", "name": "Shop"}
    save(folder / "projects.json", json.dumps([project]))
    save(folder / "conversations.json", "[")
    haul = read(folder)
    assert haul.entries[-1].thread == "Shop > Purpose & context"
    assert "00000000" not in repr(haul.entries)
    assert (len(haul.entries), len(haul.skipped)) == (3, 2)


def test_a_current_claude_export_has_memory_files_and_a_file_for_each_project(tmp_path):
    project = {"uuid": str(uuid.uuid4()), "name": "Shop"}
    ines = "---\nname: ines\ndescription: A colleague\n---\n- Phone: 555\n- Likes tea"
    files = [
        {"path": "/people/ines.md", "content": ines, "updated_at": "2026-10-01T12:00:00Z"},
        {"path": f"/projects/{project['uuid']}/index.md", "content": "Ships on Fridays."},
        {"path": "/profile.md", "content": ""},
    ]
    save(tmp_path / f"projects/{project['uuid']}.json", json.dumps(project))
    export = {"account_uuid": "a", "memory_files": files, "new_kind": ["Tea"]}
    path = save(tmp_path / "memories/a.json", json.dumps(export))
    people = [f"people > ines: {text}" for text in ("A colleague", "Phone: 555", "Likes tea")]
    assert texts_in(tmp_path) == texts_in(path) == [*people, "Shop: Ships on Fridays."]
    assert days_in(path)[:3] == ["2026-10-01"] * 3
    assert [remark.place for remark in read(path).skipped] == ["memory file 3"]
    assert "'new_kind'" in read(path).warnings[0].message


def test_a_mem0_row_is_dated_by_its_last_change():
    assert days_in(SAMPLES / "mem0-oss-get_all.json") == ["2026-12-21", "2026-12-22"]


@pytest.mark.parametrize(
    ("export", "warning"),
    [
        ({"count": 9, "next": "page-2", "results": [{"memory": "Tea"}]}, "one page"),
        ({"results": [{"memory": "Tea"}] * 20}, "top_k"),
        ([{"memory": "Tea", "user_id": "a"}, {"memory": "Jam", "user_id": "b"}], "several users"),
    ],
)
def test_a_doubtful_mem0_export_gets_a_warning(tmp_path, export, warning):
    [remark] = read(save(tmp_path / "export.json", json.dumps(export))).warnings
    assert warning in remark.message


def test_two_graph_objects_on_one_line_are_both_read(tmp_path):
    sample = SAMPLES / "mcp-memory.jsonl"
    path = save(tmp_path / "memory.json", sample.read_text("utf-8").replace("\n", "", 1))
    assert texts_in(path) == texts_in(sample)
    assert read(path).warnings


def test_the_nearest_date_wins_and_a_deadline_is_none(tmp_path):
    text = "- Due on 2027-05-05\n## 2026-02-02\n- Tea\n- 2026-03-03: Jam\n"
    assert days_in(save(tmp_path / "2026-01-01.md", text)) == [
        "2026-01-01",
        "2026-02-02",
        "2026-03-03",
    ]


def test_an_unclear_date_in_prose_gives_way_to_the_files_with_a_warning(tmp_path):
    path = save(tmp_path / "diary.md", "## 01/02/2026\n- Tea\n")
    os.utime(path, (1e9, 1e9))
    haul = read(path)
    assert (haul.entries[0].at.timestamp(), haul.undated) == (1e9, 1)
    assert "two days" in haul.warnings[0].message
