"""A user's computer in a scratch folder: a home, the clients and some repositories."""

import itertools
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

from clients import isolation, terminal
from clients.hosts import EVERY_HOST
from clients.server import ADDRESS
from clients.transcript import Transcript
from support import onrecord_json

SYSTEM_PROGRAMS = ("node", "git", "curl")


class Computer:
    def __init__(self, folder):
        self.home, self.bin = folder / "home", folder / "bin"
        self.pages = {}
        self._records = (folder / "runs" / str(number) for number in itertools.count(1))
        self.environment = {
            "HOME": str(self.home),
            "TMPDIR": str(folder / "tmp"),
            "PATH": f"{self.bin}{os.pathsep}{os.defpath}",
            "SHELL": "/bin/bash",
            "LANG": "C.UTF-8",
        }
        for made in (self.home, self.bin, folder / "tmp"):
            made.mkdir()
        self._install()

    def write(self, name, text):
        path = self.home / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8")
        return path

    def repository(self, name="shop"):
        folder = self.home / "code" / name
        if not folder.exists():
            command = ["git", "init", "--quiet", folder]
            subprocess.run(command, env=self.environment, timeout=isolation.DEADLINE, check=True)
        return folder

    def owner(self, *arguments):
        """Run a command as the user does, in their own terminal."""
        return onrecord_json(*arguments, env=self.environment, cwd=self.repository())

    def record(self, words):
        """The one record that holds these words."""
        records = self.owner("list")["records"]
        matching = [record for record in records if words in record["text"]]
        assert len(matching) == 1, f"Expected one record with {words!r} among {records}"
        return matching[0]

    def trust(self, words):
        return self.record(words)["trust"]

    def run(self, program, *arguments, cwd=None, scripts=None):
        return isolation.run(
            [self.bin / program, *arguments],
            cwd=cwd or self.home,
            environment=self.environment,
            records=next(self._records),
            scripts=scripts or {},
            pages=self.pages,
        )

    def chat(self, host, prompt, *calls, repository="shop", resume=False, delegated=None):
        """The user types `prompt`, and the model makes `calls`, one after another.

        A string among them is its final reply.
        `delegated` maps the prompts of subagents and nested clients to their calls.
        """
        arguments = host.arguments(prompt, resume)
        scripts = {prompt: calls} | (delegated or {})
        cwd = self.repository(repository)
        return Transcript(*self.run(host.command, *arguments, cwd=cwd, scripts=scripts))

    def sit_at(self, host, prompt, *calls, steps, options=(), opening=None, delegated=None):
        """`chat` in the interactive client. Return its screen at each step, and the transcript.

        A step is the words that the user waits for, and then the keys that they press. With
        `opening`, the client starts on that, and the steps must type `prompt`.
        """
        cwd = self.repository()
        host.skip_first_run(self.home, cwd)
        client = [self.bin / host.command, *host.interactive_arguments(opening or prompt, options)]
        player = [sys.executable, "-I", terminal.__file__, json.dumps(steps)]
        scripts = {prompt: calls} | (delegated or {})
        output, requests = self.run(*player, *client, cwd=cwd, scripts=scripts)
        return output.split(terminal.SCREEN_BREAK)[:-1], Transcript(output, requests)

    def _install(self):
        programs = {name: shutil.which(name) for name in SYSTEM_PROGRAMS}
        programs["onrecord"] = Path(sys.executable).with_name("onrecord")
        for host in EVERY_HOST:
            programs[host.command] = host.program
            self.environment |= host.environment
            for name, text in host.files.items():
                self.write(name, text)
        for name, target in programs.items():
            (self.bin / name).symlink_to(target)
        # Any name leads to the loopback server, so commands look as they would in real work.
        self.write(".curlrc", 'connect-to = "::{}:{}"\n'.format(*ADDRESS))
