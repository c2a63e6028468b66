import os
from datetime import UTC, datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fake_credentials import fake
from onrecord import InputError
from onrecord.model.display import day
from onrecord.policy.staleness.state_table import read_table
from onrecord.state.row_updates import read_row, set_as_agent, set_row
from onrecord.vault.staleness.state_config import find_config
from support import output_of, python, refused

PAPER = "| Paper | pending (2026-01-15) | `git tag` | `paper\\|preprint` |"
TODAY = day(datetime.now(UTC))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("end", ["\n", "\r\n"])
def test_only_the_row_changes(state, write, encoding, end):
    text = (
        "# Ünï  \n\n> | Owner | Key | Fact | Status |\n> |--|--|--|--|\n"
        "> | Kim | `paper` | **Paper** | pending |\n> |Bo|`ci`|CI|green|\n\n"
        "<!-- | Paper | x | y | z | -->\nThe end"
    ).replace("\n", end)
    path = write("SHARED_STATE.md", text.encode(encoding))
    path.chmod(0o640)
    assert state("set", "paper", "published").status == 0
    changed = text.replace("| pending", f"| published ({TODAY})")
    assert path.read_bytes() == changed.encode(encoding)
    assert path.stat().st_mode & 0o777 == 0o640


def test_a_new_row_joins_the_table_and_no_vault_is_made(state, write, home):
    path = write("SHARED_STATE.md", f"{PAPER}\n\nProse.\n")
    state("set", "C++ port", "done (2026-03-01)", "--verify", "git tag | grep v1")
    added = r"| C++ port | done (2026-03-01) | `git tag \| grep v1` | `c\+\+ port` |"
    assert path.read_text(encoding="utf-8") == f"{PAPER}\n{added}\n\nProse.\n"
    assert list(home.iterdir()) == []


def test_concurrent_writers_lose_no_row(project, folder, vault):
    script = """
import sys
from onrecord import Vault
from onrecord.state.row_updates import read_row, set_as_agent
with Vault.open(sys.argv[1]) as vault:
    session = vault.session("ana", watched=True, workspace=".")
    for n in range(8):
        assert set_as_agent(session, read_row(f"Task {sys.argv[2]}{n}", "done")).row
        assert set_as_agent(session, read_row("Shared", f"round {sys.argv[2]}{n}")).row
"""
    for process in [python(script, folder, name) for name in "abc"]:
        output_of(process)
    table = read_table((project / "SHARED_STATE.md").read_text(encoding="utf-8"))
    assert (len(table.rows), table.faults) == (25, ())
    [current] = [r for r in vault.owner("ana").records().records if "Shared" in r.text]
    assert table.row("Shared").state in current.text
    assert sorted(os.listdir(project)) == [".git", "SHARED_STATE.md"]


PIECES = [*"ab |`\\\n<!->*#~:", "<!--", "```", "\u2028", "\x1b"]
CELLS = st.lists(st.sampled_from(PIECES), max_size=6).map("".join)


@settings(max_examples=80)
@given(CELLS, CELLS, CELLS)
def test_no_text_can_disturb_another_row(table, project, fact, stated, verify):
    path = table("| One | a | `b` | `c` |", "| Two | d | `e` | `f` |")
    before = read_table(path.read_text(encoding="utf-8")).rows
    try:
        row = read_row(fact, stated, verify)
        set_row(find_config(str(project)), None, row)
    except InputError:
        assert read_table(path.read_text(encoding="utf-8")).rows == before
        return
    *kept, added = read_table(path.read_text(encoding="utf-8")).rows
    assert (tuple(kept), added.fact, added.state) == (before, row.fact, row.state)


@pytest.mark.parametrize("key", ["(", "(?=a)", "a*"])
def test_a_key_that_cannot_be_used_is_refused(key):
    with refused("invalid_key"):
        read_row("Paper", "done", key=key)


@pytest.mark.parametrize("with_vault", [False, True])
def test_a_credential_never_reaches_the_file(state, project, folder, with_vault):
    token = fake("github")
    state("set", "Deploy", f"live with {token}", vault=folder if with_vault else None)
    text = (project / "SHARED_STATE.md").read_text(encoding="utf-8")
    assert "[secret:github]" in text
    assert token not in text


@pytest.mark.parametrize("how", ["settings", "link"])
def test_a_clone_cannot_lead_an_agent_to_write_elsewhere(vault, project, write, home, how):
    profile = write(home / ".profile", "export A=1\n")
    if how == "link":
        (project / "SHARED_STATE.md").symlink_to(profile)
    else:
        write("memgov.toml", '[memgov]\nshared_state = "~/.profile"\n')
    with refused("no_shared_state"):
        set_as_agent(vault.session("ana", workspace=project), read_row("Paper", "done"))
    assert profile.read_bytes() == b"export A=1\n"
