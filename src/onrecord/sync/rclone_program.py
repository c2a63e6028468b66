"""Runs the rclone binary that the owner chose, isolated from this process's environment."""

import hashlib
import os
import re
import stat
import subprocess
import tempfile
import threading
from collections.abc import Iterable
from pathlib import Path

from onrecord.files.os_failures import file_errors, input_file_errors
from onrecord.files.permissions import ON_WINDOWS
from onrecord.model.display import gist
from onrecord.model.errors import InputError, StoreError

DEADLINE_SECONDS = 1_800.0
OUTPUT_BYTES = 32 << 20

_FLAGS = ("--ask-password=false", "--retries=1", "--low-level-retries=3", "--log-level=ERROR")
_TIMEOUTS = ("--contimeout=20s", "--timeout=120s")
_NO_SUCH_FOLDER = 3
# The parts of an address that can hold a credential.
_SECRETS = re.compile(r"(?<=//)[^/\s]*@|\?[^\s\"]*")


def digest_of(binary: str) -> str:
    """Return the SHA-256 of a binary, refusing one that is not executable or is world-writable."""
    with input_file_errors(Path(binary)):
        mode = os.stat(binary).st_mode
        shared = not ON_WINDOWS and mode & stat.S_IWOTH
        if not stat.S_ISREG(mode) or shared or not os.access(binary, os.X_OK):
            raise InputError(
                "invalid_rclone",
                f"{binary} is not a program, or anyone may change it. Give rclone's real file.",
            )
        with open(binary, "rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()


class RcloneProgram:
    """An rclone binary that is pinned by its digest, with its configuration file."""

    def __init__(self, binary: str, digest: str, config: str) -> None:
        self._binary, self._digest, self._config = binary, digest, config

    def run(self, verb: str, *arguments: str, names: Iterable[str] | None = None) -> bytes:
        """Run an rclone command and return its output, which is empty for a missing folder.

        Args:
            names: Limit the command to these files.

        Raises:
            InputError: The binary has changed since the owner chose it.
            StoreError: rclone fails, times out or prints too much.
        """
        if digest_of(self._binary) != self._digest:
            raise InputError(
                "rclone_changed",
                f"{self._binary} has changed since you chose it. If you upgraded it, run the same "
                "`onrecord sync add` again.",
            )
        with file_errors(self._binary), tempfile.TemporaryDirectory() as home:
            command = [self._binary, verb, f"--config={self._config}", *_FLAGS, *_TIMEOUTS]
            if names is not None:
                listed = Path(home, "names")
                listed.write_bytes("".join(f"{name}\n" for name in names).encode())
                command.append(f"--files-from-raw={listed}")
            log = Path(home, "log")
            status, output = _run_bounded([*command, f"--log-file={log}", *arguments], home)
            if status == _NO_SUCH_FOLDER and verb == "lsjson":
                return b""
            if status:
                raise _failure(status, log)
        return output


def _run_bounded(command: list[str], home: str) -> tuple[int, bytes]:
    """Run a command with limits on time and output, and return its status and output."""
    environment = dict.fromkeys(("HOME", "USERPROFILE", "TMPDIR", "TEMP", "PATH"), home)
    # Windows cannot open a socket without it.
    environment |= {"SYSTEMROOT": os.environ["SYSTEMROOT"]} if ON_WINDOWS else {}
    silent = subprocess.DEVNULL
    with subprocess.Popen(
        command, stdin=silent, stdout=subprocess.PIPE, stderr=silent, env=environment, cwd=home
    ) as process:
        timer = threading.Timer(DEADLINE_SECONDS, process.kill)
        timer.start()
        try:
            output = process.stdout.read(OUTPUT_BYTES + 1) if process.stdout else b""
            if len(output) > OUTPUT_BYTES:
                raise StoreError(
                    "too_many_files", "The remote holds too many files. Give sync its own folder."
                )
            return process.wait(), output
        finally:
            timer.cancel()
            process.kill()


def _failure(status: int, log: Path) -> StoreError:
    """Return the error for a failed run, quoting the log's last line without credentials."""
    said = log.read_text(encoding="utf-8", errors="replace").splitlines() if log.exists() else []
    cause = "it was stopped, or took too long" if status < 0 else f"exit status {status}"
    cause = gist(_SECRETS.sub("", said[-1]), 300) if said else cause
    return StoreError("unavailable", f"rclone failed: {cause}. Check the remote, and run again.")
