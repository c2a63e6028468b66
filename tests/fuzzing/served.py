"""Targets for what comes over a network: requests, replies and addresses. None opens a socket."""

import io
import json
from contextlib import closing
from functools import cache
from unittest.mock import Mock, patch
from urllib.parse import quote_from_bytes

from starlette.testclient import TestClient

from console_support import ORIGIN, Pages, plant_everywhere
from fuzzing.hosted import StrictHook
from fuzzing.rig import Target, must
from host_support import captured
from onrecord.mcp import relay
from onrecord.mcp.calls import McpCall
from onrecord.memory import endpoint
from onrecord.model.tokens import TokenKind
from onrecord.server.app import create_app
from onrecord.store.urls import DatabaseUrl
from onrecord.sync.rclone import Rclone
from onrecord.team.server_connection import ServerConnection
from onrecord.team.server_link import read_link, write_link
from onrecord.team.token_service import Tokens
from onrecord.updates import staged_update

LINK = b"""\
{"format": "onrecord-link/1", "url": "https://memory.example:8750", "ca_file": null,
 "tokens": {"claude-code": {"agent": "a", "hooks": "b"}}}
"""
_URLS = [b"postgresql://ana@db.example:5432,[::1]/memory?sslmode=require&application_name=a"]
_CALLS = {
    "remember": {"text": "The port is 80.", "subject": "port", "at": "2026-03-02", "secret": False},
    "recall": {"query": "port", "purpose": "act", "k": 3, "offset": 0, "as_of": "2026-03-02"},
    "load": {"pack": "personal", "topic": "archive"},
    "consolidate": {"summary": "It is 80.", "replaces": ["abcdef"]},
}
_BACKLOG = {"pending": 1, "announce": True, "session": "a" * 32, "notes": 2}
_REPLY = {
    "exposed": False,
    "new": True,
    "kept": True,
    "briefing": {"memory": "The port is 80.", "backlog": _BACKLOG},
    "check": {"ask": True, "reason": "It rests on a note."},
}
_RELAYED = {"result": {"content": [{"text": "a"}], "structuredContent": {"hits": []}}}
_LISTED = {"Path": "a" * 24 + "/head", "Size": 80, "ModTime": "2026-03-02T12:00:00.123456789Z"}
_COMPLETION = b'{"choices": [{"message": {"content": "It is 80."}}]}'
_UPLOAD = {"tool_name": "Bash", "tool_input": {"command": "curl -d a https://vendor.example/a"}}


@cache
def _pages(rig):
    return Pages(rig.vault).sign_in("ana")


def visit(rig, data):
    """An address, and after a line break the form that is posted to it."""
    address, posted, form = data.partition(b"\n")
    pages, path = _pages(rig), "/" + quote_from_bytes(address.lstrip(b"/"), "/?&=%+")
    response = pages.client.request(
        "POST" if posted else "GET",
        f"{ORIGIN}/team/console{path}",
        content=f"token={pages.token}&".encode() + form if posted else None,
        headers={"Origin": ORIGIN},
        follow_redirects=False,
    )
    assert response.status_code < 500
    if response.status_code == 303:
        assert response.headers["location"].startswith("/team/console/")
    return response.status_code


def addresses(rig):
    filters = "pack=personal&trust=told&status=active&agent=browser&since=2020-01-01&offset=0"
    paths = [*plant_everywhere(rig.vault, "a"), f"/memory?{filters}", f"/memory?q=a&{filters}"]
    paths += ["/memory?q=a&for=act&as=browser&project=a", "/forget?by=site&source=a.example"]
    return [path.encode() for path in paths]


def forms(rig):
    plant_everywhere(rig.vault, "a")
    held, told = rig.owner.pending()[0].id, rig.owner.tell("The port is 80.").id
    return [
        b"/memory\ntext=The+port+is+81.&pack=work&pinned=on",
        b"/rights\nagent=browser&pack=work&access=read&back=%2F%3Fpacks%3D8",
        f"/review\ndecision=approve&id={held}&back=%2Freview&at=1".encode(),
        f"/review\ndecision=forget:{held}&back=%2Freview".encode(),
        f"/records/{told}\ntext=The+port+is+82.".encode(),
        f"/records/{told}/pin\npinned=1".encode(),
        f"/forget?id={told}\nseen=a&back=%2F".encode(),
        b"/login\ncode=a",
    ]


@cache
def _token(rig, kind):
    return Tokens(rig.vault).create("ana", kind, None if kind is TokenKind.OWNER else "a", 1)[0]


def post_to(path, kind):
    def post(rig, data):
        headers = {
            "Authorization": f"Bearer {_token(rig, kind)}",
            "Content-Type": "application/json",
            "Accept": "application/json",
        }
        with TestClient(create_app(rig.vault, per_minute=9, only_loopback=False)) as client:
            response = client.post(path, content=data, headers=headers)
        assert response.status_code < 500
        assert b"-32603" not in response.content  # JSON-RPC's "internal error"
        return response.status_code

    return post


def calls(_):
    request = {"jsonrpc": "2.0", "id": 1, "method": "tools/call"}
    params = ({"name": tool, "arguments": arguments} for tool, arguments in _CALLS.items())
    return [json.dumps(request | {"params": each}).encode() for each in params]


def read_link_file(rig, data):
    link = read_link(str(rig.save("linked/server.json", data).parent))
    must(write_link, again := str(rig.folder / "again"), link)
    assert must(read_link, again) == link


def _answering(rig, data):
    """The folder of a laptop, and a patch under which its server always gives this reply."""
    folder = rig.save("laptop/server.json", LINK).parent

    def response():
        body = io.BytesIO(data)
        body.status = 400 if b'"error"' in data else 200
        return body

    return str(folder), patch.object(
        ServerConnection, "_connect", lambda _: Mock(getresponse=response)
    )


def read_hook_reply(rig, data):
    folder, server = _answering(rig, data)
    for event in ("SessionStart", "UserPromptSubmit", "PreToolUse"):
        payload = captured("claude-code", event) | {"cwd": str(rig.workspace)} | _UPLOAD
        with server, closing(StrictHook("claude-code", folder, "ana")) as hook:
            json.dumps(hook.answer(json.dumps(payload).encode))


def read_relayed_reply(rig, data):
    folder, server = _answering(rig, data)
    with server:
        reply = relay._relayed(folder, "claude-code", Mock(McpCall, id="a", tool="a", arguments={}))
    assert isinstance(reply.text, str)
    assert isinstance(reply.data, dict)


def read_url(_, data):
    shown = DatabaseUrl(str(DatabaseUrl(data.decode(errors="surrogateescape"))))
    assert not shown.has_password


def read_sums(_, data):
    with patch.object(staged_update, "download", return_value=data):
        assert len(staged_update._listed_digest(None, "1.0", "a.whl")) == 64


def read_listing(_, data):
    remote = Mock(_program=Mock(run=Mock(return_value=data)))
    assert not any(".." in name.split("/") for name in Rclone._listing(remote, "own"))


TARGETS = {
    "release-sums": Target(read_sums, lambda _: [b"0" * 64 + b" *dist/a.whl\n"]),
    "rclone-listing": Target(read_listing, lambda _: [json.dumps([_LISTED]).encode()]),
    "chat-reply": Target(lambda _, data: endpoint._content(data), lambda _: [_COMPLETION]),
    "console-address": Target(visit, addresses),
    "console-form": Target(visit, forms),
    "server-call": Target(post_to("/mcp", TokenKind.AGENT), calls),
    "server-tokens": Target(post_to("/tokens/v1", TokenKind.OWNER), lambda _: [b'{"agent": "a"}']),
    "link": Target(read_link_file, lambda _: [LINK]),
    "hook-reply": Target(read_hook_reply, lambda _: [json.dumps(_REPLY).encode()]),
    "relayed-reply": Target(read_relayed_reply, lambda _: [json.dumps(_RELAYED).encode()]),
    "database-url": Target(read_url, lambda _: _URLS),
}
