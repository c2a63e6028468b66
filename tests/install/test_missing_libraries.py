"""Without onnxruntime, pyrage or PyStemmer, what needs one says so, and the rest works."""

import json
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
from packaging.requirements import Requirement

from host_support import captured, context_of
from support import DEADLINE, onrecord

LIBRARIES = {"onnxruntime", "pyrage", "pystemmer"}
_WITHOUT_THEM = """
import sys
sys.modules.update(onnxruntime=None, pyrage=None, Stemmer=None)
from onrecord.__main__ import main
main()
"""


@pytest.mark.parametrize(
    ("system", "machine", "python", "left_out"),
    [
        ("linux", "x86_64", "3.11", set()),
        ("linux", "aarch64", "3.14", set()),
        ("linux", "ppc64le", "3.12", {"onnxruntime"}),
        ("darwin", "arm64", "3.14", set()),
        ("darwin 22.6.0", "arm64", "3.13", set()),
        ("darwin 22.6.0", "arm64", "3.14", {"onnxruntime"}),
        ("darwin", "arm64", "3.15", {"onnxruntime", "pystemmer"}),
        ("darwin", "x86_64", "3.13", set()),
        ("darwin", "x86_64", "3.14", {"onnxruntime"}),
        ("win32", "AMD64", "3.14", set()),
        ("win32", "ARM64", "3.13", {"pyrage"}),
    ],
)
def test_a_library_is_required_only_where_it_has_a_wheel(system, machine, python, left_out):
    project = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text("utf-8"))
    name, _, release = system.partition(" ")
    platform = {"sys_platform": name, "platform_release": release or "25.1.0"}
    platform |= {"platform_machine": machine, "python_version": python}
    listed = map(Requirement, project["project"]["dependencies"])
    required = {each.name for each in listed if not each.marker or each.marker.evaluate(platform)}
    assert LIBRARIES - required == left_out
    assert ("snowballstemmer" in required) == ("pystemmer" in left_out)


@pytest.fixture
def bare(folder):
    """Runs a command in a process that can import none of the three."""

    def run(*arguments, stdin="", status=0):
        command = [sys.executable, "-c", _WITHOUT_THEM, "--vault", folder, *arguments]
        result = subprocess.run(
            command, input=stdin, capture_output=True, text=True, timeout=DEADLINE, check=False
        )
        assert (result.returncode == 0) == (status == 0), result.stderr
        assert "Traceback" not in result.stderr
        return result.stdout + result.stderr

    return run


@pytest.mark.usefixtures("model")
def test_recall_goes_by_the_same_stems_and_meaning_says_what_it_lacks(bare, folder):
    onrecord("--vault", folder, "tell", "The kilns were repainted.")
    assert json.loads(bare("status", "--json"))["model"] is None
    assert "repainted" in bare("recall", "repainting a kiln")
    assert "onnxruntime" in bare("recall", "kiln", "--rerank", status=1)


def test_no_model_is_downloaded_that_could_not_run(bare, home, monkeypatch):
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    assert "needs onnxruntime" in bare("model", "fetch", status=1)
    assert not (home / ".cache/huggingface").exists()


def test_sync_is_refused_before_anything_is_shared(bare, tmp_path):
    (shared := tmp_path / "shared").mkdir()
    # Even a plain exchange encrypts the list of what was forgotten.
    assert "need pyrage" in bare("sync", "add", shared, "--no-encrypt", status=1)
    assert list(shared.iterdir()) == []


@pytest.mark.slow
def test_a_vault_that_synced_elsewhere_says_why_it_cannot(bare, folder, tmp_path):
    (shared := tmp_path / "shared").mkdir()
    onrecord("--vault", folder, "sync", "add", shared)
    bare("tell", "The kiln is blue.")
    assert "need pyrage" in bare("sync", "run", status=1)
    assert [path for path in shared.rglob("*") if path.is_file()] == []


@pytest.mark.slow
def test_only_encrypted_backups_are_refused(bare, folder, tmp_path):
    plain, sealed, refused = (tmp_path / name for name in ("plain", "sealed", "refused"))
    bare("tell", "The kiln is blue.")
    bare("backup", plain)
    bare("restore", plain, "--check")
    assert "need pyrage" in bare("backup", refused, "--encrypt", "devices", status=1)
    assert list(refused.glob("*")) == []
    assert onrecord("--vault", folder, "backup", sealed, "--encrypt", "devices").returncode == 0
    assert "need pyrage" in bare("restore", sealed, "--check", status=1)


@pytest.mark.slow
def test_setup_doctor_and_hooks_work_and_name_what_is_missing(bare):
    assert "needs onnxruntime" in bare("setup", "--host", "claude-code", "--yes")
    checks = {each["link"]: each for each in json.loads(bare("doctor", "--json"))["checks"]}
    assert "needs onnxruntime" in checks["model"]["detail"]
    assert "need pyrage" in checks["encryption"]["detail"]
    bare("tell", "The kiln is blue.")
    bare("hook", "claude-code", stdin=json.dumps(captured("claude-code", "SessionStart")))
    bare("tell", "Glazes are fired at cone six.")
    prompt = captured("claude-code", "UserPromptSubmit") | {"prompt": "How do we fire a glaze?"}
    assert "cone six" in context_of(
        json.loads(bare("hook", "claude-code", stdin=json.dumps(prompt)))
    )
