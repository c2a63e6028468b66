"""Where Python has no AF_UNIX, a hook reaches its server by a port that serves no one else."""

import json
import socket
import stat
import threading
from contextlib import closing, suppress

import pytest

from host_support import HostSession, context_of, repository
from onrecord import Vault
from onrecord.delivery import channel, loopback, shared_index
from onrecord.delivery.listener import answering_hooks
from onrecord.vault import handles
from support import DEADLINE

STEPS = "To release: bump the version, update the changelog, tag and push."
SHIP = "ok ship 8.5.1, same as last time"


@pytest.fixture(autouse=True)
def without_local_sockets(monkeypatch):
    pair = socket.socketpair
    if family := getattr(socket, "AF_UNIX", None):
        monkeypatch.setattr(socket, "socketpair", lambda: pair(family))
        monkeypatch.delattr(socket, "AF_UNIX")
    monkeypatch.setattr(channel, "DEADLINE_SECONDS", DEADLINE)
    monkeypatch.setattr(shared_index, "_DEADLINE_SECONDS", DEADLINE)
    monkeypatch.setattr(loopback, "_CONNECT_SECONDS", DEADLINE)


@pytest.fixture
def claude(vault, folder, tmp_path):
    session = HostSession("claude-code", folder, repository(tmp_path / "api"))
    session.start()
    return session


@pytest.fixture
def place(vault, folder):
    (folder / channel.FOLDER).mkdir(parents=True)
    return folder / channel.FOLDER / (channel.name_prefix("ana") + "0")


def rest_of(connection):
    heard = b""
    with suppress(ConnectionResetError):
        while more := connection.recv(4096):
            heard += more
    return heard


@pytest.mark.usefixtures("model")
def test_a_hook_finds_by_meaning_and_a_stranger_gets_nothing(claude, vault, owner, folder):
    owner.tell(STEPS)
    assert claude.prompt(SHIP) == {}
    question = json.dumps({"principal": "ana", "projects": [], "text": SHIP}).encode() + b"\n"
    with answering_hooks(vault, "ana"):
        [path] = (folder / channel.FOLDER).iterdir()
        assert [stat.S_IMODE(p.stat().st_mode) for p in (path.parent, path)] == [0o700, 0o600]
        address = ("127.0.0.1", int.from_bytes(path.read_bytes()[-2:]))
        for sent in (question, bytes(32) + question):
            with closing(socket.create_connection(address, DEADLINE)) as stranger:
                stranger.sendall(sent)
                assert rest_of(stranger) == b""
        assert STEPS in context_of(claude.prompt(SHIP))
    assert not path.exists()


@pytest.mark.usefixtures("model")
def test_a_later_server_uses_the_first_ones_index(owner, vault, folder):
    owner.tell(STEPS)
    with answering_hooks(vault, "ana"), Vault.open(folder) as later, answering_hooks(later, "ana"):
        assert later.owner("ana").recall("how do we publish a new version?").hits
        assert "indexes" not in vars(handles.context_of(later))


def test_whoever_has_a_dead_servers_port_never_hears_the_prompt(claude, owner, place):
    owner.tell("The kiln is blue.")
    listening, secrets = loopback.listen(str(place))
    heard = []

    def echo():
        with closing(listening.accept()[0]) as connection:
            heard.append(connection.recv(4096))
            connection.sendall(heard[0])
            heard.append(rest_of(connection))

    with closing(listening):
        listening.settimeout(DEADLINE)
        (thread := threading.Thread(target=echo)).start()
        assert "blue" in context_of(claude.prompt("Is the kiln blue?"))
        thread.join()
    assert (heard, place.exists()) == ([secrets[:32], b""], False)


@pytest.mark.parametrize("cut", [0, 7])
def test_a_killed_servers_file_is_removed(claude, owner, place, cut):
    owner.tell("The kiln is blue.")
    with closing(socket.socket()) as deaf:
        deaf.bind(("127.0.0.1", 0))
        place.write_bytes(bytes(64 - cut) + deaf.getsockname()[1].to_bytes(2))
        assert "blue" in context_of(claude.prompt("Is the kiln blue?"))
    assert not place.exists()
