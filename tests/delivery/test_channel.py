"""A hook asks a running server for a search by meaning, and does without if it must."""

import json
import os
import socket
import stat
import threading
from contextlib import closing, contextmanager

import pytest

from host_support import HostSession, context_of, repository
from mcp_support import converse, server_process
from onrecord import Vault
from onrecord.delivery import channel
from onrecord.delivery.listener import answering_hooks
from support import DEADLINE

pytestmark = pytest.mark.skipif(not hasattr(socket, "AF_UNIX"), reason="needs local sockets")

STEPS = "To release: bump the version, update the changelog, tag and push."
SHIP = "ok ship 8.5.1, same as last time"


@pytest.fixture
def claude(vault, folder, tmp_path):
    session = HostSession("claude-code", folder, repository(tmp_path / "api"))
    session.start()
    return session


@pytest.fixture
def patient(monkeypatch):
    """No test depends on how soon a loaded machine has the model ready."""
    monkeypatch.setattr(channel, "DEADLINE_SECONDS", DEADLINE)


def sockets(folder):
    return sorted((folder / channel.FOLDER).iterdir())


@contextmanager
def stand_in(folder, name="0"):
    """A socket where a server's would be."""
    path = folder / channel.FOLDER / (channel.name_prefix("ana") + name)
    path.parent.mkdir(parents=True, exist_ok=True)
    with closing(socket.socket(socket.AF_UNIX)) as listening:
        with channel.address_of(str(path)) as address:
            listening.bind(address)
        listening.listen()
        listening.settimeout(DEADLINE)
        yield listening


@contextmanager
def answering(folder, answer):
    def serve():
        with closing(listening.accept()[0]) as connection:
            connection.recv(channel.LONGEST_LINE)
            connection.sendall(answer)

    with stand_in(folder) as listening:
        thread = threading.Thread(target=serve)
        thread.start()
        yield
        thread.join()


@pytest.mark.usefixtures("model", "patient")
def test_the_mcp_server_finds_by_meaning_what_words_do_not(claude, owner, folder):
    owner.tell(STEPS)
    owner.tell("The kiln is blue.")
    assert claude.prompt(SHIP) == {}

    async def while_it_runs(_):
        modes = [
            stat.S_IMODE(p.stat().st_mode) for p in (folder / channel.FOLDER, *sockets(folder))
        ]
        return modes, claude.prompt("How long should I boil an egg?"), claude.prompt(SHIP)

    server = server_process(folder, "claude-code")
    server.args[2:2] = ["--principal", "ana"]
    modes, unrelated, related = converse(server, while_it_runs)
    assert (modes, unrelated, sockets(folder)) == ([0o700, 0o600], {}, [])
    assert (STEPS in context_of(related), "kiln" in context_of(related)) == (True, False)


@pytest.mark.usefixtures("model", "patient")
def test_a_vault_may_have_a_path_longer_than_an_address(tmp_path):
    folder = tmp_path / ("long" * 40)
    with Vault.open(folder) as vault, answering_hooks(vault, "ana"):
        vault.owner("ana").tell(STEPS)
        assert STEPS in context_of(HostSession("codex", folder, tmp_path).prompt(SHIP))


@pytest.mark.usefixtures("model", "patient")
def test_a_server_answers_only_for_its_principal(claude, vault, owner, folder):
    owner.tell(STEPS)
    vault.owner("bo").tell(STEPS)
    with answering_hooks(vault, "bo"):
        assert claude.prompt(SHIP) == {}
        [path] = sockets(folder)
        path.rename(path.with_name(channel.name_prefix("ana")))
        with closing(channel.SemanticQuery(str(folder), "ana", (), SHIP)) as question:
            assert question.answer() is None


@pytest.mark.usefixtures("model", "patient")
def test_a_killed_servers_socket_is_removed_and_the_next_one_asked(claude, vault, owner, folder):
    owner.tell(STEPS)
    with answering_hooks(vault, "ana"):
        os.utime(*sockets(folder), (1, 1))
        with stand_in(folder):
            pass
        assert STEPS in context_of(claude.prompt(SHIP))
        assert len(sockets(folder)) == 1


@pytest.mark.usefixtures("model")
def test_a_suspended_server_is_waited_for_once(claude, vault, owner, folder, monkeypatch):
    owner.tell(STEPS)
    owner.tell("The kiln is blue.")
    with answering_hooks(vault, "ana"), stand_in(folder):
        os.utime(folder / channel.FOLDER / (channel.name_prefix("ana") + "0"), (2**31, 2**31))
        assert "blue" in context_of(claude.prompt("Is the kiln blue?"))
        monkeypatch.setattr(channel, "DEADLINE_SECONDS", DEADLINE)
        assert STEPS in context_of(claude.prompt(SHIP))


@pytest.mark.parametrize(
    "answer",
    [b"", b"\xff\n", b"[]\n", b'{"scores": 3}\n', b'{"scores": {"a": NaN}, "unfamiliar": 0}\n'],
)
def test_a_strange_answer_leaves_the_words(claude, owner, folder, answer):
    owner.tell("The kiln is blue.")
    with answering(folder, answer):
        assert "blue" in context_of(claude.prompt("Is the kiln blue?"))
    assert claude.trust() == "observed"


@pytest.mark.usefixtures("patient")
def test_the_hook_gates_whatever_a_server_names(claude, vault, owner, unwatched, folder, tmp_path):
    elsewhere = vault.owner("ana", workspace=repository(tmp_path / "shop"))
    ids = [
        owner.tell(STEPS).id,
        unwatched.remember("The zorblat is unvouched.").id,
        elsewhere.tell("The zorblat is elsewhere.", pack="project").id,
        vault.owner("bo").tell("The zorblat is Bo's.").id,
    ]
    answer = json.dumps({"scores": dict.fromkeys(ids, 0.9), "unfamiliar": 0})
    with answering(folder, f"{answer}\n".encode()):
        context = context_of(claude.prompt(SHIP))
    assert (STEPS in context, "zorblat" in context) == (True, False)


def test_without_a_model_no_server_listens(vault, folder):
    with answering_hooks(vault, "ana"):
        assert not (folder / channel.FOLDER).exists()
