"""A vault's MCP servers search with the first one's index, and by themselves if they must."""

import os
import socket
from contextlib import ExitStack, closing, contextmanager

import pytest

from onrecord import Vault
from onrecord.delivery import channel, shared_index
from onrecord.delivery.listener import answering_hooks
from onrecord.vault.handles import context_of
from support import DEADLINE, texts

pytestmark = [
    pytest.mark.skipif(not hasattr(socket, "AF_UNIX"), reason="needs local sockets"),
    pytest.mark.usefixtures("model"),
]

FACT, QUESTION = "I am allergic to peanuts.", "which foods make me sick?"


@pytest.fixture(autouse=True)
def patient(monkeypatch):
    monkeypatch.setattr(shared_index, "_DEADLINE_SECONDS", DEADLINE)


@contextmanager
def server(folder):
    with Vault.open(folder) as vault, answering_hooks(vault, "ana"):
        yield vault


def has_index(vault):
    return "indexes" in vars(context_of(vault))


@pytest.mark.parametrize(
    "options", [{}, {"purpose": "act"}, {"as_of": "2999-01-01", "k": 1, "offset": 1}, {"pack": "x"}]
)
def test_a_later_server_finds_the_same_without_an_index(owner, unwatched, folder, options):
    owner.tell(FACT)
    owner.tell("Kiwis make me sick.", pack="x")
    unwatched.remember("Shellfish is a food that makes me sick.")
    with server(folder), server(folder) as later:
        shared = later.owner("ana").recall(QUESTION, **options)
        assert not has_index(later)
    own = owner.recall(QUESTION, **options)
    assert shared.hits
    assert (shared.hits, shared.withheld, shared.omitted) == (own.hits, own.withheld, own.omitted)


def test_the_next_server_takes_over_when_the_first_ends(owner, folder):
    owner.tell(FACT)
    with ExitStack() as first:
        first.enter_context(server(folder))
        with server(folder) as second, server(folder) as third:
            first.close()
            assert texts(third.owner("ana").recall(QUESTION)) == [FACT]
            assert (has_index(second), has_index(third)) == (True, False)


def test_a_server_that_does_not_answer_costs_one_deadline(owner, folder, monkeypatch):
    monkeypatch.setattr(shared_index, "_DEADLINE_SECONDS", 0.05)
    owner.tell(FACT)
    with server(folder) as later, closing(socket.socket(socket.AF_UNIX)) as silent:
        listener = context_of(later).shared_index
        path = folder / channel.FOLDER / f"{channel.name_prefix('ana')}silent"
        with channel.address_of(str(path)) as address:
            silent.bind(address)
        silent.listen()
        os.utime(path, (0, listener._priority + 1))
        assert listener.other_host("ana") == str(path)
        assert texts(later.owner("ana").recall(QUESTION)) == [FACT]
        assert listener.other_host("ana") is None


def test_another_principal_is_not_searched_through_this_ones_server(vault, folder):
    vault.owner("bo").tell(FACT)
    with server(folder) as first, server(folder) as later:
        assert texts(later.owner("bo").recall(QUESTION)) == [FACT]
        assert not has_index(first) or "bo" not in context_of(first).indexes._kept
