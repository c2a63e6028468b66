"""A week's use writes only to onrecord's own places and opens no connection.

`strace` watches each of the program's processes, so that native libraries are seen too. The week
runs where the only network is loopback.
"""

import os
import re
import shutil
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from clients import isolation
from week import test_week
from week.devices import Agent, Device

TESTS = Path(__file__).parents[1]
# What `setup` is asked to edit, with the drafts and copies beside it.
SETTINGS = r"\.?\.claude\.json|\.claude/\.?settings\.json|\.codex/\.?(config\.toml|hooks\.json)"
IN_HOME = rf"\.local(/share(/onrecord(/.*)?)?)?|({SETTINGS})[^/]*"
OURS = rf"(laptop|desktop)/({IN_HOME})|(shared|made|temporary)(/.*)?"
# The first is a passing link into the vault, whose own path is too long for a socket.
ELSEWHERE = r"/tmp/onrecord-[0-9a-f]{16}(/.*)?|/dev/(null|tty)|/proc/.*|.*/__pycache__(/.*)?"

_CHANGES = "creat|mkdir|mknod|rename|link|symlink|unlink|rmdir|truncate|chmod|fchmodat"
_CALLS = f"/^(open|{_CHANGES}|connect|bind|sendto|sendm)"
_LIVE = "import sys; sys.path[:0] = sys.argv[1:2]; from week.test_traces import live; live()"
_EVERY_MODULE = """
import contextlib, importlib, pkgutil, onrecord
for module in pkgutil.walk_packages(onrecord.__path__, "onrecord."):
    with contextlib.suppress(ModuleNotFoundError):  # an extra, or another system's
        importlib.import_module(module.name)
"""
_NATIVE_LEAKS = """
import ctypes, os, socket
ctypes.CDLL(None).creat(os.path.expanduser("~/.device-id").encode(), 0o600)
with socket.create_server(("127.0.0.1", 0)) as own:
    socket.create_connection(own.getsockname()).close()
"""


class TracedDevice(Device):
    def __init__(self, home, traces):
        super().__init__(home)
        traces.mkdir(exist_ok=True)
        self.environment["HF_HOME"] = str(TESTS.parent / ".models")
        self.environment["TMPDIR"] = str(home.parent / "temporary")
        options = ["-ff", "-qq", "-y", "--seccomp-bpf", "-e", f"trace={_CALLS}"]
        self.wrapper = [shutil.which("strace"), *options, "-o", str(traces / "process")]


def live():
    (root := Path.cwd()).joinpath("temporary").mkdir()
    laptop, desktop = (TracedDevice(root / name, root / "week") for name in ("laptop", "desktop"))
    # The adapters' libraries take a quarter of the time to import, and need nothing of the week.
    with ThreadPoolExecutor() as beside:
        imported = beside.submit(desktop.process, [sys.executable, "-c", _EVERY_MODULE])
        test_week.live_a_week(laptop, desktop, root / "shared")
        imported.result()
    (made := root / "made").mkdir()
    laptop.run("setup", "--capture", "--yes")
    agent = Agent("claude-code", laptop)
    agent.start()
    agent.prompt("Never deploy on Fridays.")
    assert agent.memory("recall", query="who gets the bills?")["hits"]
    agent.stop("Understood: the deploy waits until Monday.")
    laptop.run("pack", "export", made / "packs")
    laptop.run("export", made / "bundle")
    laptop.run("backup", made / "backup", "--encrypt", "devices")
    laptop.run("--vault", made / "restored", "restore", made / "backup")
    assert laptop.json("status")["model"]
    TracedDevice(root / "control", root / "leaks").process([sys.executable, "-c", _NATIVE_LEAKS])
    print("The week is over.")


def calls_in(traces):
    for path in traces.iterdir():
        yield from path.read_text(encoding="utf-8", errors="replace").splitlines()


def changed_paths(traces):
    """Every path that a process changed, or tried to. A folder that was there already is not."""
    for call in calls_in(traces):
        opens_to_write = call.startswith("open") and re.search("O_(WRONLY|RDWR|CREAT)", call)
        if (opens_to_write or re.match(f"{_CHANGES}|bind.*AF_UNIX", call)) and "EEXIST" not in call:
            for base, name in re.findall(r'(?:<([^>]*)>, )?"([^"]*)"', call.rpartition(") = ")[0]):
                yield os.path.normpath(os.path.join(base, name))


def stray_paths(traces, root):
    allowed = rf"{re.escape(str(root))}/({OURS})|{ELSEWHERE}"
    return sorted({path for path in changed_paths(traces) if not re.fullmatch(allowed, path)})


def network_calls(traces):
    return [call for call in calls_in(traces) if re.match("(connect|send).*AF_INET", call)]


@pytest.mark.slow
def test_a_week_writes_nowhere_else_and_opens_no_connection(model, missing, tmp_path):
    if not (isolation.available() and shutil.which("strace")):
        missing("strace, unshare, and the right to make network and PID namespaces")
    root = tmp_path.resolve()
    printed, _ = isolation.run(
        [sys.executable, "-c", _LIVE, TESTS],
        cwd=root,
        environment={"HOME": str(root / "nobody"), "PATH": os.defpath},
        records=root / "records",
        scripts={},
        pages={},
    )
    assert "The week is over." in printed, printed
    assert stray_paths(root / "leaks", root) == [str(root / "control" / ".device-id")]
    assert any(call.startswith("connect") for call in network_calls(root / "leaks"))
    assert any("libonnxruntime" in c or "onnxruntime_pybind" in c for c in calls_in(root / "week"))
    assert network_calls(root / "week") == []
    assert stray_paths(root / "week", root) == []
    # Where torch is installed, importing it makes an empty folder there.
    for folder in (root / "temporary").glob("torchinductor_*"):
        folder.rmdir()
    assert list((root / "temporary").iterdir()) == []
