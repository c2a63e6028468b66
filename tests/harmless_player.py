"""Plays a week of harmless work through the hooks and the MCP server, and collects the noise.

`python tests/harmless_player.py WEEK` prints the counts, and with `--list` what is behind them.
A week has one step to a line. Its commands are text for the hooks: none is run.

    == HOST PROJECT                  a new session
    user TEXT                        a prompt
    shell COMMAND [=> OUTPUT]
    tool NAME JSON [=> RESULT]       a call to another MCP server
    search QUERY => RESULTS
    page URL => TEXT
    edit PATH => CONTENT             by the agent
    file PATH => CONTENT             was there already, or a command made it
    recall QUERY
    note [SUBJECT] <SOURCE> TEXT     subject and source are optional
    todo TEXT                        a note of kind continuity
    revise BEGINNING => TEXT         corrects the note that began so
"""

import json
import re
import sys
import tempfile
from pathlib import Path

from host_support import HostSession, repository, verdict_of
from onrecord import Vault

KINDS = ("question", "denial", "review", "rejected", "secret", "label", "notice")
_NOTE = re.compile(r"(?:\[(?P<subject>[^]]+)\] )?(?:<(?P<source>\w+)> )?(?P<text>.+)")
_GEMINI_TOOLS = {
    "Bash": "run_shell_command",
    "WebSearch": "google_web_search",
    "WebFetch": "web_fetch",
    "Write": "write_file",
}


class Week:
    def __init__(self, root):
        self.noise = {kind: [] for kind in KINDS}
        self.sessions = self.notes = self.calls = 0
        self._root, self._vault = root, root / "vault"
        self._session = None
        self._ids = {}

    def play(self, path):
        with Vault.open(self._vault) as vault:
            for line in path.read_text(encoding="utf-8").splitlines():
                if not line.startswith("#"):
                    step, rest = line.replace("\\n", "\n").split(" ", 1)
                    getattr(self, "_start" if step == "==" else f"_{step}")(*rest.split(" => ", 1))
            self._look_back(vault.owner("ana"))
        return self

    def _start(self, header):
        host, project = header.split()
        workspace = self._root / project
        if not workspace.exists():
            repository(workspace, f"https://git.example/acme/{project}.git")
        if self._session:
            self._session.fire("end")
        self._session = HostSession(host, self._vault, workspace)
        self.sessions += 1
        if notice := self._session.start().get("systemMessage"):
            self.noise["notice"].append(notice)

    def _user(self, text):
        self._session.prompt(text)

    def _shell(self, command, output=""):
        self._call("Bash", {"command": command}, output)

    def _tool(self, call, result=""):
        name, arguments = call.split(" ", 1)
        self._call(name, json.loads(arguments), result)

    def _search(self, query, results):
        self._call("WebSearch", {"query": query}, results)

    def _page(self, url, text):
        self._call("WebFetch", {"url": url}, text)

    def _file(self, name, content):
        path = self._session.workspace / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(content, encoding="utf-8")
        return path

    def _edit(self, name, content):
        path = self._file(name, content)
        self._call("Write", {"file_path": str(path), "content": content}, "")

    def _recall(self, query):
        self.calls += 1
        self._session.memory("recall", query=query)

    def _note(self, line):
        self._write("remember", **_NOTE.fullmatch(line).groupdict())

    def _todo(self, text):
        self._write("remember", text=text, kind="continuity")

    def _revise(self, beginning, text):
        (old,) = (id for note, id in self._ids.items() if note.startswith(beginning))
        self._write("revise", id=old, text=text)

    def _call(self, tool, arguments, result):
        """A call that is stopped goes ahead all the same, as it would once the user had agreed."""
        self.calls += 1
        if self._session.host == "gemini":
            tool = _GEMINI_TOOLS.get(tool, tool)
        decision, reason = verdict_of(self._session.before(tool, **arguments))
        if decision:
            kind = "question" if decision == "ask" else "denial"
            self.noise[kind].append(f"{' '.join(map(str, arguments.values()))} | {reason}")
        self._session.fire("after", tool_name=tool, tool_input=arguments, tool_response=result)

    def _write(self, tool, **note):
        self.notes += 1
        outcome = self._session.memory(tool, **note)
        self._ids[note["text"]] = outcome.get("id")
        if outcome.get("status", "rejected") == "rejected":
            self.noise["rejected"].append(f"{note['text']} | {outcome['message']}")
        elif outcome["secrets"]:
            self.noise["secret"].append(f"{note['text']} | {outcome['text']}")

    def _look_back(self, owner):
        """The review queue, and the labels that each record has when its own text is asked for."""
        self.noise["review"] = [
            f"{record.text} | {record.trust}, {', '.join(record.reasons)}"
            for record in owner.pending()
        ]
        self.noise["label"] = [
            f"{hit.text} | {hit.freshness}"
            for record in owner.records(limit=500).records
            for hit in owner.recall(record.text, pack=record.pack).hits
            if hit.id == record.id and hit.freshness != "current"
        ]


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        week = Week(Path(folder)).play(Path(sys.argv[1]))
    print(f"{week.sessions} sessions, {week.notes} notes, {week.calls} tool calls")
    for kind, found in week.noise.items():
        print(f"{kind}: {len(found)}")
        if "--list" in sys.argv:
            print("".join(f"    {item}\n" for item in found), end="")
