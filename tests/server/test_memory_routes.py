"""The calls of `Memory` over HTTP: what they do, and who may make them."""

import json
from functools import partial

import pytest

from onrecord import StoreError
from onrecord.memory import Memory
from onrecord.server import openapi
from onrecord.server.admission import LARGEST_REQUEST
from onrecord.team.token_service import Tokens, principal_of_app
from support import files_holding
from team_support import TeamServer

HOME = "I live in Lisbon."
ANA = {"user_id": "ana"}


def client(server, name="shop"):
    return partial(server.http, token=server.token("app", name, principal_of_app(name)))


@pytest.fixture
def shop(server):
    return client(server)


def add(app, messages=HOME, **fields):
    return app("POST", "/memories", json={"messages": messages, **ANA, **fields}).json()["results"]


def texts(response):
    return [item["memory"] for item in response.json()["results"]]


def listed(app, **query):
    return texts(app("GET", "/memories", params=ANA | query))


def error(response):
    return response.status_code, response.json()["code"]


def every_call(memory_id):
    """A valid request for each operation, with those that erase last."""
    one = f"/memories/{memory_id}"
    calls = [
        ("POST", "/memories", {"messages": "I live in Oslo.", **ANA}),
        ("POST", "/search", {"query": "Where do I live?", **ANA}),
        ("GET", "/memories?user_id=ana", None),
        ("GET", one, None),
        ("GET", f"{one}/history", None),
        ("PUT", one, {"text": "I live in Porto."}),
        ("DELETE", one, None),
        ("DELETE", "/memories?user_id=ana", None),
        ("POST", "/reset", None),
    ]
    assert len(calls) == sum(len(methods) for _, methods in openapi.operations())
    return calls


def test_a_memory_is_added_found_changed_and_erased_through_two_servers(start_server, vault):
    one, other = client(start_server()), client(start_server())
    [added] = add(one, metadata={"plan": "pro"}, agent_id=None, infer=None)
    path = f"/memories/{added['id']}"
    search = {"query": "Where do I live?", "filters": ANA | {"plan": "pro"}, "top_k": 5.0}
    search |= dict.fromkeys(("user_id", "threshold", "rerank", "purpose"))
    assert texts(other("POST", "/search", json=search)) == [HOME]
    assert one("PUT", path, json={"text": "I live in Porto."}).status_code == 200
    assert other("GET", path).json() == Memory(vault, namespace="shop").get(added["id"])
    versions = other("GET", f"{path}/history").json()
    assert [version["new_memory"] for version in versions] == [HOME, "I live in Porto."]
    assert one("DELETE", path).status_code == 200
    for method, gone in (("GET", path), ("GET", f"{path}/history"), ("DELETE", path)):
        assert error(other(method, gone)) == (404, "not_found")
    assert texts(other("POST", "/search", json=search)) == []


def test_roles_give_trust_and_an_action_gets_only_the_users_word(shop):
    said = {"user": HOME, "tool": "Ana lives in Oslo.", "assistant": "Ana might live in Bergen."}
    added = add(shop, [{"role": role, "content": text} for role, text in said.items()])
    assert [each["trust"] for each in added] == ["told", "researched", "reported"]
    assert listed(shop, purpose="act") == [HOME]
    assert texts(shop("POST", "/search", json={"query": "live", "purpose": "act"} | ANA)) == [HOME]


def test_an_assistants_update_cannot_replace_the_users_word(shop):
    guess = {"text": "Ana lives in Oslo.", "role": "assistant"}
    assert error(shop("PUT", f"/memories/{add(shop)[0]['id']}", json=guess)) == (409, "held")
    assert listed(shop) == [HOME]


def test_only_a_null_expiration_date_clears_anything(shop):
    path = f"/memories/{add(shop, expiration_date='2001-01-01')[0]['id']}"
    shop("PUT", path, json={"text": None, "metadata": {"seats": 2}})
    many = json.dumps({"seats": {"gt": 1}})
    assert (listed(shop), listed(shop, show_expired="true", filters=many)) == ([], [HOME])
    shop("PUT", path, json={"expiration_date": None, "metadata": None})
    assert (listed(shop, filters=many), listed(shop, top_k=0)) == ([HOME], [])


def test_users_stay_apart_whatever_their_ids_and_filters(shop):
    users = ["ana", "Ana", "*", "7", "null", "a+b&c=d/é"]
    for number, user in enumerate(users):
        add(shop, f"I live at number {number}.", user_id=user, agent_id="bot")
    for number, user in enumerate(users):
        own, wide = [f"I live at number {number}."], {"OR": [{"user_id": users}, {"agent_id": "*"}]}
        assert listed(shop, user_id=user) == own
        search = {"query": "live", "user_id": user, "filters": wide, "threshold": 0}
        assert texts(shop("POST", "/search", json=search)) == own
    shop("DELETE", "/memories", params={"user_id": "*"})
    assert len(texts(shop("GET", "/memories?agent_id=bot"))) == len(users) - 1


def test_an_application_reaches_no_other_and_none_of_the_team(server, shop, owner):
    told = owner.tell("I live in Madrid.")
    [added], other = add(shop), client(server, "ana")
    replies = [other(method, path, json=body) for method, path, body in every_call(added["id"])]
    assert [reply.status_code for reply in replies] == [200] * 3 + [404] * 4 + [200] * 2
    assert texts(replies[1]) == texts(replies[2]) == ["I live in Oslo."]
    assert error(shop("GET", f"/memories/{told.id[:32]}")) == (404, "not_found")
    assert listed(shop) == [HOME]
    assert [record.text for record in owner.records().records] == ["I live in Madrid."]


def test_no_other_token_and_no_revoked_one_reads_writes_or_erases(server, shop, vault):
    calls = every_call(add(shop)[0]["id"])
    others = [server.token(kind, "shop", "shop") for kind in ("agent", "hooks", "owner")]
    # A token that is in use is looked up later than a new one, so each call gets its own.
    used = [client(server) for _ in calls]
    assert all(listed(app) == [HOME] for app in used)
    Tokens(vault).revoke("app:shop", [token.id for token in Tokens(vault).of("app:shop")])
    for app, (method, path, body) in zip(used, calls, strict=True):
        assert error(app(method, path, json=body)) == (401, "unauthorized")
        for token in (*others, None):
            assert error(server.http(method, path, token, json=body)) == (401, "unauthorized")
    assert listed(client(server)) == [HOME]


def test_the_servers_limits_apply(start_server):
    server = start_server(per_minute=2)
    shop, page = client(server), {"Origin": "https://example.org"}
    assert error(shop("POST", "/reset", headers=page)) == (403, "wrong_origin")
    large = b" " * (LARGEST_REQUEST + 1)
    assert error(shop("POST", "/memories", content=large)) == (413, "too_large")
    assert listed(shop) == []
    refused = shop("GET", "/memories?user_id=ana")
    assert (error(refused), refused.json()["retryable"]) == ((429, "rate_limited"), True)
    assert int(refused.headers["retry-after"]) > 0
    assert listed(client(server, "other")) == []
    assert 'route="memories",status="429"' in server.http("GET", "/metrics").text


def test_a_malformed_request_is_refused_and_changes_nothing(shop):
    add(shop)
    deep = b'{"query": "a", "filters": ' + b'{"AND": [' * 200 + b"]}" * 200 + b"}"
    for method, path, body, code in [
        ("DELETE", "/memories", None, "invalid_request"),
        ("DELETE", "/memories?user_id=ana&run_id=", None, "invalid_request"),
        ("DELETE", "/memories?user_id=ana&runid=7", None, "unknown_field"),
        ("DELETE", "/memories?user_id=bo&user_id=ana", None, "invalid_request"),
        ("DELETE", "/memories?user_id=ana", b'{"run_id": "7"}', "unknown_field"),
        ("DELETE", "/memories?user_id=%FF", None, "invalid_text"),
        ("POST", "/reset", b'{"user_id": "bo"}', "unknown_field"),
        ("POST", "/reset?user_id=bo", None, "unknown_field"),
        ("GET", "/memories?user_id=ana&top_k=many", None, "invalid_request"),
        ("GET", "/memories?user_id=ana&filters={", None, "invalid_request"),
        (
            "POST",
            "/search",
            b'{"query": "a", "filters": {"user_id": {"ne": "b"}}}',
            "invalid_request",
        ),
        ("POST", "/search", b'{"query": "a", "user_id": "a", "threshold": NaN}', "invalid_type"),
        ("POST", "/search", deep, "too_large"),
        ("POST", "/memories", None, "invalid_json"),
        ("POST", "/memories", b'{"messages": "Hi", "user_id": null}', "invalid_request"),
        ("POST", "/memories", b'{"messages": "Hi", "user_id": "\\ud800"}', "invalid_text"),
        (
            "POST",
            "/memories",
            b'{"messages": "Hi", "user_id": "a", "trust": "told"}',
            "unknown_field",
        ),
    ]:
        assert shop(method, path, content=body).json()["code"] == code, (path, body)
    assert listed(shop) == [HOME]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_body_from_a_file_that_windows_saved_is_read(shop, encoding):
    body = json.dumps({"messages": "I live in Évora.", **ANA}, ensure_ascii=False).encode(encoding)
    assert texts(shop("POST", "/memories", content=body)) == ["I live in Évora."]


def test_no_credential_reaches_a_reply_the_log_or_the_disk(shop, folder, caplog):
    caplog.set_level("DEBUG", "onrecord")
    secret = shop.keywords["token"]
    valid = {"messages": f"My key is {secret} now.", "metadata": {"key": secret}, **ANA}
    fields = ["user_id", "run_id", "timestamp", "expiration_date", "infer", "metadata", secret]
    replies = [shop("POST", "/memories", json=valid | {field: secret}) for field in fields]
    replies.append(shop("POST", "/search", json={"query": "key", "filters": {secret: {secret: 1}}}))
    assert {reply.status_code for reply in replies} == {400}
    replies += [shop("POST", "/memories", json=valid), shop("GET", f"/memories/{secret}")]
    replies.append(shop("GET", "/memories?user_id=ana"))
    assert texts(replies[-1])
    assert secret[-40:] not in caplog.text + "".join(reply.text for reply in replies)
    assert files_holding(folder, secret[-40:]) == []


def test_the_servers_faults_and_paths_go_to_its_log_alone(server, shop, monkeypatch, caplog):
    def fail(*_, **__):
        raise StoreError("damaged", f"/srv/ledger.db of {server.url} is damaged.")

    monkeypatch.setattr(Memory, "get_all", fail)
    monkeypatch.setattr(Memory, "delete_all", lambda *_, **__: {"copies": ["/srv/backup"]})
    failed, erased = (shop(method, "/memories?user_id=ana") for method in ("GET", "DELETE"))
    assert (error(failed), erased.json()) == ((500, "server_failed"), {"copies": 1})
    assert "/srv" not in failed.text
    assert caplog.text.count("/srv") == 2


def test_deleting_a_user_leaves_no_byte_while_the_server_runs(shop, folder):
    user = {"user_id": "quillon@example.org"}
    add(shop, "I live in Zanzibar.", metadata={"pet": "axolotl"}, **user)
    assert listed(shop, **user)
    assert files_holding(folder, "Zanzibar")
    assert list(shop("DELETE", "/memories", params=user).json()) == ["message"]
    assert [files_holding(folder, word) for word in ("Zanzibar", "axolotl", "quillon")] == [[]] * 3


def test_every_call_works_on_postgresql_and_no_erasure_is_left_pending(database_url):
    server = TeamServer(database_url).start()
    try:
        shop = client(server)
        add(shop, user_id="bo")
        calls = every_call(add(shop)[0]["id"])
        replies = [shop(method, path, json=body) for method, path, body in calls]
        assert {reply.status_code for reply in replies} == {200}
        assert sorted(texts(replies[2])) == [HOME, "I live in Oslo."]
        assert [list(reply.json()) for reply in replies[-3:]] == [["message"]] * 3
        assert listed(shop) == listed(shop, user_id="bo") == []
    finally:
        server.stop()


def test_a_user_id_binds_a_memorys_id_to_that_user(shop):
    path = f"/memories/{add(shop)[0]['id']}"
    calls = [
        ("GET", path, None),
        ("GET", f"{path}/history", None),
        ("PUT", path, {"text": "I live in Porto."}),
        ("DELETE", path, None),
    ]
    for method, route, body in calls:
        assert error(shop(method, route, params={"user_id": "bo"}, json=body)) == (404, "not_found")
        assert shop(method, route, params={"user_id": ""}, json=body).status_code == 400
    assert listed(shop) == [HOME]
    for method, route, body in calls:
        assert shop(method, route, params=ANA, json=body).status_code == 200
    assert listed(shop) == []
