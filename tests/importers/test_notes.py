"""Notes and rules as people keep them: in Obsidian vaults and in repositories."""

import json

import pytest

from host_support import repository
from import_support import days_in, read, run_import, save, texts_in
from onrecord.importers.file_import import find_importable
from support import texts

FILLER = "and this goes on for long enough to make the whole list too long to be one memory" * 2


def test_two_people_keep_their_own_numbers_and_allergies(owner, tmp_path):
    for name, phone in {"Ines Varga": "555 0101", "Omar Reis": "555 0202"}.items():
        save(tmp_path / f"people/{name}.md", f"- Phone: {phone}\n- Allergic to walnuts\n")
    assert run_import(owner, tmp_path / "people").stored == 4
    assert texts(owner.recall("Omar's phone"))[0] == "Omar Reis: Phone: 555 0202"
    assert texts(owner.recall("Is Ines allergic?"))[0] == "Ines Varga: Allergic to walnuts"


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        ("CLAUDE.md", "Tea", "Tea"),
        ("Untitled 3.md", "Tea", "Tea"),
        ("chatgpt-saved-memories (1).txt", "Tea", "Tea"),
        ("Project X.md", "Tea", "Project X: Tea"),
        ("山.md", "Tea", "山: Tea"),
        ("2026-03-02.md", "Tea", "2026-03-02: Tea"),
        ("010-error_handling.mdc", "Tea", "error handling: Tea"),
        ("202603021530 Drinks.md", "Tea", "Drinks: Tea"),
        (f"Drinks {'0a' * 16}.md", "Tea", "Drinks: Tea"),
        ("drinks.md", "# Hot drinks\nTea", "Hot drinks: Tea"),
        ("Omar.md", "---\ntitle: CTO\n---\nTea", "Omar > CTO: Tea"),
        ("Omar.md", "- [2026-03-02] - Tea", "Omar: Tea"),
        ("Acme/Budget.md", "Tea", "Acme > Budget: Tea"),
        ("Acme/index.md", "Tea", "Acme: Tea"),
        ("go.mdc", "---\nglobs: *.go\n---\nTea", "go (*.go): Tea"),
        ("go.md", "---\npaths:\n  - a/**\n  - b/**\n---\nTea", "go (a/**, b/**): Tea"),
        ("go.mdc", "---\nglobs: *.go\nalwaysApply: true\n---\nTea", "go: Tea"),
    ],
)
def test_a_name_leads_the_text_if_it_adds_to_it(tmp_path, name, text, expected):
    save(tmp_path / name, text)
    assert texts_in(tmp_path) == [expected]


@pytest.mark.parametrize(
    "field",
    [
        "created: {{date}}",
        'created: <% tp.date.now("YYYY-MM-DD", -1) %>',
        "tags: [a, b",
        "link: [[A]] and [[B]]",
        "by: @ines",
        "due date: soon",
        "tags:\n\t- a",
        f"tags: {'[' * 20}{']' * 20}",
    ],
    ids=lambda field: field[:20],
)
def test_a_loose_header_costs_neither_its_other_fields_nor_the_note(tmp_path, field):
    save(tmp_path / "a.md", f"---\n{field}\ntitle: Drinks\nupdated: 2026-03-02\n---\nTea")
    assert (texts_in(tmp_path), days_in(tmp_path)) == (["Drinks: Tea"], ["2026-03-02"])


@pytest.mark.parametrize(
    ("text", "warning"),
    [
        ("---\ndate: 01/02/2026\n---\nLikes tea.", "two days"),
        ("---\ndate: week 7\n---\nLikes tea.", "cannot be read"),
        ("---\nname: a\n\nLikes tea.", "read as text"),
        ("---\nNote: this is prose\n\nLikes tea.\n\n---\n", "read as text"),
    ],
)
def test_what_cannot_be_used_of_a_header_is_named(tmp_path, text, warning):
    haul = read(save(tmp_path / "a.md", text))
    assert haul.entries[-1].text == "Likes tea."
    assert [warning in remark.message for remark in haul.warnings] == [True]


def test_templates_are_left_out_and_notes_about_templates_are_not(tmp_path):
    save(tmp_path / ".obsidian/templates.json", '{"folder": "Meta/Forms"}')
    for name in ("Meta/Forms/Person.md", "99 Templates/Day.md", "_templates/a/b.md"):
        save(tmp_path / name, "What went well?")
    save(tmp_path / "Meeting template.md", "# {{title}}\nWho came?")
    save(tmp_path / "Jinja templates.md", "Write `{{ name }}` to escape.")
    haul = read(tmp_path)
    assert [entry.body for entry in haul.entries] == ["Write `{{ name }}` to escape."]
    assert sum(remark.message == "it is a template" for remark in haul.skipped) == 4


@pytest.mark.parametrize(
    "markup",
    [
        "![[photo.png|200]]",
        "- ![[Other#Part]]\n- [ ]\n- Phone:",
        "[![CI](https://ci.example/b.svg)](https://ci.example)",
        "Due this week:\n```dataview\nLIST\n```",
        "> [!note]- Mentions\n> ```tasks\n> not done\n> ```",
        "%% a private\n\naside %%",
        "<%*\nlet a = 1\n\n-%>",
        "**Date:** {{date:YYYY-MM-DD}} {{time}}",
        "> The quote of the day is <% tp.web.daily_quote() %>",
        "<< [[2026-03-01]] | [[2026-03-03]] >>",
        "[[2026-03-01|Yesterday]] | [[2026-03-03|Tomorrow]]",
        "1. [Setup](#setup)\n2. [Rules](#rules)",
        "#daily #journal",
        "Mood::",
    ],
)
def test_markup_that_says_nothing_is_skipped_and_counted(tmp_path, markup):
    haul = read(save(tmp_path / "a.md", f"Likes tea.\n\n# Notes\n{markup}\n\n# Facts\nLikes jam."))
    assert [entry.text for entry in haul.entries] == ["Likes tea.", "Likes jam."]
    assert haul.skipped


@pytest.mark.parametrize(
    "text",
    [
        "The plan is in ![[plan.pdf]] now.",
        "[[Omar Reis]]",
        "The pool has two kinds of\ntimeout:",
        "Use {{ name }} to escape a value.",
        "Token: ${{ secrets.NAME }}",
        "Write 100%% and 50%% in a format.",
        "Run:\n```\n%% a %%\n![[b]]\n\nname:\n```",
        "> [!warning] Calls\n> Never before ten.",
    ],
)
def test_what_only_resembles_such_markup_is_kept(tmp_path, text):
    assert texts_in(save(tmp_path / "a.md", text)) == [text]


def test_a_sentence_outlasts_the_picture_that_it_leads_to(tmp_path):
    sentence = "The cache sits before the three databases, like this:"
    assert texts_in(save(tmp_path / "a.md", f"{sentence}\n![[plan.png]]")) == [sentence]


@pytest.mark.parametrize(
    "wrapped",
    [
        "```markdown\n{}\n```\n",
        "\n````md\n{}\n````",
        "```markdown\n{}\n",
        "```mdc\n---\nx: *\n---\n{}\n```",
        "---\nx: y\n---\n```markdown\n{}\n```",
    ],
)
def test_a_file_that_is_one_markdown_fence_is_read_inside(tmp_path, wrapped):
    text = wrapped.replace("{}", "# Shop\n- Uses pnpm.\n\nBuild:\n```sh\nmake\n```")
    expected = ["Shop: Uses pnpm.", "Shop: Build:\n```sh\nmake\n```"]
    assert texts_in(save(tmp_path / "a.md", text)) == expected


def test_two_markdown_fences_are_not_one(tmp_path):
    text = "```markdown\n# A\n```\nOr:\n```markdown\n# B\n```"
    assert texts_in(save(tmp_path / "a.md", text))[0] == "```markdown\n# A\n```"


@pytest.mark.parametrize(
    ("markdown", "expected"),
    [
        ("Things to avoid\n- enums", ["Things to avoid: enums"]),
        ("Never do the following.\n\n- push", ["Never do the following: push"]),
        ("1. Naming\n- short\n2. Tests\n- many", ["1. Naming: short", "2. Tests: many"]),
        ("Phone: 555\n- tea", ["Phone: 555", "tea"]),
        ("Uses pnpm.\n- tea", ["Uses pnpm.", "tea"]),
        ("Rules:\n1. A +\n2. B +\n3. C +", ["Rules: 1. A +", "Rules: 2. B +", "Rules: 3. C +"]),
        (
            "- **Never**:\n  - a +\n  - b +\n    - c +",
            ["Never: a +", "Never: b +\n  - c +"],
        ),
        (
            "Run:\n```sh\n# Test +\ntest +\n\n# Build +\nmake\n```",
            ["Run: ```sh\n# Test +\ntest +\n```", "Run: ```sh\n# Build +\nmake\n```"],
        ),
        ("```sh\n# 1. +\na +\n\n# 2. +\nb\n```", ["```sh\n# 1. +\na +\n\n# 2. +\nb\n```"]),
    ],
)
def test_an_item_carries_its_lead_in_and_a_long_list_is_split(tmp_path, markdown, expected):
    found = texts_in(save(tmp_path / "a.md", markdown.replace("+", FILLER)))
    assert [text.replace(FILLER, "+") for text in found] == expected


def test_the_items_of_a_split_list_have_their_own_lines(tmp_path):
    path = save(tmp_path / "a.md", "\n\n".join(f"{n}. {FILLER} {n}" for n in range(1, 5)))
    assert [entry.place for entry in read(path).entries] == [f"line {n}" for n in (1, 3, 5, 7)]


@pytest.fixture
def shop(tmp_path):
    root = repository(tmp_path / "shop")
    files = {
        ".cursorrules": "Be brief.\n    \n    Avoid\n    - enums\n",
        ".cursor/rules/go.mdc": "---\ndescription:\nglobs: *.go\n---\nWrap errors.",
        ".cursor/mcp.json": "{}",
        ".github/copilot-instructions.md": "Use pnpm.",
        ".github/ISSUE_TEMPLATE/bug.md": "Steps",
        "tsconfig.json": '{ // a comment\n"a": 1,}',
        "requirements.txt": "flask",
    }
    for name, text in files.items():
        save(root / name, text)
    return root


RULES = ["Avoid: enums", "Be brief.", "Use pnpm.", "go (*.go): Wrap errors."]


def test_a_repositorys_rules_are_found_and_stay_with_it(vault, owner, shop, tmp_path):
    save(shop / "api/AGENTS.md", "Needs Redis.")
    assert sorted(texts_in(shop)) == sorted([*RULES, "api: Needs Redis."])
    run_import(owner, shop)
    sessions = (vault.session("ana", workspace=folder) for folder in (shop, tmp_path))
    assert [len(session.recall("pnpm").hits) for session in sessions] == [1, 0]


def test_a_plain_import_finds_the_working_repositorys_rules_but_follows_no_link(shop, tmp_path):
    (shop / "CLAUDE.md").symlink_to(save(tmp_path / "private.md", "Private."))
    (shop / "AGENTS.md").write_bytes("Café".encode("latin-1"))
    hauls = find_importable(str(shop / ".github"))
    assert ["UTF-8" in remark.message for haul in hauls for remark in haul.warnings] == [True]
    assert sorted(entry.text for haul in hauls for entry in haul.entries) == RULES


def test_two_projects_with_the_same_rules_each_have_them(owner, tmp_path):
    for name in ("shop", "blog"):
        assert run_import(owner, save(repository(tmp_path / name) / "AGENTS.md", "Tea")).stored == 1


def test_rules_written_as_json_are_read_even_if_it_is_not_valid(tmp_path):
    rules = {"code_style": {"avoid": ["any"]}, "rules": [{"for": "*.ts", "say": "Use @/"}]}
    expected = ["code style > avoid: any", "rules: for: *.ts; say: Use @/"]
    assert texts_in(save(tmp_path / ".cursorrules", json.dumps(rules))) == expected
    assert texts_in(save(tmp_path / ".cursorrules", '{"a": "Tea",}')) == ['{"a": "Tea",}']
