"""The README, the tutorial and the concept pages, typed into a shell as a reader would.

What a page shows must be what is printed, apart from ids, dates and where lines wrap. An id that a
page shows stands for the same record wherever it recurs, and `...` stands for any output.
"""

import os
import re
from pathlib import Path

import pytest

from host_support import context_of
from support import files_holding
from week.devices import PROGRAM, Agent, Device

DOCS = Path(__file__).parents[2] / "docs"
ID = r"\b[0-9a-f]{10}\b"
DATE = r"\d{4}-\d\d-\d\d"


class Reader:
    def __init__(self, home):
        self.device = Device(home)
        self.device.environment["PATH"] = f"{PROGRAM.parent}{os.pathsep}{os.defpath}"
        self._ids = {}

    def follow(self, text):
        blocks = "".join(re.findall(r"```console\n(.*?)```", text, re.DOTALL))
        steps = re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", blocks.replace("\\\n", ""), re.M)
        assert steps
        for command, shown in steps:
            self._type(re.sub(ID, lambda found: self._ids[found[0]], command), shown)

    def _type(self, command, shown):
        if command.startswith("cd "):
            self.device.project = Path(self.device.process(f"{command} && pwd").strip())
            return
        printed = self.device.process(command, stdin="y\n" * ("[y/N] y" in shown))
        found = re.fullmatch(self._pattern(shown.replace("[y/N] y", "[y/N]")), flat(printed))
        assert found, f"$ {command}\n{printed}\nThe page shows:\n{shown}"
        self._ids |= {name.removeprefix("_"): id for name, id in found.groupdict().items()}

    def _pattern(self, shown):
        pattern = ""
        for part in re.split(rf"({ID}|{DATE}| ?\.\.\. ?)", flat(shown)):
            if part in self._ids:
                pattern += self._ids[part]
            elif re.fullmatch(ID, part):
                pattern += f"(?P=_{part})" if f"<_{part}>" in pattern else f"(?P<_{part}>{ID})"
            elif re.fullmatch(DATE, part):
                pattern += DATE
            else:
                pattern += ".*" if part.strip() == "..." else re.escape(part)
        return pattern


def flat(output):
    return re.sub("─+", "─", " ".join(output.split()))


def read(page):
    return (DOCS / page).read_text(encoding="utf-8")


@pytest.mark.slow
def test_the_commands_of_the_readme(tmp_path):
    """`console` runs until it is stopped, and has its own tests."""
    device = Reader(tmp_path).device
    device.write(".claude/CLAUDE.md", "- Logs are kept 30 days.\n")
    blocks = "".join(re.findall(r"```sh\n(.*?)```", read("../README.md"), re.DOTALL))
    record = ""
    for command in re.findall(r"^onrecord (?!console).*", blocks, re.MULTILINE):
        printed = device.process(command.replace(" ID ", f" {record} "), stdin="y\n")
        if command.startswith("onrecord recall"):
            record = re.findall(ID, printed)[0]
    assert [each["text"] for each in device.json("list")["records"]] == ["Logs are kept 30 days."]


@pytest.mark.slow
def test_the_tutorial_without_an_agent(tmp_path):
    reader = Reader(tmp_path)
    reader.follow(read("tutorial.md"))
    assert "5 forgotten" in reader.device.process("onrecord status")  # and no hidden mark
    assert files_holding(tmp_path, "vendor.example") == files_holding(tmp_path, "Poetry") == []


@pytest.mark.slow
def test_the_tutorial_with_two_agents(tmp_path):
    reader = Reader(tmp_path)
    reader.device.write(".claude/settings.json", "{}")
    reader.device.write(".claude/history.jsonl", "")
    reader.device.write(".codex/config.toml", "")
    before, own_agents, after = re.split(r"## [89]\. ", read("tutorial.md"))
    reader.follow(before)

    rule, question = re.findall(r"(?:Type|Ask)\s+`(.*?)`", own_agents)
    first, second = Agent("claude-code", reader.device), Agent("codex", reader.device)
    first.start()
    first.prompt(rule)
    first.stop("Understood.")
    first.fire("end")
    assert rule in context_of(second.start()) + context_of(second.prompt(question))
    second.fire("end")

    reader.follow(after)
    assert reader.device.json("list")["records"] == []


@pytest.mark.slow
@pytest.mark.parametrize("page", sorted(path.name for path in DOCS.glob("concepts/*.md")))
def test_a_concept_page(page, tmp_path):
    reader = Reader(tmp_path)
    reader.device.run("settings", "capture", "on")
    reader.follow(read(f"concepts/{page}"))
