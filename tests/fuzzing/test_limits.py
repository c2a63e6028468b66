import subprocess
import sys
from pathlib import Path

import pytest

from support import DEADLINE


@pytest.mark.skipif(sys.platform == "win32", reason="needs rlimits")
@pytest.mark.slow
def test_past_each_limit_the_refusal_comes_within_the_caps(tmp_path, monkeypatch):
    monkeypatch.setenv("OPENBLAS_NUM_THREADS", "1")  # each thread's buffer would count as memory
    done = subprocess.run(
        [sys.executable, "-m", "fuzzing.past_limits", tmp_path],
        cwd=Path(__file__).parents[1],
        capture_output=True,
        encoding="utf-8",
        timeout=5 * DEADLINE,
        check=False,
    )
    lines = done.stdout.splitlines()
    assert [line for line in lines if not line.endswith(": as due")] == [], done.stderr
    assert lines
    assert done.returncode == 0, done.stderr
