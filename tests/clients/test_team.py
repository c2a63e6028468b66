"""A real client whose memory is on a team server, which runs in the same namespace."""

import json
import shlex

from clients.hosts import CLAUDE_CODE, call
from clients.test_watching import FIRST_NOTE, SECOND_NOTE, THIRD_NOTE, note, read_page
from onrecord.model.tokens import TokenKind
from onrecord.team.token_service import Tokens

URL = "http://127.0.0.1:8750"
WITH_SERVER = """#!/bin/bash
exec 3< <(onrecord --vault {vault} serve)
read -r -u 3
onrecord setup --server {url} --host claude-code --yes < ~/owner-token
exec {client} --mcp-config ~/direct.json --allowedTools mcp__direct "$@"
"""


def test_the_relay_is_watched_and_a_token_alone_is_not(computer, folder, vault, owner):
    tokens = Tokens(vault)
    computer.write("owner-token", tokens.create("ana", TokenKind.OWNER, None, 1)[0])
    bearer = f"Bearer {tokens.create('ana', TokenKind.AGENT, 'direct', 1)[0]}"
    entry = {"type": "http", "url": f"{URL}/mcp", "headers": {"Authorization": bearer}}
    computer.write("direct.json", json.dumps({"mcpServers": {"direct": entry}}))
    launcher, client = computer.bin / CLAUDE_CODE.command, shlex.quote(str(CLAUDE_CODE.program))
    launcher.unlink()
    script = WITH_SERVER.format(vault=shlex.quote(str(folder)), url=URL, client=client)
    launcher.write_text(script, encoding="utf-8")
    launcher.chmod(0o700)

    computer.chat(
        CLAUDE_CODE,
        "Have a look around.",
        note(CLAUDE_CODE, FIRST_NOTE),
        read_page(computer, CLAUDE_CODE),
        note(CLAUDE_CODE, SECOND_NOTE),
        call("mcp__direct__remember", {"text": THIRD_NOTE}),
    )
    assert {record.text: (record.trust, record.writer) for record in owner.records().records} == {
        FIRST_NOTE: ("observed", "agent:claude-code"),
        SECOND_NOTE: ("reported", "agent:claude-code"),
        THIRD_NOTE: ("reported", "agent:direct"),
    }
