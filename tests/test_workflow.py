"""The GitHub Actions workflow is well formed. Nothing here runs it."""

import shutil
import subprocess
from pathlib import Path

import yaml

from support import DEADLINE

ROOT = Path(__file__).parents[1]
WORKFLOW = ROOT / ".github" / "workflows" / "test.yml"


def test_actionlint_finds_no_fault(missing):
    program = shutil.which("actionlint", path=ROOT / ".actionlint" / "bin")
    command = [program or missing("actionlint (see scripts/install-services)"), "-"]

    def faults(text):
        return subprocess.run(
            command, input=text, capture_output=True, text=True, timeout=DEADLINE, check=False
        ).stdout

    text = WORKFLOW.read_text(encoding="utf-8")
    assert faults(text) == ""
    assert "matrix.system" in faults(text.replace("matrix.os", "matrix.system"))


def test_it_covers_three_systems():
    systems = yaml.safe_load(WORKFLOW.read_bytes())["jobs"]["commands"]["strategy"]["matrix"]["os"]
    assert {name.partition("-")[0] for name in systems} == {"ubuntu", "macos", "windows"}
