"""Plays a person at an interactive client: waits for words on the screen, then presses keys.

It runs as a script inside the namespace, with a tmux server of its own, and prints the screen as it
was at each step.
"""

import json
import os
import shlex
import subprocess
import sys
import time

SCREEN_BREAK = "\n=== next screen ===\n"

_STEP_SECONDS = 60
_POLL_SECONDS = 0.3
# A client ignores keys for a moment after it opens a dialog, so that typing cannot answer it.
_READING_SECONDS = 1.5


def _tmux(*arguments):
    command = ["tmux", "-u", "-f", os.devnull, "-S", f"{os.environ['TMPDIR']}/tmux", *arguments]
    return subprocess.run(command, capture_output=True, encoding="utf-8", check=False).stdout


def _wait_for(words):
    deadline = time.monotonic() + _STEP_SECONDS
    while words not in _tmux("capture-pane", "-p") and time.monotonic() < deadline:
        time.sleep(_POLL_SECONDS)
    time.sleep(_READING_SECONDS)
    return _tmux("capture-pane", "-p")


def _play(steps, command):
    """Each step is the words to wait for, then the keys to press, by their names in tmux."""
    _tmux("new-session", "-d", "-x", "80", "-y", "24", f"{shlex.join(command)}; sleep 600")
    for words, *keys in steps:
        screen = _wait_for(words)
        print(screen, end=SCREEN_BREAK, flush=True)
        if words not in screen:
            return
        for key in keys:
            _tmux("send-keys", key)


if __name__ == "__main__":
    _play(json.loads(sys.argv[1]), sys.argv[2:])
