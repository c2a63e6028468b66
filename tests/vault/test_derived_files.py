import pytest

from onrecord import Vault
from onrecord.vault.erasure import file_cleanup
from onrecord.vault.handles import context_of
from support import files_holding, onrecord, refused


def derive(vault, path, *records):
    with file_cleanup.writing(context_of(vault), "ana", "map", str(path), [r.id for r in records]):
        path.write_text("Made from records.")
    return path


def outcomes(erasure):
    return [(file.path, file.outcome) for file in erasure.files]


@pytest.fixture
def tea(owner):
    return owner.tell("I drink oolong.")


def test_forget_deletes_only_the_files_that_hold_the_record(vault, owner, tea, tmp_path):
    summary = owner.tell("Buy more of that tea.", derived_from=[tea.id])
    doomed = derive(vault, tmp_path / "a", summary)
    kept = derive(vault, tmp_path / "b", owner.tell("I cycle to work."))
    assert outcomes(owner.forget(tea.id, preview=True)) == [(str(doomed), "deleted")]
    assert doomed.exists()
    assert outcomes(owner.forget(tea.id)) == [(str(doomed), "deleted")]
    assert (doomed.exists(), kept.exists()) == (False, True)


def test_a_rewritten_file_holds_only_its_new_records(vault, owner, tea, tmp_path):
    derive(vault, tmp_path / "a", tea)
    derive(vault, tmp_path / "a", owner.tell("I cycle to work."))
    assert owner.forget(tea.id).files == ()


def test_a_missing_file_is_reported_and_its_name_erased(vault, folder, owner, tea, tmp_path):
    derive(vault, tmp_path / "quokkaworks", tea).unlink()
    assert [file.outcome for file in owner.forget(tea.id).files] == ["missing"]
    assert files_holding(folder, "quokkaworks") == []


def test_what_cannot_be_deleted_is_reported_and_tried_again(vault, folder, owner, tea, tmp_path):
    path = derive(vault, tmp_path / "a", tea)
    path.unlink()
    path.mkdir()
    result = onrecord("--vault", folder, "--principal", "ana", "forget", tea.id, "--yes")
    assert (result.returncode, "Could not" in result.stdout) == (1, True)
    assert owner.summary().erasure_pending
    path.rmdir()
    path.write_text("Made from records.")
    Vault.open(folder).close()
    assert (path.exists(), owner.summary().erasure_pending) == (False, False)


def test_opening_the_vault_finishes_after_a_crash(vault, folder, owner, tea, tmp_path, monkeypatch):
    path = derive(vault, tmp_path / "a", tea)
    with monkeypatch.context() as patch:
        patch.setattr(file_cleanup, "settle", lambda *_: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            owner.forget(tea.id)
    assert path.exists()
    Vault.open(folder).close()
    assert not path.exists()


def test_a_file_cannot_outrun_a_forget(vault, owner, tea, tmp_path):
    path = tmp_path / "a"
    with (
        refused("changed"),
        file_cleanup.writing(context_of(vault), "ana", "m", str(path), [tea.id]),
    ):
        owner.forget(tea.id)
        path.write_text("Made from records.")
    assert not path.exists()
    with refused("changed"):
        derive(vault, path, tea)
    assert not path.exists()


def test_a_folder_inside_the_vault_moves_with_it(folder, tmp_path):
    with Vault.open(folder) as vault:
        tea, model = vault.owner("ana").tell("I drink oolong."), folder / "model"
        with file_cleanup.writing(context_of(vault), "ana", "adapter", str(model), [tea.id]):
            model.mkdir()
            (model / "weights").touch()
    moved = folder.rename(tmp_path / "moved")
    with Vault.open(moved) as vault:
        assert outcomes(vault.owner("ana").forget(tea.id)) == [(str(moved / "model"), "deleted")]
    assert not (moved / "model").exists()
