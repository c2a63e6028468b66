import json
from datetime import timedelta

import pytest

from onrecord.cli.app import run
from onrecord.model.tokens import TokenKind
from onrecord.team.token_service import Tokens
from onrecord.vault.handles import context_of
from support import files_holding, refused

AGENT, HOOKS, OWNER, APP = TokenKind


@pytest.fixture
def token(folder, capsys):
    def call(*arguments, principal="ana"):
        status = run(
            ["--vault", str(folder), "--principal", principal, "token", *arguments, "--json"]
        )
        return status, json.loads(capsys.readouterr().out)

    return call


def test_a_token_is_shown_once_and_stored_hashed(token, folder):
    _, made = token("create", "--agent", "codex")
    secret = made.pop("token")
    assert (made["kind"], made["agent"], made["principal"]) == ("agent", "codex", "ana")
    assert token("list") == (0, {"tokens": [made]})
    assert token("list", principal="bo") == (0, {"tokens": []})
    assert files_holding(folder, secret.rpartition("_")[2]) == []


@pytest.mark.parametrize(
    "arguments",
    [
        [],
        ["--hooks"],
        ["--owner", "--hooks"],
        ["--owner", "--agent", "a"],
        ["--agent", ""],
        ["--app", ""],
        ["--app", "a", "--hooks"],
        ["--app", "a", "--owner"],
        ["--app", "a", "--agent", "a"],
    ],
)
def test_a_token_needs_one_clear_purpose(token, arguments):
    assert token("create", *arguments)[0] == 2
    assert token("list")[1] == {"tokens": []}


def test_an_applications_tokens_are_made_listed_and_revoked_by_its_name(token, vault):
    _, made = token("create", "--app", "shop")
    secret = made.pop("token")
    assert Tokens(vault).check(secret, APP).agent == "shop"
    assert token("list", "--app", "shop", principal="bo") == (0, {"tokens": [made]})
    assert token("list")[1] == {"tokens": []}
    assert token("revoke", "--app", "other", made["id"])[0] == 2
    assert token("revoke", "--app", "shop", made["id"])[0] == 0
    assert not Tokens(vault).check(secret, APP)


def test_no_principal_is_both_a_person_and_an_application(token):
    assert token("create", "--app", "shop")[0] == 0
    assert token("create", "--agent", "codex", principal="app:shop")[0] == 2
    assert token("create", "--owner", principal="app:le")[0] == 0
    assert token("create", "--app", "le")[0] == 2


def test_revoking_an_owners_token_ends_what_it_issued(token, vault):
    tokens = Tokens(vault)
    _, owners = tokens.create("ana", OWNER, None, 30)
    issued, listed = tokens.delegate(owners, HOOKS, "codex")
    separate, _ = tokens.create("ana", AGENT, "codex", 30)
    assert listed.expires_at == owners.expires_at
    assert token("revoke", owners.id, principal="bo")[0] == 2
    assert tokens.check(issued, HOOKS)
    assert [t["state"] for t in token("revoke", owners.id)[1]["tokens"]] == ["revoked"] * 2
    assert not tokens.check(issued, HOOKS)
    assert tokens.check(separate, AGENT)


def test_an_owners_token_that_is_revoked_during_a_request_issues_nothing(vault):
    tokens = Tokens(vault)
    _, admitted = tokens.create("ana", OWNER, None, 30)
    tokens.revoke("ana", [admitted.id])
    with refused("unauthorized"):
        tokens.delegate(admitted, AGENT, "codex")
    assert {tokens.state(token) for token in tokens.of("ana")} == {"revoked"}


def test_a_token_expires(vault, monkeypatch):
    secret, made = Tokens(vault).create("ana", AGENT, "codex", 2)
    for early, live in ((timedelta(seconds=1), True), (timedelta(), False)):
        monkeypatch.setattr(context_of(vault), "now", lambda early=early: made.expires_at - early)
        assert bool(Tokens(vault).check(secret, AGENT)) is live


def test_a_token_cannot_be_pointed_at_another_principal(vault):
    tokens = Tokens(vault)
    secret, _ = tokens.create("ana", AGENT, "codex", 1)
    for name in (b"bo", b"\xff", b"\0"):
        assert tokens.check(secret.replace(b"ana".hex(), name.hex(), 1), AGENT) is None


def test_memory_does_not_keep_a_token(vault, owner):
    secret, _ = Tokens(vault).create("ana", OWNER, None, 1)
    assert owner.tell(f"It printed {secret} then.").text == "It printed [secret:onrecord] then."
    with refused("secret_in_name"):
        Tokens(vault).create("ana", AGENT, secret, 1)
