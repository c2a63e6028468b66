"""The manual's examples run, and it names everything that is public."""

import re
from pathlib import Path

import click
import pytest

import onrecord
from onrecord.cli.app import app
from onrecord.mcp.tools import TOOLS
from onrecord.model.value import Value

ROOT = Path(__file__).parents[1]
PAGES = {
    path.name: path.read_text(encoding="utf-8")
    for path in [ROOT / "README.md", *ROOT.glob("docs/*.md")]
}
MANUAL = "\n".join(PAGES.values())


def commands(group=app, prefix="onrecord"):
    for name, command in group.commands.items():
        yield f"{prefix} {name}", command
        if isinstance(command, click.Group):
            yield from commands(command, f"{prefix} {name}")


@pytest.mark.parametrize(
    "page", sorted(name for name, text in PAGES.items() if "```python" in text)
)
def test_python_examples_run(page):
    for example in re.findall(r"```python\n(.*?)```", PAGES[page], re.DOTALL):
        assert "assert " in example
        exec(example, {})


def test_every_command_and_option_has_help_and_a_place_in_the_manual():
    for name, command in commands():
        assert f"`{name}" in MANUAL
        assert re.search(rf"`(onrecord )?{name.split()[1]}\b", PAGES["commands.md"])
        assert command.help
        assert all(option.help for option in command.params if isinstance(option, click.Option))


def test_every_tool_is_listed_with_its_arguments():
    for name, tool in TOOLS.items():
        assert f"| `{name}` | {', '.join(f'`{p}`' for p in tool.parameters)}" in PAGES["mcp.md"]


def test_every_result_is_listed_with_its_fields():
    exported = [getattr(onrecord, name) for name in onrecord.__all__]
    for result in (kind for kind in exported if issubclass(kind, Value)):
        [row] = re.findall(rf"^\| `{result.__name__}` \|.*", MANUAL, re.MULTILINE)
        assert all(f"`{field}`" in row for field in result._fields if not field.startswith("_"))


def test_the_readme_links_every_page():
    assert set(re.findall(r"\(docs/([\w-]+\.md)", PAGES["README.md"])) == PAGES.keys() - {
        "README.md"
    }
