"""A person's device, with nothing but the installed program and what its `setup` wrote.

Agents are played from the hosts' own settings files: every hook and server is a real process.
"""

import json
import os
import subprocess
import sys
import tomllib
import uuid
from pathlib import Path

from host_support import HostSession, repository
from mcp import StdioServerParameters
from mcp_support import converse
from support import DEADLINE

PROGRAM = Path(sys.executable).with_name("onrecord")


class Device:
    def __init__(self, home):
        self.home = home
        self.project = repository(home / "shop", "https://git.example/acme/shop.git")
        self.environment = {"HOME": str(home), "PATH": os.defpath}
        self.wrapper = []  # a program through which each of onrecord's processes is started

    def write(self, name, text):
        path = self.home / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8")
        return path

    def read(self, name):
        return (self.home / name).read_text(encoding="utf-8")

    def process(self, command, *, stdin="", status=0):
        result = subprocess.run(
            [*self.wrapper, *(["/bin/sh", "-c", command] if isinstance(command, str) else command)],
            input=stdin,
            capture_output=True,
            encoding="utf-8",
            env=self.environment,
            cwd=self.project,
            timeout=DEADLINE,
            check=False,
        )
        assert result.returncode == status, result.stdout + result.stderr
        assert "Traceback" not in result.stderr
        assert "Warning" not in result.stderr
        return result.stdout

    def run(self, *arguments, **options):
        return self.process([PROGRAM, *arguments], **options)

    def json(self, *arguments, **options):
        return json.loads(self.run(*arguments, "--json", **options))

    def recall(self, query, purpose="answer"):
        return [hit["text"] for hit in self.json("recall", query, "--for", purpose)["hits"]]


class Agent(HostSession):
    """One session of Claude Code or Codex."""

    def __init__(self, host, device):
        super().__init__(host, None, device.project)
        self._device = device
        if host == "codex":
            hooks = json.loads(device.read(".codex/hooks.json"))
            server = tomllib.loads(device.read(".codex/config.toml"))["mcp_servers"]["onrecord"]
        else:
            hooks = json.loads(device.read(".claude/settings.json"))
            server = json.loads(device.read(".claude.json"))["mcpServers"]["onrecord"]
        self._hooks = hooks["hooks"]
        program, *arguments = [*device.wrapper, server["command"], *server["args"]]
        self._server = StdioServerParameters(
            command=program, args=arguments, env=device.environment
        )

    def send(self, payload):
        [[hook]] = (entry["hooks"] for entry in self._hooks[payload["hook_event_name"]])
        return json.loads(self._device.process(hook["command"], stdin=json.dumps(payload)) or "{}")

    def memory(self, tool, **arguments):
        call_id = str(uuid.uuid4())
        self.fire(
            "before", tool_name=f"mcp__onrecord__{tool}", tool_input=arguments, tool_use_id=call_id
        )
        meta = {"callId" if self.host == "codex" else "claudecode/toolUseId": call_id}
        reply = converse(self._server, lambda client: client.call_tool(tool, arguments, meta=meta))
        return reply.structured_content
