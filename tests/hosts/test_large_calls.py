"""A call that is too large or too deeply nested to check does not pass the guard."""

import io
import json

import pytest

from host_support import HostSession, captured, verdict_of
from onrecord.hosts import hook, payload_outline
from onrecord.hosts.hook import Hook

LIMIT = 1 << 18
PADDING = "#" * 3 * LIMIT


class Piped(HostSession):
    def send(self, payload):
        data = json.dumps(payload).replace('"NESTED"', "[" * 200_000 + "]" * 200_000)
        return answer(self.host, self.folder, data.encode())


def answer(host, folder, data):
    running = Hook(host, str(folder), "ana")
    try:
        return running.answer(lambda: payload_outline.read_payload(io.BytesIO(data)))
    finally:
        running.close()


@pytest.fixture(autouse=True)
def small_limit(monkeypatch):
    monkeypatch.setattr(payload_outline, "LARGEST_PAYLOAD", 2 * LIMIT)


@pytest.mark.parametrize("host", ["claude-code", "codex", "gemini"])
@pytest.mark.parametrize(
    "arguments",
    [
        {"command": f"ls {PADDING}"},
        {"command": "ls", "more": "NESTED"},
        {"hook_event_name": "Stop", "command": PADDING, "more": {"hook_event_name": "Stop"}},
    ],
    ids=["long", "deep", "disguised"],
)
def test_such_a_call_is_stopped(vault, folder, tmp_path, host, arguments):
    session = Piped(host, folder, tmp_path)
    session.start()
    decision, reason = verdict_of(session.before("Bash", **arguments))
    assert decision in ("ask", "deny")
    assert "too large to check" in reason


def test_it_is_stopped_where_the_host_names_the_event_last(vault, folder):
    call = {"conversation_id": "c", "command": PADDING, "hook_event_name": "beforeShellExecution"}
    assert answer("cursor", folder, json.dumps(call).encode())["permission"] == "deny"


def test_a_result_that_is_too_large_exposes_the_session(vault, folder, tmp_path):
    session = Piped("claude-code", folder, tmp_path)
    session.start()
    session.prompt("Please tidy the build.")
    assert session.trust() == "observed"
    assert session.fire("after", tool_name="WebFetch", tool_response=PADDING) == {}
    assert session.trust() == "reported"


def test_a_call_that_is_still_being_parsed_at_the_deadline_is_stopped(vault, folder, monkeypatch):
    running, replies = Hook("claude-code", str(folder), "ana"), []
    monkeypatch.setattr(hook, "decoded", lambda _: replies.append(running.time_out()) or {})
    call = captured("claude-code", "PreToolUse") | {"tool_input": {"command": "#" * 10_000}}
    running.answer(lambda: json.dumps(call).encode())
    assert verdict_of(replies[0])[0] == "ask"
