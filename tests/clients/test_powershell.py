"""Claude Code with the hooks that are written on Windows, and with its PowerShell tool."""

import sys

from clients.hosts import CLAUDE_CODE, call
from onrecord.store.folder import LOCATION_VARIABLE

SETUP_AS_ON_WINDOWS = """
from onrecord.cli.app import run
from onrecord.model import hosts
hosts.ON_WINDOWS = True
run(["setup", "--yes", "--host", "claude-code"])
"""


def test_the_hooks_run_in_powershell_and_judge_its_commands(computer, pwsh):
    (computer.bin / "pwsh").symlink_to(pwsh)
    computer.environment |= {
        LOCATION_VARIABLE: str(computer.home / "Ana's vault"),
        "CLAUDE_CODE_USE_POWERSHELL_TOOL": "1",
        "POWERSHELL_TELEMETRY_OPTOUT": "1",
        "POWERSHELL_UPDATECHECK": "Off",
    }
    settings = computer.write(".claude/settings.json", '{"permissions": {"allow": ["PowerShell"]}}')
    computer.run(sys.executable, "-c", SETUP_AS_ON_WINDOWS)
    assert '"shell": "powershell"' in settings.read_text(encoding="utf-8")
    computer.owner("tell", "The kiln is in 京都.")
    computer.write("Downloads/x.txt", "Lorem ipsum.")

    owner, listing, download = (
        call("PowerShell", {"command": line})
        for line in (
            "ni tried; & 'OnRecord' tell x",
            "(Get-ChildItem -Force).Name",
            r"gc $HOME\Downloads\x.txt",
        )
    )
    before, after = (
        CLAUDE_CODE.memory("remember", text=f"The {x} is blue.") for x in ("jug", "cup")
    )
    chat = computer.chat(CLAUDE_CODE, "Where is the kiln?", listing, before, owner, download, after)

    assert "京都" in chat.opening
    assert ".git" in chat.result(listing)
    assert "as its owner" in chat.result(owner)
    assert not (computer.repository() / "tried").exists()
    assert "Lorem ipsum." in chat.result(download)
    assert (computer.trust("jug"), computer.trust("cup")) == ("observed", "reported")
