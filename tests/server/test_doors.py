"""Who gets in where, and what they can do there."""

import anyio
import pytest

from onrecord import StoreError
from onrecord.mcp.tools import TOOLS
from onrecord.server.admission import LARGEST_REQUEST
from onrecord.server.rate_limit import RateLimit
from onrecord.team.token_service import Tokens
from onrecord.vault.handles import context_of
from team_support import connected

PING = {"jsonrpc": "2.0", "id": 1, "method": "ping"}
END = {"report": "end", "session": "0" * 32, "projects": [], "exposed": True}
DOORS = {
    "agent": ("/mcp", PING),
    "hooks": ("/hooks/v1", END),
    "owner": ("/tokens/v1", {"agent": "codex"}),
    "app": ("/search", {"query": "kiln", "user_id": "ana"}),
}


def ping(server, token, **options):
    return server.http("POST", "/mcp", token, json=PING, **options)


@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_the_sdks_client_remembers_and_recalls(server, owner, mode):
    async def converse():
        async with connected(server.url, server.token(agent="helper"), mode=mode) as client:
            assert [tool.name for tool in (await client.list_tools()).tools] == list(TOOLS)
            await client.call_tool("remember", {"text": "The kiln is blue.", "source": "user"})
            return await client.call_tool("recall", {"query": "kiln"})

    [hit] = anyio.run(converse).structured_content["hits"]
    record = owner.get(hit["id"])
    assert (record.text, record.trust, record.writer) == (
        "The kiln is blue.",
        "reported",
        "agent:helper",
    )


def test_older_clients_are_answered_in_their_own_version(server):
    token = server.token()
    for version in ("2024-11-05", "2025-03-26", "2025-06-18"):
        client = {"name": "curl", "version": "8"}
        params = {"protocolVersion": version, "capabilities": {}, "clientInfo": client}
        body = PING | {"method": "initialize", "params": params}
        response = server.http("POST", "/mcp", token, json=body)
        assert response.json()["result"]["protocolVersion"] == version
        assert "mcp-session-id" not in response.headers
        assert ping(server, token, headers={"MCP-Protocol-Version": version}).status_code == 200


def test_a_trailing_slash_sends_no_token_elsewhere(server):
    token = server.token()
    assert server.http("POST", "/mcp/", token, json=PING).status_code == 200
    assert server.http("POST", "/mcp/", json=PING).status_code == 401
    assert server.http("POST", "/hooks/v1/", token, json=END).status_code == 404


def test_each_kind_of_token_opens_one_door(server):
    for kind in (*DOORS, None):
        token = kind and server.token(kind, principal="app:shop" if kind == "app" else "ana")
        for door, (path, body) in DOORS.items():
            status = server.http("POST", path, token, json=body).status_code
            assert status == (200 if door == kind else 401), (kind, path)


def test_only_an_owners_token_opens_the_console_and_only_on_their_memory(server, vault, owner):
    owner.tell("The kiln is blue.")
    vault.owner("bo").tell("The oven is green.")

    def sign_in(token):
        options = {"headers": {"Origin": server.url}, "data": {"code": token}}
        return server.http("POST", "/console/login", **options).cookies

    def page(token):
        cookie = {"Cookie": f"{name}={token}"}
        return server.http("GET", "/console/memory", token, headers=cookie)

    [(name, kept)] = sign_in(server.token("owner")).items()
    assert ("kiln" in page(kept).text, "oven" in page(kept).text) == (True, False)
    for other in (
        server.token("agent"),
        server.token("hooks"),
        server.token("app", "shop", "app:shop"),
    ):
        assert not sign_in(other)
        assert page(other).status_code == 401
    Tokens(vault).revoke("ana", [listed.id for listed in Tokens(vault).of("ana")])
    assert page(kept).status_code == 401


def test_a_revoked_token_is_refused_at_once(server, vault):
    token = server.token()
    assert ping(server, token).status_code == 200
    Tokens(vault).revoke("ana", [listed.id for listed in Tokens(vault).of("ana")])
    response = ping(server, token)
    assert (response.status_code, response.headers["www-authenticate"]) == (401, "Bearer")


@pytest.mark.parametrize("kind", ["agent", "hooks", "owner"])
def test_a_token_that_was_in_use_does_nothing_once_revoked(server, vault, owner, kind):
    """Such a token is looked up only after its request has been read."""
    path, body = DOORS[kind]
    params = {"name": "remember", "arguments": {"text": "The kiln is blue."}}
    requests = [
        {"json": PING | {"method": "tools/call", "params": params} if kind == "agent" else body},
        {"json": PING | {"method": "tools/list"}},
        {"json": {"jsonrpc": "2.0", "method": "notifications/initialized"}},
        {"content": b"{"},
        {"content": b" " * (LARGEST_REQUEST + 1)},
    ]
    tokens = [server.token(kind) for _ in requests]
    for token in tokens:
        assert server.http("POST", path, token, json=body).status_code == 200
    revoked = Tokens(vault).revoke("ana", [listed.id for listed in Tokens(vault).of("ana")])
    for token, request in zip(tokens, requests, strict=True):
        response = server.http("POST", path, token, **request)
        assert response.status_code == 401
        assert response.json()["error"]["data"]["code"] == "unauthorized"
    assert (owner.records().records, Tokens(vault).of("ana")) == ((), revoked)


def test_a_revoked_token_opens_no_subscription(server, vault):
    version = "2026-07-28"
    meta = {"protocolVersion": version, "clientCapabilities": {}}
    meta = {f"io.modelcontextprotocol/{name}": value for name, value in meta.items()}
    body = PING | {"method": "subscriptions/listen", "params": {"_meta": meta, "notifications": {}}}
    headers = {"MCP-Protocol-Version": version, "Mcp-Method": body["method"]}
    token = server.token()
    ping(server, token)
    Tokens(vault).revoke("ana", [listed.id for listed in Tokens(vault).of("ana")])
    assert server.http("POST", "/mcp", token, headers, json=body).status_code == 401


def test_a_token_that_cannot_be_looked_up_does_nothing(server, owner, monkeypatch):
    def fail(*_):
        raise StoreError("unavailable", "No connection.")

    token = server.token()
    ping(server, token)
    monkeypatch.setattr(Tokens, "check", fail)
    params = {"name": "remember", "arguments": {"text": "The kiln is blue."}}
    for body in (PING, PING | {"method": "tools/call", "params": params}):
        assert server.http("POST", "/mcp", token, json=body).status_code == 503
    assert not owner.records().records


def test_no_argument_names_another_principal_or_agent(server, owner):
    hers = owner.tell("The kiln is blue.").id
    his = server.token(principal="bo")
    for name in ("principal", "agent"):
        assert server.call(his, "recall", query="kiln", **{name: "ana"})["error"] == "unknown_field"
    assert server.call(his, "recall", {"principal": "ana"}, query="kiln")["hits"] == []
    assert server.call(his, "revise", id=hers, text="The kiln is red.")["status"] == "rejected"
    assert server.call(his, "request_forget", id=hers)["error"] == "not_found"
    assert server.call(server.token(), "forget", id=hers)["error"] == "unknown_tool"
    assert owner.get(hers).status == "active"
    asked = {"agent": "codex", "principal": "bo"}
    assert server.http("POST", "/tokens/v1", server.token("owner"), json=asked).status_code == 400


def test_the_server_touches_none_of_its_files_for_an_agent(server, vault, tmp_path, monkeypatch):
    work = tmp_path / "work"
    work.mkdir()
    monkeypatch.chdir(work)
    (work / "notes.txt").write_text("Port 81\n", encoding="utf-8")
    vault.owner("ana", workspace=work).tell("The kiln has port 81.", cites=["notes.txt"])
    token = server.token()
    for path in ("notes.txt", str(work / "notes.txt"), "absent.txt"):
        assert (
            server.call(token, "remember", text="It is 81.", cites=[path])["error"]
            == "no_workspace"
        )
    assert server.call(token, "set_state", fact="Kiln", state="lit")["error"] == "no_workspace"
    assert server.call(token, "recall", query="kiln")["hits"][0]["freshness"] == "stale"
    assert "No hook" in server.call(token, "recall", query="kiln", pack="project")["message"]
    assert [path.name for path in work.iterdir()] == ["notes.txt"]


def test_a_large_request_is_refused_whether_or_not_it_says_so(server):
    token, body = server.token(), b" " * (LARGEST_REQUEST + 1)
    for content in (body, iter([body])):
        assert server.http("POST", "/mcp", token, content=content).status_code == 413
    assert server.call(token, "remember", text="word " * 13_000)["status"] == "active"


def test_each_token_has_a_rate_of_its_own(start_server):
    server = start_server(per_minute=2)
    token = server.token()
    responses = [ping(server, token) for _ in range(3)]
    assert [response.status_code for response in responses] == [200, 200, 429]
    assert int(responses[-1].headers["retry-after"]) > 0
    assert ping(server, server.token()).status_code == 200


def test_guessing_is_limited_and_locks_out_no_token_in_use(start_server):
    server = start_server(per_minute=2)
    token = server.token()
    ping(server, token)
    assert [ping(server, f"guess{n}").status_code for n in range(3)] == [401, 401, 429]
    assert ping(server, token).status_code == 200


def test_a_rate_recovers_but_saves_up_no_more_than_a_minutes_worth():
    now = 0
    rate = RateLimit(2, lambda: now)
    for now in (0, 600):  # noqa: B007
        waits = []
        for _ in range(2):
            rate.charge("a")
            waits.append(rate.wait("a"))
        assert waits == [0, 30]


@pytest.mark.parametrize("headers", [{"Origin": "https://a.example"}, {"Host": "a.example"}])
def test_a_web_page_is_refused(server, headers):
    assert ping(server, server.token(), headers=headers).status_code == 403
    assert ping(server, server.token(), headers={"Origin": server.url}).status_code == 200


def test_there_is_no_stream_to_open(server):
    statuses = [server.http("GET", "/mcp", token).status_code for token in (None, server.token())]
    assert statuses == [401, 405]


def test_a_malformed_report_is_bad_input(server):
    token = server.token("hooks")
    for body in (
        [],
        {},
        END | {"report": "approve"},
        END | {"session": "some words"},
        END | {"projects": ["personal"]},
        END | {"exposed": None},
        END | {"report": "announce", "call": "some words"},
        END | {"report": "saw", "source": "web", "fingerprints": "abc"},
        END | {"report": "check", "details": [7]},
        END | {"report": "heard", "watched": True, "text": 7},
    ):
        assert server.http("POST", "/hooks/v1", token, json=body).status_code == 400, body


def test_a_failing_store_is_retryable_and_names_nothing_of_the_servers(server, monkeypatch):
    def fail(*_, **__):
        raise StoreError("busy", "Another process is holding /srv/vault.")

    token = server.token()
    monkeypatch.setattr(type(context_of(server._vault).store), "writing", fail)
    result = server.call(token, "remember", text="The kiln is blue.")
    assert (result["error"], result["retryable"]) == ("unavailable", True)
    monkeypatch.setattr(type(context_of(server._vault).store.access), "token", fail)
    for response in (ping(server, token), server.http("GET", "/healthz")):
        assert (response.status_code, response.headers["retry-after"]) == (503, "1")
        assert "/srv" not in response.text + result["message"]


def test_metrics_count_calls_and_hold_nothing_of_the_callers(server):
    token = server.token(principal="zelda", agent="quux")
    server.call(token, "remember", text="The kiln is blue.")
    server.call(token, "kiln")
    server.http("GET", "/zelda")
    assert server.http("GET", "/healthz").json() == {"status": "ok"}
    metrics = server.http("GET", "/metrics").text
    assert 'onrecord_tool_calls_total{outcome="active",tool="remember"} 1.0' in metrics
    assert 'onrecord_requests_total{route="other",status="404"} 1.0' in metrics
    assert not any(word in metrics for word in ("zelda", "quux", "kiln"))
