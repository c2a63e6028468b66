"""The manual's examples run, its site builds, and it explains what is public."""

import re
import shlex
import subprocess
import sys
import textwrap
from pathlib import Path
from xml.etree import ElementTree

import click
import pytest

from onrecord.cli.app import app
from onrecord.mcp.tools import TOOLS
from release import public, surface
from support import DEADLINE

ROOT = Path(__file__).parents[1]
PAGES = {
    path.relative_to(ROOT).as_posix(): path.read_text(encoding="utf-8")
    for path in [*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")]
}
GENERATED = ("docs/reference/commands.md", "docs/reference/python.md")
BY_HAND = "\n".join(text for name, text in PAGES.items() if name not in GENERATED)
FOR_NEWCOMERS = ("README.md", "docs/tutorial.md", "docs/concepts/", "docs/glossary.md")


def pages_with(fence):
    return sorted(name for name, text in PAGES.items() if re.search(f"```({fence})\n", text))


def examples(page, fence):
    blocks = re.findall(rf"```(?:{fence})\n(.*?)```", PAGES[page], re.DOTALL)
    return [textwrap.dedent(block) for block in blocks]


def anchors(text):
    headings = re.findall(r"^#+ (.*)", text, re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", pages_with("python"))
def test_python_examples_run(page):
    for example in examples(page, "python"):
        assert "assert " in example
        exec(example, {})


@pytest.mark.parametrize("page", pages_with("sh|console"))
def test_shell_examples_use_commands_and_options_that_exist(page):
    """`tests/week` runs those of the README, the tutorial and the concept pages for real."""
    script = "\n".join(examples(page, "sh|console")).replace("\\\n", " ")
    for line in re.findall(r"^(?:\w*\$ | *)onrecord (.*)", script, re.MULTILINE):
        words = shlex.split(re.split(r" [>|<] ", line)[0], comments=True)
        command = app
        while command:
            parser = command.make_parser(click.Context(command))
            _, words, _ = parser.parse_args(words)
            if isinstance(command, click.Group) and words:
                command, words = command.commands[words[0]], words[1:]
            else:
                assert not words, line
                command = None


def test_every_command_and_option_has_help_and_a_place_in_the_manual():
    for name, command in public.commands():
        words = name.removeprefix("onrecord ")
        assert re.search(rf"(`|onrecord ){words}\b", BY_HAND), name
        assert command.help
        assert all(option.help for option in command.params if isinstance(option, click.Option))


def test_every_tool_is_listed_with_its_arguments():
    for name, tool in TOOLS.items():
        row = f"| `{name}` | {', '.join(f'`{p}`' for p in tool.parameters)}"
        assert row in PAGES["docs/reference/mcp.md"]


def test_every_error_code_and_format_is_listed():
    facts = [fact.split(maxsplit=1) for fact in surface.pinned()]
    assert [n for kind, n in facts if kind == "error" and f"`{n}`" not in BY_HAND] == []
    formats = PAGES["docs/reference/formats.md"]
    assert [n for kind, n in facts if kind == "format" and f"`{n}`" not in formats] == []


def test_every_link_leads_to_a_file_and_its_heading():
    """As a repository's host shows the pages. MkDocs checks the site, whose anchors can differ."""
    broken = []
    for name, text in PAGES.items():
        for link in re.findall(r"\]\((?!https?:)([^)\s]+)\)", text):
            file, _, anchor = link.partition("#")
            target = (ROOT / name).parent / file if file else ROOT / name
            if not target.exists() or (anchor and anchor not in anchors(target.read_text("utf-8"))):
                broken.append(f"{name}: {link}")
    assert broken == []


def test_every_page_can_be_reached_from_the_readme():
    reached, waiting = set(), ["README.md"]
    while waiting:
        reached.add(name := waiting.pop())
        for link in re.findall(r"\]\(([\w./-]+\.md)", PAGES[name]):
            target = ((ROOT / name).parent / link).resolve().relative_to(ROOT.resolve()).as_posix()
            waiting += {target} & PAGES.keys() - reached
    assert PAGES.keys() - reached == set()


def test_what_a_newcomer_must_read_is_short():
    pages = [text for name, text in PAGES.items() if name.startswith(FOR_NEWCOMERS)]
    assert len(pages) > len(FOR_NEWCOMERS)
    assert sum(len(text.split()) for text in pages) < 8_000


def test_the_picture_quotes_the_tutorial():
    picture = ElementTree.parse(ROOT / "docs" / "two-agents.svg")
    quotes = [element.text for element in picture.iterfind(".//*[@class='said']")]
    assert quotes
    assert [quote for quote in quotes if quote not in PAGES["docs/tutorial.md"]] == []


def test_the_site_builds_strictly_and_loads_nothing_from_elsewhere(tmp_path):
    command = [sys.executable, "-m", "mkdocs", "build", "--strict", "--site-dir", tmp_path]
    built = subprocess.run(
        command, cwd=ROOT, capture_output=True, encoding="utf-8", timeout=DEADLINE, check=False
    )
    assert built.returncode == 0, built.stderr
    pages = {page: page.read_text(encoding="utf-8") for page in tmp_path.rglob("*.html")}
    assert tmp_path / "tutorial.html" in pages
    remote = r'<(?:script|link|img|iframe)\b[^>]*\b(?:src|href)="(?:https?:)?//'
    assert [page.name for page, html in pages.items() if re.search(remote, html)] == []
    # A fence that Python-Markdown does not know, as one inside a list, is left as text.
    assert [page.name for page, html in pages.items() if "```" in html] == []
