"""A device on which the real release 0.1.0 is installed, and can be upgraded in place."""

import io
import json
import os
import select
import subprocess
import sys
import sysconfig
import tarfile
import venv
from contextlib import contextmanager
from pathlib import Path

from support import DEADLINE
from week.devices import Device

FIRST_RELEASE = "cf1180732ef2f70a7ad93a266c6fc417f76001ad"
CHECKOUT = Path(__file__).parents[2]
TODAY = CHECKOUT / "src"

_SCRIPT = "#!{python}\nimport sys\nfrom onrecord.__main__ import main\nsys.exit(main())\n"


def unpack_first_release(folder):
    """Return the folder of its source, or None if this clone lacks the commit."""
    command = ["git", "-C", CHECKOUT, "archive", FIRST_RELEASE, "src"]
    archive = subprocess.run(command, capture_output=True, check=False)
    if archive.returncode:
        return None
    with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as files:
        for member in filter(tarfile.TarInfo.isfile, files):
            (path := folder / member.name).parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(files.extractfile(member).read())
    (about := folder / "src" / "onrecord-0.1.0.dist-info").mkdir()
    (about / "METADATA").write_text("Name: onrecord\nVersion: 0.1.0\n", "utf-8")
    return folder / "src"


class InstalledDevice(Device):
    """It has a virtual environment of its own, which borrows the libraries of this one."""

    def __init__(self, home, source=TODAY):
        super().__init__(home)
        tool = home / "tool"
        venv.create(tool, symlinks=True)
        self.vault = home / ".local" / "share" / "onrecord"
        self.python, self.program = tool / "bin" / "python", tool / "bin" / "onrecord"
        self.program.write_text(_SCRIPT.format(python=self.python), "utf-8")
        self.program.chmod(0o755)
        self._paths = Path(sysconfig.get_path("purelib", "venv", {"base": tool}), "paths.pth")
        self._install(source)

    def upgrade(self):
        self._install(TODAY)

    def run(self, *arguments, **options):
        return self.process([self.program, *arguments], **options)

    def attempt(self, *arguments):
        """Run a command that must fail, and return all that it printed."""
        done = subprocess.run(
            [self.program, *arguments],
            capture_output=True,
            encoding="utf-8",
            timeout=DEADLINE,
            check=False,
            **self._surroundings,
        )
        assert done.returncode, done.stdout
        assert "Traceback" not in done.stderr
        return done.stdout + done.stderr

    @contextmanager
    def running(self, *arguments):
        """Keep a server running, and end it afterwards."""
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "encoding": "utf-8"}
        with subprocess.Popen([self.program, *arguments], **pipes, **self._surroundings) as server:
            try:
                yield server
            finally:
                server.terminate()

    @contextmanager
    def mcp_server(self, agent):
        """Keep `onrecord mcp` running, and give a function that calls its tools."""
        with self.running("mcp", "--agent", agent) as server:

            def send(method, params, **id):
                message = {"jsonrpc": "2.0", "method": method, "params": params, **id}
                print(json.dumps(message), file=server.stdin, flush=True)
                return json.loads(next_line(server))["result"] if id else None

            client = {"capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}
            send("initialize", {"protocolVersion": "2025-06-18", **client}, id=1)
            send("notifications/initialized", {})
            yield lambda tool, **arguments: send(
                "tools/call", {"name": tool, "arguments": arguments}, id=2
            )["structuredContent"]

    @property
    def _surroundings(self):
        return {"env": self.environment, "cwd": self.project}

    def _install(self, source):
        libraries = [path for path in sys.path if os.path.basename(path) == "site-packages"]
        self._paths.write_text("\n".join([str(source), *libraries, ""]), "utf-8")


def next_line(process):
    assert select.select([process.stdout], [], [], DEADLINE)[0], "The server does not answer."
    return process.stdout.readline().strip()


def pair(one, other, shared, *options):
    for device, peer in ((one, other), (other, one)):
        key = device.write("peer.key", peer.run("key", "show"))
        device.run(*options, "key", "trust", key, "--own-device")
        device.run(*options, "sync", "add", shared)
