"""A short form of `benchmarks/team.py`: real processes, and no timing."""

import runpy
from pathlib import Path
from types import SimpleNamespace

import pytest

from onrecord import Vault
from postgres_server import Server, find_programs

team = SimpleNamespace(**runpy.run_path(str(Path(__file__).parents[2] / "benchmarks" / "team.py")))


def test_two_processes_share_a_folder(folder):
    load = team.run(folder, 8, 5, lambda load: load.stores(30))
    assert (load.faults, load.retried, len(load.stored) > 30) == ({}, 0, True)


def test_two_processes_share_a_database_and_outlast_its_crash(missing):
    if not find_programs():
        missing("PostgreSQL with pgvector, in .postgres or on the PATH")

    async def script(load):
        await load.stores(30)
        assert (load.faults, load.retried) == ({}, 0)
        await team.outage(postgres, load, 0.6)
        await load.stores(30)

    with Server() as postgres:
        load = team.run(postgres.new_database(), 8, 5, script)
    assert (load.faults, load.retried > 0, len(load.stored) > 60) == ({}, True, True)


@pytest.mark.parametrize("fault", ["lost write", "crossed record"])
def test_the_audit_can_fail(folder, fault):
    load = team.Load([], {"ana": "", "bo": ""})
    if fault == "lost write":
        load.stored["0" * 64] = ("ana", "The locker of ana is full.")
    else:
        with Vault.open(folder) as vault:
            vault.owner("bo").tell("The locker of ana is full.")
    assert list(team.audit(folder, load)) == [fault]
