"""Runs a command where the only network is loopback, and the only server is the scripted one.

`run` starts this module again as the first process of new network and PID namespaces. When that
process ends, the kernel ends everything that the command started.
"""

import fcntl
import functools
import json
import os
import shutil
import socket
import struct
import subprocess
import sys
import threading
from pathlib import Path

from clients.server import Server

DEADLINE = 240

_SIOCSIFFLAGS = 0x8914
_IFF_UP = 1
_START = (
    "import sys; sys.path[:0] = sys.argv[1:2]; from clients.isolation import _inside; _inside()"
)


def _unshare():
    as_root = [] if os.geteuid() == 0 else ["--map-root-user"]
    options = ["--net", "--pid", "--fork", "--mount-proc", "--kill-child"]
    return [shutil.which("unshare"), *as_root, *options]


@functools.cache
def available():
    if not shutil.which("unshare"):
        return False
    trial = subprocess.run(
        [*_unshare(), "true"], capture_output=True, timeout=DEADLINE, check=False
    )
    return trial.returncode == 0


def run(command, *, cwd, environment, records, scripts, pages):
    """Give the command's output and the server's requests. Both also stay in `records`."""
    records.mkdir(parents=True)
    plan = {"command": list(map(str, command)), "scripts": scripts, "pages": pages}
    (records / "plan.json").write_text(json.dumps(plan), encoding="utf-8")
    tests = Path(__file__).parents[1]
    with (records / "output.txt").open("wb") as output:
        subprocess.run(
            [*_unshare(), sys.executable, "-I", "-c", _START, tests, records],
            cwd=cwd,
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            timeout=DEADLINE,
            check=False,
        )
    printed = (records / "output.txt").read_text(encoding="utf-8", errors="replace")
    assert (records / "requests.jsonl").exists(), printed
    with (records / "requests.jsonl").open(encoding="utf-8") as log:
        return printed, [json.loads(line) for line in log]


def _bring_up_loopback():
    with socket.socket() as handle:
        fcntl.ioctl(handle, _SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", _IFF_UP))


def _inside():
    assert os.getpid() == 1, "not in a namespace"
    records = Path(sys.argv[2])
    plan = json.loads((records / "plan.json").read_text(encoding="utf-8"))
    _bring_up_loopback()
    with (
        (records / "requests.jsonl").open("w", encoding="utf-8") as log,
        Server(plan["scripts"], plan["pages"], log) as server,
    ):
        threading.Thread(target=server.serve_forever, daemon=True).start()
        subprocess.run(plan["command"], timeout=DEADLINE, check=False)
