"""A short form of `benchmarks/team.py`, without its timing."""

import runpy
from pathlib import Path
from types import SimpleNamespace

import pytest

from support import tamper

team = SimpleNamespace(**runpy.run_path(str(Path(__file__).parents[2] / "benchmarks" / "team.py")))


def test_two_servers_share_a_folder(folder, start_server):
    urls = start_server().url, start_server().url
    load = team.run(folder, urls, 4, 2, lambda load: load.stores(8))
    assert (load.faults, load.retried, len(load.stored) > 8) == ({}, 0, True)


class TestOnPostgres:
    @pytest.fixture
    def location(self, postgres):
        return postgres.emptied_database()

    def test_two_processes_outlast_a_crash_of_the_database(self, postgres, location, server):
        async def script(load):
            assert (load.faults, load.retried) == ({}, 0)
            await team.outage(postgres, load, 0.6)
            await load.stores(8)

        with team.serving(location) as other:
            load = team.run(location, (server.url, other), 4, 2, script)
        assert (load.faults, load.retried > 0, len(load.stored) > 8) == ({}, True, True)


def test_the_audit_can_fail(folder, vault):
    load = team.Load([], {"ana": "", "bo": ""})
    load.stored["0" * 64] = ("ana", "The locker of ana is full.")
    vault.owner("bo").tell("The locker of ana is full.")
    assert list(team.audit(folder, load)) == ["lost write", "crossed record"]
    tamper(folder, "DELETE FROM events")
    assert any(fault.startswith("verify: ") for fault in team.audit(folder, load))
