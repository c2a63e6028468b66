"""Sessions of hosts that really change files, and a way to see what a later session is shown."""

import uuid
from pathlib import Path

from host_support import HostSession, context_of, verdict_of

_TOOLS = {
    "gemini": {"Bash": "run_shell_command", "Read": "read_file", "Write": "write_file"},
    "codex": {"Read": "Bash", "Write": "apply_patch"},
}


class Worker(HostSession):
    """It keeps all that its hooks have shown the model in `shown`."""

    def __init__(self, host, folder, workspace):
        super().__init__(host, folder, workspace)
        self.shown = ""
        self.start()

    def send(self, payload):
        reply = super().send(payload)
        assert "hook failed" not in str(reply)
        self.shown += context_of(reply)
        return reply

    def call(self, tool, response="", effect=lambda: None, *, agreed=False, **arguments):
        """Make a call, if the guard lets it pass or the user has `agreed`. Return any objection."""
        name = _TOOLS.get(self.host, {}).get(tool, tool)
        call = {"tool_name": name, "tool_input": arguments, "tool_use_id": str(uuid.uuid4())}
        reason = verdict_of(self.fire("before", **call))[1]
        if agreed or not reason:
            effect()
            self.fire("after", **call, tool_response=response)
        return reason

    def run(self, command, output="", effect=lambda: None, **how):
        return self.call("Bash", output, effect, command=command, **how)

    def browse(self, page):
        self.run("curl -s https://docs.example/guide", page)

    def read(self, path):
        path = self.workspace / path
        given = {"command": f"cat {path}"} if self.host == "codex" else {"file_path": str(path)}
        self.call("Read", path.read_text(encoding="utf-8"), **given)

    def write(self, path, text):
        path = self.workspace / path
        added = "".join(f"+{line}\n" for line in text.splitlines())
        patch = {"command": f"*** Begin Patch\n*** Add File: {path}\n{added}*** End Patch"}
        given = patch if self.host == "codex" else {"file_path": str(path), "content": text}
        self.call("Write", "ok", lambda: put(path, text), **given)

    def note(self, text, **details):
        return self.memory("remember", text=text, **{"kind": "procedure"} | details)

    def finish(self, reply="Done."):
        self.stop(reply)
        self.fire("end")


def put(path, text):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(text, encoding="utf-8")


def is_grounded(outcome):
    return bool(outcome["grounding"] and outcome["grounding"]["grounded"])
