import pytest

from import_support import read, save, texts_in


@pytest.mark.parametrize(
    ("markdown", "expected"),
    [
        ("# Shop\n## API\n- port 80\n## Web\n- pnpm", ["Shop > API: port 80", "Shop > Web: pnpm"]),
        ("Shop\n====\nUses pnpm.", ["Shop: Uses pnpm."]),
        ("**Shop**\nUses pnpm.", ["Shop: Uses pnpm."]),
        ("**Never use tabs.**\n\nUses pnpm.", ["**Never use tabs.**", "Uses pnpm."]),
        ("Avoid:\n- tabs\n- eval\n\nUses pnpm.", ["Avoid: tabs", "Avoid: eval", "Uses pnpm."]),
        ("To release:\n\n1. Tag\n2. Push", ["To release:\n1. Tag\n2. Push"]),
        ("Run:\n```\n# all\n\nmake\n```", ["Run:\n```\n# all\n\nmake\n```"]),
        ("Avoid:\n```\nrm\n```\n- tabs", ["Avoid:\n```\nrm\n```\n- tabs"]),
        ("- Hosts\n  - alpha\n\n  - beta\n- Ports", ["Hosts\n  - alpha\n  - beta", "Ports"]),
        ("The paper we sent\nis pending.", ["The paper we sent\nis pending."]),
        ("Deploys are open.\nExcept on Fridays.", ["Deploys are open.\nExcept on Fridays."]),
        ("Likes tea\nLives in Oslo", ["Likes tea", "Lives in Oslo"]),
        ("• likes tea\n• lives in Oslo", ["likes tea", "lives in Oslo"]),
        (
            "| Host | Port |\n|-|-|\n| a | 1 |\n| b | 2 | old |",
            ["Host: a; Port: 1", "| b | 2 | old |"],
        ),
        ("[2026-03-02]: Moved\n\nLikes tea.", ["[2026-03-02]: Moved", "Likes tea."]),
        ("# The office is in Oslo", ["The office is in Oslo"]),
        ("---\nLikes tea.\n\n---\n> Quoted.", ["Likes tea.", "> Quoted."]),
    ],
)
def test_markdown_is_cut_only_where_the_meaning_survives(tmp_path, markdown, expected):
    assert texts_in(save(tmp_path / "notes.md", markdown)) == expected


def test_what_is_left_out_is_named_by_line(tmp_path):
    haul = read(save(tmp_path / "notes.md", "<!-- hidden -->\n\n- tea\n-\n\n## Later\n"))
    assert [entry.place for entry in haul.entries] == ["line 3"]
    assert sorted(remark.place for remark in haul.skipped) == ["line 1", "line 4", "line 6"]


def test_the_block_that_setup_wrote_is_left_out(tmp_path):
    block = "<!-- onrecord:begin -->\nUse onrecord for memory.\n<!-- onrecord:end -->"
    path = save(tmp_path / "CLAUDE.md", f"I prefer tabs.\n\n{block}\n\nI prefer tea.\n")
    assert [(entry.text, entry.place) for entry in read(path).entries] == [
        ("I prefer tabs.", "line 1"),
        ("I prefer tea.", "line 7"),
    ]
