"""The PowerShell scripts in `policy/data/powershell.txt`, which are model-written."""

import re
from pathlib import Path

_TEXT = (Path(__file__).parent / "policy/data/powershell.txt").read_text(encoding="utf-8")
_PARTS = re.split(r"(?m)^== (\w+)\n", _TEXT)
SECTIONS = dict(zip(_PARTS[1::2], _PARTS[2::2], strict=True))


def scripts(section):
    return [line.replace("⏎", "\n") for line in SECTIONS[section].splitlines() if line]
