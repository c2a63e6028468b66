"""A real client whose memory is on a team server, which runs in the same namespace."""

import json
import shlex

import pytest

from clients.hosts import CLAUDE_CODE
from clients.test_watching import FIRST_NOTE, SECOND_NOTE, note, read_page

URL = "http://127.0.0.1:8750"
WITH_SERVER = """#!/bin/bash
exec 3< <(onrecord serve)
read -r -u 3
onrecord setup --server {url} --host claude-code --yes < ~/owner-token
{more}
exec {client} "$@"
"""


@pytest.mark.parametrize("transport", ["relay", "http"])
def test_a_remote_session_is_watched(computer, transport):
    computer.write("owner-token", computer.owner("token", "create", "--owner")["token"])
    more = ""
    if transport == "http":
        token = computer.owner("token", "create", "--agent", CLAUDE_CODE.name)["token"]
        entry = {
            "type": "http",
            "url": f"{URL}/mcp",
            "headers": {"Authorization": f"Bearer {token}"},
        }
        computer.write("http.json", json.dumps({"mcpServers": {"onrecord": entry}}))
        more = "cp ~/http.json ~/.claude.json"
    launcher, client = computer.bin / CLAUDE_CODE.command, shlex.quote(str(CLAUDE_CODE.program))
    launcher.unlink()
    launcher.write_text(WITH_SERVER.format(url=URL, more=more, client=client), encoding="utf-8")
    launcher.chmod(0o700)

    page = read_page(computer, CLAUDE_CODE)
    calls = note(CLAUDE_CODE, FIRST_NOTE), page, note(CLAUDE_CODE, SECOND_NOTE)
    computer.chat(CLAUDE_CODE, "Have a look around.", *calls)
    assert (computer.trust(FIRST_NOTE), computer.trust(SECOND_NOTE)) == ("observed", "reported")
