"""`serve` and `setup --server`, as commands."""

import io
import json
import socket
import subprocess
import sys

import pytest

from host_support import HostSession
from mcp_support import call
from onrecord import StoreError
from onrecord.cli.app import run
from onrecord.mcp.relay import create_relay
from onrecord.model.tokens import TokenKind
from onrecord.team.server_link import read_link, server_url
from onrecord.team.token_service import Tokens
from support import DEADLINE, files_holding, refused


@pytest.fixture
def command(capsys, monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path / "no-programs"))

    def invoke(*arguments, stdin=""):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(stdin.encode())))
        status = run([*map(str, arguments), "--json"])
        return status, json.loads(capsys.readouterr().out)

    return invoke


@pytest.fixture
def set_up(command):
    def invoke(url, token, *before):
        options = ("--server", url, "--host", "claude-code", "--yes")
        return command(*before, "setup", *options, stdin=f"{token}\r\n")

    return invoke


@pytest.mark.parametrize("host", ["0.0.0.0", "::", "", "memory.example"])
def test_a_public_address_needs_tls_or_a_proxy(folder, capsys, host):
    from onrecord.server.runner import ServerOptions

    assert run(["--vault", str(folder), "serve", "--host", host]) == 2
    assert "--behind-proxy" in capsys.readouterr().err
    ServerOptions(host=host, tls_cert=None, tls_key=None, behind_proxy=True).check()


def test_a_taken_port_and_a_wrong_key_are_explained(folder, capsys, certificate):
    serve = ["--vault", str(folder), "serve"]
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert run([*serve, "--port", str(taken.getsockname()[1])]) == 2
    assert "--port" in capsys.readouterr().err
    assert run([*serve, "--tls-cert", str(certificate[0])]) == 2
    assert "PEM" in capsys.readouterr().err


@pytest.mark.slow
def test_a_laptop_is_set_up_over_tls_and_doctor_agrees(
    vault, folder, certificate, set_up, command, monkeypatch
):
    token, _ = Tokens(vault).create("ana", TokenKind.OWNER, None, 1)
    serve = [sys.executable, "-m", "onrecord", "--vault", folder, "serve", "--port", "0"]
    serve += ["--tls-cert", certificate[0], "--tls-key", certificate[1]]
    with subprocess.Popen(serve, stdout=subprocess.PIPE, encoding="utf-8") as process:
        try:
            url = process.stdout.readline().split()[-1].replace("127.0.0.1", "localhost")
            assert set_up(url, token)[1]["error"]["code"] == "untrusted_server"
            monkeypatch.setenv("SSL_CERT_FILE", str(certificate[0]))
            assert set_up(url, token)[0] == 0
            monkeypatch.delenv("SSL_CERT_FILE")
            status, diagnosis = command("doctor")
            assert status == 0, diagnosis
            assert {"link", "hook", "server"} <= {check["link"] for check in diagnosis["checks"]}
        finally:
            process.terminate()
        assert process.wait(DEADLINE) == 0


def test_setup_keeps_tokens_in_the_link_alone_and_the_relay_is_watched(server, set_up, home):
    token = server.token("owner")
    link = set_up(f"{server.url}/console/", token)[1]["vault"]
    assert files_holding(home, token) == []
    assert files_holding(home, "onr_") == ["server.json"]
    session, note = HostSession("claude-code", link, home), {"text": "The kiln is blue."}
    session.start()
    session.prompt("Look at the kiln.")
    session.before("mcp__onrecord__remember", **note)
    relay = create_relay(link, "claude-code")
    assert call(relay, "remember", **note).structured_content["trust"] == "observed"
    server.stop()
    assert call(relay, "handoff").structured_content["retryable"]


def test_setup_changes_nothing_without_an_owners_token(server, set_up, home):
    for token, code in (
        (server.token(), "unauthorized"),
        ("é", "invalid_token"),
        ("", "unauthorized"),
    ):
        assert set_up(server.url, token)[1]["error"]["code"] == code
    assert list(home.iterdir()) == []


def test_a_fault_of_the_server_is_not_bad_input(server, set_up, monkeypatch):
    def fail(*_):
        raise StoreError("corrupt", "The database is damaged.")

    monkeypatch.setattr(Tokens, "delegate", fail)
    status, reply = set_up(server.url, server.token("owner"))
    assert (status, reply["error"]["code"]) == (3, "server_failed")


def test_removing_a_host_takes_its_tokens_off_the_laptop(server, set_up, command):
    token = server.token("owner")
    link = set_up(server.url, token)[1]["vault"]
    command("setup", "--server", server.url, "--host", "gemini", "--yes", stdin=token)
    command("setup", "--remove", "--host", "gemini", "--yes")
    assert list(read_link(link).tokens) == ["claude-code"]


def test_a_link_and_a_vault_never_share_a_folder(server, set_up, command, folder):
    token = server.token("owner")
    assert set_up(server.url, token, "--vault", folder)[1]["error"]["code"] == "not_a_link"
    _, done = set_up(server.url, token)
    assert f"{server.url}/console/" in done["notes"][0]
    link = done["vault"]
    assert command("--vault", link, "tell", "Hello.")[1]["error"]["code"] == "linked_folder"


def test_setup_stays_with_the_server_until_a_vault_is_named(server, set_up, command, tmp_path):
    link = set_up(server.url, server.token("owner"))[1]["vault"]
    assert command("setup", "--yes", "--strict")[1]["server"] == server.url
    assert command("setup", "--yes", "--host", "codex")[1]["error"]["code"] == "no_token"
    before = read_link(link).tokens
    set_up(server.url, server.token("owner"))
    assert read_link(link).tokens != before
    assert command("--vault", tmp_path / "own", "setup", "--yes")[1]["server"] is None


@pytest.mark.parametrize(
    ("url", "code"),
    [
        ("http://memory.example", "needs_tls"),
        ("memory.example", "invalid_url"),
        ("https://", "invalid_url"),
        ("https://memory.example:port", "invalid_url"),
        ("https://ana:word@memory.example", "invalid_url"),
    ],
)
def test_a_servers_address_is_checked(url, code):
    with refused(code):
        server_url(url)
