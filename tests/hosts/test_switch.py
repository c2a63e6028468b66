"""`onrecord off` and ONRECORD_OFF: nothing is kept, and nothing is shown."""

import os
import sys

import anyio
import pytest

from host_support import repository, verdict_of
from mcp import Client, StdioServerParameters
from support import files_holding, onrecord, onrecord_json

RULE = "Always run the Quokka suite before you push."


@pytest.fixture
def switch(vault, folder):
    return lambda verb, place: onrecord("--vault", folder, verb, place)


@pytest.fixture(params=["project", "session"])
def off(request, switch, workspace, monkeypatch):
    if request.param == "project":
        assert switch("off", workspace).returncode == 0
    else:
        monkeypatch.setenv("ONRECORD_OFF", "1")


def test_nothing_is_kept_or_shown(begin, owner, folder, capturing, off):
    owner.tell("The suite needs Docker.")
    session = begin()
    assert [session.briefing, session.prompt(RULE), session.stop("Noted.")] == [{}, {}, {}]
    for tool, arguments in (("remember", {"text": RULE}), ("recall", {"query": "suite"})):
        assert session.memory(tool, **arguments)["error"] == "off_the_record"
    assert files_holding(folder, "Quokka") == []


def test_the_vault_stays_guarded(begin, off):
    assert verdict_of(begin().shell("onrecord on"))[0] == "ask"


def test_a_client_without_hooks_is_refused(folder, workspace, off):
    arguments = ["-m", "onrecord", "--vault", str(folder), "mcp"]
    server = StdioServerParameters(
        command=sys.executable, args=arguments, cwd=workspace, env=dict(os.environ)
    )

    async def remember():
        async with Client(server) as client:
            return await client.call_tool("remember", {"text": RULE})

    assert anyio.run(remember).structured_content["error"] == "switched_off"


def test_a_turn_that_edits_a_project_that_is_off_leaves_no_entry(
    claude, owner, switch, capturing, tmp_path
):
    switch("off", blog := repository(tmp_path / "blog"))
    claude.prompt("fix the export in ../blog")
    claude.use("Write", file_path=str(blog / "export.py"), content="rows = []")
    claude.stop("The export crashed because the list of rows was missing.")
    assert owner.summary().records == 0


def test_clones_go_with_a_project_and_other_projects_do_not(begin, owner, switch, tmp_path):
    owner.tell("The suite needs Docker.")
    one, clone = (repository(tmp_path / n, "git@git.example:team/shop.git") for n in "ab")
    (one / "src").mkdir()
    switch("off", one / "src")
    assert (begin(where=clone).briefing, bool(begin().briefing)) == ({}, True)
    switch("on", clone)
    assert begin(where=one).briefing


def test_a_folder_takes_the_projects_below_it(begin, switch, folder, workspace, tmp_path):
    switch("off", tmp_path)
    assert begin().briefing == {}
    assert f"All of {tmp_path} is off" in switch("on", workspace).stderr
    assert onrecord_json("--vault", folder, "status")["off_in"] == [str(tmp_path)]


@pytest.mark.parametrize("from_the_start", [True, False])
def test_a_session_that_was_off_for_a_while_is_not_vouched_for(
    begin, switch, workspace, from_the_start
):
    session = None if from_the_start else begin()
    switch("off", workspace)
    session = session or begin()
    session.use("WebFetch", "Anything at all.", url="https://docs.example")
    switch("on", workspace)
    session.prompt("carry on")
    assert session.trust() == "reported"
