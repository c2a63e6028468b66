"""The manual's examples run, its links lead somewhere, and it explains what is public."""

import re
import shlex
from pathlib import Path

import click
import pytest

from onrecord.cli.app import app
from onrecord.mcp.tools import TOOLS
from release import public, surface

ROOT = Path(__file__).parents[1]
PAGES = {
    path.relative_to(ROOT).as_posix(): path.read_text(encoding="utf-8")
    for path in [*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")]
}
BY_HAND = "\n".join(text for name, text in PAGES.items() if "reference/" not in name)


def pages_with(fence):
    return sorted(name for name, text in PAGES.items() if re.search(f"```({fence})\n", text))


def examples(page, fence):
    return re.findall(rf"```(?:{fence})\n(.*?)```", PAGES[page], re.DOTALL)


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
    """`tests/week` runs the README's for real."""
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
        assert f"`{name}" in BY_HAND
        if name != "onrecord":
            assert re.search(rf"`(onrecord )?{name.split()[1]}\b", PAGES["docs/commands.md"])
        assert command.help
        assert all(option.help for option in command.params if isinstance(option, click.Option))


def test_every_tool_is_listed_with_its_arguments():
    for name, tool in TOOLS.items():
        row = f"| `{name}` | {', '.join(f'`{p}`' for p in tool.parameters)}"
        assert row in PAGES["docs/reference/mcp.md"]


def test_every_error_code_and_format_is_listed():
    facts = [fact.split(maxsplit=1) for fact in surface.pinned()]
    assert [n for kind, n in facts if kind == "error" and f"`{n}`" not in BY_HAND] == []
    formats = PAGES["docs/formats.md"]
    assert [n for kind, n in facts if kind == "format" and f"`{n}`" not in formats] == []


def test_every_link_leads_to_a_file_and_its_heading():
    broken = []
    for name, text in PAGES.items():
        for link in re.findall(r"\]\((?!https?:)([^)\s]+)\)", text):
            file, _, anchor = link.partition("#")
            target = (ROOT / name).parent / file if file else ROOT / name
            if not target.exists() or (anchor and anchor not in anchors(target.read_text("utf-8"))):
                broken.append(f"{name}: {link}")
    assert broken == []


def test_the_readme_links_every_page():
    assert set(re.findall(r"\(([\w/-]+\.md)", PAGES["README.md"])) == PAGES.keys() - {"README.md"}
