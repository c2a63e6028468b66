"""Two replicas' events merge to the same state in any order."""

import shutil
import tempfile
from contextlib import ExitStack, suppress
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from onrecord import InputError, Status, Vault
from onrecord.vault.handles import context_of
from onrecord.vault.integrity import replication
from support import files_holding, refused, texts


def entries(vault):
    with context_of(vault).store.reading("ana") as reader:
        return list(replication.entries(reader))


def absorb(vault, arriving):
    replication.absorb(context_of(vault), "ana", arriving)


def exchange(one, other):
    for source, target in ((one, other), (other, one), (one, other)):
        absorb(target, entries(source))


def state(vault):
    page = vault.owner("ana").records(status=tuple(Status), limit=1_000)
    assert page.damaged == ()
    return {record.id: record for record in page.records}


@pytest.fixture
def desktop(tmp_path):
    with Vault.open(tmp_path / "desktop") as opened:
        yield opened


_OPERATIONS = {
    "tell": lambda vault, _, n: vault.owner("ana").tell(
        f"Value {n}.", subject=f"s{n % 2}", pinned=n == 3
    ),
    "note": lambda vault, _, n: vault.session("ana").remember(f"Note {n}.", subject=f"s{n % 2}"),
    "twins": lambda vault, _, n: [
        vault.session("ana").remember(f"{a} jar {n}.") for a in ("A", "The")
    ],
    "derive": lambda vault, id, n: vault.session("ana").remember(f"From {n}.", derived_from=[id]),
    "revise": lambda vault, id, n: vault.owner("ana").revise(id, f"Revised {n}."),
    "propose": lambda vault, id, n: vault.session("ana").revise(id, f"Proposed {n}."),
    "approve": lambda vault, id, _: vault.owner("ana").approve(id),
    "reject": lambda vault, id, _: vault.owner("ana").reject(id),
    "confirm": lambda vault, id, _: vault.owner("ana").confirm(id),
    "request": lambda vault, id, _: vault.session("ana").request_forget(id),
    "forget": lambda vault, id, _: vault.owner("ana").forget(id),
    "consolidate": lambda vault, _, __: vault.owner("ana").consolidate(),
}
_STEP = st.tuples(
    st.integers(0, 1), st.sampled_from([*_OPERATIONS, "sync", "sync"]), st.integers(0, 5)
)


@pytest.mark.slow
@settings(max_examples=60)
@given(steps=st.lists(_STEP, min_size=8, max_size=24), rng=st.randoms(use_true_random=True))
def test_any_order_of_arrival_gives_the_same_state(steps, rng):
    with tempfile.TemporaryDirectory() as scratch, ExitStack() as stack:
        *replicas, third = (stack.enter_context(Vault.open(Path(scratch, name))) for name in "abc")
        replicas[0].owner("ana").tell("The first fact.", subject="s0")
        exchange(*replicas)
        for side, name, n in steps:
            ids = list(state(replicas[side])) or ["0" * 64]
            if name == "sync":
                absorb(replicas[side], entries(replicas[1 - side]))
                continue
            with suppress(InputError):
                _OPERATIONS[name](replicas[side], ids[n % len(ids)], n)
        arriving = entries(replicas[0]) + entries(replicas[1])
        rng.shuffle(arriving)
        for entry in arriving:
            absorb(third, [entry])
        exchange(*replicas)
        assert state(third) == state(replicas[0]) == state(replicas[1])
        assert all(vault.verify().ok for vault in (*replicas, third))


def test_concurrent_revisions_of_a_subject_both_stay_and_conflict(vault, owner, desktop):
    fact = owner.tell("We meet in the attic.", subject="venue").id
    exchange(vault, desktop)
    owner.revise(fact, "We meet by the pond.")
    desktop.owner("ana").revise(fact, "Nowhere to meet this year.")
    exchange(vault, desktop)
    assert [hit.freshness for hit in owner.recall("meet").hits] == ["conflicting"] * 2


def test_a_forget_travels_and_an_old_copy_cannot_undo_it(vault, owner, desktop, folder, tmp_path):
    fact = owner.tell("I applied to Quokkaworks.").id
    exchange(vault, desktop)
    old = entries(desktop)
    desktop.session("ana").remember("Write to Quokkaworks.", derived_from=[fact])
    owner.forget(fact)
    exchange(vault, desktop)
    absorb(vault, old)
    assert texts(owner.recall("Quokkaworks")) == []
    assert files_holding(folder, "Quokka") == files_holding(tmp_path / "desktop", "Quokka") == []


def test_an_altered_entry_is_refused_with_its_whole_batch(vault, owner, desktop):
    owner.tell("One.")
    owner.tell("Two.")
    good, bad = entries(vault)
    bad = bad.replace(record=bad.record.replace(content=bad.record.content.replace(text="Ten.")))
    with refused("failed_check"):
        absorb(desktop, [good, bad])
    assert entries(desktop) == []


def test_a_copied_vault_written_on_both_sides_is_a_fork(folder, tmp_path):
    with Vault.open(folder) as vault:
        vault.owner("ana").tell("One.")
    shutil.copytree(folder, tmp_path / "copy")
    with Vault.open(folder) as vault, Vault.open(tmp_path / "copy") as copy:
        vault.owner("ana").tell("Two.")
        copy.owner("ana").tell("Deux.")
        with refused("fork"):
            absorb(vault, entries(copy))
